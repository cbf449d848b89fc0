package cache

import (
	"context"
	"database/sql"
	"strings"

	"github.com/marketplace-index/marketplace-index/verify"
)

// ClaimKind names a space of names in which two holders get in each other's way.
type ClaimKind string

// The spaces of names. A plugin's name is claimed as its [Fold].
const (
	ClaimList      ClaimKind = "list"
	ClaimPlugin    ClaimKind = "plugin"
	ClaimSkill     ClaimKind = "skill"
	ClaimNamespace ClaimKind = "namespace"
	ClaimExtension ClaimKind = "extension"
	ClaimCommand   ClaimKind = "command"
)

func insertClaims(id int64, e *Entry) (work []statement) {
	if e.Name == "" {
		return nil
	}
	if e.Kind != verify.KindExtension {
		work = append(work, insertClaim(id, ClaimPlugin, Fold(e.Name)))
	}
	if e.Extension != nil && e.ID != "" {
		work = append(work, insertClaim(id, ClaimExtension, e.ID))
		for _, command := range e.Extension.Commands {
			work = append(work, insertClaim(id, ClaimCommand, command))
		}
	}
	for _, skill := range e.Contents.Skills {
		work = append(work, insertClaim(id, ClaimSkill, strings.ToLower(skill.Name)))
	}
	if e.Contents.Code {
		work = append(work, insertClaim(id, ClaimNamespace, verify.Namespace(e.Name)))
	}
	return work
}

func insertClaim(id int64, kind ClaimKind, name string) statement {
	return sqlOf(`INSERT OR IGNORE INTO claims VALUES (?, ?, ?)`, id, string(kind), name)
}

// Claim is a name that several entries, or lists, hold.
type Claim struct {
	Kind    ClaimKind
	Name    string
	Holders []Holder
	// Done is the number given to [Claim.Cursor], if the query resumed at this claim.
	Done int
}

// Cursor resumes a query at this claim, of which the caller has dealt with done parts.
func (c Claim) Cursor(done int) string {
	return cursor{Kind: c.Kind, Name: c.Name, Stage: done}.String()
}

// Holder is an entry, or a list if Plugin is empty.
type Holder struct {
	Plugin            string `json:"plugin,omitempty"`
	Marketplace       string `json:"marketplace"`
	MarketplaceSource string `json:"marketplace_source"`
	MarketplaceHandle string `json:"marketplace_id"`
	Tree              string `json:"tree,omitempty"`
	MarketplaceID     int64  `json:"-"`
}

// ClaimQuery narrows [DB.Contested]. Empty fields do not filter.
type ClaimQuery struct {
	Scope
	// Lists keeps the claims held in one of these copies, and Plugin those held by an entry of that name.
	Lists  []int64
	Plugin string
	Kind   ClaimKind
	Cursor string
}

// Contested visits the claims with several holders in scope, by kind and name,
// until visit returns false. Visit must not use the DB.
func (db *DB) Contested(ctx context.Context, query ClaimQuery, visit func(Claim) bool) error {
	from, err := parseCursor(query.Cursor)
	if err != nil {
		return err
	}
	var current Claim
	flush := func() bool {
		if current.Kind == from.Kind && current.Name == from.Name {
			current.Done = from.Stage
		}
		return len(current.Holders) < 2 || visit(current)
	}
	err = db.read(ctx, func(q querier) error {
		return query.statement(from).each(ctx, q, func(rows *sql.Rows) error {
			next, holder, err := scanClaim(rows, query.Scope)
			if err != nil {
				return err
			}
			if next.Kind != current.Kind || next.Name != current.Name {
				more := flush()
				if current = next; !more {
					return errEnough
				}
			}
			current.Holders = append(current.Holders, holder)
			return nil
		})
	})
	if err == nil {
		flush()
	}
	return err
}

func scanClaim(rows *sql.Rows, scope Scope) (c Claim, h Holder, err error) {
	var local bool
	err = scan(rows, (*string)(&c.Kind), &c.Name, &h.Plugin, &h.Tree,
		&h.MarketplaceID, &h.Marketplace, &h.MarketplaceSource, &h.MarketplaceHandle, &local)
	if local && scope.PublicOnly {
		h.MarketplaceSource = ""
	}
	return c, h, err
}

func (query *ClaimQuery) statement(from cursor) statement {
	s := sqlOf(`SELECT c.kind, c.name, coalesce(e.name, ''), coalesce(e.tree, ''), l.id, l.name, l.source, l.handle, l.local
		FROM claims c CROSS JOIN lists l ON l.id = c.entry >> 20 LEFT JOIN entries e ON e.id = c.entry
		WHERE EXISTS (SELECT 1 FROM claims o WHERE o.kind = c.kind AND o.name = c.name AND o.entry != c.entry) AND`).then(query.entries())
	if focus, ok := query.focus(); ok {
		s = s.add(`AND (c.kind, c.name) IN (`).then(focus).add(`) AND (+c.kind, +c.name) >= (?, ?)`, string(from.Kind), from.Name)
		if query.Kind != "" {
			s = s.add(`AND +c.kind = ?`, string(query.Kind))
		}
	} else if query.Kind != "" {
		s = s.add(`AND c.kind = ? AND c.name >= ?`, string(query.Kind), from.Name)
	} else {
		s = s.add(`AND (c.kind, c.name) >= (?, ?)`, string(from.Kind), from.Name)
	}
	return s.add(`ORDER BY c.kind, c.name`)
}

// focus selects the few claims worth looking up, if the query has any such.
func (query *ClaimQuery) focus() (statement, bool) {
	if query.Plugin != "" {
		return sqlOf(`SELECT f.kind, f.name FROM entries n CROSS JOIN claims f ON f.entry = n.id WHERE n.fold = ? AND n.name = ?`,
			Fold(query.Plugin), query.Plugin), true
	}
	lists := query.Lists
	if lists == nil {
		lists = query.IDs
	}
	return sqlOf(`SELECT f.kind, f.name FROM json_each(?) j CROSS JOIN claims f
		ON f.entry BETWEEN j.value << 20 AND (j.value << 20) + 1048575`, string(toJSON(lists))), lists != nil
}
