package datadir

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/durable"
)

// Change is one transaction on the data folder. Edits to State and Ledger, and
// the moves planned in Files, take effect together or not at all.
type Change struct {
	State  *State
	Ledger *Ledger
	Files  *durable.Batch
	// Committed, if set, runs once the change has happened, with the lock still held.
	Committed func()

	dir Dir
	// oldState and oldLedger are as read; nil forces a write.
	oldState, oldLedger []byte
}

// Change takes the lock, recovers from an earlier kill, runs edit and, unless
// that fails, commits what it changed. Tell hears of waits and recoveries.
func (d Dir) Change(ctx context.Context, tell func(message string), edit func(*Change) error) error {
	return d.transact(ctx, tell, (*Change).read, edit)
}

func (d Dir) transact(ctx context.Context, tell func(string), read, edit func(*Change) error) (err error) {
	lock, err := d.Lock(ctx, tell)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Release()) }()
	files, err := durable.Begin(d.pending())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, files.Close()) }()
	change := &Change{Files: files, dir: d}
	if err := read(change); err != nil {
		return err
	}
	if err := d.sweep(tell); err != nil {
		return err
	}
	if err := edit(change); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err = change.commit(); err == nil && change.Committed != nil {
		change.Committed()
	}
	return err
}

func (c *Change) read() (err error) {
	if c.State, err = c.dir.ReadState(); err != nil {
		return err
	}
	if c.Ledger, err = c.dir.readLedger(); err != nil {
		return err
	}
	return c.begin()
}

func (c *Change) begin() (err error) {
	if c.oldLedger, err = encode(c.Ledger); err != nil {
		return err
	}
	c.Ledger.follow(c.State)
	c.oldState, err = c.State.encode()
	return err
}

func (c *Change) commit() error {
	c.Ledger.follow(c.State)
	state, errState := c.State.encode()
	ledger, errLedger := encode(c.Ledger)
	if err := errors.Join(errState, errLedger); err != nil {
		return err
	}
	if !bytes.Equal(ledger, c.oldLedger) {
		if err := errors.Join(c.Files.Discard(c.dir.LedgerFile()), c.write(c.dir.LedgerFile(), ledger)); err != nil {
			return err
		}
	}
	if c.Files.Empty() && bytes.Equal(state, c.oldState) {
		return nil
	}
	if err := c.write(c.dir.StateFile(), state); err != nil {
		return err
	}
	return c.Files.Commit()
}

// write keeps the file private, since a source may hold credentials.
func (c *Change) write(path string, text []byte) error {
	staged, err := c.Files.StageFile(text, 0o600)
	if err != nil {
		return err
	}
	return c.Files.Move(staged, path)
}

// sweep clears what a killed install by Iva's own CLI left. A folder that it had
// displaced may be the only copy of the owner's edits.
func (d Dir) sweep(tell func(string)) error {
	entries, _ := os.ReadDir(d.Plugins()) // with no folder there is nothing to sweep
	for _, entry := range entries {
		path := filepath.Join(d.Plugins(), entry.Name())
		if strings.HasPrefix(entry.Name(), ".staging-") {
			if err := os.RemoveAll(path); err != nil {
				return err
			}
		} else if strings.HasPrefix(entry.Name(), ".replaced-") {
			backup := durable.BackupPath(d.Backups(), entry.Name()[1:])
			if err := errors.Join(os.MkdirAll(d.Backups(), 0o750), os.Rename(path, backup)); err != nil {
				return err
			}
			tell("an interrupted install had displaced a folder; it is now " + backup)
		}
	}
	return nil
}

// Read returns the state and the ledger to a command that changes nothing, after
// recovering from a kill if there was one. It waits for nobody.
func (d Dir) Read(ctx context.Context, tell func(message string)) (*State, *Ledger, error) {
	if d.Interrupted() {
		nothing := func(*Change) error { return nil }
		if err := d.Change(ctx, tell, nothing); err != nil && !errors.Is(err, ErrDamagedState) {
			tell("an interrupted command could not be cleared up: " + err.Error())
		}
	}
	change := &Change{dir: d}
	err := change.read()
	return change.State, change.Ledger, err
}

// Interrupted reports whether a change was left unfinished by a command that no longer runs.
func (d Dir) Interrupted() bool {
	if _, err := os.Lstat(d.pending()); err != nil {
		return false
	}
	turn, err := durable.TryLock(string(d))
	return err == nil && turn.Close() == nil
}
