package client

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/httpapi/protocol"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/verify"
)

// Limits on what an index may send, in bytes after decompression.
const (
	MaxRoot    = 32 << 20
	MaxShard   = 32 << 20
	MaxCatalog = 256 << 20
	// MaxSync bounds the shards of one Sync together.
	MaxSync = 256 << 20
)

const (
	// JSON objects in one file, since three bytes of them can take hundreds in memory.
	maxObjects        = 250_000
	maxCatalogObjects = 1_000_000
	maxError          = 1000
	maxETag           = 256
)

func decode(data []byte, objects int, into any) error {
	if bytes.Count(data, []byte("{")) > objects {
		return fmt.Errorf("holds more than %d objects", objects)
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("is not what an index serves: %w", err)
	}
	return nil
}

func parseRoot(data []byte) (*protocol.Root, error) {
	var root protocol.Root
	err := decode(data, maxObjects, &root)
	switch {
	case root.Version > protocol.Version: // its other fields may not decode
		err = fmt.Errorf("has version %d, and this program reads %d; upgrade it", root.Version, protocol.Version)
	case err == nil && (root.Version != protocol.Version || root.Lists == nil):
		err = errors.New("is not what an index serves")
	}
	if err != nil {
		return nil, fmt.Errorf("%s %w", protocol.RootPath, err)
	}
	return &root, nil
}

func isHex(text string, lengths ...int) bool {
	return slices.Contains(lengths, len(text)) && strings.Trim(text, "0123456789abcdef") == ""
}

func isShard(s protocol.Shard, limit int) bool {
	return isHex(s.Hash, 64) && 0 < s.Size && s.Size <= limit
}

// status is the part of a list that comes from the root. An index cannot date its data in the future.
func status(list protocol.List, now time.Time) cache.Marketplace {
	m := cache.Marketplace{Key: list.Key, Shard: list.Shard.Hash, CheckedAt: list.CheckedAt, Error: source.Redact(list.Error)}
	if m.CheckedAt.After(now) {
		m.CheckedAt = now
	}
	if len(m.Error) > maxError {
		m.Error = strings.ToValidUTF8(m.Error[:maxError], "") + "…"
	}
	return m
}

// parseSnapshot accepts a shard only as the list that was asked for.
func parseSnapshot(data []byte, want cache.Marketplace) (*cache.Snapshot, error) {
	var s cache.Snapshot
	if err := decode(data, maxObjects, &s); err != nil {
		return nil, err
	}
	from, err := source.Parse(s.Source)
	if err != nil || s.Key != want.Key || from.Key() != want.Key {
		return nil, errors.New("describes another list")
	}
	for i := range s.Entries {
		if e := &s.Entries[i]; !sound(e.Clients, e.Commit, e.Tree) {
			return nil, fmt.Errorf("has a malformed entry %.64q", e.Name)
		}
	}
	if !sound(nil, s.Commit, "") {
		return nil, errors.New("has a malformed commit")
	}
	s.Source, s.Local = from.String(), from.Local()
	s.Shard, s.CheckedAt, s.Error = want.Shard, want.CheckedAt, want.Error
	return &s, nil
}

// sound checks the fields that programs act on, as opposed to text that they only show.
func sound(verdicts verify.Verdicts, commit, tree string) bool {
	for _, verdict := range verdicts {
		if verdict != verify.Yes && verdict != verify.No && verdict != verify.Unknown {
			return false
		}
	}
	return isHex(commit, 0, 40, 64) && isHex(tree, 0, 40, 64)
}
