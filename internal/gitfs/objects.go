package gitfs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/pack"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/protocol"
)

// maxWants keeps a request under the 10 MiB that git http-backend accepts.
const maxWants = 50_000

// objects is what the open trees of one repository share.
type objects struct {
	origin origin
	store  *pack.Store
	forest pack.Forest
	roots  memo[pack.ID, *pack.Entry]
	wholes memo[pack.ID, struct{}]

	mu      sync.Mutex
	flights map[pack.ID]chan struct{} // closed when the fetch of that file ends
	// outage is kept so that a thousand reads do not each wait for a server that failed.
	outage error
}

func (o *objects) get(id pack.ID) (pack.Object, error) {
	object, ok := o.store.Get(id)
	if !ok {
		return object, fmt.Errorf("the server did not send object %s", id)
	}
	return object, nil
}

// errLeft is no [ErrNotFound]: after a forced push, or at a lagging replica, the ref still holds something.
func errLeft(commit pack.ID) error {
	return fmt.Errorf("commit %s left the repository while it was read", commit)
}

func (o *objects) root(ctx context.Context, commit pack.ID, wasTip bool) (*pack.Entry, error) {
	return o.roots.get(ctx, commit, func() (*pack.Entry, error) {
		if err := o.origin.FetchCommit(ctx, o.store, commit, false); wasTip && errors.Is(err, ErrNotFound) {
			return nil, errLeft(commit)
		} else if err != nil {
			return nil, err
		}
		return o.forest.Root(o.get, commit)
	})
}

func (o *objects) missing(ids []pack.ID) []pack.ID {
	return slices.DeleteFunc(slices.Clone(ids), func(id pack.ID) bool {
		_, ok := o.store.Get(id)
		return ok
	})
}

// ensure gets the files of commit that are neither here nor on their way, in one
// request of at most limit bytes, and waits for the rest.
func (o *objects) ensure(ctx context.Context, commit pack.ID, ids []pack.ID, limit int64) error {
	for ids = o.missing(ids); len(ids) > 0; ids = o.missing(ids) {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		done := make(chan struct{})
		mine, theirs, err := o.claim(ids, done)
		if len(mine) > 0 {
			err = o.fetch(ctx, commit, mine, limit)
			o.land(mine, done, err, ctx.Err() == nil)
		}
		if err != nil {
			return err
		}
		for _, flight := range theirs {
			select {
			case <-flight:
			case <-ctx.Done():
			}
		}
	}
	return nil
}

func (o *objects) claim(ids []pack.ID, done chan struct{}) (mine []pack.ID, theirs []chan struct{}, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.outage != nil {
		return nil, nil, o.outage
	}
	for _, id := range o.missing(ids) {
		switch flight := o.flights[id]; {
		case flight == nil && len(mine) < maxWants:
			o.flights[id] = done
			mine = append(mine, id)
		case flight != nil && flight != done:
			theirs = append(theirs, flight)
		}
	}
	return mine, theirs, nil
}

func (o *objects) land(ids []pack.ID, done chan struct{}, err error, wanted bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, id := range ids {
		delete(o.flights, id)
	}
	if err != nil && wanted && !errors.Is(err, ErrTooLarge) {
		o.outage = err
	}
	close(done)
}

func (o *objects) fetch(ctx context.Context, commit pack.ID, ids []pack.ID, limit int64) error {
	err := o.origin.FetchBlobs(ctx, o.store, ids, limit)
	if errors.Is(err, protocol.ErrUnwanted) {
		err = o.fetchWhole(ctx, commit)
	}
	if err != nil {
		return err
	}
	for _, id := range ids {
		if _, err := o.get(id); err != nil {
			return err
		}
	}
	return nil
}

// fetchWhole serves a server that filters files out but does not send them singly.
func (o *objects) fetchWhole(ctx context.Context, commit pack.ID) error {
	_, err := o.wholes.get(ctx, commit, func() (struct{}, error) {
		return struct{}{}, o.origin.FetchCommit(ctx, o.store, commit, true)
	})
	switch {
	case errors.Is(err, ErrNotFound):
		return errLeft(commit)
	case errors.Is(err, ErrTooLarge):
		// Not wrapped: the size of the repository is not that of the files asked for.
		return errors.New("the server sends files only all together, and " + err.Error())
	}
	return err
}
