package cache

import (
	"context"
	"database/sql"
	"encoding/hex"
	"errors"
)

// selectLists reads the lists l as the scope's audience sees them, followed by any more columns.
func selectLists(scope Scope, more, from string) statement {
	return sqlOf(`SELECT l.id, l.key, l.via, l.handle, l.source, l.local, l.private, l.name, l.display_name, l.description,
		l.file, l.revision, l.shard, l.checked_at, l.error, v.digest, coalesce(v.size, 0), v.counts` + more +
		` FROM ` + from + ` LEFT JOIN views v ON v.list = l.id AND v.audience =`).then(scope.audienceOfList())
}

const listOrder = `ORDER BY l.name, l.handle, l.via`

// scanList leaves paths in, since the list's entries need them to withhold their own.
func scanList(rows *sql.Rows, m *Marketplace, more ...any) error {
	var checked int64
	var digest, counts []byte
	err := scan(rows, append([]any{&m.ID, &m.Key, &m.Via, &m.Handle, &m.Source, &m.Local, &m.Private, &m.Name, &m.DisplayName,
		&m.Description, &m.File, &m.Commit, &m.Shard, &checked, &m.Error, &digest, &m.Size, &counts}, more...)...)
	m.CheckedAt, m.Digest = timeOf(checked), hex.EncodeToString(digest)
	if err != nil || counts == nil {
		m.Counts = countVerdicts(nil)
		return err
	}
	return fromJSON(counts, &m.Counts)
}

func readLists(ctx context.Context, q querier, scope Scope, where statement) ([]Marketplace, error) {
	lists := []Marketplace{}
	err := selectLists(scope, "", "lists l").add(`WHERE`).then(where).each(ctx, q, func(rows *sql.Rows) error {
		var m Marketplace
		err := scanList(rows, &m)
		if scope.PublicOnly {
			m.withhold()
		}
		lists = append(lists, m)
		return err
	})
	return lists, err
}

// Marketplaces returns the lists in scope, by name.
func (db *DB) Marketplaces(ctx context.Context, scope Scope) ([]Marketplace, error) {
	lists, _, err := db.FindMarketplaces(ctx, ListQuery{Scope: scope})
	return lists, err
}

// ListQuery asks for a page of lists.
type ListQuery struct {
	Scope
	// Marketplace is a list's name, handle or source; empty for all.
	Marketplace string
	Limit       int // 0 for all
	Cursor      string
}

// FindMarketplaces returns a page of lists, by name, and the cursor of the next page, if any.
func (db *DB) FindMarketplaces(ctx context.Context, query ListQuery) (lists []Marketplace, next string, err error) {
	after, err := parseCursor(query.Cursor)
	if err != nil {
		return nil, "", err
	}
	where := query.lists()
	if query.Marketplace != "" {
		where = where.add(`AND`).then(query.called(query.Marketplace))
	}
	if query.Cursor != "" {
		where = where.add(`AND (l.name, l.handle) > (?, ?)`, after.Name, after.Handle)
	}
	err = db.read(ctx, func(q querier) (err error) {
		lists, err = readLists(ctx, q, query.Scope, where.add(listOrder+` LIMIT ?`, oneMore(query.Limit)))
		return err
	})
	if err != nil || query.Limit <= 0 || len(lists) <= query.Limit {
		return lists, "", err
	}
	last := lists[query.Limit-1]
	return lists[:query.Limit], cursor{Name: last.Name, Handle: last.Handle}.String(), nil
}

// Copies returns every copy of these lists: the crawled one and those from indexes.
func (db *DB) Copies(ctx context.Context, keys []string) (lists []Marketplace, err error) {
	err = db.lookUp(ctx, func(q querier) (err error) {
		lists, err = readLists(ctx, q, Scope{}, sqlOf(`l.key`).then(among(keys)).add(`ORDER BY l.key, l.via`))
		return err
	})
	return lists, err
}

// Basis returns the crawled copy of a list, without its entries, and what it
// was computed from. A list that was never read is [ErrNotFound].
func (db *DB) Basis(ctx context.Context, key string) (m Marketplace, basis Basis, err error) {
	err = db.lookUp(ctx, func(q querier) error {
		var encoded []byte
		err := selectLists(Scope{}, ", d.basis", "lists l JOIN list_details d ON d.list = l.id").
			add(`WHERE l.key = ? AND l.via = ''`, key).
			each(ctx, q, func(rows *sql.Rows) error { return scanList(rows, &m, &encoded) })
		if err != nil {
			return err
		}
		if encoded == nil {
			m = Marketplace{}
			return ErrNotFound
		}
		return fromJSON(encoded, &basis)
	})
	return m, basis, err
}

// Snapshot returns all of one copy, or [ErrNotFound].
func (db *DB) Snapshot(ctx context.Context, id int64) (*Snapshot, error) {
	return db.SnapshotIn(ctx, Scope{IDs: []int64{id}}, id)
}

// SnapshotIn returns what the scope may see of one copy, or [ErrNotFound].
func (db *DB) SnapshotIn(ctx context.Context, scope Scope, id int64) (*Snapshot, error) {
	return db.snapshot(ctx, scope, sqlOf(`l.id = ?`, id))
}

// SnapshotByDigest returns the snapshot that has this Digest in the scope, or [ErrNotFound].
func (db *DB) SnapshotByDigest(ctx context.Context, scope Scope, digest string) (*Snapshot, error) {
	sum, err := hex.DecodeString(digest)
	if err != nil {
		return nil, ErrNotFound
	}
	return db.snapshot(ctx, scope, sqlOf(`l.id IN (SELECT list FROM views WHERE digest = ?) AND +v.digest = ?`, sum, sum))
}

func (db *DB) snapshot(ctx context.Context, scope Scope, where statement) (*Snapshot, error) {
	s := &Snapshot{Entries: []Entry{}}
	err := db.readTogether(ctx, func(q querier) error {
		err := selectLists(scope, ", d.basis, d.findings, d.raw", "lists l LEFT JOIN list_details d ON d.list = l.id").
			add(`WHERE`).then(where).add(`AND`).then(scope.lists()).add(`LIMIT 1`).each(ctx, q, s.scanHead)
		if err != nil {
			return err
		}
		if s.ID == 0 {
			return ErrNotFound
		}
		return sqlOf(`SELECT body FROM entry_details WHERE id BETWEEN ? AND ? ORDER BY id`, entryID(s.ID, 0), entryID(s.ID, listSlot)).
			each(ctx, q, s.scanEntry)
	})
	if err != nil {
		return nil, err
	}
	if scope.PublicOnly {
		s = s.seenBy(scope.audience(s.Key))
		s.Raw, s.Basis = nil, Basis{}
		s.withhold()
	}
	return s, nil
}

func (s *Snapshot) scanHead(rows *sql.Rows) (err error) {
	var basis, findings, raw []byte
	if err := scanList(rows, &s.Marketplace, &basis, &findings, &raw); err != nil || basis == nil {
		return err
	}
	if s.Raw, err = decompress(raw); len(s.Raw) == 0 {
		s.Raw = nil
	}
	return errors.Join(err, fromJSON(basis, &s.Basis), fromBlob(findings, &s.Findings))
}

func (s *Snapshot) scanEntry(rows *sql.Rows) error {
	var body sql.RawBytes
	if err := scan(rows, &body); err != nil {
		return err
	}
	s.Entries = append(s.Entries, Entry{})
	return fromBlob(body, &s.Entries[len(s.Entries)-1])
}
