//go:build unix

package cache_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/marketplace-index/marketplace-index/cache"
	ct "github.com/marketplace-index/marketplace-index/cache/cachetest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

const (
	roleVariable = "CACHE_TEST_ROLE"
	nobody       = 65534
	roundSize    = 20
)

// TestMain lets the test binary play the other process.
func TestMain(m *testing.M) {
	role := os.Getenv(roleVariable)
	if role == "" {
		os.Exit(m.Run())
	}
	if err := play(role, os.Args[1]); err != nil {
		fmt.Fprintln(os.Stdout, err)
		os.Exit(1)
	}
}

func child(t *testing.T, role, path string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	testenv.Must(t, err)
	cmd := exec.CommandContext(t.Context(), self, path)
	cmd.Env = append(os.Environ(), roleVariable+"="+role)
	return cmd
}

func play(role, path string) error {
	if err := restrict(role); err != nil {
		return err
	}
	db, err := cache.Open(path)
	if err != nil {
		return err
	}
	defer db.Close()
	ctx := context.Background()
	if role == "unprivileged" || role == "disk nearly full" || role == "disk full" {
		failed := db.Replace(ctx, ct.Generate(1, 500))
		found, _, err := db.Plugins(ctx, cache.Query{Text: "kept"})
		fmt.Fprintf(os.Stdout, "%s; failed %t; read-only %t", namesOf(found), failed != nil, errors.Is(failed, cache.ErrReadOnly))
		return err
	}
	for round := 0; round < 10 || role == "endless"; round++ {
		if err := errors.Join(db.Replace(ctx, roundOf("shared/list", role, round)), db.Replace(ctx, roundOf("own/"+role, role, round))); err != nil {
			return err
		}
		fmt.Fprintln(os.Stdout, round)
	}
	return nil
}

func restrict(role string) error {
	signal.Ignore(syscall.SIGXFSZ)
	switch {
	case role == "unprivileged" && os.Getuid() == 0:
		return syscall.Setuid(nobody)
	case role == "disk nearly full":
		return syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 200 << 10, Max: 200 << 10})
	case role == "disk full":
		return syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{})
	}
	return nil
}

// roundOf marks every entry with its round, so that half a refresh would show.
func roundOf(from, writer string, round int) *cache.Snapshot {
	s := ct.List(from, fmt.Sprint(writer, round))
	for i := range roundSize {
		s.Entries = append(s.Entries, ct.Plugin(fmt.Sprint("p", i), ct.Described(s.Name)))
	}
	s.CheckedAt = time.Now()
	return s
}

func checkWhole(t *testing.T, db *cache.DB) {
	t.Helper()
	for _, text := range []string{"", "p"} {
		found := rows(t, db, cache.Query{Text: text})
		for _, row := range found {
			testenv.Equal(t, "round", row.Description, row.Marketplace)
		}
		testenv.Equal(t, "rows beyond whole lists", len(found)%roundSize, 0)
	}
	testenv.Equal(t, "set aside", db.SetAside(), "")
}

func TestProcessesCreateAndRefreshAtOnce(t *testing.T) {
	const writers = 4
	for _, start := range []string{"absent", "damaged"} {
		path := filepath.Join(t.TempDir(), "index.db")
		if start == "damaged" {
			testenv.Must(t, os.WriteFile(path, []byte("no database"), 0o600))
		}
		done := make(chan error, writers)
		for i := range writers {
			cmd := child(t, fmt.Sprint("writer", i), path)
			go func() {
				out, err := cmd.CombinedOutput()
				if err != nil {
					err = fmt.Errorf("%w: %s", err, out)
				}
				done <- err
			}()
		}
		testenv.Must(t, <-done)
		db := ct.OpenAt(t, path)
		for len(done) < writers-1 {
			checkWhole(t, db)
		}
		for range writers - 1 {
			testenv.Must(t, <-done)
		}
		testenv.Equal(t, "rows", len(rows(t, db, cache.Query{})), (writers+1)*roundSize)
	}
}

func TestKillLosesNothing(t *testing.T) {
	path, random := filepath.Join(t.TempDir(), "index.db"), rand.New(rand.NewPCG(7, 8))
	for range 10 {
		cmd := child(t, "endless", path)
		out, err := cmd.StdoutPipe()
		testenv.Must(t, errors.Join(err, cmd.Start()))
		bufio.NewScanner(out).Scan()
		time.Sleep(time.Duration(random.IntN(10_000)) * time.Microsecond)
		testenv.Must(t, cmd.Process.Kill())
		if err := cmd.Wait(); !strings.Contains(fmt.Sprint(err), "killed") {
			t.Fatalf("the writer ended by itself: %v", err)
		}
		db := ct.OpenAt(t, path)
		checkWhole(t, db)
		testenv.Equal(t, "rows", len(rows(t, db, cache.Query{})), 2*roundSize)
		testenv.Must(t, db.Close())
	}
}

func TestReadOnlyFolder(t *testing.T) {
	for _, state := range []string{"closed", "read since", "in use"} {
		path := closedCache(t, ct.List("a/a", "a", ct.Plugin("kept")))
		switch state {
		case "read since":
			testenv.Must(t, ct.OpenAt(t, path).Close())
		case "in use":
			ct.OpenAt(t, path, ct.List("b/b", "b", ct.Plugin("other")))
		}
		folder := filepath.Dir(path)
		files, err := os.ReadDir(folder)
		testenv.Must(t, err)
		for _, file := range files {
			testenv.Must(t, os.Chmod(filepath.Join(folder, file.Name()), 0o444))
		}
		testenv.Must(t, errors.Join(os.Chmod(folder, 0o555), os.Chmod(filepath.Dir(folder), 0o755), os.Chmod(filepath.Dir(filepath.Dir(folder)), 0o755)))
		out, _ := child(t, "unprivileged", path).CombinedOutput()
		testenv.Equal(t, state, string(out), "kept; failed true; read-only true")
		testenv.Must(t, os.Chmod(folder, 0o755))
	}
}

func TestFullDiskLosesNothing(t *testing.T) {
	for _, role := range []string{"disk nearly full", "disk full"} {
		path := closedCache(t, ct.List("a/a", "a", ct.Plugin("kept")))
		if out, _ := child(t, role, path).CombinedOutput(); !strings.HasPrefix(string(out), "kept; failed true") {
			t.Errorf("%s: %s", role, out)
		}
		db := ct.OpenAt(t, path)
		testenv.Equal(t, role, names(t, db, cache.Query{})+db.SetAside(), "kept")
		ct.Store(t, db, ct.Generate(1, 5))
	}
}
