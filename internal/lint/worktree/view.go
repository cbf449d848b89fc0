package worktree

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/marketplace-index/marketplace-index/internal/tree"
)

// ErrIgnored means that git would commit nothing of the folder.
var ErrIgnored = errors.New("git ignores the whole folder")

// View is a folder without what git leaves out. As in a commit, a submodule
// has no contents and a path through a symlink does not exist.
type View struct {
	disk    *tree.Folder
	tracked index

	// mu guards what is learnt of the names that are not tracked.
	mu        sync.Mutex
	ignores   *ignores
	untracked map[string]standing
	reached   map[string]bool
	// met holds those that a reader came upon.
	met map[string]bool
}

// View filters disk, which is the repository's Dir. Closing the view leaves disk open.
func (r *Repository) View(ctx context.Context, disk *tree.Folder) (*View, error) {
	tracked, err := r.index(ctx)
	if err != nil {
		return nil, err
	}
	v := &View{
		disk: disk, tracked: tracked, ignores: r.ignores(ctx),
		untracked: map[string]standing{}, reached: map[string]bool{}, met: map[string]bool{},
	}
	if len(tracked.names) > 0 {
		return v, nil
	}
	if s, err := v.examineFolder("."); s == leftOut {
		return nil, cmp.Or(err, v.Close(), ErrIgnored)
	}
	return v, nil
}

// Close ends the view's git process.
func (v *View) Close() error { return v.ignores.close() }

// Lstat implements [fs.ReadLinkFS].
func (v *View) Lstat(name string) (fs.FileInfo, error) {
	info, err := v.disk.Lstat(name)
	if err != nil {
		return nil, err
	}
	switch s, err := v.standingOf(name); {
	case err != nil:
		return nil, err
	case s == leftOut:
		return nil, &fs.PathError{Op: "lstat", Path: name, Err: fs.ErrNotExist}
	case s == linked:
		return submodule{info, v.tracked.submodules[name]}, nil
	}
	return info, nil
}

func (v *View) check(name string) (err error) {
	if !v.tracked.names[name] {
		_, err = v.Lstat(name)
	}
	return err
}

// Open implements [fs.FS]. Folders are listed with ReadDir.
func (v *View) Open(name string) (fs.File, error) {
	if err := v.check(name); err != nil {
		return nil, err
	}
	return v.disk.Open(name)
}

// ReadLink implements [fs.ReadLinkFS].
func (v *View) ReadLink(name string) (string, error) {
	if err := v.check(name); err != nil {
		return "", err
	}
	return v.disk.ReadLink(name)
}

// ReadDir implements [fs.ReadDirFS].
func (v *View) ReadDir(dir string) ([]fs.DirEntry, error) {
	if err := v.check(dir); err != nil {
		return nil, err
	}
	entries, err := v.disk.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	prefix, shown := strings.TrimPrefix(dir+"/", "./"), entries[:0]
	for _, entry := range entries {
		name := prefix + entry.Name()
		s, err := v.standingOf(name)
		if err != nil {
			return nil, err
		}
		if s == leftOut {
			continue
		}
		if s == linked {
			info, err := v.Lstat(name)
			if err != nil {
				return nil, err
			}
			entry = fs.FileInfoToDirEntry(info)
		}
		shown = append(shown, entry)
	}
	return shown, nil
}

// Untracked returns, sorted, the untracked files and folders that readers have
// come upon so far. A folder is untracked when all that it holds is.
func (v *View) Untracked() []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Sorted(maps.Keys(v.met))
}

// submodule describes a submodule's folder as a commit does.
type submodule struct {
	fs.FileInfo
	commit string
}

func (submodule) Mode() fs.FileMode { return fs.ModeIrregular }
func (submodule) IsDir() bool       { return false }

// Commit is the commit that the submodule is set to.
func (s submodule) Commit() string { return s.commit }
