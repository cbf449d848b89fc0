// Package report shows verdicts and findings to people and to programs.
//
// Text from a list stays text in every format: it cannot act on a terminal,
// start a workflow command or become markup.
package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// Report is the outcome of a lint. Its JSON is a public format.
type Report struct {
	Marketplace string  `json:"marketplace"`
	Entries     []Entry `json:"entries"`
	// Findings are those of the list and of all its entries; with a Base, only the new ones.
	Findings []Finding `json:"findings"`
	// Ignored counts the findings that the configuration leaves out.
	Ignored int   `json:"ignored,omitempty"`
	Base    *Base `json:"base,omitempty"`

	// Offline says that remote entries were meant to stay unchecked.
	Offline bool `json:"-"`
	// FromHere and FromTop lead to the folder that findings count from: from the working
	// folder, and from the top of the repository. Both are empty for files that are not on disk.
	FromHere string `json:"-"`
	FromTop  string `json:"-"`
}

// Entry is one entry's result. Its findings are in the report's.
type Entry struct {
	verify.Result
	// Commit is the one at which a remote entry was checked.
	Commit string `json:"commit,omitempty"`
	// File and Line say where the list gives the entry's source.
	File string `json:"-"`
	Line int    `json:"-"`
}

// Finding is a finding with an identity.
type Finding struct {
	verify.Finding
	// Fingerprint stays the same when lines move or the file is laid out anew.
	Fingerprint string `json:"fingerprint"`
	Fixable     bool   `json:"fixable,omitempty"`
}

// Base compares the report with that of an earlier commit.
type Base struct {
	Ref     string   `json:"ref"`
	Commit  string   `json:"commit"`
	Changes []Change `json:"changes"`
	// Known holds the findings that the commit has too.
	Known []Finding `json:"known_findings"`
}

// Change is something that users of an entry will notice.
type Change struct {
	Entry   string `json:"entry,omitempty"`
	Kind    string `json:"kind"`
	Message string `json:"message"`
}

// Identify gives each finding its fingerprint. Findings that differ only in position are told apart by their order.
func Identify(findings []verify.Finding) []Finding {
	identified, seen := make([]Finding, len(findings)), map[string]int{}
	for i, f := range findings {
		key := strings.Join([]string{f.Rule, f.Entry, f.Repository, f.File, withoutNumbers(f.Message)}, "\x00")
		seen[key]++
		sum := sha256.Sum256([]byte(key))
		identified[i] = Finding{Finding: f, Fingerprint: fmt.Sprintf("%x:%d", sum[:12], seen[key]), Fixable: f.Fix != nil}
	}
	return identified
}

// withoutNumbers drops the counts and line numbers from a message, but not the digits of a quoted name.
func withoutNumbers(message string) string {
	quoted := false
	return strings.Map(func(r rune) rune {
		if quoted = quoted != (r == '"'); !quoted && '0' <= r && r <= '9' {
			return -1
		}
		return r
	}, message)
}

// Count returns the number of findings of a severity.
func (r *Report) Count(severity verify.Severity) int {
	return count(r.Findings, func(f Finding) bool { return f.Severity == severity })
}

// Incomplete reports whether something could not be checked that should have been.
func (r *Report) Incomplete() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool {
		return f.Unchecked() && (!r.Offline || f.Rule != rule.SourceUnchecked.ID)
	})
}

// Unchecked reports whether the finding leaves some verdict unknown.
func (f *Finding) Unchecked() bool {
	return slices.Contains(slices.Collect(maps.Values(f.Effects)), verify.Unchecked)
}

// from returns the finding with its file as seen from a folder that leads to the linted one.
func (f *Finding) from(folder string) verify.Finding {
	moved := f.Finding
	if f.Repository == "" && f.File != "" {
		moved.File = path.Join(folder, f.File)
	}
	return moved
}

func (c Change) subject() string { return cmp.Or(c.Entry, "the list") }

func (r *Report) bySeverity(withNotes bool, order ...verify.Severity) (shown []Finding) {
	for _, severity := range order {
		for _, f := range r.Findings {
			if f.Severity == severity && (withNotes || severity != verify.Note) {
				shown = append(shown, f)
			}
		}
	}
	return shown
}

func (r *Report) worstFirst(withNotes bool) []Finding {
	return r.bySeverity(withNotes, verify.Error, verify.Warning, verify.Note)
}

// clients returns those that give some entry a verdict.
func (r *Report) clients() []verify.Client {
	all := verify.Verdicts{}
	for _, entry := range r.Entries {
		maps.Copy(all, entry.Clients)
	}
	return inOrder(all)
}

// inOrder returns the clients of a map, Iva first.
func inOrder[T any](byClient map[verify.Client]T) []verify.Client {
	clients := slices.Sorted(maps.Keys(byClient))
	if i := slices.Index(clients, verify.Iva); i > 0 {
		clients = slices.Insert(slices.Delete(clients, i, i+1), 0, verify.Iva)
	}
	return clients
}
