package cache

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// ErrNewer means that a later version of this program wrote the cache. The file is left untouched.
var ErrNewer = errors.New("the cache was written by a newer version of this program; upgrade, or use another file")

// ErrForeign means that the file is another program's database. It is left untouched.
var ErrForeign = errors.New("the file is another program's database")

// applicationID is "MkIx", in the header field that SQLite keeps for file types.
const applicationID = 0x4d6b4978

// An entry's id is its list's id followed by its position, so a list's entries
// lie together in every table and are found, or deleted, as one range.
const (
	positionBits = 20
	// listSlot is the position under which a list claims its own name.
	listSlot = 1<<positionBits - 1
)

func entryID(list int64, position int) int64 { return list<<positionBits | int64(position) }

// migrations[n] takes the schema from version n to n+1. Released steps never change.
var migrations = []string{`
CREATE TABLE state (generation INTEGER NOT NULL, pruned_at INTEGER NOT NULL);
INSERT INTO state VALUES (random() & 0xffffffffffff, 0);

CREATE TABLE lists (
	id           INTEGER PRIMARY KEY AUTOINCREMENT,
	key          TEXT NOT NULL,
	via          TEXT NOT NULL,
	handle       TEXT NOT NULL,
	source       TEXT NOT NULL,
	local        INTEGER NOT NULL,
	private      INTEGER NOT NULL DEFAULT 0,
	name         TEXT NOT NULL DEFAULT '',
	display_name TEXT NOT NULL DEFAULT '',
	description  TEXT NOT NULL DEFAULT '',
	file         TEXT NOT NULL DEFAULT '',
	revision     TEXT NOT NULL DEFAULT '',
	shard        TEXT NOT NULL DEFAULT '',
	checked_at   INTEGER NOT NULL DEFAULT 0,
	error        TEXT NOT NULL DEFAULT '',
	UNIQUE (key, via)
);
CREATE UNIQUE INDEX lists_in_order ON lists (name, handle, via);
CREATE INDEX lists_by_handle ON lists (handle);
-- A random start keeps an id from before a rebuild from naming another list after it.
INSERT INTO sqlite_sequence VALUES ('lists', random() & 0xffffff);

CREATE TABLE list_details (list INTEGER PRIMARY KEY, basis BLOB NOT NULL, findings BLOB NOT NULL, raw BLOB NOT NULL);

CREATE TABLE views (
	list     INTEGER NOT NULL,
	audience INTEGER NOT NULL,
	digest   BLOB NOT NULL,
	size     INTEGER NOT NULL,
	counts   TEXT NOT NULL,
	PRIMARY KEY (list, audience)
) WITHOUT ROWID;
CREATE INDEX views_by_digest ON views (digest);

CREATE TABLE entries (
	id       INTEGER PRIMARY KEY,
	name     TEXT NOT NULL,
	fold     TEXT NOT NULL,
	reversed TEXT NOT NULL,
	tree     TEXT NOT NULL,
	private  INTEGER NOT NULL,
	standing INTEGER NOT NULL,
	facets   TEXT NOT NULL,
	row      BLOB NOT NULL
);
CREATE INDEX entries_by_fold ON entries (fold, name, private);
CREATE INDEX entries_by_ending ON entries (reversed, name, private);
CREATE TABLE entry_details (id INTEGER PRIMARY KEY, body BLOB NOT NULL);

CREATE TABLE claims (
	entry INTEGER NOT NULL,
	kind  TEXT NOT NULL,
	name  TEXT NOT NULL,
	PRIMARY KEY (entry, kind, name)
) WITHOUT ROWID;
CREATE INDEX claims_by_name ON claims (kind, name, entry);

-- Short prefixes span too many words to be gathered at each search.
CREATE VIRTUAL TABLE search USING fts4(terms, matchinfo=fts3, prefix="1,2");
-- Merging a little with each write spares any one write a merge of the whole index.
INSERT INTO search (search) VALUES ('automerge=8');

CREATE TABLE inspections (tree TEXT NOT NULL UNIQUE, rules INTEGER NOT NULL, kept_at INTEGER NOT NULL, body BLOB NOT NULL);

CREATE TABLE documents (
	via        TEXT NOT NULL,
	name       TEXT NOT NULL,
	tag        TEXT NOT NULL,
	fetched_at INTEGER NOT NULL,
	body       BLOB NOT NULL,
	UNIQUE (via, name)
);
`}

// querier is a pool or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// schemaVersion refuses a file whose schema is past the given steps.
func schemaVersion(ctx context.Context, q querier, steps []string) (int, error) {
	var version int
	if err := q.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version); err != nil {
		return 0, err
	}
	if version > len(steps) {
		return 0, ErrNewer
	}
	return version, nil
}

// identify returns the schema version of a file that is ours or empty.
func identify(ctx context.Context, q querier, steps []string) (int, error) {
	var version, application, objects int
	err := q.QueryRowContext(ctx, `SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_user_version, pragma_application_id`).Scan(&version, &application, &objects)
	switch {
	case err != nil:
		return 0, err
	case version > len(steps):
		return 0, ErrNewer
	case application != applicationID && objects > 0:
		return 0, ErrForeign
	case version < 0, (version == 0) != (objects == 0):
		return 0, fmt.Errorf("%w: schema version %d", errCorrupt, version)
	}
	return version, nil
}

// migrate applies all missing steps or none.
func migrate(ctx context.Context, writer *sql.DB, steps []string) error {
	if err := whileBusy(ctx, func() error {
		_, err := writer.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
		return err
	}); err != nil {
		return err
	}
	return transact(ctx, writer, func(tx *sql.Tx) error {
		version, err := identify(ctx, tx, steps)
		if err != nil {
			return err
		}
		for _, step := range steps[version:] {
			if _, err := tx.ExecContext(ctx, step); err != nil {
				return err
			}
		}
		_, err = tx.ExecContext(ctx, fmt.Sprintf(`PRAGMA application_id = %d; PRAGMA user_version = %d`, applicationID, len(steps)))
		return err
	})
}
