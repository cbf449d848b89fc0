package cache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/marketplace-index/marketplace-index/internal/unchecked"
)

// ErrNotFound means that the cache holds no such list or entry.
var ErrNotFound = errors.New("not in the cache")

// ErrDamaged means that a read met damage. The cache has been set aside and
// is now empty, so the caller must refresh before it asks again.
var ErrDamaged = errors.New("the cache was damaged and has been set aside")

// ErrReadOnly means that the cache can be read but not written, as on a full disk.
var ErrReadOnly = errors.New("the cache is read-only")

var errClosed = errors.New("the cache is closed")

// DB is an open cache. It is safe for concurrent use, and follows its path
// when another process rebuilds the file.
type DB struct {
	path  string
	steps []string

	// mu is held shared for each use of file, and exclusively to change it.
	mu       sync.RWMutex
	file     *file // nil once closed
	aside    string
	rebuilds int
}

// Open opens the cache at path, creating it and its folders if need be. A
// damaged file is set aside; one from a newer version is refused with [ErrNewer].
func Open(path string) (*DB, error) { return open(path, migrations) }

func open(path string, steps []string) (*DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// SQLite keeps its side files next to a link's target.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	db := &DB{path: path, steps: steps}
	if db.file, err = db.load(context.Background()); err != nil {
		return nil, db.describe(err)
	}
	return db, nil
}

// Close waits for the calls in progress and releases the file.
func (db *DB) Close() error {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.file == nil {
		return nil
	}
	err := db.file.close()
	db.file = nil
	return db.describe(err)
}

// SetAside returns where this DB moved a damaged file, or "" if it met none.
func (db *DB) SetAside() string {
	db.mu.RLock()
	defer db.mu.RUnlock()
	return db.aside
}

// Rebuilds counts the new files that this DB has found in place of a damaged or deleted one.
func (db *DB) Rebuilds() int {
	db.mu.RLock()
	defer db.mu.RUnlock()
	return db.rebuilds
}

// Generation returns a number that changes with every write, by any process.
func (db *DB) Generation(ctx context.Context) (generation int64, err error) {
	err = db.lookUp(ctx, func(q querier) error {
		return q.QueryRowContext(ctx, `SELECT generation FROM state`).Scan(&generation)
	})
	return generation, err
}

func (db *DB) describe(err error) error {
	if err == nil || errors.Is(err, ErrNotFound) || errors.Is(err, ErrBadCursor) {
		return err
	}
	return unchecked.Errorf("cache %s: %w", db.path, err)
}

// load opens the file, first creating, migrating or replacing it if it must.
func (db *DB) load(ctx context.Context) (*file, error) {
	f, err := openFile(ctx, db.path, db.steps)
	if !errors.Is(err, errUnready) && !damaged(err) {
		return f, err
	}
	lock, err := lockFile(ctx, db.path)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	// Another process may have done the work while we waited.
	f, err = openFile(ctx, db.path, db.steps)
	if errors.Is(err, errUnready) {
		f, err = db.create(ctx)
	}
	if !damaged(err) {
		return f, err
	}
	if db.aside, err = setAside(db.path); err != nil {
		return nil, err
	}
	return db.create(ctx)
}

func (db *DB) create(ctx context.Context) (*file, error) {
	if err := setUp(ctx, db.path, db.steps); err != nil {
		return nil, err
	}
	return openFile(ctx, db.path, db.steps)
}

// use runs work on the file now at the path. If work meets damage, the file
// is set aside and the error is ErrDamaged.
func (db *DB) use(ctx context.Context, work func(*file) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := db.reopenIf(ctx, (*file).replaced); err != nil {
		return err
	}
	f, err := db.hold(work)
	if !damaged(err) {
		return err
	}
	if failed := db.discard(ctx, f); failed != nil {
		return fmt.Errorf("%w, and cannot be set aside: %w", err, failed)
	}
	return errors.Join(ErrDamaged, db.reopenIf(ctx, (*file).replaced))
}

func (db *DB) hold(work func(*file) error) (*file, error) {
	db.mu.RLock()
	defer db.mu.RUnlock()
	if db.file == nil {
		return nil, errClosed
	}
	return db.file, work(db.file)
}

func (db *DB) reopenIf(ctx context.Context, outdated func(*file) bool) error {
	var reopen bool
	old, err := db.hold(func(f *file) error {
		reopen = outdated(f)
		return nil
	})
	if !reopen {
		return err
	}
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.file != old {
		return nil
	}
	fresh, err := db.load(ctx)
	if err != nil {
		return err
	}
	if !os.SameFile(old.info, fresh.info) {
		db.rebuilds++
	}
	db.file = fresh
	return old.close()
}

// discard sets f aside, unless someone else already has.
func (db *DB) discard(ctx context.Context, f *file) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	lock, err := lockFile(ctx, db.path)
	if err != nil {
		return err
	}
	defer lock.Close()
	if !f.replaced() {
		db.aside, err = setAside(db.path)
	}
	return err
}
