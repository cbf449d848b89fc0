package protocol

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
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
	w.catalog = pack(gzip.NewWriter(nil), []byte(`{"plugins":[`))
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
	put    func(path string, data []byte) error
	root   Root
	packer *gzip.Writer
	// catalog is a [Catalog], encoded and compressed as it grows, which takes a fraction of the memory.
	catalog *packed
	rows    int
}

// packed is a file being compressed in memory. A failed write shows when it is closed.
type packed struct {
	packer *gzip.Writer
	data   bytes.Buffer
	size   int
}

func pack(packer *gzip.Writer, start []byte) *packed {
	p := &packed{packer: packer}
	packer.Reset(&p.data)
	p.add(start)
	return p
}

func (p *packed) add(data []byte) {
	_, _ = p.packer.Write(data)
	p.size += len(data)
}

func (p *packed) unpack() ([]byte, error) {
	if err := p.packer.Close(); err != nil {
		return nil, err
	}
	reader, err := gzip.NewReader(bytes.NewReader(p.data.Bytes()))
	if err != nil {
		return nil, err
	}
	plain := make([]byte, p.size)
	_, err = io.ReadFull(reader, plain)
	return plain, err
}

func (w *writer) add(s *cache.Snapshot) (err error) {
	var shard Shard
	if !s.CheckedAt.IsZero() {
		if shard, err = w.putShard(s.Encode(), nil); err != nil {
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
		if w.rows++; w.rows > 1 {
			w.catalog.add([]byte(","))
		}
		w.catalog.add(row)
	}
	return nil
}

// putShard compresses a large file too, unless the caller has.
func (w *writer) putShard(data []byte, small *packed) (Shard, error) {
	shard := ShardOf(data)
	if err := w.put(ShardPath(shard.Hash), data); err != nil || len(data) < minGzip {
		return shard, err
	}
	if small == nil {
		small = pack(w.packer, data)
	}
	if err := small.packer.Close(); err != nil {
		return shard, err
	}
	shard.Gzip = true
	return shard, w.put(ShardPath(shard.Hash)+GzipSuffix, small.data.Bytes())
}

func (w *writer) finish() error {
	w.catalog.add([]byte("]}"))
	catalog, err := w.catalog.unpack()
	if err != nil {
		return err
	}
	if w.root.Catalog, err = w.putShard(catalog, w.catalog); err != nil {
		return err
	}
	root, err := json.Marshal(w.root)
	if err != nil {
		return err
	}
	return w.put(RootPath, root)
}
