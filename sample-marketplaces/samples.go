// Package samples carries the sample marketplaces inside the binary.
//
// Embedding keeps no execute bit and no symlink, and a module's zip leaves out any folder with a
// go.mod, so the samples have none of these: each is the same tree here as in a checkout.
package samples

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

//go:embed all:starter all:community all:faulty extensions/hello-panel
var files embed.FS

// Names names the samples: a healthy list, one that collides with it, and one with typical faults.
// Each is both its folder's name and its list's.
func Names() []string {
	return []string{"starter", "community", "faulty"}
}

// FS is the tree of one sample. The error for any other name is fs.ErrNotExist.
func FS(name string) (fs.FS, error) {
	if !slices.Contains(Names(), name) {
		return nil, fmt.Errorf("sample %q: %w", name, fs.ErrNotExist)
	}
	return fs.Sub(files, name)
}

// ExtensionID is the id of the sample OpenChamber extension.
const ExtensionID = "hello-panel"

// Extension is that extension's tree.
func Extension() (fs.FS, error) { return fs.Sub(files, "extensions/"+ExtensionID) }

// Unpack writes the samples into folder, over any earlier copy, and returns their paths.
func Unpack(folder string) ([]string, error) {
	var paths []string
	for _, name := range Names() {
		files, err := FS(name)
		if err != nil {
			return nil, err
		}
		path := filepath.Join(folder, name)
		if err := errors.Join(os.RemoveAll(path), os.CopyFS(path, files)); err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}
