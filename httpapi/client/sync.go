package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/errgroup"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/httpapi/protocol"
)

// attempts is how often a read starts over because the index changed under it.
const attempts = 4

var errWrongContent = errors.New("does not match its hash")

// Sync brings the index's copies of these lists up to date, and returns the keys
// that it has; the caller crawls the rest. If nothing changed, that takes one
// conditional request. On an error the cache is left as it was.
func (c *Client) Sync(ctx context.Context, db *cache.DB, keys []string) (served []string, err error) {
	err = c.withRoot(ctx, db, func(root *fetchedRoot) error {
		served, err = c.syncFrom(ctx, db, root, keys)
		return err
	})
	if err != nil {
		return nil, err
	}
	return served, nil
}

type fetchedRoot struct {
	*protocol.Root
	document cache.Document
	at       time.Time
	// kept is set if the cache already holds this very document.
	kept bool
}

// withRoot calls use with the current root, and again with a newer one if a
// file that the root named has gone.
func (c *Client) withRoot(ctx context.Context, db *cache.DB, use func(*fetchedRoot) error) (err error) {
	var previous []byte
	for attempt := range attempts {
		root, failed := c.fetchRoot(ctx, db, attempt == 0)
		if failed != nil {
			return c.describe(failed)
		}
		if slices.Equal(root.document.Body, previous) {
			break
		}
		previous = root.document.Body
		if err = use(root); !errors.Is(err, errMissing) && !errors.Is(err, errWrongContent) {
			break
		}
	}
	return c.describe(err)
}

func (c *Client) describe(err error) error {
	switch {
	case err == nil:
		return nil
	case c.via == "":
		return fmt.Errorf("index: %w", err)
	}
	return fmt.Errorf("index %s: %w", c.via, err)
}

func (c *Client) fetchRoot(ctx context.Context, db *cache.DB, conditional bool) (*fetchedRoot, error) {
	kept, err := db.Document(ctx, c.via, protocol.RootPath)
	if err != nil && !errors.Is(err, cache.ErrNotFound) {
		return nil, err
	}
	ask := request{path: protocol.RootPath, limit: MaxRoot}
	if conditional && len(kept.Tag) <= maxETag {
		ask.etag = kept.Tag
	}
	root := &fetchedRoot{document: kept, at: time.Now()}
	got, err := c.fetch(ctx, ask)
	if err != nil {
		return nil, err
	}
	if root.kept = got.unchanged || got.etag == kept.Tag && slices.Equal(got.body, kept.Body); !root.kept {
		root.document = cache.Document{Name: protocol.RootPath, Tag: got.etag, Body: got.body}
	}
	root.Root, err = parseRoot(root.document.Body)
	return root, err
}

func (c *Client) syncFrom(ctx context.Context, db *cache.DB, root *fetchedRoot, keys []string) ([]string, error) {
	copies, err := db.Copies(ctx, keys)
	if err != nil {
		return nil, err
	}
	p := planSync(root, keys, slices.DeleteFunc(copies, func(m cache.Marketplace) bool { return m.Via != c.via }))
	if root.kept && len(p.fetch)+len(p.touch)+len(p.gone) == 0 {
		return p.served, nil
	}
	changed, err := c.fetchSnapshots(ctx, p.fetch)
	if err != nil {
		return nil, err
	}
	return p.served, db.Mirror(ctx, cache.Delivery{
		Via: c.via, At: root.at, Document: root.document, Changed: changed, Unchanged: p.touch, Gone: p.gone,
	})
}

// plan is what it takes to bring our copies to the state of one root.
type plan struct {
	served, gone []string
	fetch        []download
	touch        []cache.Marketplace
}

type download struct {
	list  cache.Marketplace
	shard protocol.Shard
}

func planSync(root *fetchedRoot, keys []string, copies []cache.Marketplace) (p plan) {
	offered, held := map[string]protocol.List{}, map[string]cache.Marketplace{}
	for _, list := range root.Lists {
		offered[list.Key] = list
	}
	for _, m := range copies {
		held[m.Key] = m
	}
	budget, seen := MaxSync, map[string]bool{}
	for _, key := range keys {
		if seen[key] {
			continue
		}
		seen[key] = true
		list := offered[key]
		have, ok := held[key]
		if !isShard(list.Shard, min(MaxShard, budget)) || list.CheckedAt.Unix() <= 0 {
			if ok {
				p.gone = append(p.gone, key)
			}
			continue
		}
		p.served = append(p.served, key)
		switch want := status(list, time.Now()); {
		case have.Shard != want.Shard:
			p.fetch, budget = append(p.fetch, download{want, list.Shard}), budget-list.Shard.Size
		case !have.CheckedAt.Equal(want.CheckedAt) || have.Error != want.Error:
			p.touch = append(p.touch, want)
		}
	}
	return p
}

func (c *Client) fetchSnapshots(ctx context.Context, wanted []download) ([]*cache.Snapshot, error) {
	snapshots := make([]*cache.Snapshot, len(wanted))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for i, want := range wanted {
		group.Go(func() error {
			data, err := c.fetchShard(ctx, want.shard)
			if err != nil {
				return err
			}
			if snapshots[i], err = parseSnapshot(data, want.list); err != nil {
				return fmt.Errorf("the shard for %s %w", want.list.Key, err)
			}
			return nil
		})
	}
	return snapshots, group.Wait()
}

func (c *Client) fetchShard(ctx context.Context, shard protocol.Shard) ([]byte, error) {
	path, packed := protocol.ShardPath(shard.Hash), shard.Gzip && c.base != nil
	if packed {
		path += protocol.GzipSuffix
	}
	got, err := c.fetch(ctx, request{path: path, limit: shard.Size})
	if err != nil {
		return nil, err
	}
	// A server that declares the file's encoding has had it unpacked on the way.
	if packed && !bytes.HasPrefix(got.body, []byte("{")) {
		got.body, err = gunzip(got.body, shard.Size)
	}
	if err != nil || protocol.ShardOf(got.body).Hash != shard.Hash || len(got.body) != shard.Size {
		return nil, fmt.Errorf("%s %w", path, errWrongContent)
	}
	return got.body, nil
}

func gunzip(data []byte, limit int) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return readAtMost(reader, limit)
}
