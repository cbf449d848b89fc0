// Package cache keeps what was last read of each marketplace in SQLite.
//
// A list's snapshot is replaced in one transaction, so a reader never sees half
// a refresh, and several processes may refresh at once.
package cache

import (
	"time"

	"github.com/marketplace-index/marketplace-index/verify"
)

// Marketplace describes one list and how fresh our copy of it is.
type Marketplace struct {
	ID int64 `json:"-"`
	// Key identifies the list by its source, however that was spelt.
	Key string `json:"key"`
	// Handle is a short hash of Key. It names the list in URLs, since names repeat.
	Handle string `json:"id"`
	// Via is the index that this copy came from, or empty when we crawled it.
	// A list has at most one copy for each Via.
	Via string `json:"-"`
	// Source is the source as typed, without credentials.
	Source      string `json:"source"`
	Name        string `json:"name"`
	DisplayName string `json:"display_name,omitempty"`
	Description string `json:"description,omitempty"`
	File        string `json:"file,omitempty"`
	Commit      string `json:"commit,omitempty"`
	// Private marks a list read with credentials or over ssh.
	Private bool `json:"private,omitempty"`
	// Local marks a list on this machine's disk, whose Key and Source are paths.
	Local  bool   `json:"local,omitempty"`
	Counts Counts `json:"counts"`
	// Digest changes whenever the snapshot's content does.
	Digest string `json:"-"`
	// Size is the length of what [Snapshot.Encode] returns.
	Size int `json:"-"`
	// Shard is the hash under which the index Via served this copy.
	Shard string `json:"-"`
	// CheckedAt is when the snapshot was last confirmed; zero if it was never read.
	CheckedAt time.Time `json:"checked_at,omitzero"`
	// Error says why the latest attempt failed. The snapshot is then the last good one.
	Error string `json:"error,omitempty"`
}

// Counts sums up a list's verdicts.
type Counts struct {
	Entries     int                   `json:"entries"`
	Installable map[verify.Client]int `json:"installable"`
	Unknown     int                   `json:"unknown"`
	// Extensions are those of Entries that are no plugins, and get only OpenChamber's verdict.
	Extensions int `json:"extensions,omitempty"`
}

// Entry is one declared entry, as verified at a commit.
type Entry struct {
	verify.Result
	Commit string `json:"commit,omitempty"`
	// Tree is the git hash of the plugin's folder: equal trees are the same plugin.
	Tree string `json:"tree,omitempty"`
	// Dir is the plugin's folder in its repository, with symlinks resolved.
	Dir string `json:"dir,omitempty"`
	// Private marks an entry read with credentials or over ssh.
	Private bool `json:"private,omitempty"`
	// Stale marks a result kept from an earlier crawl because its repository did not answer.
	Stale bool `json:"stale"`
}

// Snapshot is everything known about one list at one moment.
type Snapshot struct {
	Marketplace
	// Findings are those about the list as a whole.
	Findings []verify.Finding `json:"findings,omitempty"`
	// Entries stays the last field in JSON: Encode relies on it.
	Entries []Entry `json:"entries"`
	// Raw is the list's file as we fetched it. A copy from an index has none.
	Raw []byte `json:"-"`
	// Basis is what a refresh must find unchanged to keep this snapshot.
	Basis Basis `json:"-"`
}

// Basis records what a snapshot was computed from.
type Basis struct {
	// Rules is the version of the verifier's rule set.
	Rules int `json:"rules"`
	// Refs are the moving references that entries name.
	Refs []Ref `json:"refs,omitempty"`
	// Partial is set when some entry could not be checked and must be tried again.
	Partial bool `json:"partial,omitempty"`
}

// Ref is where a branch or tag stood. Commit is empty if it did not exist.
type Ref struct {
	URL    string `json:"url"`
	Name   string `json:"name,omitempty"`
	Commit string `json:"commit,omitempty"`
}
