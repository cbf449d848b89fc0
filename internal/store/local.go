package store

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/marketplace-index/marketplace-index/internal/lint/target"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
)

// fromFolder takes the files that the linter sees: in a git work tree, not the ignored ones.
func (s *Store) fromFolder(ctx context.Context, o order) (*parcel, error) {
	if o.list != (source.Source{}) {
		return fromListFolder(o)
	}
	folder, err := target.Open(ctx, nil, o.source.Folder)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	store, _ := filepath.EvalSymlinks(s.Dir.Plugins()) // before the first install, nothing is in there
	switch {
	case folder.Folder == "":
		return nil, fmt.Errorf("%s is not a folder", o.source)
	case filepath.Dir(folder.Folder) == store:
		return nil, fmt.Errorf("%s is where plugins are installed, and cannot be their source; `iva plugin sync` adopts it", o.source)
	case folder.GitErr != nil:
		s.warnf("git could not tell which files of %s it ignores, so all count: %v", o.source, folder.GitErr)
	}
	o.source.Folder = sourceFolder(o.source.Folder, folder.Folder)
	p, err := pack(o, folder.FS)
	if err == nil && folder.View != nil {
		p.leftBehind = append(p.leftBehind, ignoredIn(folder.Folder, p)...)
	}
	return p, err
}

// sourceFolder keeps a folder as it was typed, and takes a manifest's path for its folder.
func sourceFolder(typed, actual string) string {
	if resolved, _ := filepath.EvalSymlinks(typed); resolved == actual {
		return typed
	}
	return actual
}

// ignoredIn names the topmost of what is on disk and was not taken.
func ignoredIn(folder string, p *parcel) []string {
	names, _ := within(folder, func(disk fs.FS) (names []string, err error) {
		err = tree.Walk(disk, ".", tree.Limits{Entries: tree.MaxEntries, Depth: plugin.MaxDepth + 1}, func(name string, _ fs.DirEntry) error {
			file := p.published[name]
			if file == nil {
				names = append(names, name)
			}
			if file == nil || !file.Mode.IsDir() {
				return fs.SkipDir
			}
			return nil
		})
		return names, err
	})
	return phrase("what git ignores:", names)
}

// fromListFolder reads through the list's own folder, so that no symlink leads out of that.
func fromListFolder(o order) (*parcel, error) {
	below, err := filepath.Rel(o.list.Folder, o.source.Folder)
	if err != nil || !filepath.IsLocal(below) {
		return nil, fmt.Errorf("%s is outside the list that named it", o.source)
	}
	root, err := tree.OpenFolder(o.list.Folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	dir, _, err := tree.Resolve(root, filepath.ToSlash(below))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.source, err)
	}
	files, err := fs.Sub(root, dir)
	if err != nil {
		return nil, err
	}
	return pack(o, files)
}
