// Package local reads a repository on disk: bare, a work tree or a linked
// worktree. It runs nothing and heeds none of the repository's configuration.
package local

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
)

// Layout is where a repository keeps its parts, with symlinks resolved.
type Layout struct {
	GitDir    string // holds HEAD
	CommonDir string // holds objects and refs; differs for a linked worktree
}

// At finds the repository whose root, or whose git folder, is folder.
func At(folder string) (Layout, bool) {
	dotGit := filepath.Join(folder, ".git")
	if target, ok := strings.CutPrefix(firstLine(dotGit), "gitdir: "); ok {
		dotGit = relativeTo(folder, target)
	}
	if layout, ok := layoutOf(dotGit); ok {
		return layout, true
	}
	return layoutOf(folder)
}

// Find is like At, and like git also tries the name with .git added.
func Find(folder string) (Layout, error) {
	for _, candidate := range []string{folder, folder + ".git"} {
		if layout, ok := At(candidate); ok {
			return layout, nil
		}
	}
	return Layout{}, fault.New(fault.ErrNotFound, "%s is not a git repository", fault.Quote(folder))
}

func layoutOf(gitDir string) (Layout, bool) {
	gitDir, err := filepath.EvalSymlinks(gitDir)
	if err != nil || firstLine(filepath.Join(gitDir, "HEAD")) == "" {
		return Layout{}, false
	}
	common, err := filepath.EvalSymlinks(relativeTo(gitDir, firstLine(filepath.Join(gitDir, "commondir"))))
	layout := Layout{GitDir: gitDir, CommonDir: common}
	return layout, err == nil && layout.has("objects") && layout.has("refs")
}

func (l Layout) has(name string) bool {
	_, err := os.Stat(filepath.Join(l.CommonDir, name))
	return err == nil
}

// Borrows reports whether the repository takes objects from another.
func (l Layout) Borrows() bool { return l.has("objects/info/alternates") }

// NeedsGit reports whether only git itself can read the repository.
func (l Layout) NeedsGit() bool { return l.Borrows() || l.has("reftable") }

func relativeTo(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}

// firstLine is empty for anything but a regular file: opening a FIFO would hang.
func firstLine(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	start, _ := io.ReadAll(io.LimitReader(file, 4096))
	line, _, _ := strings.Cut(string(start), "\n")
	return strings.TrimSpace(line)
}
