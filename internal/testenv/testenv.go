// Package testenv finds what tests and benchmarks need outside themselves: the checkout, a cache
// that outlives a run, and optional programs. A test skips when something optional is absent,
// unless REQUIRE_TEST_TOOLS=1, under which it fails.
package testenv

import (
	"os"
	"path/filepath"
	"syscall"
)

// TB is the part of testing.TB that the test packages need, so that a program can stand in for a test.
type TB interface {
	Helper()
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
	TempDir() string
	Cleanup(undo func())
}

// These are read at the start, before any test moves to a scratch folder or home.
var (
	startFolder, errStartFolder = os.Getwd()
	userCache, errUserCache     = os.UserCacheDir()
)

// Must ends the test on an error in its set-up.
func Must(t TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Absent ends a test that lacks something optional.
func Absent(t TB, what string) {
	t.Helper()
	if os.Getenv("REQUIRE_TEST_TOOLS") == "1" {
		t.Fatalf("REQUIRE_TEST_TOOLS=1, but this test lacks %s", what)
		return
	}
	t.Skipf("needs %s", what)
}

// Root is the checkout's top folder.
func Root(t TB) string {
	t.Helper()
	Must(t, errStartFolder)
	for folder := startFolder; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			return folder
		}
	}
	t.Fatalf("no go.mod in or above %s", startFolder)
	return ""
}

// Shared is the path of optional data in the folder "shared" beside the checkout.
func Shared(t TB, name string) string {
	t.Helper()
	found := filepath.Join(filepath.Dir(Root(t)), "shared", filepath.FromSlash(name))
	if _, err := os.Stat(found); err != nil {
		Absent(t, found)
	}
	return found
}

// Cached returns a path in the user's cache once prepare, which one process runs at a time, has seen to it.
func Cached(t TB, name string, prepare func(path string)) string {
	t.Helper()
	Must(t, errUserCache)
	path := filepath.Join(userCache, "marketplace-index-dev", name)
	Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	lock, err := os.Create(path + ".lock")
	Must(t, err)
	defer lock.Close()
	Must(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	prepare(path)
	return path
}
