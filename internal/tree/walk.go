package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
)

// Limits bounds a tree. Folders count as entries; a file at the top has depth 1.
type Limits struct {
	Entries int
	Depth   int
	// Bytes is enforced by the functions that read contents, not by [Walk].
	Bytes int64
}

// The widest tree that this package handles when the caller sets no limits of its own.
const (
	MaxEntries = 200_000
	MaxDepth   = 64
	MaxBytes   = 2 << 30
)

// Widest holds the package's own limits.
var Widest = Limits{Entries: MaxEntries, Depth: MaxDepth, Bytes: MaxBytes}

// ErrLimit marks a tree that is past one of its [Limits].
var ErrLimit = errors.New("too large")

func pastLimit(limit int64, unit string) error {
	return fmt.Errorf("%w: more than %d %s", ErrLimit, limit, unit)
}

// IsSubmodule reports whether mode is that of a git submodule, which a checkout shows as an empty folder.
func IsSubmodule(mode fs.FileMode) bool { return mode.Type() == fs.ModeIrregular }

// IsExecutable reports whether any execute bit is set.
func IsExecutable(mode fs.FileMode) bool { return mode&0o111 != 0 }

// Walk visits everything below dir, parents first, with names relative to dir.
// It follows no symlink and leaves out dir's own .git. Returning [fs.SkipDir]
// for a folder skips its contents.
func Walk(fsys fs.FS, dir string, limits Limits, visit func(name string, entry fs.DirEntry) error) error {
	w := walker{fsys: fsys, top: dir, limits: limits, visit: visit}
	return w.folder("", 1)
}

type walker struct {
	fsys   fs.FS
	top    string
	limits Limits
	visit  func(string, fs.DirEntry) error
	seen   int
}

func (w *walker) folder(prefix string, depth int) error {
	entries, err := fs.ReadDir(w.fsys, path.Join(w.top, prefix))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if depth == 1 && entry.Name() == ".git" {
			continue
		}
		if err := w.entry(prefix+entry.Name(), entry, depth); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) entry(name string, entry fs.DirEntry, depth int) error {
	if w.seen++; w.seen > w.limits.Entries {
		return pastLimit(int64(w.limits.Entries), "files and folders")
	}
	if depth > w.limits.Depth {
		return pastLimit(int64(w.limits.Depth), "levels of folders")
	}
	switch err := w.visit(name, entry); {
	case errors.Is(err, fs.SkipDir):
		return nil
	case err != nil || !entry.IsDir():
		return err
	}
	return w.folder(name+"/", depth+1)
}
