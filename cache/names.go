package cache

import (
	"context"
	"database/sql"
	"slices"
)

// Listed is an entry together with its list.
type Listed struct {
	Entry
	Marketplace Marketplace `json:"marketplace"`
}

// Named returns every entry of exactly this name, by list name and then as declared.
func (db *DB) Named(ctx context.Context, scope Scope, name string) (found []Listed, err error) {
	err = db.read(ctx, func(q querier) error {
		return selectLists(scope, ", d.body", listsOfEntries+" CROSS JOIN entry_details d ON d.id = e.id").
			then(whereNamed(scope, name)).each(ctx, q, func(rows *sql.Rows) error {
			listed, err := scanListed(rows, scope)
			found = append(found, listed)
			return err
		})
	})
	return found, err
}

func whereNamed(scope Scope, name string) statement {
	return sqlOf(`WHERE e.fold = ? AND e.name = ? AND`, Fold(name), name).then(scope.entries()).add(listOrder + `, e.id`)
}

func scanListed(rows *sql.Rows, scope Scope) (listed Listed, err error) {
	var body sql.RawBytes
	if err := scanList(rows, &listed.Marketplace, &body); err != nil {
		return listed, err
	}
	err = fromBlob(body, &listed.Entry)
	if scope.PublicOnly {
		listed.withhold(&listed.Marketplace)
		listed.Marketplace.withhold()
	}
	return listed, err
}

// NamedRows is [DB.Named] for callers that need only rows, at a fraction of the cost.
func (db *DB) NamedRows(ctx context.Context, scope Scope, name string) (rows []Row, err error) {
	err = db.read(ctx, func(q querier) error {
		// Watching the context would cost more than this look-up does.
		return sqlOf(selectRows+` `+listsOfEntries).then(whereNamed(scope, name)).
			each(context.WithoutCancel(ctx), q, scanRows(scope, &rows))
	})
	return rows, err
}

// neighbours is how many names Nearby takes in each direction.
const neighbours = 24

// Nearby returns names, sorted, among which to look for the one that name
// misspells. For a scope with IDs that is all of them. Otherwise it is those
// that begin or end most like it, since a slip leaves one end intact.
func (db *DB) Nearby(ctx context.Context, scope Scope, name string) (names []string, err error) {
	s := sqlOf(`SELECT e.name FROM ` + entriesOfLists + ` WHERE`).then(scope.entries())
	if scope.IDs == nil {
		fold := Fold(name)
		s = around(scope, "e.fold", fold).add(`UNION ALL`).then(around(scope, "e.reversed", reverse(fold)))
	}
	err = db.read(ctx, func(q querier) error {
		return s.each(ctx, q, func(rows *sql.Rows) error {
			names = append(names, "")
			return scan(rows, &names[len(names)-1])
		})
	})
	slices.Sort(names)
	return slices.Compact(names), err
}

func around(scope Scope, column, value string) statement {
	side := func(comparison, direction string) statement {
		return sqlOf(`SELECT * FROM (SELECT DISTINCT e.name FROM `+listsOfEntries+` WHERE `+column+comparison+`? AND`, value).
			then(scope.entries()).add(`ORDER BY `+column+direction+` LIMIT ?)`, neighbours)
	}
	return side(" >= ", " ASC").add(`UNION ALL`).then(side(" < ", " DESC"))
}
