package units

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/durable"
)

// maxName is systemd's limit, less the room that an atomic write needs for its temporary name.
const maxName = 230

// Set is the units of one data folder.
type Set struct {
	// Folder holds the user's unit files.
	Folder  string
	DataDir string
}

// Of returns the user's units for a data folder.
func Of(dataDir string) Set {
	// A user without a home has no systemd either, and nothing is found below this.
	config, _ := os.UserConfigDir()
	return Set{Folder: filepath.Join(cmp.Or(config, "/nonexistent"), "systemd", "user"), DataDir: dataDir}
}

// Changes names the units that a reconcile touched.
type Changes struct {
	Started, Restarted, Removed []string
	// NoSystemd is set when there was work, but no user manager to do it.
	NoSystemd bool
}

// Claim checks that a unit of this name could be ours.
func (s Set) Claim(name string) error {
	if len(name) > maxName {
		return fmt.Errorf("the unit name %s is longer than %d characters", name, maxName)
	}
	path := filepath.Join(s.Folder, name)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && s.owns(string(text)) {
		return nil
	}
	if other := dataFolderOf(string(text)); other != "" {
		return fmt.Errorf("the unit %s belongs to the data folder %s; untrust its plugin there, or delete %s", name, other, path)
	}
	return cmp.Or(err, fmt.Errorf("the unit %s is masked or someone else's; see %s", name, path))
}

func (s Set) owns(text string) bool {
	named := dataFolderOf(text)
	theirs, errTheirs := os.Stat(named)
	ours, errOurs := os.Stat(s.DataDir)
	return named == s.DataDir || errTheirs == nil && errOurs == nil && os.SameFile(theirs, ours)
}

// Installed returns the text of each unit of this data folder, by name.
func (s Set) Installed() (map[string]string, error) {
	entries, err := os.ReadDir(s.Folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	texts := map[string]string{}
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasSuffix(name, ".service") || !strings.HasPrefix(name, "iva-mcp-") && !strings.HasPrefix(name, "iva-plugin-") {
			continue
		}
		if text, err := os.ReadFile(filepath.Join(s.Folder, name)); err == nil && s.owns(string(text)) {
			texts[name] = string(text)
		}
	}
	return texts, nil
}

// Reconcile makes wanted the running units of this data folder. One unit's failure does not stop the rest.
func (s Set) Reconcile(ctx context.Context, wanted []Unit) (Changes, error) {
	installed, err := s.Installed()
	if err != nil || len(installed)+len(wanted) == 0 {
		return Changes{}, err
	}
	r := &reconciliation{Set: s, installed: installed}
	r.NoSystemd = !Available(ctx)
	for _, name := range slices.Sorted(maps.Keys(installed)) {
		if !slices.ContainsFunc(wanted, func(u Unit) bool { return u.Name == name }) {
			r.note(r.remove(ctx, name))
		}
	}
	if !r.NoSystemd {
		r.start(ctx, wanted)
	}
	return r.Changes, r.err
}

type reconciliation struct {
	Set
	Changes
	installed map[string]string
	err       error
}

func (r *reconciliation) note(err error) (ok bool) {
	r.err = errors.Join(r.err, err)
	return err == nil
}

// remove deletes the files even when systemd is out of reach, or the next login would start the unit.
func (r *reconciliation) remove(ctx context.Context, name string) error {
	if !r.NoSystemd {
		if err := systemctl(ctx, "disable", "--now", name); err != nil {
			return err
		}
		_ = systemctl(ctx, "reset-failed", name) // fails unless the unit had
	}
	err := errors.Join(os.RemoveAll(filepath.Join(r.Folder, "default.target.wants", name)), os.Remove(filepath.Join(r.Folder, name)))
	if err == nil {
		r.Removed = append(r.Removed, name)
	}
	return err
}

func (r *reconciliation) start(ctx context.Context, wanted []Unit) {
	var due []string
	for _, unit := range wanted {
		old, exists := r.installed[unit.Name]
		current := exists && sameButForPath(old, unit.Text()) && IsActive(ctx, unit.Name)
		if !current && r.note(r.write(ctx, unit)) {
			due = append(due, unit.Name)
		}
	}
	if len(due)+len(r.Removed) == 0 || !r.note(systemctl(ctx, "daemon-reload")) {
		return
	}
	for _, name := range due {
		if !r.note(systemctl(ctx, "enable", name)) || !r.note(systemctl(ctx, "restart", name)) {
			continue
		}
		if _, existed := r.installed[name]; existed {
			r.Restarted = append(r.Restarted, name)
		} else {
			r.Started = append(r.Started, name)
		}
	}
}

func (r *reconciliation) write(ctx context.Context, unit Unit) error {
	if err := r.Claim(unit.Name); err != nil {
		return err
	}
	if _, exists := r.installed[unit.Name]; exists {
		if err := systemctl(ctx, "stop", unit.Name); err != nil && IsActive(ctx, unit.Name) {
			return err
		}
	}
	return durable.WriteFile(filepath.Join(r.Folder, unit.Name), []byte(unit.Text()), 0o644)
}
