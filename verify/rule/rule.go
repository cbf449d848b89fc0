package rule

import (
	"cmp"
	"maps"
	"slices"
)

// Rule is one row of the table.
type Rule struct {
	ID          string `json:"id"`
	Title       string `json:"title"`
	Explanation string `json:"explanation"`
	Remedy      string `json:"remedy"`
	// Effects is the most that each client does about it. A finding may concern fewer clients.
	Effects map[Client]Effect `json:"effects,omitempty"`
	// Severity applies when nothing is lost in a client that the entry is written for.
	Severity Severity `json:"severity"`
	// Tolerated marks a loss that authors often intend: it is an error only for a demanded client.
	Tolerated bool `json:"tolerated,omitempty"`
}

var table = map[string]*Rule{}

func define(r Rule) *Rule {
	r.Severity = cmp.Or(r.Severity, Warning)
	table[r.ID] = &r
	return &r
}

type effects = map[Client]Effect

func both(effect Effect) effects { return effects{Iva: effect, Codex: effect} }

// All returns every rule, sorted by id.
func All() []*Rule {
	return slices.SortedFunc(maps.Values(table), func(a, b *Rule) int { return cmp.Compare(a.ID, b.ID) })
}

// Lookup finds a rule by its id.
func Lookup(id string) (*Rule, bool) {
	r, ok := table[id]
	return r, ok
}

// Finding returns a finding of this rule with no position, graded for every client.
func (r *Rule) Finding(message string) Finding {
	f := Finding{Rule: r.ID, Message: message, Remedy: r.Remedy, Effects: maps.Clone(r.Effects)}
	f.Severity = f.Grade(slices.Collect(maps.Keys(r.Effects)), false)
	return f
}
