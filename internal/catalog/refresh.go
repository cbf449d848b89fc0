package catalog

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/httpapi/client"
	"github.com/marketplace-index/marketplace-index/indexer"
	"github.com/marketplace-index/marketplace-index/internal/source"
)

// maxIndexAge is how long after its own last check an index may vouch for a list.
const maxIndexAge = 24 * time.Hour

// Freshness says how hard a command tries to have current lists.
type Freshness int

const (
	// CachedOnly reads nothing but the cache.
	CachedOnly Freshness = iota
	// Cached fetches only a list that was never read.
	Cached
	// Current revalidates every list, through the index where it can.
	Current
	// FirstHand revalidates at the lists' own repositories, and ignores whatever an index said.
	FirstHand
)

// Lists returns the owner's lists, as fresh as asked for and as can be had.
func (c *Catalog) Lists(ctx context.Context, freshness Freshness) (Lists, error) {
	state, err := c.Dir.ReadState()
	if err != nil {
		return nil, err
	}
	lists := newLists(state.Lists())
	return lists, c.Refresh(ctx, lists, freshness)
}

// Refresh brings some of the owner's lists to a freshness.
func (c *Catalog) Refresh(ctx context.Context, lists Lists, freshness Freshness) error {
	err := c.refresh(ctx, lists, freshness)
	if errors.Is(err, cache.ErrDamaged) {
		c.Warn(err.Error())
		err = c.refresh(ctx, lists, freshness)
	}
	return err
}

func (c *Catalog) refresh(ctx context.Context, lists Lists, freshness Freshness) error {
	lists = lists.where(func(l *List) bool { return !l.invalid })
	r := &round{Catalog: c, firstHand: freshness == FirstHand, confirmedVia: map[*List]string{}, failures: map[*List]error{}}
	due := lists
	if freshness <= Cached {
		if err := r.choose(ctx, lists); err != nil || freshness == CachedOnly {
			return err
		}
		due = lists.Unread()
	}
	if err := r.read(ctx, due); err != nil {
		return err
	}
	return r.adoptCheckouts(ctx, lists)
}

// round is one attempt at refreshing lists.
type round struct {
	*Catalog
	firstHand bool
	// confirmedVia holds the lists confirmed in this round, and through which index, if any.
	confirmedVia map[*List]string
	failures     map[*List]error
}

func (r *round) read(ctx context.Context, lists Lists) error {
	if len(lists) == 0 {
		return nil
	}
	r.throughIndex(ctx, lists)
	if err := r.doubtIndex(ctx, lists); err != nil {
		return err
	}
	if err := r.crawl(ctx, lists.where(func(l *List) bool { return r.confirmedVia[l] == "" })); err != nil {
		return err
	}
	return r.choose(ctx, lists)
}

// doubtIndex takes back the index's word where its copy failed to refresh, is old,
// or is behind what we have read ourselves.
func (r *round) doubtIndex(ctx context.Context, lists Lists) error {
	if len(r.confirmedVia) == 0 {
		return nil
	}
	copies, err := r.DB.Copies(ctx, lists.keys())
	if err != nil {
		return err
	}
	type copyID struct{ key, via string }
	held := make(map[copyID]cache.Marketplace, len(copies))
	for _, c := range copies {
		held[copyID{c.Key, c.Via}] = c
	}
	maps.DeleteFunc(r.confirmedVia, func(list *List, via string) bool {
		ours, theirs := held[copyID{list.Key, ""}], held[copyID{list.Key, via}]
		behind := ours.CheckedAt.After(theirs.CheckedAt) && ours.Digest != theirs.Digest
		return behind || theirs.Error != "" || time.Since(theirs.CheckedAt) > maxIndexAge
	})
	return nil
}

// throughIndex reads what the index has.
func (r *round) throughIndex(ctx context.Context, lists Lists) {
	remote := lists.where(func(l *List) bool { return !l.Origin.Local() })
	if r.firstHand || len(remote) == 0 {
		return
	}
	r.askIndex(func(index *client.Client) error {
		served, err := index.Sync(ctx, r.DB, remote.keys())
		byKey := remote.byKey()
		for _, key := range served {
			r.confirmedVia[byKey[key]] = index.Via()
		}
		return err
	})
}

func (r *round) crawl(ctx context.Context, lists Lists) error {
	lists = lists.where(func(l *List) bool { return !r.Offline || l.Origin.Local() })
	if len(lists) == 0 {
		return nil
	}
	sources := make([]source.Source, len(lists))
	for i, list := range lists {
		sources[i] = list.Origin
	}
	byKey := lists.byKey()
	crawler := indexer.Crawler{Session: r.Git(), DB: r.DB, Keep: r.Keep, Progress: r.Progress, Stored: func(snapshot *cache.Snapshot) {
		list := byKey[snapshot.Key]
		if list.adding {
			list.snapshot = snapshot
		}
		r.mirror(list, snapshot)
	}}
	outcomes, err := crawler.Refresh(ctx, sources)
	if errors.Is(err, cache.ErrReadOnly) {
		r.Warn("the lists cannot be refreshed: " + err.Error())
		return nil
	}
	for i, outcome := range outcomes {
		if outcome.Err != nil {
			r.failures[lists[i]] = outcome.Err
			continue
		}
		r.confirmedVia[lists[i]] = ""
		if err := r.restoreMirror(ctx, lists[i]); err != nil {
			return err
		}
	}
	return err
}

// choose gives each list the copy confirmed in this round, else its newest.
func (r *round) choose(ctx context.Context, lists Lists) error {
	copies, err := r.DB.Copies(ctx, lists.keys())
	if err != nil {
		return err
	}
	copiesOf := make(map[string][]*cache.Marketplace, len(lists))
	for i, c := range copies {
		copiesOf[c.Key] = append(copiesOf[c.Key], &copies[i])
	}
	for _, list := range lists {
		via, confirmed := r.confirmedVia[list]
		best := cache.Marketplace{Key: list.Key}
		for _, c := range copiesOf[list.Key] {
			eligible := c.Via == via || !confirmed && !r.firstHand
			if eligible && (best.ID == 0 || c.CheckedAt.After(best.CheckedAt)) {
				best = *c
			}
		}
		list.Marketplace, list.Source = best, list.Origin.String()
		if failure := r.failures[list]; failure != nil {
			list.Error, list.broken = source.Redact(failure.Error()), indexer.IsBroken(failure)
		}
		list.Stale = !confirmed || list.Error != ""
	}
	return nil
}
