package cache

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/verify"
)

// Query asks for a page of rows. Empty fields do not filter.
type Query struct {
	Scope
	// Text is whatever a user typed. Each of its words must begin a word of the entry.
	Text string
	// Ranked puts the rows that install most widely first even without Text.
	Ranked bool
	// Marketplace is a list's name, handle or source.
	Marketplace string
	// Client alone means that it installs the entry; Verdict alone, that some client gives it.
	Client  verify.Client
	Verdict verify.Verdict
	Kind    verify.Kind
	// ID and Permission are an extension's.
	ID, Permission string
	// Has is one of [Parts].
	Has    string
	Limit  int // 0 for all
	Cursor string
}

// Plugins returns a page of rows and the cursor of the next page, if any.
//
// Without Text, rows come by list name and then as declared. With it, exact
// names come first, then entries that every client installs, that some client
// does, and the rest; within each of those, matches in the name lead.
func (db *DB) Plugins(ctx context.Context, query Query) (rows []Row, next string, err error) {
	after, err := parseCursor(query.Cursor)
	if err != nil {
		return nil, "", err
	}
	found := page{scope: query.Scope, limit: query.Limit, rows: []Row{}}
	switch {
	case strings.TrimSpace(query.Text) != "":
		err = db.readTogether(ctx, func(q querier) error { return query.search(ctx, q, after, &found) })
	case query.Ranked:
		err = db.readTogether(ctx, func(q querier) error { return query.rankedListing(ctx, q, after, &found) })
	case query.Limit == 0:
		err = db.readTogether(ctx, func(q querier) error { return query.wholeListing(ctx, q, after, &found) })
	default:
		err = db.read(ctx, func(q querier) error { return found.fill(ctx, q, 0, query.listing(after)) })
	}
	if err != nil {
		return nil, "", err
	}
	if found.full() {
		return found.rows[:query.Limit], found.last.String(), nil
	}
	return found.rows, "", nil
}

// page gathers rows from one or more statements, and one row past its limit.
type page struct {
	scope Scope
	limit int
	rows  []Row
	last  cursor
}

func (p *page) full() bool { return p.limit > 0 && len(p.rows) > p.limit }

func (p *page) fill(ctx context.Context, q querier, stage int, s statement) error {
	before := len(p.rows)
	err := s.add(`LIMIT ?`, oneMore(p.limit)-before).each(ctx, q, scanRows(p.scope, &p.rows))
	if before < p.limit && p.limit <= len(p.rows) {
		r := &p.rows[p.limit-1]
		p.last = cursor{Name: r.Marketplace, Handle: r.MarketplaceHandle, Stage: stage, Entry: entryID(r.MarketplaceID, r.Position)}
	}
	return err
}

// wholeListing first counts the rows in scope, since SQLite passes over those whose keys are damaged.
func (query *Query) wholeListing(ctx context.Context, q querier, after cursor, found *page) error {
	lists, err := readLists(ctx, q, query.Scope, query.lists())
	if err != nil {
		return err
	}
	var declared, present int
	for _, list := range lists {
		declared += list.Counts.Entries
	}
	count := sqlOf(`SELECT count(*) FROM ` + entriesOfLists + ` WHERE`).then(query.entries())
	if err := count.each(ctx, q, func(rows *sql.Rows) error { return scan(rows, &present) }); err != nil {
		return err
	}
	if present != declared {
		return fmt.Errorf("%w: %d rows for %d entries", errCorrupt, present, declared)
	}
	found.rows = slices.Grow(found.rows, present)
	return found.fill(ctx, q, 0, query.listing(after))
}

func (query *Query) rankedListing(ctx context.Context, q querier, after cursor, found *page) error {
	for ; after.Stage <= int(installsNowhere) && !found.full(); after = (cursor{Stage: after.Stage + 1}) {
		if err := found.fill(ctx, q, after.Stage, query.listing(after)); err != nil {
			return err
		}
	}
	return nil
}

func (query *Query) listing(after cursor) statement {
	s := sqlOf(selectRows + ` ` + entriesOfLists + ` WHERE`).then(query.filter())
	if query.Ranked {
		s = s.add(`AND +e.standing = ?`, after.Stage)
	}
	if query.Cursor != "" {
		s = s.add(`AND (l.name, l.handle) >= (?, ?) AND NOT (l.name = ? AND l.handle = ? AND e.id & 1048575 <= ?)`,
			after.Name, after.Handle, after.Name, after.Handle, after.Entry&listSlot)
	}
	return s.add(listOrder + `, e.id`)
}

// filter is the condition on the entry e and its list l, apart from Text.
func (query *Query) filter() statement {
	where := query.entries()
	if query.Marketplace != "" {
		where = where.add(`AND`).then(query.called(query.Marketplace))
	}
	for _, facet := range query.facets() {
		where = where.add(`AND instr(e.facets, ?)`, " "+facet+" ")
	}
	return where
}
