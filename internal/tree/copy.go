package tree

import (
	"errors"
	"io/fs"
	"os"
)

// Copy writes fsys into the folder dest, which it creates if need be. It keeps
// execute bits, overwrites nothing, and refuses symlinks and special files.
// After an error dest holds part of the tree.
func Copy(dest string, fsys fs.FS, limits Limits) error {
	if err := os.MkdirAll(dest, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dest)
	if err != nil {
		return err
	}
	written := budget{limit: limits.Bytes}
	err = walkPlain(fsys, limits, func(name string, mode fs.FileMode) error {
		if mode.IsDir() {
			return root.Mkdir(name, 0o755)
		}
		return copyFile(root, fsys, name, mode, &written)
	})
	return errors.Join(err, root.Close())
}

func copyFile(root *os.Root, fsys fs.FS, name string, mode fs.FileMode, written *budget) error {
	perm := fs.FileMode(0o644)
	if IsExecutable(mode) {
		perm = 0o755
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = written.copy(file, fsys, name)
	return errors.Join(err, file.Close())
}
