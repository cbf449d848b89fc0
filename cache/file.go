package cache

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/mattn/go-sqlite3"

	_ "github.com/marketplace-index/marketplace-index/cache/internal/needscgo" // explains a build without cgo
)

const (
	maxReaders = 8
	// patience bounds the wait for another process's lock.
	patience = time.Minute
	maxLog   = 32 << 20

	readOptions   = "mode=ro&_busy_timeout=5000"
	frozenOptions = "mode=ro&immutable=1"
	// The short time-out lets whileBusy look at the context between attempts.
	writeOptions = "mode=rw&_txlock=immediate&_busy_timeout=100"
)

// file is one incarnation of the cache on disk. Readers are read-only at the
// SQLite level, so nothing changes before we know whose file it is.
type file struct {
	path            string
	info            fs.FileInfo
	readers, writer *sql.DB
	// frozen is set when SQLite cannot make its side files, as in a read-only
	// folder or on a full disk. The main file is then read without locks.
	frozen bool
}

// driver makes SQLite check each page as it loads it, so that scribbled rows are damage and not absent.
var driver = sync.OnceValue(func() string {
	const name = "sqlite3-checked"
	sql.Register(name, &sqlite3.SQLiteDriver{ConnectHook: func(conn *sqlite3.SQLiteConn) error {
		_, err := conn.Exec(`PRAGMA cell_size_check = ON`, nil)
		return err
	}})
	return name
})

func connect(path, options string, connections int) (*sql.DB, error) {
	uri := url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: options + "&_mutex=no&_stmt_cache_size=48"}
	pool, err := sql.Open(driver(), uri.String())
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	return pool, nil
}

// errUnready means that the file must be created or migrated first.
var errUnready = errors.New("the cache is not set up")

// openFile opens a cache that is ready for use, and changes nothing in one that is not.
func openFile(ctx context.Context, path string, steps []string) (*file, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errUnready
	} else if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	if err := glance(ctx, path, steps); err != nil {
		return nil, err
	}
	f := &file{path: path, info: info}
	err = f.connect(ctx, readOptions, steps)
	if hasCode(err, sqlite3.ErrReadonly, sqlite3.ErrCantOpen, sqlite3.ErrIoErr, sqlite3.ErrFull) && !logged(path) {
		f.frozen = true
		err = f.connect(ctx, frozenOptions, steps)
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// glance judges the main file without making side files next to it. It takes
// no lock, so it leaves whatever a concurrent write could explain to the real open.
func glance(ctx context.Context, path string, steps []string) error {
	pool, err := connect(path, frozenOptions, 1)
	if err != nil {
		return err
	}
	defer pool.Close()
	if _, err := schemaVersion(ctx, pool, steps); errors.Is(err, ErrNewer) {
		return err
	}
	// SQLite pads a cut last page with zeros instead of reporting it.
	var pageSize int64
	if pool.QueryRowContext(ctx, `PRAGMA page_size`).Scan(&pageSize) == nil {
		if info, err := os.Stat(path); err == nil && info.Size()%pageSize != 0 && !logged(path) {
			return fmt.Errorf("%w: truncated", errCorrupt)
		}
	}
	return nil
}

// logged reports whether the write-ahead log may hold part of the database.
func logged(path string) bool { return logSize(path) > 0 }

func logSize(path string) int64 {
	info, err := os.Stat(path + "-wal")
	if err != nil {
		return 0
	}
	return info.Size()
}

func (f *file) connect(ctx context.Context, options string, steps []string) (err error) {
	if f.readers, err = connect(f.path, options, maxReaders); err != nil {
		return err
	}
	version, err := identify(ctx, f.readers, steps)
	if err == nil && version < len(steps) {
		err = errUnready
	}
	if err == nil {
		f.writer, err = connect(f.path, writeOptions, 1)
	}
	if err != nil {
		return errors.Join(err, f.readers.Close())
	}
	return nil
}

// close ends the writer last: the last connection folds the log into the main file, if it may write.
func (f *file) close() error { return errors.Join(f.readers.Close(), f.writer.Close()) }

// replaced reports whether the path no longer holds what we opened.
func (f *file) replaced() bool {
	now, err := os.Stat(f.path)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	return !os.SameFile(f.info, now) || f.frozen && (logged(f.path) || !now.ModTime().Equal(f.info.ModTime()))
}

// lockFile serialises creating, migrating and setting aside between processes.
func lockFile(ctx context.Context, path string) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return nil, err
	}
	return lock, nil
}

// setUp creates or migrates the file. The caller holds the lock.
func setUp(ctx context.Context, path string, steps []string) error {
	// Only its owner reads a new cache, since it may come to hold private lists.
	created, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		// Side files that outlived their database must not be read into this one.
		err = errors.Join(created.Close(), removeIfThere(path+"-shm"), removeIfThere(path+"-wal"))
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	writer, err := connect(path, writeOptions, 1)
	if err != nil {
		return err
	}
	return errors.Join(migrate(ctx, writer, steps), writer.Close())
}

// setAside moves a damaged file and its log out of the way, over any that was
// set aside before. The caller holds the lock.
func setAside(path string) (string, error) {
	aside := path + ".damaged"
	if err := removeIfThere(aside + "-wal"); err != nil {
		return "", err
	}
	if err := os.Rename(path, aside); err != nil {
		return "", err
	}
	if logged(path) {
		return aside, os.Rename(path+"-wal", aside+"-wal")
	}
	return aside, nil
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
