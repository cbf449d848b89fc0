package tree

import (
	"bytes"
	"io"
	"io/fs"
)

// ReadFile reads a file of at most limit bytes; a longer one gives [ErrLimit].
func ReadFile(fsys fs.FS, name string, limit int64) ([]byte, error) {
	var content bytes.Buffer
	_, err := (&budget{limit: limit}).copy(&content, fsys, name)
	return content.Bytes(), err
}

// Prefetch gets the named files in one request if fsys is [Lazy].
func Prefetch(fsys fs.FS, names []string) error {
	if lazy, ok := fsys.(Lazy); ok && len(names) > 0 {
		return lazy.Prefetch(names)
	}
	return nil
}

// budget counts the bytes really read, whatever sizes a tree declares.
type budget struct{ limit, used int64 }

func (b *budget) copy(to io.Writer, fsys fs.FS, name string) (int64, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	n, err := io.Copy(to, io.LimitReader(file, b.limit-b.used+1))
	if b.used += n; b.used > b.limit {
		return n, pastLimit(b.limit, "bytes")
	}
	return n, err
}
