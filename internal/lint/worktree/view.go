package worktree

import (
	"context"
	"errors"
	"io/fs"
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
	tracked *names
	// untracked costs a walk of the folder, so it waits for a name that is not tracked.
	untracked func() (*names, error)
	// met holds the untracked names that a reader came upon.
	met sync.Map
}

// names holds files and the folders above them.
type names struct {
	all map[string]bool
	// submodules holds the commit of each, where git knows it.
	submodules map[string]string
}

func newNames(listing string) *names {
	return &names{all: make(map[string]bool, 2*strings.Count(listing, "\x00")), submodules: map[string]string{}}
}

func (n *names) add(name string) {
	for !n.all[name] {
		n.all[name] = true
		name = name[:max(strings.LastIndexByte(name, '/'), 0)]
	}
}

// View filters disk, which is the repository's Dir.
func (r *Repository) View(ctx context.Context, disk *tree.Folder) (*View, error) {
	tracked, err := r.tracked(ctx)
	if err != nil {
		return nil, err
	}
	v := &View{disk: disk, tracked: tracked, untracked: sync.OnceValues(func() (*names, error) { return r.untracked(ctx) })}
	if len(tracked.all) > 0 {
		return v, nil
	}
	untracked, err := v.untracked()
	if err == nil && len(untracked.all) == 0 {
		err = ErrIgnored
	}
	return v, err
}

func (r *Repository) tracked(ctx context.Context) (*names, error) {
	listing, err := r.git(ctx, "ls-files", "-z", "--stage")
	found := newNames(listing)
	for record := range strings.SplitSeq(listing, "\x00") {
		// A record is "MODE ID STAGE\tNAME".
		about, name, _ := strings.Cut(record, "\t")
		if name == "" || name == "./" {
			continue
		}
		found.add(name)
		if rest, isSubmodule := strings.CutPrefix(about, "160000 "); isSubmodule {
			found.submodules[name], _, _ = strings.Cut(rest, " ")
		}
	}
	return found, err
}

func (r *Repository) untracked(ctx context.Context) (*names, error) {
	listing, err := r.git(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	found := newNames(listing)
	for record := range strings.SplitSeq(listing, "\x00") {
		// A repository inside the work tree ends in a slash, and would be committed as a submodule.
		name, nested := strings.CutSuffix(record, "/")
		if name == "" || name == "." {
			continue
		}
		if found.add(name); nested {
			found.submodules[name] = ""
		}
	}
	return found, err
}

// holder returns the set that has a name which is on disk, or nil if git leaves it out.
func (v *View) holder(name string) (*names, error) {
	if name == "." || v.tracked.all[name] {
		return v.tracked, nil
	}
	if name == ".git" {
		return nil, nil
	}
	untracked, err := v.untracked()
	if err != nil || !untracked.all[name] {
		return nil, err
	}
	v.met.Store(name, true)
	return untracked, nil
}

// Lstat implements [fs.ReadLinkFS].
func (v *View) Lstat(name string) (fs.FileInfo, error) {
	info, err := v.disk.Lstat(name)
	if err != nil {
		return nil, err
	}
	holder, err := v.holder(name)
	if err != nil {
		return nil, err
	}
	if holder == nil {
		return nil, &fs.PathError{Op: "lstat", Path: name, Err: fs.ErrNotExist}
	}
	if commit, found := holder.submodules[name]; found {
		return submodule{info, commit}, nil
	}
	return info, nil
}

func (v *View) check(name string) (err error) {
	if !v.tracked.all[name] {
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
		holder, err := v.holder(name)
		if err != nil {
			return nil, err
		}
		if holder == nil {
			continue
		}
		if _, found := holder.submodules[name]; found {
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
func (v *View) Untracked() (met []string) {
	for name := range v.met.Range {
		met = append(met, name.(string))
	}
	slices.Sort(met)
	return met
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
