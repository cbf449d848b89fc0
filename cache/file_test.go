package cache_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/marketplace-index/marketplace-index/cache"
	ct "github.com/marketplace-index/marketplace-index/cache/cachetest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// closedCache returns the path of a cache that nobody has open.
func closedCache(t testing.TB, snapshots ...*cache.Snapshot) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "odd ?#% name", "index.db")
	testenv.Must(t, ct.OpenAt(t, path, snapshots...).Close())
	return path
}

func connect(t testing.TB, path string) *sql.DB {
	t.Helper()
	link := filepath.Join(t.TempDir(), "link.db")
	testenv.Must(t, os.Symlink(path, link))
	db, err := sql.Open("sqlite3", link)
	testenv.Must(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func execute(t testing.TB, path, statement string) {
	t.Helper()
	db := connect(t, path)
	_, err := db.Exec(statement)
	testenv.Must(t, errors.Join(err, db.Close()))
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	testenv.Must(t, err)
	return data
}

func folderContents(t testing.TB, path string) map[string]string {
	t.Helper()
	files, err := os.ReadDir(filepath.Dir(path))
	testenv.Must(t, err)
	contents := map[string]string{}
	for _, file := range files {
		contents[file.Name()] = ct.Hash(string(read(t, filepath.Join(filepath.Dir(path), file.Name()))))
	}
	return contents
}

func TestNewerCacheIsUntouched(t *testing.T) {
	path := closedCache(t, ct.Generate(1, 3))
	execute(t, path, `PRAGMA user_version = 99; DROP TABLE claims`)
	before := folderContents(t, path)
	if _, err := cache.Open(path); !errors.Is(err, cache.ErrNewer) {
		t.Errorf("got %v", err)
	}
	testenv.Equal(t, "files", folderContents(t, path), before)
}

func TestNewerVersionStillInTheLog(t *testing.T) {
	live := closedCache(t, ct.Generate(1, 3))
	_, err := connect(t, live).Exec(`PRAGMA user_version = 99`)
	testenv.Must(t, err)
	path := filepath.Join(t.TempDir(), "index.db")
	for _, suffix := range []string{"", "-wal"} {
		testenv.Must(t, os.WriteFile(path+suffix, read(t, live+suffix), 0o600))
	}
	if _, err := cache.Open(path); !errors.Is(err, cache.ErrNewer) {
		t.Errorf("got %v", err)
	}
	for _, suffix := range []string{"", "-wal"} {
		testenv.Equal(t, "unchanged"+suffix, bytes.Equal(read(t, path+suffix), read(t, live+suffix)), true)
	}
}

func TestMigratedByAnotherProcessWhileOpen(t *testing.T) {
	path := closedCache(t)
	db := ct.OpenAt(t, path)
	execute(t, path, `PRAGMA user_version = 99`)
	if err := db.Replace(t.Context(), ct.Generate(1, 1)); !errors.Is(err, cache.ErrNewer) {
		t.Errorf("got %v", err)
	}
}

func TestAnotherProgramsDatabaseIsUntouched(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes.db")
	testenv.Must(t, os.WriteFile(path, nil, 0o600))
	execute(t, path, `CREATE TABLE notes (text)`)
	before := folderContents(t, path)
	if _, err := cache.Open(path); !errors.Is(err, cache.ErrForeign) {
		t.Errorf("got %v", err)
	}
	testenv.Equal(t, "files", folderContents(t, path), before)
}

func TestMigration(t *testing.T) {
	path := closedCache(t, ct.List("a/a", "a", ct.Plugin("kept")))
	if _, err := cache.OpenWithSteps(path, `ALTER TABLE lists ADD COLUMN stars`, `not SQL`); err == nil {
		t.Fatal("a failing step was ignored")
	}
	// This step would fail had the attempt above kept its first half.
	db, err := cache.OpenWithSteps(path, `ALTER TABLE lists ADD COLUMN stars`)
	testenv.Must(t, err)
	testenv.Equal(t, "rows", names(t, db, cache.Query{}), "kept")
	testenv.Must(t, db.Close())
	if _, err := cache.Open(path); !errors.Is(err, cache.ErrNewer) {
		t.Errorf("the version did not advance: %v", err)
	}
}

func TestDamageAtOpen(t *testing.T) {
	healthy := read(t, closedCache(t, generated(3, 40)...))
	for name, data := range map[string][]byte{
		"text":             []byte("this is no database\n"),
		"one byte":         {'x'},
		"header only":      healthy[:100],
		"half":             healthy[:len(healthy)/8192*4096],
		"last page is cut": healthy[:len(healthy)-7],
		"header zeroed":    append(make([]byte, 100), healthy[100:]...),
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "index.db")
			testenv.Must(t, os.WriteFile(path, data, 0o600))
			db := ct.OpenAt(t, path, ct.List("a/a", "a", ct.Plugin("fresh")))
			testenv.Equal(t, "rows", names(t, db, cache.Query{}), "fresh")
			testenv.Equal(t, "kept aside", bytes.Equal(read(t, db.SetAside()), data), true)
		})
	}
}

