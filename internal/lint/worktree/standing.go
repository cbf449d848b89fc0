package worktree

import (
	"context"
	"io/fs"
	"path"
	"strings"
)

// index holds what git tracks.
type index struct {
	// names holds the files and the folders above them.
	names map[string]bool
	// submodules holds the commit of each.
	submodules map[string]string
}

func (r *Repository) index(ctx context.Context) (index, error) {
	listing, err := r.git(ctx, "ls-files", "-z", "--stage")
	found := index{make(map[string]bool, 3*strings.Count(listing, "\x00")/2), map[string]string{}}
	for record := range strings.SplitSeq(listing, "\x00") {
		// A record is "MODE ID STAGE\tNAME".
		about, name, _ := strings.Cut(record, "\t")
		if rest, isSubmodule := strings.CutPrefix(about, "160000 "); isSubmodule {
			found.submodules[name], _, _ = strings.Cut(rest, " ")
		}
		for name != "" && name != "./" && !found.names[name] {
			found.names[name] = true
			name = name[:max(strings.LastIndexByte(name, '/'), 0)]
		}
	}
	return found, err
}

// standing is what `git add --all` would make of a name on disk.
type standing int

const (
	leftOut standing = iota
	included
	// linked is a repository inside the work tree, of which only the commit counts.
	linked
)

func (v *View) standingOf(name string) (standing, error) {
	if _, found := v.tracked.submodules[name]; found {
		return linked, nil
	}
	if name == "." || v.tracked.names[name] {
		return included, nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if reached, err := v.reaches(path.Dir(name)); !reached {
		return leftOut, err
	}
	s, err := v.untrackedStanding(name)
	if s != leftOut {
		v.met[name] = true
	}
	return s, err
}

// reaches reports whether git looks into a folder: the way there leads through no symlink and no other repository.
func (v *View) reaches(dir string) (bool, error) {
	if dir == "." || v.reached[dir] {
		return true, nil
	}
	if reached, err := v.reaches(path.Dir(dir)); !reached {
		return false, err
	}
	info, err := v.disk.Lstat(dir)
	if _, isSubmodule := v.tracked.submodules[dir]; err != nil || !info.IsDir() || isSubmodule || path.Base(dir) == ".git" {
		return false, err
	}
	v.reached[dir] = v.tracked.names[dir] || !v.isRepository(dir)
	return v.reached[dir], nil
}

func (v *View) isRepository(dir string) bool {
	_, err := v.disk.Lstat(dir + "/.git")
	return err == nil
}

func (v *View) untrackedStanding(name string) (s standing, err error) {
	s, known := v.untracked[name]
	if !known {
		if s, err = v.examine(name); err == nil {
			v.untracked[name] = s
		}
	}
	return s, err
}

func (v *View) examine(name string) (standing, error) {
	if path.Base(name) == ".git" {
		return leftOut, nil
	}
	if ignored, err := v.ignores.match(name); ignored || err != nil {
		return leftOut, err
	}
	switch info, err := v.disk.Lstat(name); {
	case err != nil:
		return leftOut, err
	case info.Mode().IsRegular() || info.Mode().Type() == fs.ModeSymlink:
		return included, nil
	case !info.IsDir():
		return leftOut, nil
	case v.isRepository(name):
		return linked, nil
	}
	return v.examineFolder(name)
}

// examineFolder includes a folder for the first thing in it that is.
func (v *View) examineFolder(dir string) (standing, error) {
	entries, err := v.disk.ReadDir(dir)
	for _, entry := range entries {
		if s, err := v.untrackedStanding(path.Join(dir, entry.Name())); s != leftOut || err != nil {
			return min(s, included), err
		}
	}
	return leftOut, err
}
