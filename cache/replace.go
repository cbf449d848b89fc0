package cache

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/source"
)

// Replace stores s as the copy of its list for s.Via, and fills in its ID,
// Handle, Counts, Digest and Size. CheckedAt should be when the crawl began: a
// snapshot older than the stored one is dropped, which is no error.
func (db *DB) Replace(ctx context.Context, s *Snapshot) error {
	if s.CheckedAt.IsZero() {
		s.CheckedAt = time.Now()
	}
	ready, err := prepare(s)
	if err != nil {
		return err
	}
	return db.write(ctx, func(tx *sql.Tx) error {
		id, checked, err := listRow(ctx, tx, &s.Marketplace)
		if s.ID = id; err != nil || supersedes(checked, s.CheckedAt) {
			return err
		}
		return ready.store(ctx, tx)
	})
}

// supersedes reports whether what was stored is newer than what arrives. A
// stored time in the future shows that the clock jumped, and proves nothing.
func supersedes(stored, arriving time.Time) bool {
	return stored.After(arriving) && !stored.After(time.Now())
}

// prepared is a snapshot with all encoding done, so that the write lock is held briefly.
type prepared struct {
	*Snapshot
	views         [public + 1]view
	entries       []preparedEntry
	findings, raw []byte
}

type preparedEntry struct {
	facets, terms string
	row, body     []byte
}

func prepare(s *Snapshot) (*prepared, error) {
	if len(s.Entries) >= listSlot {
		return nil, fmt.Errorf("a list of %d entries is more than the cache holds", len(s.Entries))
	}
	s.Source, s.Error = source.Redact(s.Source), source.Redact(s.Error)
	s.Handle, s.Counts = handleOf(s.Key), countVerdicts(s.Entries)
	bodies := encodeEntries(s.Entries)
	p := &prepared{Snapshot: s, views: viewsOf(s, bodies), findings: compress(toJSON(s.Findings)), raw: compress(s.Raw)}
	s.Digest, s.Size = hex.EncodeToString(p.views[owner].digest[:]), p.views[owner].size
	p.entries = make([]preparedEntry, len(s.Entries))
	inParallel(len(s.Entries), func(i int) {
		e := &s.Entries[i]
		facets := facetsOf(e)
		p.entries[i] = preparedEntry{facets, indexTerms(e) + facets, packRow(rowOf(e)), compress(bodies[i])}
	})
	return p, nil
}

// inParallel calls work for 0 to count-1, on several cores if there is enough of it.
func inParallel(count int, work func(int)) {
	const perWorker = 64
	workers := min(runtime.GOMAXPROCS(0), 1+count/perWorker)
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for i := worker; i < count; i += workers {
				work(i)
			}
		})
	}
	group.Wait()
}

// listRow finds the row of a copy, or adds one that was never read.
func listRow(ctx context.Context, tx *sql.Tx, m *Marketplace) (id int64, checked time.Time, err error) {
	if m.Key == "" {
		return 0, checked, errors.New("a list needs a key")
	}
	var nanos int64
	err = tx.QueryRowContext(ctx, `SELECT id, checked_at FROM lists WHERE key = ? AND via = ?`, m.Key, m.Via).Scan(&id, &nanos)
	if errors.Is(err, sql.ErrNoRows) {
		err = tx.QueryRowContext(ctx, `INSERT INTO lists (key, via, handle, source, local) VALUES (?, ?, ?, ?, ?) RETURNING id`,
			m.Key, m.Via, handleOf(m.Key), m.Source, m.Local).Scan(&id)
	}
	return id, timeOf(nanos), err
}

func (p *prepared) store(ctx context.Context, tx *sql.Tx) error {
	err := run(ctx, tx,
		sqlOf(`UPDATE lists SET source = ?, local = ?, private = ?, name = ?, display_name = ?, description = ?,
			file = ?, revision = ?, shard = ?, checked_at = ?, error = ? WHERE id = ?`,
			p.Source, p.Local, p.Private, p.Name, p.DisplayName, p.Description,
			p.File, p.Commit, p.Shard, nanosOf(p.CheckedAt), p.Error, p.ID),
		sqlOf(`REPLACE INTO list_details VALUES (?, ?, ?, ?)`, p.ID, toJSON(p.Basis), p.findings, p.raw))
	if err != nil {
		return err
	}
	var digest []byte
	err = tx.QueryRowContext(ctx, `SELECT (SELECT digest FROM views WHERE list = ? AND audience = ?)`, p.ID, owner).Scan(&digest)
	if err != nil || bytes.Equal(digest, p.views[owner].digest[:]) {
		return err
	}
	return p.storeContent(ctx, tx)
}

