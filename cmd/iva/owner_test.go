package main

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/store"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// owner is a shell with what tests of installs need.
type owner struct {
	*clitest.Shell
	t   *testing.T
	dir datadir.Dir
}

func ownerOf(t *testing.T, shell *clitest.Shell) owner {
	return owner{shell, t, datadir.Dir(shell.DataDir)}
}

func newInstaller(t *testing.T, options ...gittest.Option) owner {
	return ownerOf(t, newOwner(t, options...))
}

func (o owner) plugin(args ...string) clitest.Result {
	o.t.Helper()
	return o.Iva(append([]string{"plugin"}, args...)...)
}

func (o owner) repo(name string) *gittest.Repo { return o.Host.Repo("github.com/" + name) }

// write puts files in the data folder.
func (o owner) write(files gittest.Files) { files.WriteInto(o.t, o.DataDir) }

func (o owner) record(name string) datadir.Plugin {
	o.t.Helper()
	state, err := o.dir.ReadState()
	if err != nil || state.Find(name) == nil {
		o.t.Fatalf("no record of %s in %+v: %v", name, state, err)
	}
	return *state.Find(name)
}

func (o owner) status(name string) store.Status {
	o.t.Helper()
	var inventory store.Inventory
	o.plugin("list", "--json").OK().JSON(&inventory)
	for _, status := range inventory.Plugins {
		if status.Name == name {
			return status
		}
	}
	o.t.Fatalf("%s is not listed in %+v", name, inventory)
	return store.Status{}
}

// filesIn reads a folder, which may be absent.
func filesIn(t *testing.T, folder string) gittest.Files {
	t.Helper()
	files := gittest.Files{}
	if _, err := os.Stat(folder); err != nil {
		return files
	}
	testenv.Must(t, filepath.Walk(folder, func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		name := path[len(folder)+1:]
		if files[name] = string(data); info.Mode()&0o100 != 0 {
			files[name] = gittest.Executable(string(data))
		}
		return err
	}))
	return files
}

func (o owner) expectFiles(name string, want gittest.Files) {
	o.t.Helper()
	if got := filesIn(o.t, o.dir.Plugin(name)); !maps.Equal(got, want) {
		o.t.Fatalf("%s holds %q, want %q", name, got, want)
	}
}

// backedUp reports whether some file in the backups has this content.
func (o owner) backedUp(content string) bool {
	for _, text := range filesIn(o.t, o.dir.Backups()) {
		if text == content {
			return true
		}
	}
	return false
}

func (o owner) erase(path string) { testenv.Must(o.t, os.RemoveAll(path)) }

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}
