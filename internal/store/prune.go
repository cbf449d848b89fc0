package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/internal/store/content"
	"github.com/marketplace-index/marketplace-index/internal/term"
)

// Cached is one tree in the content cache, with the plugins that need it.
type Cached struct {
	content.Archive
	Installed []string `json:"installed"`
	Offered   []string `json:"offered"`
}

// CachedTrees verifies and describes the content cache.
func (s *Store) CachedTrees(ctx context.Context) ([]Cached, error) {
	plugins, err := s.read(ctx)
	if err = errors.Join(err, s.connect()); err != nil {
		return nil, err
	}
	offered, err := s.offeredTrees(ctx)
	if err != nil {
		return nil, err
	}
	inUse := map[string][]string{}
	for _, p := range plugins {
		key := s.cachedTreeOf(ctx, p)
		if src, err := source.Parse(p.Source); err == nil && key == "" {
			key = content.PlaceKey(src, p.SHA)
		}
		hash := s.Content.Resolve(key)
		inUse[hash] = append(inUse[hash], p.Name)
	}
	archives, err := s.Content.Archives()
	trees := make([]Cached, len(archives))
	for i, archive := range archives {
		trees[i] = Cached{archive, append([]string{}, inUse[archive.Tree]...), append([]string{}, offered[archive.Tree]...)}
	}
	return trees, err
}

// offeredTrees goes by our own copy of each list where there is one, as `add` does.
func (s *Store) offeredTrees(ctx context.Context) (map[string][]string, error) {
	rows, _, err := s.catalog.DB.Plugins(ctx, cache.Query{})
	offered := map[string][]string{}
	for _, row := range rows {
		hash := s.Content.Resolve(row.Tree)
		offered[hash] = append(offered[hash], row.Name+"@"+row.Marketplace)
	}
	return offered, err
}

// Prune removes the cached trees that are damaged, or neither installed nor offered; or all.
func (s *Store) Prune(ctx context.Context, all bool) error {
	trees, err := s.CachedTrees(ctx)
	if err != nil {
		return err
	}
	var keep []string
	var freed int64
	for _, cached := range trees {
		if all || cached.Damaged || len(cached.Installed)+len(cached.Offered) == 0 {
			freed += cached.Bytes
		} else {
			keep = append(keep, cached.Tree)
		}
	}
	if err := s.Content.Retain(keep); err != nil {
		return err
	}
	s.sayf("Removed %s (%s); kept %d", term.Count(len(trees)-len(keep), "tree", "trees"), Size(freed), len(keep))
	return nil
}

// Size writes a number of bytes for people.
func Size(bytes int64) string {
	if bytes < 1e6 {
		return fmt.Sprintf("%.1f kB", float64(bytes)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
}
