package target

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/internal/tree"
)

func isZipName(name string) bool { return strings.EqualFold(filepath.Ext(name), ".zip") }

func openZip(name string, size int64) (*Target, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	files, err := unwrapped(file, size)
	if errors.Is(err, zip.ErrFormat) && !isZipName(name) {
		err = errors.New("not a zip, nor a list or manifest where clients look for one; name the folder instead")
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", name, err), file.Close())
	}
	return &Target{FS: files, Source: source.Source{Folder: name}, Closer: file}, nil
}

// unwrapped looks inside the one folder that forges and file managers put around an archive's contents.
func unwrapped(file *os.File, size int64) (fs.FS, error) {
	archive, err := tree.OpenZip(file, size, tree.Widest)
	if err != nil {
		return nil, err
	}
	top, err := fs.ReadDir(archive, ".")
	if err != nil {
		return nil, err
	}
	top = slices.DeleteFunc(top, func(e fs.DirEntry) bool { return e.Name() == "__MACOSX" || e.Name() == ".DS_Store" })
	if len(top) != 1 || !top[0].IsDir() || Holds(archive, slices.Concat(Markers...)) {
		return archive, nil
	}
	return fs.Sub(archive, top[0].Name())
}
