package lint

import (
	"context"
	"slices"

	"github.com/marketplace-index/marketplace-index/internal/lint/collide"
	"github.com/marketplace-index/marketplace-index/internal/lint/target"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// checkAgainst is check, with a finding for each name that one of the Against lists has too.
func (l *Linter) checkAgainst(ctx context.Context, t *target.Target) (*checked, error) {
	c, err := l.check(ctx, t)
	if err != nil || len(l.Against) == 0 {
		return c, err
	}
	if err := l.readOthers(ctx); err != nil {
		return nil, err
	}
	clashes, err := l.others.Clashes(ctx, c.listName(), c.entries)
	for _, clash := range clashes {
		f := rule.NewLog().Add(rule.NameCollision, c.nameSpot(clash.Entry), "%s", clash.Message)
		f.Entry = clash.Entry
		c.findings = append(c.findings, *f)
	}
	return c, err
}

func (l *Linter) readOthers(ctx context.Context) (err error) {
	if l.others != nil {
		return nil
	}
	if l.others, err = collide.Open(l.client, l.Offline); err != nil {
		return err
	}
	for _, name := range l.Against {
		if err := l.others.Add(ctx, name, l.ownKeys()); err != nil {
			return err
		}
	}
	return nil
}

// ownKeys are those under which an index may already have the linted list.
func (l *Linter) ownKeys() []string {
	t := l.target
	keys := []string{t.Source.Key(), t.Source.At(t.Source.Dir, "").Key()}
	if t.Repository != nil && t.Origin != "" {
		keys = append(keys, source.Source{URL: t.Origin}.At(t.Repository.Dir, "").Key())
	}
	return keys
}

// nameSpot points at an entry's name, or with none at the list's.
func (c *checked) nameSpot(entry string) rule.Spot {
	if c.list == nil || c.list.JSON == nil {
		return rule.Path(".")
	}
	object := c.list.JSON.Root
	if i := slices.IndexFunc(c.list.Entries, func(e *verify.Entry) bool { return e.Name == entry }); i >= 0 {
		object = c.list.Entries[i].JSON
	}
	return c.list.JSON.Value(object.Get("name"))
}

func (c *checked) listName() string {
	if c.list == nil {
		return ""
	}
	return c.list.Name
}
