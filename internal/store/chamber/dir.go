// Package chamber reads and changes OpenChamber's data folder, keeping all that is not ours.
//
// A change is one [durable.Batch] that commits by renaming extensions.json. The host
// keys grants and tokens by id and may run before we recover from a kill, so a
// newcomer's folder lands without its package.json, which makes the host skip it.
// Only after the commit are the id's tokens and data cleared and package.json put in
// place; a note that the batch leaves lets the next command finish that.
//
// The host locks nothing between processes. Our own commands take turns, and read
// its files at the last moment before they commit.
package chamber

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/durable"
)

// Dir is the absolute path of OpenChamber's data folder, which need not exist.
type Dir string

// Locate finds the folder as the host does, unless one is chosen.
func Locate(chosen string) (Dir, error) {
	folder := cmp.Or(chosen, os.Getenv("OPENCHAMBER_DATA_DIR"))
	if folder == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		folder = filepath.Join(home, ".config", "openchamber")
	}
	folder, err := filepath.Abs(folder)
	return Dir(folder), err
}

func (d Dir) join(names ...string) string {
	return filepath.Join(append([]string{string(d)}, names...)...)
}

func (d Dir) stateFile() string { return d.join("extensions.json") }

func (d Dir) authFile() string { return d.join("guest-auth.json") }

func (d Dir) copies() string { return d.join("extensions") }

// The host drops unknown keys from its files, so ours have a folder of their own.
func (d Dir) ours(names ...string) string {
	return filepath.Join(d.join("iva"), filepath.Join(names...))
}

func (d Dir) work() string { return d.join(".iva-work") }

func (d Dir) note() string { return d.ours("unfinished") }

func (d Dir) receipt(id string) string { return d.ours("sources", id+".json") }

// Backups is where a copy that was edited, and the data of a removed extension, are moved.
func (d Dir) Backups() string { return d.ours("backups") }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// resolved follows the symlinks in a path that exists.
func resolved(path string) string {
	if actual, err := filepath.EvalSymlinks(path); err == nil {
		return actual
	}
	return path
}

// locked runs work in our turn, after ending what a killed command left.
func (d Dir) locked(ctx context.Context, work func() error) error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	lock, err := d.awaitTurn(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := durable.Recover(d.work()); err != nil {
		return err
	}
	if err := d.finish(); err != nil {
		return err
	}
	return work()
}

func (d Dir) awaitTurn(ctx context.Context) (io.Closer, error) {
	const patience = 30 * time.Second
	return durable.Lock(ctx, string(d), func(waited time.Duration) error {
		if waited > patience {
			return fmt.Errorf("%s is %w", d, durable.ErrLocked)
		}
		return nil
	})
}
