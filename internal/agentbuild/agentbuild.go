// Package agentbuild builds versions of the agent that hold plugins' code and MCP connections.
//
// A version is a copy of the agent's eve project in agent-builds/versions/ of the data folder.
// The link agent-builds/current names the one to run, and moves only to a version that built
// and started, so a failure or a kill leaves the running one untouched.
//
// The caller holds the data folder's lock. Before it commits a change of state it asks
// [Agent.Running] whether the version [Version.Holds] the new plugins, and if not calls
// [Agent.Build]; after the commit it calls [Agent.Switch]. A version that is never
// switched to is removed by the next build. The program's main must call
// process.KeepIfAsked.
package agentbuild

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/durable"
)

const (
	recordFile     = "iva-version.json"
	recordFormat   = 1
	restartTimeout = 2 * time.Minute
)

// Agent is an eve project and the data folder whose plugins it gets.
type Agent struct {
	// Project is the project's folder, with its dependencies installed. Versions keep their sessions there.
	Project string
	Dir     datadir.Dir
	// Restart is a shell command that makes the agent run from [Agent.Current] anew; it may be empty.
	Restart string
	// Log hears of each step.
	Log func(step string)
}

// Version is one build.
type Version struct {
	Format int `json:"format"`
	// Plugins gives the fingerprint of what the version holds of each plugin.
	Plugins map[string]string `json:"plugins"`
	Folder  string            `json:"-"`
}

// Has reports whether the version holds exactly what it should of a plugin. A nil version holds nothing.
func (v *Version) Has(p Plugin) bool { return v.held()[p.Name] == p.fingerprint() }

// Holds reports whether a build of these plugins would hold the same as this version.
func (v *Version) Holds(plugins []Plugin) bool { return maps.Equal(v.held(), fingerprints(plugins)) }

func (v *Version) held() map[string]string {
	if v == nil {
		return nil
	}
	return v.Plugins
}

func (a Agent) home() string     { return a.Dir.Agent() }
func (a Agent) versions() string { return filepath.Join(a.home(), "versions") }

// Current is the folder to run `eve start` in.
func (a Agent) Current() string { return filepath.Join(a.home(), "current") }

// Running returns the current version, or nil if none was built.
func (a Agent) Running() (*Version, error) {
	text, err := os.ReadFile(filepath.Join(a.Current(), recordFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	version := &Version{Folder: a.Current()}
	// A record that we cannot read holds nothing that we know of, so the next change rebuilds.
	if json.Unmarshal(text, version) != nil || version.Format != recordFormat {
		version.Plugins = map[string]string{"": "unknown"}
	}
	return version, nil
}

// Switch makes a built version the current one, and restarts the agent.
func (a Agent) Switch(ctx context.Context, version *Version) error {
	previous, _ := os.Readlink(a.Current())
	if previous != "" {
		if err := relink(previous, a.previous()); err != nil {
			return err
		}
	}
	if err := relink(filepath.Join("versions", filepath.Base(version.Folder)), a.Current()); err != nil {
		return err
	}
	if a.Restart == "" {
		a.Log("restart the agent from " + a.Current() + " to run the new version")
		return nil
	}
	a.Log("restarting the agent")
	if err := restart(ctx, a.Restart, a.Current()); err != nil {
		return fmt.Errorf("the new version is in place, but the restart command failed: %w", err)
	}
	return nil
}

// previous names the version before the current one, which may still be running.
func (a Agent) previous() string { return filepath.Join(a.home(), "previous") }

func relink(target, link string) error {
	spare := link + ".new"
	if err := errors.Join(os.RemoveAll(spare), os.Symlink(target, spare)); err != nil {
		return err
	}
	if err := os.Rename(spare, link); err != nil {
		return err
	}
	return durable.SyncFolder(filepath.Dir(link))
}

// prune removes every version but the current and the previous one.
func (a Agent) prune() error {
	current, _ := os.Readlink(a.Current())
	previous, _ := os.Readlink(a.previous())
	versions, err := os.ReadDir(a.versions())
	for _, version := range versions {
		if !slices.Contains([]string{filepath.Base(current), filepath.Base(previous)}, version.Name()) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(a.versions(), version.Name())))
		}
	}
	return err
}
