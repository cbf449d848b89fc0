package doctor

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/mcpproxy"
	"github.com/marketplace-index/marketplace-index/internal/store"
	"github.com/marketplace-index/marketplace-index/internal/store/launch"
	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/internal/units"
	"github.com/marketplace-index/marketplace-index/verify"
)

// checkRunning compares what runs with what should.
func (r *Report) checkRunning(ctx context.Context, s *store.Store) error {
	plan, err := s.Plan(ctx)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(plan.Obstacles)) {
		r.add(verify.Error, name, plan.Obstacles[name].Error(), "")
	}
	for _, p := range plan.Plugins {
		r.checkHeaders(p)
	}
	set := units.Of(string(s.Dir))
	installed, err := set.Installed()
	hasSystemd := len(plan.Processes) > 0 && units.Available(ctx)
	for _, p := range plan.Processes {
		delete(installed, p.Name)
		if message, remedy := examineProcess(ctx, set, p, hasSystemd); message != "" {
			r.add(verify.Error, p.Plugin, message, remedy)
		}
	}
	for _, unit := range slices.Sorted(maps.Keys(installed)) {
		r.add(verify.Error, unit, "no enabled, trusted plugin has this unit", syncCommand)
	}
	return err
}

func (r *Report) checkHeaders(p launch.Plugin) {
	name := p.Record.Name
	for _, server := range p.Definition.Servers {
		for _, variable := range launch.HeaderVariables(server) {
			if variables, err := p.Dir.ReadEnv(name); err != nil {
				r.add(verify.Error, name, err.Error(), "")
			} else if _, err := readAsAgent(p.Dir.EnvFile(name)); err != nil {
				r.add(verify.Error, name, fmt.Sprintf("a header of the server %s needs %s, but %v", server.Name, variable, err), "")
			} else if variables[variable] == "" {
				r.add(verify.Error, name, fmt.Sprintf("a header of the server %s needs %s, which is not set", server.Name, variable),
					fmt.Sprintf("echo '%s=VALUE' >> %s", variable, term.Quote(p.Dir.EnvFile(name))))
			}
		}
	}
}

// examineProcess gives the first thing wrong with a process.
func examineProcess(ctx context.Context, set units.Set, p launch.Process, hasSystemd bool) (message, remedy string) {
	if _, err := p.Program.Program(); err != nil {
		return fmt.Sprintf("%s cannot start: %v", p.Part, err), ""
	}
	if !hasSystemd {
		if err := probe(ctx, p); err != nil {
			return fmt.Sprintf("no systemd, and %s does not answer: %v", p.Part, err), "iva plugin run"
		}
		return "", ""
	}
	if err := set.Claim(p.Name); err != nil {
		return err.Error(), ""
	}
	journal := "journalctl --user -u " + p.Name
	if !units.IsActive(ctx, p.Name) {
		return fmt.Sprintf("%s is not active; `%s` says why", p.Name, journal), syncCommand
	}
	if !p.IsProxy {
		return "", ""
	}
	if err := probe(ctx, p); err != nil {
		return fmt.Sprintf("the proxy of %s does not answer: %v", p.Part, err), journal
	}
	return "", ""
}

func probe(ctx context.Context, p launch.Process) error {
	if p.IsProxy {
		return mcpproxy.Check(ctx, p.Port, p.Label())
	}
	connection, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", mcpproxy.Address(p.Port))
	if err != nil {
		return err
	}
	return connection.Close()
}
