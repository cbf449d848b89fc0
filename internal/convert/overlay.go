package convert

import (
	"io/fs"
	"slices"
	"strings"
	"testing/fstest"
)

// overlay is a tree with some new files at its root.
type overlay struct {
	base  fs.FS
	added fstest.MapFS
}

func withRootFiles(base fs.FS, files map[string][]byte) fs.FS {
	added := fstest.MapFS{}
	for name, data := range files {
		added[name] = &fstest.MapFile{Data: data, Mode: 0o644}
	}
	return overlay{base, added}
}

func (o overlay) layer(name string) fs.FS {
	if o.added[name] != nil {
		return o.added
	}
	return o.base
}

func (o overlay) Open(name string) (fs.File, error)      { return o.layer(name).Open(name) }
func (o overlay) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(o.layer(name), name) }
func (o overlay) ReadLink(name string) (string, error)   { return fs.ReadLink(o.layer(name), name) }

func (o overlay) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(o.base, name)
	if err != nil || name != "." {
		return entries, err
	}
	added, err := o.added.ReadDir(name)
	entries = slices.Concat(entries, added)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}
