package tree

import (
	"io/fs"
	"os"
)

// Folder is a folder on disk as a closed tree: no name and no symlink leads out of it.
type Folder struct {
	rooted
	root *os.Root
}

type rooted interface {
	fs.ReadDirFS
	fs.ReadFileFS
	fs.StatFS
	fs.ReadLinkFS
}

// OpenFolder opens the folder at path. The caller closes it.
func OpenFolder(path string) (*Folder, error) {
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	return &Folder{rooted: root.FS().(rooted), root: root}, nil
}

// Close releases the folder.
func (f *Folder) Close() error { return f.root.Close() }
