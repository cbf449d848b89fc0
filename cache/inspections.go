package cache

import (
	"context"
	"database/sql"
	"time"
)

// inspectionGrace is how long an inspection that no entry uses is kept. A crawl
// stores inspections before its snapshot, and may be killed in between.
const inspectionGrace = 24 * time.Hour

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
