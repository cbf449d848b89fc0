package clitest

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// The project's two programs, as Run, Start and Command know them.
const (
	Iva   = "iva"
	Index = "marketplace-index"
)

var (
	buildEnv = os.Environ() // from before any test replaced HOME, and with it Go's caches
	built    sync.Map       // the path of each package's program
)

// Binary builds Iva or Index, once in a run, and returns its path.
// GOFLAGS applies, so GOFLAGS=-race also races the binaries.
func Binary(t testenv.TB, name string) string {
	t.Helper()
	return Build(t, "./cmd/"+name)
}

// Build is Binary for any main package, given by its path from the checkout's top.
func Build(t testenv.TB, pkg string) string {
	t.Helper()
	if path, ok := built.Load(pkg); ok {
		return fmt.Sprint(path)
	}
	root := testenv.Root(t)
	dependOnSources(t, root)
	// Go does not link again over a binary that is up to date, so test packages share one place.
	place := fmt.Sprintf("bin-%.6x", sha256.Sum256([]byte(root+os.Getenv("GOFLAGS"))))
	path := testenv.Cached(t, filepath.Join(place, filepath.Base(pkg)), func(path string) {
		build := exec.Command("go", "build", "-buildvcs=false", "-o", path, pkg)
		build.Dir, build.Env = root, buildEnv
		if output, err := build.CombinedOutput(); err != nil {
			t.Fatalf("go build %s: %v\n%s", pkg, err, output)
		}
	})
	built.Store(pkg, path)
	return path
}

// dependOnSources lists the checkout's folders. go test repeats a cached result until something
// that the test's own process opened has changed, and would not notice a change to a binary's code.
func dependOnSources(t testenv.TB, root string) {
	t.Helper()
	testenv.Must(t, filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return err
	}))
}
