package lint

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/marketplace-index/marketplace-index/indexer"
	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/internal/lint/config"
	"github.com/marketplace-index/marketplace-index/internal/lint/repair"
	"github.com/marketplace-index/marketplace-index/internal/report"
	"github.com/marketplace-index/marketplace-index/verify"
)

// pinsAtOnce bounds how many references are looked up together.
const pinsAtOnce = 32

// pin is the work on one entry.
type pin struct {
	report.Pin
	index int
}

// Pin returns the list with each git entry, or each named one, pinned to where its
// ref stands now, and what became of them. It moves no entry to a commit that has an error.
func (l *Linter) Pin(ctx context.Context, names []string) (*repair.Draft, []report.Pin, error) {
	start, err := l.try(ctx, attempt{draft: repair.New(l.target.FS)}, nil)
	if err != nil {
		return nil, nil, err
	}
	pins, err := l.choosePins(start.checked, names)
	if err != nil {
		return nil, nil, err
	}
	if err := l.resolvePins(ctx, start.list, pins); err != nil {
		return nil, nil, err
	}
	if fixes := pinFixes(start.list, pins); len(fixes) > 0 {
		trial, err := l.try(ctx, start, fixes)
		if err != nil {
			return nil, nil, err
		}
		l.judgePins(start.checked, trial.checked, pins)
	}
	outcomes := make([]report.Pin, len(pins))
	for i, p := range pins {
		outcomes[i] = p.Pin
	}
	draft, _, err := start.draft.With(pinFixes(start.list, pins))
	return draft, outcomes, err
}

func (l *Linter) choosePins(c *checked, names []string) (pins []*pin, err error) {
	if c.list == nil {
		return nil, errors.New("only a marketplace has entries to pin")
	}
	if c.list.JSON == nil || !c.list.JSON.Root.Complete() || !c.list.JSON.Root.Get("plugins").Is(jsondoc.Array) {
		return nil, fmt.Errorf("%s cannot be read; `marketplace-index lint` says why", c.list.File)
	}
	var pinnable []string
	for i, e := range c.list.Entries {
		if e.Target.Kind != verify.TargetGit {
			continue
		}
		if pinnable = append(pinnable, e.Name); len(names) == 0 || slices.Contains(names, e.Name) {
			pins = append(pins, &pin{report.Pin{Entry: e.Name, From: e.Target.SHA}, i})
		}
	}
	for _, name := range names {
		if !slices.Contains(pinnable, name) {
			return nil, fmt.Errorf("no entry with a git source is named %q%s", name, config.Suggestion(name, pinnable))
		}
	}
	return pins, nil
}

func (l *Linter) resolvePins(ctx context.Context, list *verify.List, pins []*pin) error {
	var group errgroup.Group
	group.SetLimit(pinsAtOnce)
	for _, p := range pins {
		group.Go(func() error {
			commit, err := l.tipOf(ctx, list.Entries[p.index].Target)
			switch p.To = commit; {
			case errors.Is(err, gitfs.ErrNotFound) || errors.Is(err, gitfs.ErrRefused) || errors.As(err, new(*verify.Problem)):
				p.Outcome, p.Reason = report.PinRefused, err.Error()
			case err != nil:
				p.Outcome, p.Reason = report.PinUnchecked, err.Error()
			case strings.EqualFold(commit, p.From):
				p.Outcome = report.PinCurrent
			default:
				p.Outcome = report.PinMoved
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

func (l *Linter) tipOf(ctx context.Context, t verify.Target) (string, error) {
	remote, err := indexer.EntryRemote(l.target.Source, t.URL)
	if err != nil {
		return "", err
	}
	revision, err := l.git.Resolve(ctx, remote, t.Ref)
	return revision.Commit, err
}

func pinFixes(list *verify.List, pins []*pin) (fixes []verify.Finding) {
	for _, p := range pins {
		if p.Outcome == report.PinMoved {
			fix := repair.SetString(list.Raw, list.Entries[p.index].JSON.Get("source"), "sha", p.To)
			fixes = append(fixes, verify.Finding{File: list.JSON.Name, Fix: fix})
		}
	}
	return fixes
}

// judgePins withdraws the moves to commits that do not verify.
func (l *Linter) judgePins(before, after *checked, pins []*pin) {
	for _, p := range pins {
		if p.Outcome == report.PinMoved {
			p.Outcome, p.Reason = l.judgePin(before.entries[p.index].Result, after.entries[p.index].Result)
		}
	}
}

func (l *Linter) judgePin(before, after verify.Result) (report.PinOutcome, string) {
	findings, _ := l.config.Apply(verify.Regrade(after.Findings, l.Clients...))
	if i := slices.IndexFunc(findings, func(f verify.Finding) bool { return f.Severity == verify.Error }); i >= 0 {
		return report.PinRefused, findings[i].Position() + ": " + findings[i].Message
	}
	lost := lostClient(before.Clients, after.Clients)
	for client, verdict := range after.Clients {
		if reason, _ := verify.Reason(after, client); verdict == verify.Unknown {
			return report.PinUnchecked, reason.Message
		} else if client == lost {
			return report.PinRefused, client.Title() + " would no longer install it: " + reason.Message
		}
	}
	return report.PinMoved, ""
}
