package datadir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/marketplace-index/marketplace-index/internal/durable"
)

const (
	// ownerlessLife is how long Iva honours a lock whose owner cannot be read.
	ownerlessLife = time.Hour
	// patience is how long we queue behind any one command of our own.
	patience     = 5 * time.Second
	announceWait = 500 * time.Millisecond
)

// Lock is the right to change the data folder.
//
// Iva's lock is the folder update.lock. Our own commands also queue on a kernel
// lock, so that they take turns and no two of them clear a dead lock at once.
type Lock struct {
	dir  Dir
	turn io.Closer
}

// BusyError names the process that holds the lock. PID is zero when unreadable.
type BusyError struct {
	PID       int    `json:"pid"`
	StartedAt string `json:"startedAt"`
	folder    string
}

func (e BusyError) Error() string {
	if e.PID == 0 {
		return fmt.Sprintf("another Iva command holds the lock %s and left no name; if none is running, remove that folder", e.folder)
	}
	return fmt.Sprintf("another Iva command (pid %d, since %s) holds the lock %s", e.PID, e.StartedAt, e.folder)
}

// Lock takes the lock. It queues briefly behind our own commands, telling
// waiting once if that takes a while, and refuses at once behind Iva's.
func (d Dir) Lock(ctx context.Context, waiting func(message string)) (*Lock, error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, err
	}
	turn, err := d.awaitTurn(ctx, waiting)
	if err != nil {
		return nil, err
	}
	if err := d.claim(); err != nil {
		return nil, errors.Join(err, turn.Close())
	}
	return &Lock{dir: d, turn: turn}, nil
}

// Release gives the lock back.
func (l *Lock) Release() error {
	return errors.Join(l.dir.vacate(), l.turn.Close())
}

func (d Dir) awaitTurn(ctx context.Context, waiting func(string)) (io.Closer, error) {
	holder, since, announced := d.holder(), time.Now(), false
	return durable.Lock(ctx, string(d), func(time.Duration) error {
		switch now := d.holder(); {
		case now != holder:
			holder, since = now, time.Now()
		case time.Since(since) > patience:
			return holder
		case time.Since(since) > announceWait && !announced:
			announced = true
			waiting("waiting: " + holder.Error())
		}
		return nil
	})
}

// claim moves a finished folder into place: after a mkdir, a kill would leave a
// lock with no owner, which counts for an hour.
func (d Dir) claim() error {
	if d.heldByTheDead() {
		if err := d.vacate(); err != nil {
			return err
		}
	}
	owner, err := json.Marshal(BusyError{PID: os.Getpid(), StartedAt: Timestamp(time.Now())})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(d.spareLock(), 0o700); err != nil {
		return err
	}
	if err = os.WriteFile(filepath.Join(d.spareLock(), "owner.json"), owner, 0o600); err == nil {
		err = os.Rename(d.spareLock(), d.lockFolder())
	}
	if errors.Is(err, fs.ErrExist) {
		err = d.holder()
	}
	return errors.Join(err, os.RemoveAll(d.spareLock()))
}

func (d Dir) vacate() error {
	return errors.Join(os.RemoveAll(d.spareLock()), os.Rename(d.lockFolder(), d.spareLock()), os.RemoveAll(d.spareLock()))
}

func (d Dir) spareLock() string { return d.join(".update.lock.spare") }

func (d Dir) heldByTheDead() bool {
	info, err := os.Stat(d.lockFolder())
	if err != nil {
		return false
	}
	pid := d.holder().PID
	if pid == 0 {
		return time.Since(info.ModTime()) > ownerlessLife
	}
	// Our own pid is an earlier life's: containers hand out the same ones at each start.
	return pid == os.Getpid() || errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}

func (d Dir) holder() BusyError {
	holder := BusyError{folder: d.lockFolder()}
	if text, err := os.ReadFile(filepath.Join(d.lockFolder(), "owner.json")); err == nil {
		// The pid comes first and is all that counts, so a fault further on is no matter.
		_ = json.Unmarshal(text, &holder)
	}
	holder.PID = max(holder.PID, 0)
	return holder
}
