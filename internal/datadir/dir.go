// Package datadir is Iva's data folder: where each thing lives in it, the state
// file, and the lock, all shared with Iva's own CLI; and our ledger beside them.
//
// Every change goes through [Dir.Change], which keeps these invariants through a
// kill or a full disk at any moment:
//
//  1. plugins.json is whole, and replacing it is the one moment at which a change happens.
//  2. A plugin's folder is whole or absent, never half written.
//  3. After recovery, folders and ledger are those of the plugins.json on disk.
//  4. Nothing is deleted before the change has happened.
//
// Hence the order. All that is new is written under custom/.pending (2), then a
// journal of the renames to come (3). The old folders and ledger are renamed away,
// not deleted (4), and the new ones in. plugins.json is renamed last (1), and only
// then is custom/.pending removed. A command that finds that folder takes the
// journal's renames back, unless the last was made.
//
// The two state files are synced before their renames. A plugin's files are not:
// after a power cut its digest tells, and they can be fetched again.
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

const (
	dataVariable = "ASSISTANT_DATA_DIR"
	envSuffix    = ".env"
	configSuffix = ".config.json"
)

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

// LedgerFile holds what we know of plugins and Iva's own CLI would drop from plugins.json.
func (d Dir) LedgerFile() string { return d.join("custom", "plugin-ledger.json") }

// Plugins holds each plugin's folder and settings.
func (d Dir) Plugins() string { return d.join("custom", "plugins") }

// Plugin is an installed plugin's folder, its PLUGIN_ROOT.
func (d Dir) Plugin(name string) string { return filepath.Join(d.Plugins(), name) }

// ConfigFile holds the owner's settings for a plugin's code.
func (d Dir) ConfigFile(name string) string { return d.Plugin(name) + configSuffix }

// EnvFile holds the environment of a plugin's MCP servers.
func (d Dir) EnvFile(name string) string { return d.Plugin(name) + envSuffix }

// PluginData is where a plugin writes, its PLUGIN_DATA.
func (d Dir) PluginData(name string) string { return d.join("plugin-data", name) }

// OwnSkills holds the owner's own skills, which win over a plugin's.
func (d Dir) OwnSkills() string { return d.join("custom", "agent", "skills") }

// Backups holds whatever a command would otherwise have destroyed.
func (d Dir) Backups() string { return d.join("plugin-backups") }

// Content is the cache of plugins' files.
func (d Dir) Content() string { return d.join("marketplace-cache", "content") }

// Database is the cache of verified lists.
func (d Dir) Database() string { return d.join("marketplace-cache", "index.db") }

// ListFolder holds our copy of a list's file, or a checkout by Iva's own CLI.
func (d Dir) ListFolder(sourceText string) string {
	return d.join("marketplace-cache", source.Slug(sourceText))
}

// pending is the work folder of a change. Iva's own CLI neither reads nor sweeps it.
func (d Dir) pending() string { return d.join("custom", ".pending") }

func (d Dir) lockFolder() string { return d.join("update.lock") }
