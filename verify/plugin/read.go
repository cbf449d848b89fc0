package plugin

import (
	"errors"
	"fmt"
	"io/fs"
	"testing/fstest"

	"github.com/marketplace-index/marketplace-index/internal/tree"
)

// ErrTooHeavy marks a plugin whose files pass [MaxBytes].
var ErrTooHeavy = fmt.Errorf("%w: more than %d MiB", tree.ErrLimit, MaxBytes>>20)

// ReadFile reads a regular file into memory, given the room that is left of [MaxBytes].
func ReadFile(files fs.FS, name string, room int64) (*fstest.MapFile, error) {
	data, err := tree.ReadFile(files, name, room)
	if errors.Is(err, tree.ErrLimit) {
		return nil, ErrTooHeavy
	}
	if err != nil {
		return nil, err
	}
	info, err := fs.Lstat(files, name)
	if err != nil {
		return nil, err
	}
	return &fstest.MapFile{Data: data, Mode: info.Mode().Perm()}, nil
}
