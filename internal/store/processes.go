package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/store/launch"
	"github.com/marketplace-index/marketplace-index/internal/units"
)

// Plan is what a state should have running.
type Plan struct {
	// Plugins are those that are enabled, trusted and load.
	Plugins   []launch.Plugin
	Processes []launch.Process
	// Obstacles say, by plugin, what keeps its processes out of the plan.
	Obstacles map[string]error
}

// Plan reads what should be running now.
func (s *Store) Plan(ctx context.Context) (*Plan, error) {
	state, _, err := s.Dir.Read(ctx, s.options.Warn)
	if err != nil {
		return nil, err
	}
	return s.planOf(state), nil
}

func (s *Store) planOf(state *datadir.State) *Plan {
	plan := &Plan{Obstacles: map[string]error{}}
	for _, record := range state.Installed() {
		if !launch.MayRun(record) {
			continue
		}
		// A folder that does not load is reported by list, sync and doctor.
		if definition, err := defineAs(s.Dir.Plugin(record.Name)); err == nil {
			if err := plan.add(launch.Plugin{Dir: s.Dir, Record: record, Definition: definition}); err != nil {
				plan.Obstacles[record.Name] = err
			}
		}
	}
	return plan
}

func (plan *Plan) add(p launch.Plugin) error {
	for _, other := range plan.Plugins {
		if shared := launch.Clash(p.Definition, other.Definition); shared != "" {
			return fmt.Errorf("%s is taken by the plugin %s; untrust one of them", shared, other.Record.Name)
		}
	}
	plan.Plugins = append(plan.Plugins, p)
	processes, err := p.Processes()
	if slices.ContainsFunc(processes, func(p launch.Process) bool { return p.Port == 0 }) {
		return errors.New("it has no port yet; run `iva plugin sync`")
	}
	plan.Processes = append(plan.Processes, processes...)
	return err
}

// givePorts serves plugins that were trusted, or given a server, by an edit.
func (tx *transaction) givePorts(ctx context.Context) error {
	for _, record := range tx.State.Installed() {
		if !launch.MayRun(record) {
			continue
		}
		if definition, err := define(tx.folder(record.Name)); err == nil {
			if err := launch.GivePorts(ctx, tx.State, record.Name, definition); err != nil {
				return err
			}
		}
	}
	return nil
}

// prepare makes the tokens first, since a proxy's revision covers its token.
func (s *Store) prepare(state *datadir.State) *Plan {
	for _, p := range s.planOf(state).Plugins {
		if err := p.Prepare(); err != nil {
			s.warnOnce("%s is not ready to run: %v", p.Record.Name, err)
		}
	}
	plan := s.planOf(state)
	for name, err := range plan.Obstacles {
		s.warnOnce("%s cannot run: %v", name, err)
	}
	for _, p := range plan.Processes {
		if _, err := p.Program.Program(); err != nil {
			s.warnOnce("%s cannot start: %v", p.Label(), err)
		}
	}
	return plan
}

// reconcile makes systemd run what the state says. It follows every transaction, under the lock.
func (s *Store) reconcile(ctx context.Context, state *datadir.State) error {
	var wanted []units.Unit
	for _, p := range s.prepare(state).Processes {
		wanted = append(wanted, p.Unit)
	}
	changes, err := units.Of(string(s.Dir)).Reconcile(ctx, wanted)
	for _, unit := range changes.Removed {
		if changes.NoSystemd {
			s.warnf("no systemd: removed %s, but could not stop it", unit)
		} else {
			s.sayf("stopped and removed %s", unit)
		}
	}
	for _, unit := range changes.Started {
		s.sayf("started %s", unit)
	}
	for _, unit := range changes.Restarted {
		s.sayf("restarted %s", unit)
	}
	if changes.NoSystemd && len(wanted) > 0 {
		s.warnOnce("no systemd: the state is recorded, and `iva plugin run` runs the processes in the foreground")
	}
	if err != nil {
		return fmt.Errorf("the state is recorded, but its units are not in order; `iva plugin sync` tries again\n%w", err)
	}
	return nil
}

// warnOnce is for what each transaction of a command would find again.
func (s *Store) warnOnce(format string, args ...any) {
	if message := fmt.Sprintf(format, args...); !slices.Contains(s.warned, message) {
		s.warned = append(s.warned, message)
		s.options.Warn(message)
	}
}