func TestDamageInMidQuery(t *testing.T) {
	for _, damage := range []string{`UPDATE entries SET row = x'0000000000ff'`, `DROP TABLE entries`} {
		old := ct.Generate(1, 5)
		path := closedCache(t, old)
		execute(t, path, damage)
		db, bystander := ct.OpenAt(t, path), ct.OpenAt(t, path)
		if _, _, err := db.Plugins(t.Context(), cache.Query{}); !errors.Is(err, cache.ErrDamaged) || db.SetAside() == "" {
			t.Fatalf("%s: got %v", damage, err)
		}
		ct.Store(t, db, ct.List("a/a", "a", ct.Plugin("fresh")))
		testenv.Equal(t, "another handle follows", names(t, bystander, cache.Query{}), "fresh")
		testenv.Equal(t, "an old id", names(t, db, cache.Query{Scope: cache.Scope{IDs: []int64{old.ID}}}), "")
	}
}

func TestWriteThatMeetsDamageStillLands(t *testing.T) {
	path := closedCache(t, ct.Generate(1, 5))
	execute(t, path, `DROP TABLE claims`)
	testenv.Equal(t, "rows", names(t, ct.OpenAt(t, path, ct.List("a/a", "a", ct.Plugin("fresh"))), cache.Query{}), "fresh")
}

// Whichever page is lost, an answer is right or says that the cache was damaged, and a refresh mends it.
func TestAnyPageMayBeLost(t *testing.T) {
	s, random := ct.Generate(1, 25), rand.New(rand.NewPCG(5, 6))
	healthy := read(t, closedCache(t, s))
	questions := []cache.Query{{}, {Text: "c"}, {Text: s.Entries[3].Name}}
	reference := ct.Open(t, ct.Generate(1, 25))
	for page := range len(healthy) / 4096 {
		data, path := bytes.Clone(healthy), filepath.Join(t.TempDir(), "index.db")
		for i := range 4096 {
			data[page*4096+i] = byte(random.Int() * (page % 2))
		}
		testenv.Must(t, os.WriteFile(path, data, 0o600))
		db := ct.OpenAt(t, path)
		for _, query := range questions {
			got, _, err := db.Plugins(t.Context(), query)
			if errors.Is(err, cache.ErrDamaged) || db.SetAside() != "" {
				ct.Store(t, db, s)
				got, _, err = db.Plugins(t.Context(), query)
			}
			testenv.Must(t, err)
			testenv.Equal(t, fmt.Sprint("page ", page), namesOf(got), names(t, reference, query))
		}
		testenv.Must(t, db.Close())
	}
}

func TestFileDeletedWhileOpen(t *testing.T) {
	path := closedCache(t)
	db := ct.OpenAt(t, path, ct.Generate(1, 3))
	testenv.Must(t, os.Remove(path))
	ct.Store(t, db, ct.List("a/a", "a", ct.Plugin("fresh")))
	testenv.Equal(t, "rows", names(t, ct.OpenAt(t, path), cache.Query{}), "fresh")
}

func TestWaitForALockIsCancelled(t *testing.T) {
	path := closedCache(t, ct.List("a/a", "a", ct.Plugin("old")))
	db := ct.OpenAt(t, path)
	_, err := connect(t, path).Exec(`BEGIN IMMEDIATE`)
	testenv.Must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := db.Replace(ctx, ct.Generate(1, 1)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	testenv.Equal(t, "readers do not wait", names(t, db, cache.Query{}), "old")
}

func TestOnlyTheOwnerReadsANewCache(t *testing.T) {
	info, err := os.Stat(closedCache(t))
	testenv.Must(t, err)
	testenv.Equal(t, "mode", info.Mode().Perm(), 0o600)
}

func TestLogIsTrimmed(t *testing.T) {
	path := closedCache(t)
	s := ct.Generate(1, 1)
	s.Raw = make([]byte, 33<<20)
	_, err := rand.NewChaCha8([32]byte{}).Read(s.Raw)
	testenv.Must(t, err)
	ct.OpenAt(t, path, s)
	testenv.Equal(t, "log size", len(read(t, path+"-wal")), 0)
}
