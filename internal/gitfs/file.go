package gitfs

import (
	"io"
	"io/fs"
	"syscall"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/pack"
)

// info is both an [fs.FileInfo] and an [fs.DirEntry]. Its size becomes true as
// soon as the file is fetched.
type info struct {
	entry *pack.Entry
	store *pack.Store
}

func (i info) Name() string               { return i.entry.Name }
func (i info) Mode() fs.FileMode          { return i.entry.Mode }
func (i info) Type() fs.FileMode          { return i.entry.Mode.Type() }
func (i info) IsDir() bool                { return i.entry.Mode.IsDir() }
func (i info) ModTime() time.Time         { return time.Time{} }
func (i info) Sys() any                   { return nil }
func (i info) Info() (fs.FileInfo, error) { return i, nil }

func (i info) Size() int64 {
	if !hasBlob(i.entry) {
		return 0
	}
	object, _ := i.store.Get(i.entry.ID)
	return object.Size
}

type file struct {
	*io.SectionReader
	info info
}

func (f *file) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *file) Close() error               { return nil }

type folder struct {
	info info
	rest []fs.DirEntry
}

func (f *folder) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *folder) Close() error               { return nil }

func (f *folder) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: f.info.Name(), Err: syscall.EISDIR}
}

func (f *folder) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(f.rest) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(f.rest) {
		n = len(f.rest)
	}
	entries := f.rest[:n:n]
	f.rest = f.rest[n:]
	return entries, nil
}
