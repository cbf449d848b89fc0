// Package lint checks a marketplace or a lone package as its maintainer has it,
// with the crawler's own code, and repairs it.
//
// Faults in what is checked are findings. A returned error means that the check could not run.
package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/lint/collide"
	"github.com/marketplace-index/marketplace-index/internal/lint/config"
	"github.com/marketplace-index/marketplace-index/internal/lint/target"
	"github.com/marketplace-index/marketplace-index/internal/report"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// Options say what is asked of a target. The zero value is the default lint.
type Options struct {
	// Clients must each install everything whole. They replace those of the configuration.
	Clients []verify.Client
	// HostVersion, if set, is the version of OpenChamber that extensions must install in.
	HostVersion string
	// Offline accepts that remote entries stay unchecked.
	Offline bool
	// ConfigFile is read instead of the target's own configuration.
	ConfigFile string
	// Base is the ref whose findings are already known.
	Base string
	// Against holds the sources and indexes whose names must not be taken.
	Against []string
	// Warn, if set, hears of what does not stop the run.
	Warn func(message string)
}

// Linter works on one target.
type Linter struct {
	Options
	client *gitfs.Client
	git    *gitfs.Session
	target *target.Target
	config *config.Config
	// others holds the lists of Against, once they are needed.
	others *collide.Others
	// repaired says that any repair still on offer is one that was held back.
	repaired bool
}

// Open opens a folder, a zip or a git source; with no name, what is around the working folder.
func Open(ctx context.Context, client *gitfs.Client, name string, options Options) (_ *Linter, err error) {
	l := &Linter{Options: options, client: client, git: client.Session()}
	if l.target, err = target.Open(ctx, l.git, name); err != nil {
		return nil, err
	}
	if l.config, err = l.readConfig(); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	if len(l.Clients) == 0 {
		l.Clients = l.config.Clients
	}
	if l.target.GitErr != nil {
		l.warn("ignored files count and untracked ones are not reported, because of " + l.target.GitErr.Error())
	}
	return l, nil
}

// Close releases the target.
func (l *Linter) Close() error { return errors.Join(l.target.Close(), l.others.Close()) }

func (l *Linter) readConfig() (*config.Config, error) {
	if l.ConfigFile == "" {
		return config.Load(l.target.FS)
	}
	return config.ReadFile(l.ConfigFile)
}

func (l *Linter) warn(message string) {
	if l.Warn != nil {
		l.Warn(message)
	}
}

// Report checks the target.
func (l *Linter) Report(ctx context.Context) (*report.Report, error) {
	now, err := l.checkAgainst(ctx, l.target)
	if err != nil {
		return nil, err
	}
	for _, message := range l.config.Strays(now.names()) {
		l.warn(message)
	}
	l.warnOfIdleClients(now)
	now.findings = append(now.findings, untracked(l.target, now)...)
	r := l.reportOf(now)
	r.FromHere, r.FromTop = l.target.Paths()
	if l.Base != "" {
		if err := l.compare(ctx, now, r); err != nil {
			return nil, fmt.Errorf("the base %s: %w", l.Base, err)
		}
	}
	return r, nil
}

func (l *Linter) reportOf(c *checked) *report.Report {
	r := &report.Report{Entries: make([]report.Entry, len(c.entries)), Offline: l.Offline, Marketplace: c.listName()}
	for i, entry := range c.entries {
		r.Entries[i] = report.Entry{Result: entry.Result}
		r.Entries[i].Findings = nil
		if entry.Target.Kind != verify.TargetLocal {
			r.Entries[i].Commit = entry.Commit
		}
	}
	if c.list != nil {
		for i, entry := range c.list.Entries {
			r.Entries[i].File = c.list.JSON.Name
			r.Entries[i].Line = c.list.JSON.Value(cmp.Or(entry.JSON.Get("source"), entry.JSON)).Line()
		}
	}
	findings, ignored := l.graded(c)
	r.Findings, r.Ignored = report.Identify(findings), ignored
	for i, f := range r.Findings {
		r.Findings[i].Fixable = f.Fixable && !l.repaired
	}
	return r
}

// graded returns the findings that count, each cause once, and the number of those that do not.
func (l *Linter) graded(c *checked) ([]verify.Finding, int) {
	results := make([]verify.Result, len(c.entries), len(c.entries)+1)
	for i, entry := range c.entries {
		results[i] = entry.Result
	}
	findings := c.list.Report(append(results, verify.Result{Findings: c.findings}), l.Clients...)
	for i, f := range findings {
		if l.Offline && f.Rule == rule.SourceUnchecked.ID {
			findings[i].Severity = verify.Note
		}
	}
	return l.config.Apply(findings)
}
