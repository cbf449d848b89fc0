package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/indexer"
	"github.com/marketplace-index/marketplace-index/internal/convert"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/internal/unchecked"
	"github.com/marketplace-index/marketplace-index/verify"
)

// Addition tells what came of adding lists.
type Addition struct {
	Added   Lists `json:"added"`
	Already Lists `json:"already_added"`
	// Collisions are those that involve the lists asked for.
	Collisions []indexer.Collision `json:"collisions"`
	// Refusal says why the other lists were not added.
	Refusal error `json:"-"`
}

// Add reads lists and records those that are usable. One that is refused does not stop the others.
func (c *Catalog) Add(ctx context.Context, texts []string) (*Addition, error) {
	asked, err := parseAsked(texts)
	if err != nil {
		return nil, err
	}
	state, err := c.Dir.ReadState()
	if err != nil {
		return nil, err
	}
	// The names of the owner's other lists are needed too. The network is done with before the lock is taken.
	known := newLists(append(asked, state.Lists()...))
	wanted := known[:len(newLists(asked))]
	for _, list := range wanted {
		list.adding = true
	}
	if err := c.Refresh(ctx, known[len(wanted):], CachedOnly); err != nil {
		return nil, err
	}
	if err := c.Refresh(ctx, slices.Concat(wanted, known[len(wanted):].Unread()), Current); err != nil {
		return nil, err
	}
	addition := &Addition{Added: Lists{}, Already: Lists{}}
	var owned Lists
	err = c.Dir.Change(ctx, c.Warn, func(change *datadir.Change) (err error) {
		if owned, err = c.owned(ctx, change.State, known); err != nil {
			return err
		}
		for _, list := range wanted {
			owned = c.admit(ctx, addition, owned, list)
		}
		if len(addition.Added) > 0 {
			change.State.Marketplaces = owned.recorded()
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return addition, c.assess(ctx, addition, owned)
}

// assess says what the lists that were asked for bring to the owner's.
func (c *Catalog) assess(ctx context.Context, addition *Addition, owned Lists) (err error) {
	asked := slices.Concat(addition.Added, addition.Already).where((*List).WasRead)
	for _, list := range asked {
		snapshot, err := c.snapshotOf(ctx, list)
		if err != nil {
			return err
		}
		for _, entry := range snapshot.Entries {
			if convert.Cures(entry.Result) {
				list.Convertible++
			}
		}
	}
	addition.Collisions, _, err = indexer.FindCollisions(ctx, c.DB, indexer.CollisionQuery{Scope: owned.Scope(), Lists: asked.Scope().IDs})
	return err
}

// snapshotOf saves decoding again what the crawl has just stored.
func (c *Catalog) snapshotOf(ctx context.Context, list *List) (_ *cache.Snapshot, err error) {
	if list.snapshot == nil || list.snapshot.Digest != list.Digest {
		list.snapshot, err = c.DB.Snapshot(ctx, list.ID)
	}
	return list.snapshot, err
}

// parseAsked returns the texts to record: as typed, since a URL's credentials are
// needed again, but with folders made absolute.
func parseAsked(texts []string) ([]string, error) {
	recorded := make([]string, len(texts))
	for i, text := range texts {
		origin, err := source.Parse(text)
		if err != nil {
			return nil, unchecked.Errorf("%w", err)
		}
		if recorded[i] = strings.TrimSpace(text); origin.Folder != "" {
			recorded[i] = origin.String()
		}
	}
	return recorded, nil
}

// owned returns the lists in the state, which another command may have changed since they were read.
func (c *Catalog) owned(ctx context.Context, state *datadir.State, known Lists) (Lists, error) {
	owned := newLists(state.Lists())
	var others Lists
	byKey := known.byKey()
	for i, list := range owned {
		if read := byKey[list.Key]; read != nil {
			same := *read
			same.recorded = list.recorded
			owned[i] = &same
		} else {
			others = append(others, list)
		}
	}
	return owned, c.Refresh(ctx, others, CachedOnly)
}

func (c *Catalog) admit(ctx context.Context, addition *Addition, owned Lists, list *List) Lists {
	if owned.withKey(list.Key) != nil {
		addition.Already = append(addition.Already, list)
		return owned
	}
	if err := c.objection(ctx, owned, list); err != nil {
		addition.Refusal = errors.Join(addition.Refusal, err, c.forget(ctx, list))
		return owned
	}
	addition.Added = append(addition.Added, list)
	return append(owned, list)
}

func (c *Catalog) objection(ctx context.Context, owned Lists, list *List) error {
	switch {
	case list.broken:
		return fmt.Errorf("%s was not added: %s", list.Source, list.Error)
	case !list.WasRead() && c.Offline:
		return unchecked.Errorf("%s was not added: it cannot be read offline", list.Source)
	case !list.WasRead():
		return unchecked.Errorf("%s was not added: %s", list.Source, list.Error)
	}
	if namesakes := owned.where(func(l *List) bool { return l.Name == list.Name }); len(namesakes) > 0 && list.Name != "" {
		return fmt.Errorf("%s was not added: you already have a list named %s, from %s\nto replace it, first run: iva plugin marketplace remove %s",
			list.Source, list.Name, namesakes[0].Source, term.Quote(namesakes[0].Source))
	}
	if list.Counts.Installable[verify.Iva] > 0 {
		return nil
	}
	snapshot, err := c.snapshotOf(ctx, list)
	if err != nil {
		return err
	}
	return sinking(snapshot)
}

func sinking(snapshot *cache.Snapshot) error {
	for _, finding := range snapshot.Findings {
		if finding.Effects[verify.Iva] == verify.RefusesList {
			return fmt.Errorf("%s was not added: %s: %s", snapshot.Source, finding.Position(), finding.Message)
		}
	}
	return nil
}

// Removal tells what came of removing a list.
type Removal struct {
	Removed *List `json:"removed"`
	// DefaultApplies is set when no list is left, which means the default one.
	DefaultApplies bool `json:"default_applies"`
}

// Remove takes away the list with this name or source. Its installed plugins stay.
func (c *Catalog) Remove(ctx context.Context, text string) (removal Removal, err error) {
	err = c.Dir.Change(ctx, c.Warn, func(change *datadir.Change) error {
		owned, err := c.owned(ctx, change.State, nil)
		if err != nil {
			return err
		}
		if removal.Removed, err = owned.One(text); err != nil {
			return err
		}
		if len(owned) == 1 && removal.Removed.Key == cache.KeyOf(datadir.DefaultMarketplace) {
			return errors.New("the default list applies while you have no other; add yours first")
		}
		change.State.Marketplaces = owned.where(func(l *List) bool { return l != removal.Removed }).recorded()
		removal.DefaultApplies = len(change.State.Marketplaces) == 0
		return nil
	})
	if err != nil {
		return removal, err
	}
	return removal, c.forget(ctx, removal.Removed)
}

// One returns the list that a name or a source refers to.
func (lists Lists) One(text string) (*List, error) {
	called := lists.Called(text)
	switch len(called) {
	case 1:
		return called[0], nil
	case 0:
		return nil, fmt.Errorf("you have no list %q; yours are:%s", source.Redact(text), lists.describe())
	default:
		return nil, fmt.Errorf("several of your lists are named %q; use a source:%s", text, called.describe())
	}
}

func (lists Lists) describe() string {
	var text strings.Builder
	for _, list := range lists {
		text.WriteString("\n" + strings.TrimSpace(list.Name+"  "+list.Source))
	}
	return text.String()
}

func (lists Lists) recorded() []string {
	texts := make([]string, len(lists))
	for i, list := range lists {
		texts[i] = list.recorded
	}
	return texts
}
