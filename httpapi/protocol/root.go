// Package protocol defines the files through which an index is read, which are
// the same from a server and from a static export.
//
// One small root names a shard for each list. A shard is named by its SHA-256,
// so it never changes, and everything that one root leads to belongs together.
package protocol

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/marketplace-index/marketplace-index/cache"
)

// Version changes only when an older reader would misread the files.
const Version = 1

// Paths under an index's base.
const (
	RootPath     = "v1/index.json"
	PluginsPath  = "v1/plugins"
	ShardsFolder = "v1/shards/"
)

// GzipSuffix ends the path of a shard's compressed copy.
const GzipSuffix = ".gz"

// ShardPath returns the path of the file with this hash.
func ShardPath(hash string) string { return ShardsFolder + hash + ".json" }

// Root is the one file of an index that changes.
type Root struct {
	Version int    `json:"version"`
	Lists   []List `json:"marketplaces"`
	// Catalog is set by an index that cannot answer searches at [PluginsPath].
	Catalog Shard `json:"catalog,omitzero"`
}

// List holds what changes with each refresh, so that the list's shard need not.
type List struct {
	Key       string    `json:"key"`
	Source    string    `json:"source"`
	Name      string    `json:"name"`
	CheckedAt time.Time `json:"checked_at,omitzero"`
	Error     string    `json:"error,omitempty"`
	// Shard holds the list's [cache.Snapshot]. A list that was never read has none.
	Shard Shard `json:"shard,omitzero"`
}

// Shard points at a file by its content.
type Shard struct {
	Hash string `json:"hash"`
	Size int    `json:"size"`
	// Gzip is set if the file is also at its path plus [GzipSuffix], for web servers that compress nothing.
	Gzip bool `json:"gzip,omitempty"`
}

// ShardOf returns the pointer to data.
func ShardOf(data []byte) Shard {
	sum := sha256.Sum256(data)
	return Shard{Hash: hex.EncodeToString(sum[:]), Size: len(data)}
}

// Page is a reply from [PluginsPath].
type Page struct {
	Plugins    []cache.Row `json:"plugins"`
	NextCursor string      `json:"next_cursor"`
}

// Catalog is every row of an index, for its readers to search themselves.
type Catalog struct {
	Plugins []cache.Searchable `json:"plugins"`
}

// ReadRoot describes the lists in scope without reading their entries.
func ReadRoot(ctx context.Context, db *cache.DB, scope cache.Scope) (*Root, error) {
	lists, err := db.Marketplaces(ctx, scope)
	if err != nil {
		return nil, err
	}
	root := &Root{Version: Version, Lists: make([]List, len(lists))}
	for i := range lists {
		root.Lists[i] = listOf(&lists[i], Shard{Hash: lists[i].Digest, Size: lists[i].Size})
	}
	return root, nil
}

func listOf(m *cache.Marketplace, shard Shard) List {
	return List{Key: m.Key, Source: m.Source, Name: m.Name, CheckedAt: m.CheckedAt, Error: m.Error, Shard: shard}
}
