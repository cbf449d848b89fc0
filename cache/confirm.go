package cache

import (
	"context"
	"database/sql"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/source"
)

// Outcome is the result of a refresh that brought no new snapshot.
type Outcome struct {
	Key, Via, Source string
	Local            bool
	// At is when the attempt began; zero means now.
	At time.Time
	// Error is empty if the list was found unchanged.
	Error string
}

// Confirm records outcomes in one transaction. A success moves CheckedAt. A
// failure keeps the snapshot and records its error, also for a list that was
// never read. An outcome older than the snapshot is dropped.
func (db *DB) Confirm(ctx context.Context, outcomes ...Outcome) error {
	if len(outcomes) == 0 {
		return nil
	}
	return db.write(ctx, func(tx *sql.Tx) error {
		for _, outcome := range outcomes {
			if err := outcome.record(ctx, tx); err != nil {
				return err
			}
		}
		return nil
	})
}

func (o Outcome) record(ctx context.Context, tx *sql.Tx) error {
	if o.At.IsZero() {
		o.At = time.Now()
	}
	id, checked, err := listRow(ctx, tx, &Marketplace{Key: o.Key, Via: o.Via, Source: source.Redact(o.Source), Local: o.Local})
	switch {
	case err != nil || supersedes(checked, o.At):
		return err
	case o.Error != "":
		return run(ctx, tx, sqlOf(`UPDATE lists SET error = ? WHERE id = ?`, source.Redact(o.Error), id))
	case checked.IsZero():
		// The snapshot that was confirmed is gone, and an empty one must not pass for it.
		return run(ctx, tx, sqlOf(`DELETE FROM lists WHERE id = ?`, id))
	}
	return run(ctx, tx, sqlOf(`UPDATE lists SET checked_at = ?, error = '' WHERE id = ?`, nanosOf(o.At), id))
}
