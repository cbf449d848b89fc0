package indexer

import (
	"context"
	"slices"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/internal/source"
)

// CachedSources returns the sources of the lists that were crawled into a cache.
func CachedSources(ctx context.Context, db *cache.DB) ([]source.Source, error) {
	lists, err := db.Marketplaces(ctx, cache.Scope{})
	if err != nil {
		return nil, err
	}
	var sources []source.Source
	for _, list := range lists {
		if src, err := source.Parse(list.Source); err == nil && list.Via == "" {
			sources = append(sources, src)
		}
	}
	return sources, nil
}

// Keys returns the sources' identities.
func Keys(sources []source.Source) []string {
	keys := make([]string, len(sources))
	for i, src := range sources {
		keys[i] = src.Key()
	}
	return keys
}

// Summary is how some lists stand after a crawl.
type Summary struct {
	Marketplaces []cache.Marketplace `json:"marketplaces"`
	Collisions   []Collision         `json:"collisions"`
}

// Survey refreshes lists and describes them. It starts over if the cache proves damaged only at the end.
func (c *Crawler) Survey(ctx context.Context, sources []source.Source) (outcomes []Outcome, summary *Summary, err error) {
	for range 2 {
		if outcomes, err = c.Refresh(ctx, sources); err != nil {
			break
		}
		before := c.DB.Rebuilds()
		if summary, err = summarise(ctx, c.DB, sources); c.DB.Rebuilds() == before {
			break
		}
	}
	return outcomes, summary, err
}

// summarise describes the lists of these sources.
func summarise(ctx context.Context, db *cache.DB, sources []source.Source) (*Summary, error) {
	lists, err := db.Copies(ctx, Keys(sources))
	if err != nil {
		return nil, err
	}
	summary := &Summary{Marketplaces: slices.DeleteFunc(lists, func(m cache.Marketplace) bool { return m.Via != "" })}
	scope := cache.Scope{IDs: make([]int64, len(summary.Marketplaces))}
	for i, list := range summary.Marketplaces {
		scope.IDs[i] = list.ID
	}
	summary.Collisions, err = Collisions(ctx, db, scope)
	return summary, err
}
