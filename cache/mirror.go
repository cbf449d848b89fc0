package cache

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// Document is a file of an index, kept so that it is not fetched twice.
type Document struct {
	Name string
	// Tag is the file's ETag or hash.
	Tag  string
	Body []byte
}

// Document returns a kept file of the index via, or [ErrNotFound].
func (db *DB) Document(ctx context.Context, via, name string) (doc Document, err error) {
	err = db.lookUp(ctx, func(q querier) error {
		var body []byte
		err := q.QueryRowContext(ctx, `SELECT name, tag, body FROM documents WHERE via = ? AND name = ?`, via, name).Scan(&doc.Name, &doc.Tag, &body)
		if errors.Is(err, sql.ErrNoRows) {
			return ErrNotFound
		} else if err != nil {
			return err
		}
		doc.Body, err = decompress(body)
		return err
	})
	return doc, err
}

// Delivery is one state of an index, as far as it differs from our copies.
type Delivery struct {
	Via string
	// At is when, by our clock, we asked.
	At time.Time
	// Document is the file that described this state.
	Document Document
	// Changed are new snapshots. For those Unchanged, only Key, CheckedAt and Error are read.
	Changed   []*Snapshot
	Unchanged []Marketplace
	// Gone are the keys of lists that the index no longer has.
	Gone []string
}

// Mirror stores a delivery in one transaction, so copies from two states of an
// index never mix. It touches only copies from that index. Their times are the
// index's own and may go backwards; a delivery older than the last is dropped.
func (db *DB) Mirror(ctx context.Context, d Delivery) error {
	if d.Via == "" {
		return errors.New("a delivery needs its index")
	}
	changed := make([]*prepared, len(d.Changed))
	for i, s := range d.Changed {
		s.Via, s.Raw, s.Basis = d.Via, nil, Basis{}
		var err error
		if changed[i], err = prepare(s); err != nil {
			return err
		}
	}
	work := []statement{sqlOf(`REPLACE INTO documents VALUES (?, ?, ?, ?, ?)`,
		d.Via, d.Document.Name, d.Document.Tag, nanosOf(d.At), compress(d.Document.Body))}
	for _, m := range d.Unchanged {
		work = append(work, sqlOf(`UPDATE lists SET checked_at = ?, error = ? WHERE key = ? AND via = ?`, nanosOf(m.CheckedAt), m.Error, m.Key, d.Via))
	}
	return db.write(ctx, func(tx *sql.Tx) error { return d.store(ctx, tx, changed, work) })
}

func (d *Delivery) store(ctx context.Context, tx *sql.Tx, changed []*prepared, work []statement) error {
	var last int64
	err := tx.QueryRowContext(ctx, `SELECT coalesce(max(fetched_at), 0) FROM documents WHERE via = ? AND name = ?`, d.Via, d.Document.Name).Scan(&last)
	if err != nil {
		return err
	}
	overtaken := supersedes(timeOf(last), d.At)
	for _, p := range changed {
		var checked time.Time
		if p.ID, checked, err = listRow(ctx, tx, &p.Marketplace); err != nil {
			return err
		}
		// The later delivery may have been for other lists.
		if overtaken && checked.After(p.CheckedAt) {
			continue
		}
		if err := p.store(ctx, tx); err != nil {
			return err
		}
	}
	if overtaken {
		return nil
	}
	if err := run(ctx, tx, work...); err != nil {
		return err
	}
	return removeLists(ctx, tx, sqlOf(`via = ? AND key`, d.Via).then(among(d.Gone)))
}
