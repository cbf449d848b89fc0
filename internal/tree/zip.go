package tree

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Zip is an archive as a tree. Its symlinks are never followed.
type Zip struct{ reader *zip.Reader }

// OpenZip reads an archive's directory. It refuses one that is past limits, or
// whose names are repeated or would land outside the folder it is unpacked in.
func OpenZip(r io.ReaderAt, size int64, limits Limits) (*Zip, error) {
	reader, err := zip.NewReader(r, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, err
	}
	// The reader cannot list a root that has a record of its own.
	reader.File = slices.DeleteFunc(reader.File, func(file *zip.File) bool { return path.Clean(file.Name) == "." })
	// The reader fails on a file that unpacks to more than it declares.
	left := uint64(max(limits.Bytes, 0))
	isFolder := map[string]bool{}
	for _, file := range reader.File {
		if err := claim(isFolder, file, limits); err != nil {
			return nil, err
		}
		if file.UncompressedSize64 > left {
			return nil, pastLimit(limits.Bytes, "bytes")
		}
		left -= file.UncompressedSize64
	}
	return &Zip{reader}, nil
}

// claim checks a raw name, which zip.Reader would silently clean, and records it with its parents.
func claim(isFolder map[string]bool, file *zip.File, limits Limits) error {
	// Windows PowerShell writes backslashes, and zip.Reader takes them for slashes.
	name, folder := strings.CutSuffix(strings.ReplaceAll(file.Name, `\`, "/"), "/")
	name = strings.TrimPrefix(name, "./")
	if !fs.ValidPath(name) || strings.ContainsRune(name, 0) || strings.Index(name, ":") == 1 {
		return fmt.Errorf("the archive holds the unsafe path %q", file.Name)
	}
	if strings.Count(name, "/") >= limits.Depth {
		return pastLimit(int64(limits.Depth), "levels of folders")
	}
	for ; name != "."; name, folder = path.Dir(name), true {
		if was, taken := isFolder[name]; taken && (!was || !folder) {
			return fmt.Errorf("the archive holds %q twice", name)
		}
		isFolder[name] = folder
	}
	if len(isFolder) > limits.Entries {
		return pastLimit(int64(limits.Entries), "files and folders")
	}
	return nil
}

// Open opens a file or folder. A symlink reads as its target's name.
func (z *Zip) Open(name string) (fs.File, error) { return z.reader.Open(name) }

// Lstat describes a file, folder or symlink.
func (z *Zip) Lstat(name string) (fs.FileInfo, error) { return fs.Stat(z.reader, name) }

// ReadLink returns a symlink's target.
func (z *Zip) ReadLink(name string) (string, error) {
	info, err := z.Lstat(name)
	if err != nil {
		return "", err
	}
	if info.Mode().Type() != fs.ModeSymlink {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	target, err := ReadFile(z, name, longestPath)
	return string(target), err
}
