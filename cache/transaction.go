package cache

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-sqlite3"
)

// errCorrupt marks damage that SQLite cannot see, such as a failed checksum.
var errCorrupt = errors.New("damaged data")

func hasCode(err error, codes ...sqlite3.ErrNo) bool {
	failure, ok := errors.AsType[sqlite3.Error](err)
	return ok && slices.Contains(codes, failure.Code)
}

func damaged(err error) bool {
	if hasCode(err, sqlite3.ErrError) {
		// A mangled header or schema has no code of its own.
		return slices.ContainsFunc([]string{"no such table", "unsupported file format", "vtable constructor failed"},
			func(symptom string) bool { return strings.Contains(err.Error(), symptom) })
	}
	return errors.Is(err, errCorrupt) || hasCode(err, sqlite3.ErrCorrupt, sqlite3.ErrNotADB)
}

// read runs one statement, which sees one state by itself.
func (db *DB) read(ctx context.Context, work func(querier) error) error {
	return db.describe(db.use(ctx, func(f *file) error { return work(f.readers) }))
}

// lookUp is read for questions to which an empty cache gives a sound answer:
// after damage, it asks the rebuilt one.
func (db *DB) lookUp(ctx context.Context, work func(querier) error) error {
	err := db.read(ctx, work)
	if errors.Is(err, ErrDamaged) {
		return db.read(ctx, work)
	}
	return err
}

// readTogether runs several statements on one state.
func (db *DB) readTogether(ctx context.Context, work func(querier) error) error {
	return db.describe(db.use(ctx, func(f *file) error {
		return transact(ctx, f.readers, func(tx *sql.Tx) error { return work(tx) })
	}))
}

// write runs work in one transaction, and again on the rebuilt file after damage.
func (db *DB) write(ctx context.Context, work func(*sql.Tx) error) error {
	// Whatever froze the file may be over.
	if err := db.reopenIf(ctx, func(f *file) bool { return f.frozen }); err != nil {
		return db.describe(err)
	}
	attempt := func(f *file) error { return f.write(ctx, db.steps, work) }
	err := db.use(ctx, attempt)
	if errors.Is(err, ErrDamaged) {
		err = db.use(ctx, attempt)
	}
	if hasCode(err, sqlite3.ErrReadonly, sqlite3.ErrCantOpen, sqlite3.ErrFull) {
		err = fmt.Errorf("%w: %w", ErrReadOnly, err)
	}
	return db.describe(err)
}

func (f *file) write(ctx context.Context, steps []string, work func(*sql.Tx) error) error {
	if f.frozen {
		return fmt.Errorf("%w: its folder cannot be written, or the disk is full", ErrReadOnly)
	}
	defer f.trimLog(ctx)
	return transact(ctx, f.writer, func(tx *sql.Tx) error {
		// A newer program may have migrated the file since we opened it.
		if _, err := schemaVersion(ctx, tx, steps); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `UPDATE state SET generation = generation + 1`); err != nil {
			return err
		}
		return work(tx)
	})
}

// trimLog waits for a gap between readers. SQLite does not, so under steady
// reading the log would grow without end.
func (f *file) trimLog(ctx context.Context) {
	if logSize(f.path) > maxLog {
		_, _ = f.writer.ExecContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`) // if it fails, the next write tries again
	}
}

func transact(ctx context.Context, pool *sql.DB, work func(*sql.Tx) error) error {
	var tx *sql.Tx
	err := whileBusy(ctx, func() (err error) {
		tx, err = pool.BeginTx(ctx, nil)
		return err
	})
	if err != nil {
		return err
	}
	if err = work(tx); err == nil {
		err = tx.Commit()
	} else {
		_ = tx.Rollback() // SQLite has often rolled back already; work's error is the cause.
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// whileBusy repeats an attempt that another process's lock turned away.
func whileBusy(ctx context.Context, attempt func() error) error {
	for start := time.Now(); ; {
		err := attempt()
		if !hasCode(err, sqlite3.ErrBusy) || time.Since(start) > patience {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Millisecond):
		}
	}
}

// statement is SQL with its arguments, built from pieces that carry their own.
type statement struct {
	text string
	args []any
}

func sqlOf(text string, args ...any) statement { return statement{text, args} }

func (s statement) add(text string, args ...any) statement {
	return statement{s.text + " " + text, slices.Concat(s.args, args)}
}

func (s statement) then(next statement) statement { return s.add(next.text, next.args...) }

// errEnough ends [statement.each] early without an error.
var errEnough = errors.New("enough rows")

func (s statement) each(ctx context.Context, q querier, visit func(*sql.Rows) error) error {
	rows, err := q.QueryContext(ctx, s.text, s.args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return rows.Err()
}

// scan reads a row. A value of the wrong type can only come from damage.
func scan(rows *sql.Rows, into ...any) error {
	err := rows.Scan(into...)
	if err != nil && strings.HasPrefix(err.Error(), "sql: Scan error") {
		return corruptIf(err)
	}
	return err
}

// run executes statements in a transaction. The transaction's own context
// cancels it; watching the context again would cost a goroutine a statement.
func run(ctx context.Context, tx *sql.Tx, statements ...statement) error {
	ctx = context.WithoutCancel(ctx)
	for _, s := range statements {
		if _, err := tx.ExecContext(ctx, s.text, s.args...); err != nil {
			return err
		}
	}
	return nil
}
