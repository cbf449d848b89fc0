package agentbuild

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// sessions is where eve keeps conversations and workflow runs.
const sessions = ".eve/.workflow-data"

// notCopied are the project's history and its own build.
var notCopied = []string{".git", ".eve", ".output"}

func isSecrets(name string) bool { return name == ".env" || strings.HasPrefix(name, ".env.") }

// copyProject copies the sources and the dependencies.
func (b *build) copyProject() error {
	project, err := filepath.EvalSymlinks(b.Project)
	if err != nil {
		return err
	}
	data, err := os.Stat(string(b.Dir))
	if err != nil {
		return err
	}
	return filepath.WalkDir(project, func(from string, entry fs.DirEntry, err error) error {
		if err != nil || from == project {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		to := filepath.Join(b.folder, strings.TrimPrefix(from, project))
		switch name := entry.Name(); {
		case slices.Contains(notCopied, name) || isSecrets(name) || os.SameFile(info, data) || from == b.home():
		case name == "node_modules":
			err = shareDependencies(from, to)
		default:
			return copyEntry(from, to, info)
		}
		if err == nil && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	})
}

// shareDependencies uses hard links where it can. A symlink to the folder would not do:
// eve fails to bundle itself from outside the project.
func shareDependencies(modules, into string) error {
	modules, err := filepath.EvalSymlinks(modules)
	if err != nil {
		return err
	}
	return filepath.WalkDir(modules, func(from string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && slices.Contains(buildCaches, entry.Name()) {
			return fs.SkipDir
		}
		to := filepath.Join(into, strings.TrimPrefix(from, modules))
		if entry.Type().IsRegular() && os.Link(from, to) == nil {
			return nil
		}
		// Links among the dependencies must lead to the version's own.
		if target, err := os.Readlink(from); err == nil && filepath.IsLocal(filepath.Join(".", filepath.Dir(strings.TrimPrefix(from, modules)), target)) {
			return os.Symlink(target, to)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return copyEntry(from, to, info)
	})
}

// buildCaches are written in place, so a version must not share them.
var buildCaches = []string{".cache", ".nitro"}

func copyEntry(from, to string, info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return os.Mkdir(to, 0o700)
	case info.Mode().Type() == fs.ModeSymlink:
		// A link to the link keeps its meaning wherever the copy is.
		return os.Symlink(from, to)
	case !info.Mode().IsRegular():
		return nil
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, info.Mode().Perm()|0o600)
}

// secretsFiles are those that eve loads from the project's root.
var secretsFiles = []string{".env", ".env.local"}

// linkSecrets links them even if absent, so that one made later counts at the next start.
func (b *build) linkSecrets() (err error) {
	for _, name := range secretsFiles {
		err = errors.Join(err, os.Symlink(filepath.Join(b.Project, name), filepath.Join(b.folder, name)))
	}
	return err
}

func (b *build) unlinkSecrets() (err error) {
	for _, name := range secretsFiles {
		err = errors.Join(err, os.RemoveAll(filepath.Join(b.folder, name)))
	}
	return err
}

// shareSessions swaps the probe's throwaway sessions for the project's, which outlive every version.
func (b *build) shareSessions() error {
	shared, own := filepath.Join(b.Project, sessions), filepath.Join(b.folder, sessions)
	return errors.Join(os.MkdirAll(shared, 0o700), os.RemoveAll(own), os.MkdirAll(filepath.Dir(own), 0o700), os.Symlink(shared, own))
}
