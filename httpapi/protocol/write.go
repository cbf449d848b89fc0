package protocol

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/marketplace-index/marketplace-index/cache"
)

// Write hands put every file of a static index of the lists in scope. The root
// comes last, so a reader finds nothing missing if put stores files in order.
// The same lists give the same bytes.
func Write(ctx context.Context, db *cache.DB, scope cache.Scope, put func(path string, data []byte) error) error {
	lists, err := db.Marketplaces(ctx, scope)
	if err != nil {
		return err
	}
	w := writer{put: put, root: Root{Version: Version, Lists: []List{}}, catalog: Catalog{Plugins: []cache.Searchable{}}}
	for i := range lists {
		snapshot, err := db.SnapshotIn(ctx, scope, lists[i].ID)
		if err == nil {
			err = w.add(snapshot)
		}
		if err != nil && !errors.Is(err, cache.ErrNotFound) { // not found: removed just now
			return err
		}
	}
	return w.finish()
}

type writer struct {
	put     func(path string, data []byte) error
	root    Root
	catalog Catalog
}

func (w *writer) add(s *cache.Snapshot) (err error) {
	var shard Shard
	if !s.CheckedAt.IsZero() {
		shard, err = w.putShard(s.Encode())
	}
	w.root.Lists = append(w.root.Lists, listOf(&s.Marketplace, shard))
	// An outage belongs in the root alone, or it would change the catalog's hash.
	s.Error = ""
	for i := range s.Entries {
		e := &s.Entries[i]
		w.catalog.Plugins = append(w.catalog.Plugins, cache.Searchable{Row: s.Row(e), Words: strings.Join(e.Words(), " ")})
	}
	return err
}

func (w *writer) putShard(data []byte) (Shard, error) {
	shard := ShardOf(data)
	return shard, w.put(ShardPath(shard.Hash), data)
}

func (w *writer) finish() error {
	catalog, err := json.Marshal(w.catalog)
	if err != nil {
		return err
	}
	if w.root.Catalog, err = w.putShard(catalog); err != nil {
		return err
	}
	root, err := json.Marshal(w.root)
	if err != nil {
		return err
	}
	return w.put(RootPath, root)
}
