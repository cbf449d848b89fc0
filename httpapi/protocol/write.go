package protocol

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/marketplace-index/marketplace-index/cache"
)

// Write hands put every file of a static index of the lists in scope. The root
// comes last, so a reader finds nothing missing if put stores files in order.
// The same lists give the same bytes. Visit, unless nil, sees each list as it was written.
func Write(ctx context.Context, db *cache.DB, scope cache.Scope, put func(path string, data []byte) error, visit func(*cache.Snapshot) error) error {
	lists, err := db.Marketplaces(ctx, scope)
	if err != nil {
		return err
	}
	w := writer{put: put, packer: gzip.NewWriter(nil), root: Root{Version: Version, Lists: []List{}}}
	w.catalog.WriteString(`{"plugins":[`)
	for i := range lists {
		snapshot, err := db.SnapshotIn(ctx, scope, lists[i].ID)
		if err == nil {
			err = w.add(snapshot)
		}
		if err == nil && visit != nil {
			err = visit(snapshot)
		}
		if err != nil && !errors.Is(err, cache.ErrNotFound) { // not found: removed just now
			return err
		}
	}
	return w.finish()
}

// minGzip is about what a connection sends in its first round trip.
const minGzip = 14 << 10

type writer struct {
	packer *gzip.Writer
	put    func(path string, data []byte) error
	root   Root
	// catalog is a [Catalog], encoded as it grows, which takes a fraction of the memory.
	catalog bytes.Buffer
}

func (w *writer) add(s *cache.Snapshot) (err error) {
	var shard Shard
	if !s.CheckedAt.IsZero() {
		if shard, err = w.putShard(s.Encode()); err != nil {
			return err
		}
	}
	w.root.Lists = append(w.root.Lists, listOf(&s.Marketplace, shard))
	// An outage belongs in the root alone, or it would change the catalog's hash.
	list := s.Marketplace
	list.Error = ""
	for i := range s.Entries {
		row, err := json.Marshal(cache.Searchable{Row: list.Row(&s.Entries[i]), Words: strings.Join(s.Entries[i].Words(), " ")})
		if err != nil {
			return err
		}
		w.catalog.Write(append(row, ','))
	}
	return nil
}

func (w *writer) putShard(data []byte) (Shard, error) {
	shard := ShardOf(data)
	if err := w.put(ShardPath(shard.Hash), data); err != nil || len(data) < minGzip {
		return shard, err
	}
	var packed bytes.Buffer
	w.packer.Reset(&packed)
	_, err := w.packer.Write(data)
	if err := errors.Join(err, w.packer.Close()); err != nil {
		return shard, err
	}
	shard.Gzip = true
	return shard, w.put(ShardPath(shard.Hash)+GzipSuffix, packed.Bytes())
}

func (w *writer) finish() (err error) {
	catalog := append(bytes.TrimSuffix(w.catalog.Bytes(), []byte(",")), "]}"...)
	if w.root.Catalog, err = w.putShard(catalog); err != nil {
		return err
	}
	root, err := json.Marshal(w.root)
	if err != nil {
		return err
	}
	return w.put(RootPath, root)
}
