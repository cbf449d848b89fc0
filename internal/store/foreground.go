package store

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/process"
	"github.com/marketplace-index/marketplace-index/internal/store/launch"
	"github.com/marketplace-index/marketplace-index/internal/units"
)

// watchInterval is how often a command in the foreground looks for a change of state.
const watchInterval = 500 * time.Millisecond

// Proxy serves one stdio server until it ends, ctx does, or the plugin may no longer run.
func (s *Store) Proxy(ctx context.Context, name, server string, log io.Writer) error {
	state, err := s.runnable(ctx, name)
	if err != nil {
		return err
	}
	definition, err := defineAs(s.Dir.Plugin(name))
	if err != nil {
		return fmt.Errorf("%s does not load: %w", name, err)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go s.watch(ctx, func(now *datadir.State) {
		if err := requireRunnable(now, name); err != nil {
			s.warnf("stopping: %v", err)
			stop()
		}
	})
	p := launch.Plugin{Dir: s.Dir, Record: *state.Find(name), Definition: definition}
	return p.ServeProxy(ctx, server, log, func(url string) { s.warnf("listening on %s", url) })
}

// runnable reads the state, and requires that the named plugin, if any, may run.
func (s *Store) runnable(ctx context.Context, name string) (*datadir.State, error) {
	state, _, err := s.Dir.Read(ctx, s.options.Warn)
	if err != nil || name == "" {
		return state, err
	}
	return state, requireRunnable(state, name)
}

func requireRunnable(state *datadir.State, name string) error {
	switch record := state.Find(name); {
	case record == nil:
		return errNotInstalled(name)
	case !record.IsEnabled():
		return fmt.Errorf("%s is disabled; see `iva plugin enable %[1]s`", name)
	case !record.Trusted:
		return fmt.Errorf("%s is untrusted; see `iva plugin trust %[1]s`", name)
	}
	return nil
}

// watch passes on the state at first, and whenever it or a process's settings change, until ctx ends.
// A state that cannot be read changes nothing.
func (s *Store) watch(ctx context.Context, changed func(*datadir.State)) {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for last := ""; ctx.Err() == nil; {
		if state, err := s.Dir.ReadState(); err == nil && s.stamp(state) != last {
			last = s.stamp(state)
			changed(state)
		}
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
}

// stamp sums up, without reading any plugin, all that its processes depend on.
func (s *Store) stamp(state *datadir.State) string {
	var parts []any
	for _, record := range slices.DeleteFunc(state.Installed(), func(record datadir.Plugin) bool { return !launch.MayRun(record) }) {
		parts = append(parts, record.Name, record.Digest, record.MCP, record.Services, exists(s.Dir.Plugin(record.Name)), modified(s.Dir.EnvFile(record.Name)))
		for _, server := range slices.Sorted(maps.Keys(record.MCP)) {
			parts = append(parts, modified(s.Dir.TokenFile(record.Name, server)))
		}
	}
	return fmt.Sprint(parts)
}

func modified(path string) (when time.Time) {
	if info, err := os.Stat(path); err == nil {
		when = info.ModTime()
	}
	return when
}

// Run keeps the processes of one plugin, or of all, running until ctx ends, and follows the state as it changes.
// Output takes what they print, line by line.
func (s *Store) Run(ctx context.Context, name string, output func(label, line string)) error {
	state, err := s.runnable(ctx, name)
	if err != nil {
		return err
	}
	if err := requireNoUnits(ctx, s.processesOf(state, name)); err != nil {
		return err
	}
	supervisor := &process.Supervisor{Report: func(task, event string) { s.warnf("%s: %s", task, event) }}
	defer supervisor.Set(ctx, nil)
	s.watch(ctx, func(state *datadir.State) {
		var tasks []process.Task
		for _, p := range s.processesOf(state, name) {
			tasks = append(tasks, taskOf(p, output))
		}
		if supervisor.Set(ctx, tasks); len(tasks) == 0 {
			s.warnf("Nothing to run; waiting for an enabled, trusted plugin with a stdio server or a service.")
		}
	})
	return nil
}

func (s *Store) processesOf(state *datadir.State, name string) []launch.Process {
	return slices.DeleteFunc(s.prepare(state).Processes, func(p launch.Process) bool { return name != "" && p.Plugin != name })
}

func requireNoUnits(ctx context.Context, processes []launch.Process) error {
	for _, p := range processes {
		if units.IsActive(ctx, p.Name) {
			return fmt.Errorf("systemd already runs %s; first run `systemctl --user stop %s`", p.Label(), p.Name)
		}
	}
	return nil
}

func taskOf(p launch.Process, output func(label, line string)) process.Task {
	label := p.Label()
	if p.IsProxy {
		label += " (mcp)"
	}
	return process.Task{Name: label, Revision: p.Text(), Run: func(ctx context.Context) error {
		return process.RunLogged(ctx, p.Process, func(line string) { output(label, line) })
	}}
}
