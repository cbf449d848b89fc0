package store

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/agentbuild"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
)

// timing says when a transaction builds the agent, if it changes what a version holds.
type timing int

const (
	// beforeCommit lets a failed build undo the change.
	beforeCommit timing = iota
	// afterCommit is for taking something away, which no failed build may prevent.
	afterCommit
	never
)

// planBuild builds a version beside the running one, or says why the change has to wait for one.
func (tx *transaction) planBuild(ctx context.Context, before []datadir.Plugin) (err error) {
	if tx.version != nil {
		return nil
	}
	changed := tx.changedHoldings(before)
	switch {
	case changed == "":
	case tx.Installation != "":
		tx.report("The change to %s reaches the agent with the next `iva update`, which Iva's own CLI runs.", changed)
	case tx.Agent.Project == "" && tx.builds == afterCommit:
		tx.report("An agent that was built with %s stays so until the next `iva update`.", changed)
	case tx.Agent.Project == "":
		tx.report("Waiting for a build: %s. Run `iva update --agent-dir FOLDER` with the agent's eve project.", changed)
	case tx.builds == never:
		return tx.reportIfOutdated(changed)
	case tx.builds == afterCommit:
		tx.buildIsDue = true
	default:
		tx.version, err = tx.build(ctx, tx.folder)
	}
	return err
}

func (tx *transaction) reportIfOutdated(changed string) error {
	running, err := tx.Agent.Running()
	if err == nil && !running.Holds(tx.holdingsOf(tx.State.Installed(), tx.folder)) {
		tx.report("The change to %s reaches the agent with the next `iva update`.", changed)
	}
	return err
}

// changedHoldings names what the transaction changes of a version, or returns "". Only that can
// cause a build: one that another plugin is waiting for is not this command's to make.
func (tx *transaction) changedHoldings(before []datadir.Plugin) string {
	after := tx.State.Installed()
	touched := func(records, others []datadir.Plugin) []datadir.Plugin {
		return slices.DeleteFunc(slices.Clone(records), func(record datadir.Plugin) bool {
			_, staged := tx.staged[record.Name]
			return !staged && slices.ContainsFunc(others, func(other datadir.Plugin) bool {
				return other.Name == record.Name && reflect.DeepEqual(other, record)
			})
		})
	}
	old, now := describe(tx.holdingsOf(touched(before, after), tx.Dir.Plugin)), describe(tx.holdingsOf(touched(after, before), tx.folder))
	var changed []string
	for _, side := range []map[string]string{old, now} {
		for what := range side {
			if old[what] != now[what] {
				changed = append(changed, what)
			}
		}
	}
	slices.Sort(changed)
	return strings.Join(slices.Compact(changed), " and ")
}

// describe gives each piece of the holdings a name for people, and a value to compare.
func describe(holdings []agentbuild.Plugin) map[string]string {
	pieces := map[string]string{}
	for _, p := range holdings {
		if p.Code != nil {
			pieces["the code of "+p.Name] = "digest " + p.Code.Digest
		}
		if p.Connections != nil {
			pieces["the MCP connections of "+p.Name] = fmt.Sprintf("%q", p.Connections)
		}
	}
	return pieces
}

// build returns no version if the running one is already right.
func (tx *transaction) build(ctx context.Context, folderOf func(string) string) (*agentbuild.Version, error) {
	holdings := tx.holdingsOf(tx.State.Installed(), folderOf)
	running, err := tx.Agent.Running()
	if err != nil || running.Holds(holdings) {
		return nil, err
	}
	for i, p := range holdings {
		holdings[i].WithoutSettings = tx.builds == beforeCommit && tx.Files.Takes(tx.Dir.ConfigFile(p.Name))
	}
	version, err := tx.Agent.Build(ctx, holdings)
	if err == nil {
		return version, nil
	}
	if tx.builds == afterCommit {
		return nil, fmt.Errorf("the change is recorded, but the agent runs as before until `iva update` succeeds: %w", err)
	}
	return nil, fmt.Errorf("the build failed, so nothing was changed: %w", err)
}

// switchVersion follows the commit.
func (tx *transaction) switchVersion(ctx context.Context) (err error) {
	if tx.buildIsDue {
		tx.version, err = tx.build(ctx, tx.Dir.Plugin)
	}
	if err != nil || tx.version == nil {
		return err
	}
	if err := tx.Agent.Switch(context.WithoutCancel(ctx), tx.version); err != nil {
		return err
	}
	tx.sayf("The new version of the agent is in %s", tx.Agent.Current())
	return nil
}

// Rebuild builds the agent anew with all enabled plugins, and disables each that no longer builds.
func (s *Store) Rebuild(ctx context.Context) error {
	switch {
	case s.Installation != "":
		return fmt.Errorf("%s is updated by Iva's own CLI, which was found neither in ~/.local/bin, on PATH nor in that folder", s.Installation)
	case s.Agent.Project == "":
		return errors.New("there is no agent to build; give its eve project with --agent-dir or IVA_AGENT_DIR\nto update plugins, run `iva plugin update`")
	}
	var leftOut []*agentbuild.PluginError
	err := s.transact(ctx, s.Dir.Change, func(tx *transaction) (err error) {
		if err := tx.givePorts(ctx); err != nil {
			return err
		}
		tx.warnOfUnloadable()
		if tx.version, leftOut, err = s.Agent.BuildWithout(ctx, s.holdingsOf(tx.State.Installed(), tx.folder)); err != nil {
			return fmt.Errorf("the running version stays: %w", err)
		}
		for _, failure := range leftOut {
			tx.State.Find(failure.Name).Enabled = new(false)
		}
		return nil
	})
	if err == nil && len(leftOut) > 0 {
		s.warnf("%s", alert(leftOut))
	}
	return err
}

func (tx *transaction) warnOfUnloadable() {
	for _, record := range tx.State.Installed() {
		if _, err := define(tx.folder(record.Name)); err != nil && record.IsEnabled() {
			tx.warnf("%s does not load, so the version gets nothing of it; see `iva doctor`", record.Name)
		}
	}
}

func alert(leftOut []*agentbuild.PluginError) string {
	var causes, names, commands []string
	for _, failure := range leftOut {
		causes, names = append(causes, failure.Error()), append(names, failure.Name)
		commands = append(commands, "  iva plugin update "+failure.Name, "  iva plugin enable "+failure.Name)
	}
	return fmt.Sprintf("%s\n\nAlert: the agent was built without %s, now disabled. To bring back what is mended:\n%s",
		strings.Join(causes, "\n"), strings.Join(names, ", "), strings.Join(commands, "\n"))
}