func (p *prepared) storeContent(ctx context.Context, tx *sql.Tx) error {
	indexed, err := indexedTerms(ctx, tx, p.ID)
	if err != nil {
		return err
	}
	work := deleteContent(p.ID)
	for who, v := range p.views {
		work = append(work, sqlOf(`INSERT INTO views VALUES (?, ?, ?, ?, ?)`, p.ID, who, v.digest[:], v.size, string(toJSON(v.counts))))
	}
	if p.Name != "" {
		work = append(work, insertClaim(entryID(p.ID, listSlot), ClaimList, p.Name))
	}
	for i, ready := range p.entries {
		id, e := entryID(p.ID, i), &p.Entries[i]
		fold := Fold(e.Name)
		work = append(work,
			sqlOf(`INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
				id, e.Name, fold, reverse(fold), e.Tree, e.Private, standingOf(e.Clients), ready.facets, ready.row),
			sqlOf(`INSERT INTO entry_details VALUES (?, ?)`, id, ready.body))
		work = append(work, insertClaims(id, e)...)
	}
	// Last, because SQLite writes out the search index's buffer before many other statements.
	return run(ctx, tx, append(work, reindex(p.ID, indexed, p.entries)...)...)
}

// indexedTerms returns what the search index holds for a list, by position.
func indexedTerms(ctx context.Context, tx *sql.Tx, list int64) (terms []string, err error) {
	err = sqlOf(`SELECT terms FROM search WHERE docid BETWEEN ? AND ? ORDER BY docid`, entryID(list, 0), entryID(list, listSlot)).
		each(ctx, tx, func(rows *sql.Rows) error {
			terms = append(terms, "")
			return scan(rows, &terms[len(terms)-1])
		})
	return terms, err
}

// reindex touches only the entries whose words changed, which after most commits is none.
func reindex(list int64, indexed []string, entries []preparedEntry) (work []statement) {
	for i := range max(len(indexed), len(entries)) {
		old, wanted := i < len(indexed), i < len(entries)
		if old && wanted && indexed[i] == entries[i].terms {
			continue
		}
		if old {
			work = append(work, sqlOf(`DELETE FROM search WHERE docid = ?`, entryID(list, i)))
		}
		if wanted {
			work = append(work, sqlOf(`INSERT INTO search (docid, terms) VALUES (?, ?)`, entryID(list, i), entries[i].terms))
		}
	}
	return work
}

func deleteContent(list int64) []statement {
	first, last := entryID(list, 0), entryID(list, listSlot)
	return []statement{
		sqlOf(`DELETE FROM views WHERE list = ?`, list),
		sqlOf(`DELETE FROM entries WHERE id BETWEEN ? AND ?`, first, last),
		sqlOf(`DELETE FROM entry_details WHERE id BETWEEN ? AND ?`, first, last),
		sqlOf(`DELETE FROM claims WHERE entry BETWEEN ? AND ?`, first, last),
	}
}

// Remove forgets every copy of a list.
func (db *DB) Remove(ctx context.Context, key string) error {
	return db.write(ctx, func(tx *sql.Tx) error {
		if err := removeLists(ctx, tx, sqlOf(`key = ?`, key)); err != nil {
			return err
		}
		return pruneIfDue(ctx, tx, time.Now())
	})
}

func removeLists(ctx context.Context, tx *sql.Tx, where statement) error {
	var work []statement
	err := sqlOf(`SELECT id FROM lists WHERE`).then(where).each(ctx, tx, func(rows *sql.Rows) error {
		var id int64
		err := scan(rows, &id)
		work = append(append(work, deleteContent(id)...),
			sqlOf(`DELETE FROM search WHERE docid BETWEEN ? AND ?`, entryID(id, 0), entryID(id, listSlot)),
			sqlOf(`DELETE FROM list_details WHERE list = ?`, id),
			sqlOf(`DELETE FROM lists WHERE id = ?`, id))
		return err
	})
	if err != nil {
		return err
	}
	return run(ctx, tx, work...)
}

func nanosOf(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixNano()
}

func timeOf(nanos int64) time.Time {
	if nanos == 0 {
		return time.Time{}
	}
	return time.Unix(0, nanos).UTC()
}
