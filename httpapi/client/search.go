package client

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/httpapi/protocol"
	"github.com/marketplace-index/marketplace-index/internal/source"
)

// MaxFound is the most rows that Search returns.
const MaxFound = 100

const catalogName = "catalog"

// Search returns the best rows for text from the index's lists, other than
// those with the given keys. Each row's MarketplaceSource is a source that can
// be added, and MarketplaceKey its key. The cache only saves downloads.
func (c *Client) Search(ctx context.Context, db *cache.DB, text string, except []string) ([]cache.Row, error) {
	var found []cache.Row
	err := c.withRoot(ctx, db, func(root *fetchedRoot) (err error) {
		keep := c.newSieve(root.Root, except)
		if root.Catalog == (protocol.Shard{}) {
			found, err = c.askServer(ctx, text, keep)
		} else {
			found, err = c.searchCatalog(ctx, db, root.Catalog, text, keep)
		}
		return err
	})
	return found, err
}

// sieve appends the acceptable rows to found, up to MaxFound.
type sieve func(found, rows []cache.Row) []cache.Row

func (c *Client) newSieve(root *protocol.Root, except []string) sieve {
	lists := map[string]protocol.List{}
	for _, list := range root.Lists {
		lists[list.Key] = list
	}
	for _, key := range except {
		delete(lists, key)
	}
	return func(found, rows []cache.Row) []cache.Row {
		for _, row := range rows {
			if len(found) == MaxFound {
				break
			}
			from, err := source.Parse(row.MarketplaceSource)
			if err != nil || from.Local() && !c.onThisMachine() || !sound(row.Clients, row.Commit, row.Tree) {
				continue
			}
			if list, ok := lists[from.Key()]; ok {
				row.MarketplaceSource, row.MarketplaceKey, row.Stale = from.String(), list.Key, row.Stale || list.Error != ""
				found = append(found, row)
			}
		}
		return found
	}
}

// askServer turns a few pages, since the first may hold only the caller's own lists.
func (c *Client) askServer(ctx context.Context, text string, keep sieve) (found []cache.Row, err error) {
	const pageSize, maxPages = 2 * MaxFound, 5
	query := url.Values{"q": {text}, "limit": {strconv.Itoa(pageSize)}}
	for range maxPages {
		got, err := c.fetch(ctx, request{path: protocol.PluginsPath, query: query, limit: MaxShard})
		if err != nil {
			return nil, err
		}
		var page protocol.Page
		if err := decode(got.body, maxObjects, &page); err != nil {
			return nil, fmt.Errorf("%s %w", protocol.PluginsPath, err)
		}
		if found = keep(found, page.Plugins); len(found) == MaxFound || page.NextCursor == "" {
			break
		}
		query.Set("cursor", page.NextCursor)
	}
	return found, nil
}

func (c *Client) searchCatalog(ctx context.Context, db *cache.DB, shard protocol.Shard, text string, keep sieve) ([]cache.Row, error) {
	if !isShard(shard, MaxCatalog) {
		return nil, fmt.Errorf("its catalog is malformed or larger than %d bytes", MaxCatalog)
	}
	data, err := c.catalog(ctx, db, shard)
	if err != nil {
		return nil, err
	}
	var catalog protocol.Catalog
	if err := decode(data, maxCatalogObjects, &catalog); err != nil {
		return nil, fmt.Errorf("its catalog %w", err)
	}
	return keep(nil, cache.Match(catalog.Plugins, text)), nil
}

func (c *Client) catalog(ctx context.Context, db *cache.DB, shard protocol.Shard) ([]byte, error) {
	if kept, err := db.Document(ctx, c.via, catalogName); err == nil && kept.Tag == shard.Hash {
		return kept.Body, nil
	}
	data, err := c.fetchShard(ctx, shard)
	if err != nil || c.base == nil {
		return data, err
	}
	err = db.Mirror(ctx, cache.Delivery{Via: c.via, At: time.Now(), Document: cache.Document{Name: catalogName, Tag: shard.Hash, Body: data}})
	if errors.Is(err, cache.ErrReadOnly) {
		err = nil
	}
	return data, err
}
