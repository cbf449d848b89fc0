// Package change says what users will notice between two states of a list.
// It claims nothing about the contents of an entry that could not be read.
package change

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/internal/report"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/verify"
)

// Side is one state of a list.
type Side struct {
	Name    string
	Entries []cache.Entry
	// Hash identifies the files of a local or git entry that was found.
	Hash func(cache.Entry) (string, error)
}

// byName holds the first entry of each name, which is the one that clients take.
func (s Side) byName() map[string]cache.Entry {
	entries := map[string]cache.Entry{}
	for _, e := range slices.Backward(s.Entries) {
		entries[e.Name] = e
	}
	return entries
}

// Between returns the changes from then to now, by entry name.
func Between(then, now Side) ([]report.Change, error) {
	c := &comparison{then: then, now: now, changes: []report.Change{}}
	if then.Name != now.Name && then.Name != "" && now.Name != "" {
		c.add("", "renamed", "renamed from %s to %s", then.Name, now.Name)
	}
	before, after := then.byName(), now.byName()
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if _, stays := after[name]; !stays {
			c.add(name, "removed", "removed")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		old, was := before[name]
		if !was {
			c.add(name, "added", "added, from %s", cmp.Or(report.Target(after[name].Target), "no usable source"))
			c.powers(cache.Entry{}, after[name])
		} else if err := c.entry(old, after[name]); err != nil {
			return nil, fmt.Errorf("comparing %s: %w", name, err)
		}
	}
	return c.changes, nil
}

type comparison struct {
	then, now Side
	changes   []report.Change
}

func (c *comparison) add(entry, kind, format string, args ...any) {
	c.changes = append(c.changes, report.Change{Entry: entry, Kind: kind, Message: fmt.Sprintf(format, args...)})
}

func (c *comparison) entry(old, e cache.Entry) error {
	c.source(e.Name, old.Target, e.Target)
	for _, client := range slices.Sorted(maps.Keys(e.Clients)) {
		switch [2]verify.Verdict{old.Clients[client], e.Clients[client]} {
		case [2]verify.Verdict{verify.Yes, verify.No}:
			c.add(e.Name, "verdict", "no longer installs in %s", client.Title())
		case [2]verify.Verdict{verify.No, verify.Yes}:
			c.add(e.Name, "verdict", "now installs in %s", client.Title())
		}
	}
	// What an unreachable entry held is not known; a missing one held nothing.
	if !slices.Contains(slices.Collect(maps.Values(old.Clients)), verify.Unknown) {
		c.powers(old, e)
	}
	if old.Dir == "" || e.Dir == "" {
		return nil
	}
	if old.Extension != nil && e.Extension != nil {
		return c.extension(old, e)
	}
	if old.Version != e.Version {
		c.add(e.Name, "version", "version %s, was %s", cmp.Or(e.Version, "none"), cmp.Or(old.Version, "none"))
		return nil
	}
	return c.content(old, e)
}

func (c *comparison) source(name string, old, t verify.Target) {
	from, to := cmp.Or(report.Target(old), "nothing"), cmp.Or(report.Target(t), "nothing")
	switch {
	case home(old) != home(t):
		c.add(name, "repository", "points at another repository: %s, was %s", to, from)
	case old.Path != t.Path || old.SHA != t.SHA || old.Ref != t.Ref || old.Version != t.Version:
		c.add(name, "source", "comes from %s, was %s", to, from)
	}
}

// home is equal for targets whose files the same people control.
func home(t verify.Target) string {
	if t.Kind == verify.TargetGit {
		return source.RepoKey(t.URL)
	}
	return strings.Join([]string{string(t.Kind), t.Registry, t.Package}, " ")
}

func (c *comparison) filesDiffer(old, e cache.Entry) (bool, error) {
	hashable := old.Target.Kind != verify.TargetNPM && e.Target.Kind != verify.TargetNPM
	if !hashable || e.Target.Kind == verify.TargetGit && old.Commit == e.Commit && old.Dir == e.Dir {
		return false, nil
	}
	before, err := c.then.Hash(old)
	if err != nil {
		return false, err
	}
	after, err := c.now.Hash(e)
	return err == nil && before != after, err
}

func (c *comparison) content(old, e cache.Entry) error {
	differ, err := c.filesDiffer(old, e)
	switch {
	case !differ:
	case e.Version == "":
		c.add(e.Name, "content", "its files changed, and it has no version")
	default:
		c.add(e.Name, "content", "its files changed, but its version is still %s", e.Version)
	}
	return err
}

// power is something that a plugin runs or reaches.
type power struct{ kind, words string }

func (c *comparison) powers(old, e cache.Entry) {
	had := map[power]bool{}
	for _, p := range powersOf(old.Contents) {
		had[p] = true
	}
	for _, p := range powersOf(e.Contents) {
		if !had[p] {
			had[p] = true
			c.add(e.Name, p.kind, "%s", p.words)
		}
	}
}

func powersOf(contents verify.Contents) (powers []power) {
	for _, server := range contents.Servers {
		if server.URL != "" {
			powers = append(powers, power{"mcp-host", "connects to the new MCP host " + hostOf(server.URL)})
		} else {
			powers = append(powers, power{"command", "runs a new MCP server: " + commandLine(server.Command, server.Args)})
		}
	}
	for _, hook := range contents.Hooks {
		powers = append(powers, power{"command", "runs a new hook: " + hook})
	}
	for _, command := range contents.Commands {
		powers = append(powers, power{"command", "has the new command " + command})
	}
	for _, service := range contents.Services {
		powers = append(powers, power{"service", "runs the new service " + service.Name + ": " + commandLine(service.Command, service.Args)})
	}
	if contents.Code {
		powers = append(powers, power{"code", "runs code inside Iva"})
	}
	return powers
}

func commandLine(command string, args []string) string {
	return strings.Join(append([]string{command}, args...), " ")
}

func hostOf(address string) string {
	if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
		return strings.ToLower(parsed.Host)
	}
	return address
}
