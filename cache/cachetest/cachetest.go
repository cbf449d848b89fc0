// Package cachetest builds snapshots and caches for tests and benchmarks.
package cachetest

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/verify"
)

// CheckedAt is the time, long past, of the snapshots made here.
func CheckedAt() time.Time { return time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC) }

// Open returns a new cache that holds the snapshots and is closed with the test.
func Open(t testing.TB, snapshots ...*cache.Snapshot) *cache.DB {
	t.Helper()
	return OpenAt(t, filepath.Join(t.TempDir(), "index.db"), snapshots...)
}

// OpenAt is [Open] for a cache at path, which may exist.
func OpenAt(t testing.TB, path string, snapshots ...*cache.Snapshot) *cache.DB {
	t.Helper()
	db, err := cache.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	Store(t, db, snapshots...)
	return db
}

// Store replaces the snapshots' lists.
func Store(t testing.TB, db *cache.DB, snapshots ...*cache.Snapshot) {
	t.Helper()
	for _, s := range snapshots {
		if err := db.Replace(t.Context(), s); err != nil {
			t.Fatal(err)
		}
	}
}

// List returns a snapshot of the list at a valid source string.
func List(from, name string, entries ...cache.Entry) *cache.Snapshot {
	parsed, err := source.Parse(from)
	if err != nil {
		panic(err)
	}
	return &cache.Snapshot{
		Marketplace: cache.Marketplace{
			Key: parsed.Key(), Source: parsed.String(), Local: parsed.Local(), Name: name,
			File: ".agents/plugins/marketplace.json", Commit: Hash(from), CheckedAt: CheckedAt(),
		},
		Entries: entries,
	}
}

// Hash returns something like a git hash that depends only on text.
func Hash(text string) string { return fmt.Sprintf("%.20x", sha256.Sum256([]byte(text))) }

// Option changes an entry that [Plugin] makes.
type Option func(*cache.Entry)

// Plugin returns an entry that every client installs. Entries of one name have one tree.
func Plugin(name string, options ...Option) cache.Entry {
	e := cache.Entry{
		Result: verify.Result{
			Name: name, Kind: verify.KindPlugin, Version: "1.0.0", Format: verify.FormatPortable,
			Target:  verify.Target{Kind: verify.TargetLocal, Path: "plugins/" + name},
			Clients: verify.Verdicts{verify.Iva: verify.Yes, verify.Codex: verify.Yes},
		},
		Commit: Hash("commit"), Tree: Hash(name), Dir: "plugins/" + name,
	}
	for _, option := range options {
		option(&e)
	}
	return e
}

// Described sets the description.
func Described(text string) Option { return func(e *cache.Entry) { e.Description = text } }

// Skill adds a skill.
func Skill(name, description string) Option {
	return func(e *cache.Entry) {
		e.Contents.Skills = append(e.Contents.Skills, verify.Skill{Name: name, Path: "skills/" + name, Description: description})
	}
}

// RefusedBy gives the clients the verdict no, for the reason in message.
func RefusedBy(message string, clients ...verify.Client) Option {
	return func(e *cache.Entry) {
		finding := verify.Finding{
			Rule: "name-mismatch", Severity: verify.Error, Entry: e.Name, File: e.Dir + "/plugin.json", Line: 2, Column: 11,
			Message: message, Remedy: "Use one name in both places.", Effects: map[verify.Client]verify.Effect{},
		}
		for _, client := range clients {
			e.Clients[client], finding.Effects[client] = verify.No, verify.FailsToAdd
		}
		e.Findings = append(e.Findings, finding)
	}
}

// Private marks the entry as read with credentials.
func Private(e *cache.Entry) { e.Private = true }

// WithCode gives the entry code for Iva.
func WithCode(e *cache.Entry) { e.Contents.Code = true }

// Forked gives the entry other files than its namesakes have.
func Forked(e *cache.Entry) { e.Tree = Hash(e.Tree) }
