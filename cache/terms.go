package cache

import "strings"

// Terms returns all that the search index holds for the entry, for an index kept
// elsewhere: its words, those of its name behind a mark, and its facets.
func (e *Entry) Terms() []string { return strings.Fields(indexTerms(e) + facetsOf(e)) }

// Terms returns those of [Entry.Terms] that the query's filters demand.
func (query *Query) Terms() []string { return query.facets() }

// Standing is 0 if every client installs the entry, 1 if some client does, and 2 otherwise.
func (r *Row) Standing() int { return int(standingOf(r.Clients)) }
