package cache

import (
	"context"
	"database/sql"
	"time"

	"github.com/marketplace-index/marketplace-index/verify"
)

// inspectionGrace is how long an inspection that no entry uses is kept. A crawl
// stores inspections before its snapshot, and may be killed in between.
const inspectionGrace = 24 * time.Hour

// Inspections returns what is known of these trees under one version of the rules.
func (db *DB) Inspections(ctx context.Context, rules int, trees []string) (map[string]*verify.Plugin, error) {
	found := map[string]*verify.Plugin{}
	if len(trees) == 0 {
		return found, nil
	}
	err := db.lookUp(ctx, func(q querier) error {
		clear(found)
		return sqlOf(`SELECT tree, body FROM inspections WHERE rules = ? AND tree`, rules).then(among(trees)).
			each(ctx, q, func(rows *sql.Rows) error {
				var tree string
				var body sql.RawBytes
				if err := scan(rows, &tree, &body); err != nil {
					return err
				}
				found[tree] = new(verify.Plugin)
				return fromBlob(body, found[tree])
			})
	})
	return found, err
}

// KeepInspections stores inspections by tree hash. Once a day it also drops those that no entry uses.
func (db *DB) KeepInspections(ctx context.Context, rules int, byTree map[string]*verify.Plugin) error {
	if len(byTree) == 0 {
		return nil
	}
	now := time.Now()
	work := make([]statement, 0, len(byTree))
	for tree, plugin := range byTree {
		work = append(work, sqlOf(`REPLACE INTO inspections VALUES (?, ?, ?, ?)`, tree, rules, nanosOf(now), compress(toJSON(plugin))))
	}
	return db.write(ctx, func(tx *sql.Tx) error {
		if err := run(ctx, tx, work...); err != nil {
			return err
		}
		return pruneIfDue(ctx, tx, now)
	})
}

// pruneIfDue measures time in both directions, so a clock that jumped back does not stop it.
func pruneIfDue(ctx context.Context, tx *sql.Tx, now time.Time) error {
	var due bool
	err := tx.QueryRowContext(ctx, `SELECT abs(pruned_at - ?) > ? FROM state`, nanosOf(now), inspectionGrace).Scan(&due)
	if err != nil || !due {
		return err
	}
	return run(ctx, tx,
		sqlOf(`DELETE FROM inspections WHERE abs(kept_at - ?) > ? AND tree NOT IN (SELECT tree FROM entries)`, nanosOf(now), inspectionGrace),
		sqlOf(`UPDATE state SET pruned_at = ?`, nanosOf(now)))
}
