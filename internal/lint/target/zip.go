package target

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/extension/manifest"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
)

func isZipName(name string) bool { return strings.EqualFold(filepath.Ext(name), ".zip") }

func openZip(name string, size int64) (*Target, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	archive := io.NewSectionReader(file, 0, size)
	files, err := unwrapped(file, size)
	if err != nil && holdsPackage(archive) {
		return &Target{FS: fstest.MapFS{}, Source: source.Source{Folder: name}, Zip: archive, Unsafe: true, Closer: file}, nil
	}
	if errors.Is(err, zip.ErrFormat) && !isZipName(name) {
		err = errors.New("not a zip, nor a list or manifest where clients look for one; name the folder instead")
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", name, err), file.Close())
	}
	return &Target{FS: files, Source: source.Source{Folder: name}, Zip: archive, Closer: file}, nil
}

// HidesPackage reports whether the target is a zip with a package.json somewhere, but nothing to lint at its top.
func (t *Target) HidesPackage() bool {
	return t.Zip != nil && !Holds(t.FS, slices.Concat(Markers...)) && holdsPackage(t.Zip)
}

// holdsPackage tells by its names alone that an archive is an extension's, whose refusal is a finding.
func holdsPackage(archive *io.SectionReader) bool {
	reader, _ := zip.NewReader(archive, archive.Size()) // unsafe names give an error and a reader
	has := func(base string) bool {
		return slices.ContainsFunc(reader.File, func(f *zip.File) bool { return path.Base(f.Name) == base })
	}
	return reader != nil && has(manifest.File) && !has(plugin.PortableManifest) && !has(path.Base(verify.ListFile))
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
