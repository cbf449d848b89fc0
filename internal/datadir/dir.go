// Package datadir is Iva's data folder: where each thing lives in it, the state
// file, and the lock. All three are shared with Iva's own CLI.
package datadir

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/subosito/gotenv"

	"github.com/marketplace-index/marketplace-index/internal/durable"
	"github.com/marketplace-index/marketplace-index/internal/source"
)

const dataVariable = "ASSISTANT_DATA_DIR"

// Dir is the absolute path of a data folder. It owns every path inside.
type Dir string

// Locate returns the folder that the owner chose, else Iva's where Iva is
// installed, else one under the user's XDG data folder.
func Locate(chosen string) (Dir, error) {
	if chosen != "" {
		path, err := filepath.Abs(chosen)
		return Dir(path), err
	}
	if path := os.Getenv(dataVariable); filepath.IsAbs(path) {
		return Dir(filepath.Clean(path)), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	installation := filepath.Join(home, "iva")
	if os.Getenv(dataVariable) != "" || isInstallation(installation) {
		return ofInstallation(installation)
	}
	return Dir(filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "iva")), nil
}

func isInstallation(folder string) bool {
	for _, name := range []string{".env", "data", "active.json", "current", "versions"} {
		if _, err := os.Lstat(filepath.Join(folder, name)); err == nil {
			return true
		}
	}
	return false
}

func ofInstallation(installation string) (Dir, error) {
	text, err := durable.ReadText(filepath.Join(installation, ".env"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	path := cmp.Or(os.Getenv(dataVariable), variableIn(text), "data")
	if !filepath.IsAbs(path) {
		path = filepath.Join(installation, path)
	}
	return Dir(filepath.Clean(path)), nil
}

// variableIn parses line by line: a stray line about something else must not hide ours.
func variableIn(text []byte) (value string) {
	for line := range bytes.Lines(text) {
		value = cmp.Or(gotenv.Parse(bytes.NewReader(line))[dataVariable], value)
	}
	return value
}

func (d Dir) join(names ...string) string {
	return filepath.Join(append([]string{string(d)}, names...)...)
}

// StateFile is plugins.json, the source of truth.
func (d Dir) StateFile() string { return d.join("custom", "plugins.json") }

// Database is the cache of verified lists.
func (d Dir) Database() string { return d.join("marketplace-cache", "index.db") }

// ListFolder holds our copy of a list's file, or a checkout by Iva's own CLI.
func (d Dir) ListFolder(sourceText string) string {
	return d.join("marketplace-cache", source.Slug(sourceText))
}

func (d Dir) lockFolder() string { return d.join("update.lock") }
