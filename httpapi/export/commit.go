package export

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/marketplace-index/marketplace-index/httpapi/protocol"
)

// commit publishes the staged files, and returns how many old ones it removed.
// If withdrawn holds for any of those, no old shard is kept.
func (f *folder) commit(withdrawn func(path string) bool) (removed int, err error) {
	if err := f.writeManifest(f.claimBoth()); err != nil {
		return 0, err
	}
	slices.SortFunc(f.staged, inOrder)
	for _, name := range f.staged {
		if err := f.publish(name); err != nil {
			return 0, err
		}
	}
	next, obsolete := f.settle(withdrawn)
	for _, name := range obsolete {
		gone, err := f.remove(name)
		if err != nil {
			return removed, err
		}
		if gone {
			removed++
		}
	}
	return removed, f.writeManifest(next)
}

// inOrder puts a file after those that it needs or lists, which lie deeper.
func inOrder(a, b string) int { return cmp.Or(cmp.Compare(turnOf(a), turnOf(b)), cmp.Compare(a, b)) }

func turnOf(name string) int {
	switch {
	case isShard(name), strings.HasSuffix(name, ".css"), strings.HasSuffix(name, ".js"):
		return -100
	case name == protocol.RootPath:
		return 100
	case path.Base(name) == "index.html":
		return 1 - 2*strings.Count(name, "/")
	}
	return -2 * strings.Count(name, "/")
}

func (f *folder) claimBoth() *manifest {
	both := &manifest{Version: manifestVersion, Root: f.old.Root, Files: maps.Clone(f.old.Files), Retired: maps.Clone(f.old.Retired)}
	for name, hash := range f.wanted {
		if !slices.Contains(both.Files[name], hash) {
			both.Files[name] = append(slices.Clip(both.Files[name]), hash)
		}
		delete(both.Retired, name)
	}
	return both
}

func (f *folder) publish(name string) error {
	staged := stagedPath(name)
	old, err := f.root.Lstat(name)
	if err == nil {
		err = f.postdate(staged, old.ModTime())
	} else if errors.Is(err, fs.ErrNotExist) {
		err = f.root.MkdirAll(path.Dir(name), folderMode)
	}
	if err != nil {
		return err
	}
	return f.root.Rename(staged, name)
}

// postdate dates a file in a later second than the one it replaces. Web servers make
// an ETag of the size and that second, and would call the new file unchanged.
func (f *folder) postdate(name string, replaced time.Time) error {
	info, err := f.root.Lstat(name)
	if err != nil || info.ModTime().Unix() > replaced.Unix() {
		return err
	}
	return f.root.Chtimes(name, time.Time{}, replaced.Add(time.Second))
}

// settle returns the manifest of the finished export, and the files that it no longer has.
func (f *folder) settle(withdrawn func(path string) bool) (next *manifest, obsolete []string) {
	next = &manifest{Version: manifestVersion, Root: f.wanted[protocol.RootPath], Files: map[string][]string{}, Retired: map[string]bool{}}
	for name, hash := range f.wanted {
		next.Files[name] = []string{hash}
	}
	unwanted := slices.DeleteFunc(slices.Sorted(maps.Keys(f.old.Files)), func(name string) bool { return f.wanted[name] != "" })
	purge := slices.ContainsFunc(unwanted, withdrawn)
	for _, name := range unwanted {
		if expired := f.old.Retired[name] && next.Root != f.old.Root; purge || expired || !isShard(name) {
			obsolete = append(obsolete, name)
		} else {
			next.Files[name], next.Retired[name] = f.old.Files[name], true
		}
	}
	return next, obsolete
}

// remove deletes a file if it is still ours.
func (f *folder) remove(name string) (gone bool, err error) {
	if !fs.ValidPath(name) {
		return false, nil
	}
	content, err := f.read(name)
	switch {
	case errors.Is(err, ErrTaken):
		return false, nil
	case errors.Is(err, fs.ErrNotExist): // a killed export may have left its folder
		if f.checkFolder(path.Dir(name)) == nil {
			f.prune(path.Dir(name))
		}
		return false, nil
	case err != nil || !f.old.owns(name, content):
		return false, err
	}
	if err := f.root.Remove(name); err != nil {
		return false, err
	}
	f.prune(path.Dir(name))
	return true, nil
}
