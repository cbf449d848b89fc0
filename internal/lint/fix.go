package lint

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/marketplace-index/marketplace-index/internal/lint/repair"
	"github.com/marketplace-index/marketplace-index/verify"
)

// maxRounds bounds how often one repair may uncover another.
const maxRounds = 64

// attempt is a draft, what a check says of it, and the fixes that led to it.
type attempt struct {
	*checked
	draft *repair.Draft
	fixed []verify.Finding
}

// Fix returns the target with every repair made that is beyond doubt, and the
// findings repaired. It holds back one that would cost an entry a client or a part.
func (l *Linter) Fix(ctx context.Context) (*repair.Draft, []verify.Finding, error) {
	best, err := l.try(ctx, attempt{draft: repair.New(l.target.FS)}, nil)
	for range maxRounds {
		if err != nil {
			return nil, nil, err
		}
		findings, _ := l.graded(best.checked)
		before := len(best.fixed)
		best, err = l.advance(ctx, best, slices.DeleteFunc(findings, func(f verify.Finding) bool { return f.Fix == nil }))
		if err == nil && len(best.fixed) == before {
			return best.draft, best.fixed, nil
		}
	}
	return nil, nil, fmt.Errorf("the repairs did not settle in %d rounds; nothing was changed", maxRounds)
}

// advance makes all the fixes, or failing that some that do no harm. It stays where it is if there are none.
func (l *Linter) advance(ctx context.Context, from attempt, fixes []verify.Finding) (attempt, error) {
	if len(fixes) == 0 {
		return from, nil
	}
	next, err := l.try(ctx, from, fixes)
	switch {
	case err != nil || !loses(from.checked, next.checked):
		return next, err
	case len(fixes) == 1:
		return from, nil
	}
	half := len(fixes) / 2
	if next, err = l.advance(ctx, from, fixes[:half]); err != nil || len(next.fixed) > len(from.fixed) {
		return next, err
	}
	return l.advance(ctx, from, fixes[half:])
}

func (l *Linter) try(ctx context.Context, from attempt, fixes []verify.Finding) (attempt, error) {
	draft, taken, err := from.draft.With(fixes)
	if err != nil {
		return attempt{}, err
	}
	c, err := l.check(ctx, l.target.WithFiles(draft))
	return attempt{c, draft, slices.Concat(from.fixed, taken)}, err
}

// loses reports whether an entry no longer installs, or installs less. Repairs never reorder entries.
func loses(before, after *checked) bool {
	for i, entry := range before.entries {
		if i >= len(after.entries) || lostClient(entry.Clients, after.entries[i].Clients) != "" {
			return true
		}
		installed := slices.Contains(slices.Collect(maps.Values(entry.Clients)), verify.Yes)
		if installed && losesPart(entry.Contents, after.entries[i].Contents) {
			return true
		}
	}
	return false
}

// losesPart catches a mended path or manifest that takes the place of what clients had fallen back on.
func losesPart(before, after verify.Contents) bool {
	kept := partsOf(after)
	for part := range partsOf(before) {
		if !kept[part] {
			return true
		}
	}
	return false
}

func partsOf(c verify.Contents) map[string]bool {
	parts := map[string]bool{}
	for _, skill := range c.Skills {
		parts["skill "+skill.Path] = true
	}
	for _, server := range c.Servers {
		parts["server "+server.Name] = true
	}
	for _, hook := range c.Hooks {
		parts["hook "+hook] = true
	}
	for _, command := range c.Commands {
		parts["command "+command] = true
	}
	return parts
}

func lostClient(before, after verify.Verdicts) verify.Client {
	for _, client := range slices.Sorted(maps.Keys(before)) {
		if before[client] == verify.Yes && after[client] == verify.No {
			return client
		}
	}
	return ""
}

// Save writes a draft of the target to disk.
func (l *Linter) Save(draft *repair.Draft) error {
	if l.target.Folder == "" {
		return errors.New("only a folder can be changed; --diff prints the changes for a zip or a git source")
	}
	l.repaired = true
	return draft.Save(l.target.Folder)
}

// Diff returns a draft of the target as a patch that applies at the top of its repository.
func (l *Linter) Diff(draft *repair.Draft) string {
	_, fromTop := l.target.Paths()
	return draft.Diff(path.Join(fromTop, l.target.Source.Dir))
}
