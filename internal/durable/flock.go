package durable

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// ErrLocked means that another process holds the lock.
var ErrLocked = errors.New("locked by another process")

// TryLock takes an advisory lock on an existing file or folder. Closing the
// result releases it, and so does the process's death.
func TryLock(path string) (io.Closer, error) {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	held, err := lock.TryLock()
	if err == nil && !held {
		err = ErrLocked
	}
	if err != nil {
		return nil, err
	}
	return lock, nil
}

// Lock waits for the lock of [TryLock]. Before each pause it calls waiting, if set,
// with the time so far, and gives up on its error.
func Lock(ctx context.Context, path string, waiting func(time.Duration) error) (io.Closer, error) {
	for start := time.Now(); ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		lock, err := TryLock(path)
		if !errors.Is(err, ErrLocked) {
			return lock, err
		}
		if waiting != nil {
			if err := waiting(time.Since(start)); err != nil {
				return nil, err
			}
		}
	}
	return nil, ctx.Err()
}
