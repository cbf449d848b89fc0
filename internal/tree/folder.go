package tree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Folder is a folder on disk as a closed tree: no name and no symlink leads out of it.
type Folder struct {
	rooted
	root *os.Root
	top  *os.File
}

type rooted interface {
	fs.StatFS
	fs.ReadLinkFS
}

// OpenFolder opens the folder at path. The caller closes it.
func OpenFolder(path string) (*Folder, error) {
	path, err := filepath.Abs(path) // entries keep it, to describe themselves later
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	top, err := root.Open(".")
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return &Folder{rooted: root.FS().(rooted), root: root, top: top}, nil
}

// Close releases the folder.
func (f *Folder) Close() error { return errors.Join(f.top.Close(), f.root.Close()) }

// Open opens a file or folder for reading.
func (f *Folder) Open(name string) (fs.File, error) {
	file, err := f.open(name)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// ReadDir lists a folder, sorted by name.
func (f *Folder) ReadDir(name string) ([]fs.DirEntry, error) {
	dir, err := f.open(name)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

func (f *Folder) open(name string) (*os.File, error) {
	// Unlike io/fs, a disk allows names that are not UTF-8.
	if !fs.ValidPath(strings.ToValidUTF8(name, "?")) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	if file := f.openBeneath(name); file != nil {
		return file, nil
	}
	return f.root.Open(name)
}
