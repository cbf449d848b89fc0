package datadir

import (
	"os"
	"path/filepath"
)

// Installation returns the installation of Iva's own CLI that this data folder belongs to, or "".
func (d Dir) Installation() string {
	if home, err := os.UserHomeDir(); err == nil {
		usual := filepath.Join(home, "iva")
		if data, err := ofInstallation(usual); err == nil && isManaged(usual) && d.is(data) {
			return usual
		}
	}
	if parent := filepath.Dir(string(d)); isManaged(parent) {
		return parent
	}
	return ""
}

// isManaged reports whether Iva's own CLI keeps the agent's versions in a folder.
func isManaged(folder string) bool {
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(folder, name))
		return err == nil
	}
	return has("active.json") || has("bin/iva.mjs") || has("current") && has("versions")
}

func (d Dir) is(other Dir) bool {
	ours, errOurs := os.Stat(string(d))
	theirs, errTheirs := os.Stat(string(other))
	return d == other || errOurs == nil && errTheirs == nil && os.SameFile(ours, theirs)
}

// InstallationOf returns the installation of Iva's own CLI that a project is, or is a version of, or "".
func InstallationOf(project string) string {
	folder, err := filepath.Abs(project)
	if err != nil {
		return ""
	}
	for _, candidate := range []string{filepath.Dir(filepath.Dir(folder)), filepath.Dir(folder), folder} {
		if below, _ := filepath.Rel(candidate, folder); isManaged(candidate) && (below == "." || below == "current" || filepath.Dir(below) == "versions") {
			return candidate
		}
	}
	return ""
}
