// Package scaffold starts a marketplace or a package that lints clean. It never replaces a file.
package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/lint/target"
	"github.com/marketplace-index/marketplace-index/internal/unchecked"
)

// The kinds of thing that can be started.
const (
	Marketplace = "marketplace"
	Plugin      = "plugin"
	Extension   = "extension"
)

// files holds contents by slash-separated name.
type files map[string]string

// starters make the files of each kind, for a folder that holds existing.
var starters = map[string]func(existing fs.FS, name string) (files, error){
	Marketplace: marketplaceFiles,
	Plugin:      pluginFiles,
	Extension:   extensionFiles,
}

// Kinds returns what [Start] can start.
func Kinds() []string { return slices.Sorted(maps.Keys(starters)) }

// Start writes a kind's first files into folder and returns their names. With no name, it makes one from the folder's.
func Start(kind, folder, name string) ([]string, error) {
	starter, known := starters[kind]
	if !known {
		return nil, unchecked.Errorf("unknown kind %q; choose from %s", kind, strings.Join(Kinds(), ", "))
	}
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	if name != "" && name != slug(name) {
		return nil, unchecked.Errorf("a name is up to 64 lower-case letters, digits and single hyphens, such as %q", cmp.Or(slug(name), "my-"+kind))
	}
	made, err := starter(os.DirFS(folder), cmp.Or(name, slug(filepath.Base(folder)), "my-"+kind))
	if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(made)), made.write(folder)
}

// slug turns text into a name that every client takes for a list, a plugin and a skill.
func slug(text string) string {
	const longest = 64
	name := strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }), "-")
	return strings.TrimRight(name[:min(len(name), longest)], "-")
}

func (f files) write(folder string) error {
	if err := refuseExisting(os.DirFS(folder), slices.Sorted(maps.Keys(f))); err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	for name, content := range f {
		err = cmp.Or(err, root.MkdirAll(filepath.Dir(name), 0o777), root.WriteFile(name, []byte(content), 0o666))
	}
	return errors.Join(err, root.Close())
}

func refuseExisting(existing fs.FS, names []string) error {
	for _, name := range names {
		if target.Holds(existing, []string{name}) {
			return fmt.Errorf("%s is already there; nothing was written", name)
		}
	}
	return nil
}
