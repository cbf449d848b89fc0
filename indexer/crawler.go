// Package indexer crawls marketplaces into the cache, flags collisions between
// them and resolves plugin names.
//
// A crawl never clones. It asks where each reference stands and stops there when
// nothing moved; otherwise it fetches trees, and files only of plugins that it has
// not seen. Each list is stored on its own, so one that fails keeps its last good
// snapshot and costs the others nothing, and a killed crawl resumes where it was.
package indexer

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/verify"
)

// listsAtOnce bounds a crawl's memory. The limit per host is the git client's.
const listsAtOnce = 48

// Crawler reads lists into a cache.
type Crawler struct {
	// Git starts a session for each refresh, unless Session is set, which then serves them all.
	Git     *gitfs.Client
	Session *gitfs.Session
	DB      *cache.DB
	// Keep, if set, receives each plugin that Iva installs, with its tree hash. The files
	// of a tree that was inspected before are fetched only if Keep reads them.
	Keep func(treeHash string, files fs.FS) error
	// Stored, if set, receives each new snapshot once it is in the cache, from many goroutines.
	Stored func(*cache.Snapshot)
	// Progress, if set, is called at the start and after each list, one call at a time.
	Progress func(Progress)
}

// Progress counts the lists of one refresh.
type Progress struct{ Done, Total int }

// Outcome tells how the refresh of one list went.
type Outcome struct {
	Source source.Source
	// Changed is set when a new snapshot was stored.
	Changed bool
	// Err is why the list could not be read. Its last good snapshot stays.
	Err error
	at  time.Time
}

// Broken reports whether the list itself is at fault, rather than the way to it.
func (o Outcome) Broken() bool { return IsBroken(o.Err) }

// Refresh brings the lists up to date and returns their outcomes in order.
// The error is the cache's or the context's: a list's failure is in its outcome.
func (c *Crawler) Refresh(ctx context.Context, sources []source.Source) ([]Outcome, error) {
	before := c.DB.Rebuilds()
	outcomes, err := c.pass(ctx, sources)
	// The lists that were finished before the damage showed went with the old file.
	if errors.Is(err, cache.ErrDamaged) || err == nil && c.DB.Rebuilds() != before {
		return c.pass(ctx, sources)
	}
	return outcomes, err
}

func (c *Crawler) pass(ctx context.Context, sources []source.Source) ([]Outcome, error) {
	session := c.session()
	outcomes := make([]Outcome, len(sources))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(listsAtOnce)
	advance := c.meter(len(sources))
	for i, src := range sources {
		group.Go(func() (err error) {
			outcomes[i], err = c.refresh(groupCtx, c.reading(session, src), time.Now())
			advance(1)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return outcomes, c.confirm(ctx, outcomes)
}

func (c *Crawler) session() *gitfs.Session {
	if c.Session != nil {
		return c.Session
	}
	return c.Git.Session()
}

func (c *Crawler) meter(total int) (advance func(lists int)) {
	var mu sync.Mutex
	progress := Progress{Total: total}
	advance = func(lists int) {
		mu.Lock()
		defer mu.Unlock()
		if progress.Done += lists; c.Progress != nil {
			c.Progress(progress)
		}
	}
	advance(0)
	return advance
}

// Adopt reads a list from a checkout of its repository that was made at a known time.
func (c *Crawler) Adopt(ctx context.Context, src source.Source, checkout string, at time.Time) (Outcome, error) {
	r := c.reading(c.session(), src)
	r.checkout = checkout
	outcome, err := c.refresh(ctx, r, at)
	if err != nil || outcome.Err != nil {
		return outcome, err
	}
	return outcome, c.confirm(ctx, []Outcome{outcome})
}

func (c *Crawler) reading(session *gitfs.Session, src source.Source) *reading {
	return &reading{git: session, db: c.DB, keep: c.Keep, source: src}
}

func (c *Crawler) refresh(ctx context.Context, r *reading, at time.Time) (Outcome, error) {
	if err := ctx.Err(); err != nil {
		return Outcome{}, err
	}
	snapshot, err := r.sinceLast(ctx)
	if ctx.Err() != nil || errors.As(err, new(cacheError)) {
		return Outcome{}, errors.Join(err, ctx.Err())
	}
	outcome := Outcome{Source: r.source, Err: err, at: at}
	if snapshot != nil {
		snapshot.CheckedAt = at
		if err := c.DB.Replace(ctx, snapshot); err != nil {
			return Outcome{}, err
		}
		if outcome.Changed = true; c.Stored != nil {
			c.Stored(snapshot)
		}
	}
	return outcome, nil
}

// confirm records, in one transaction, every list that needed no new snapshot.
func (c *Crawler) confirm(ctx context.Context, outcomes []Outcome) error {
	records := make([]cache.Outcome, 0, len(outcomes))
	for _, outcome := range slices.DeleteFunc(slices.Clone(outcomes), func(o Outcome) bool { return o.Changed }) {
		record := cache.Outcome{Key: outcome.Source.Key(), Source: outcome.Source.String(), Local: outcome.Source.Local(), At: outcome.at}
		if outcome.Err != nil {
			record.Error = source.Redact(outcome.Err.Error())
		}
		records = append(records, record)
	}
	if len(records) == 0 {
		return nil
	}
	return c.DB.Confirm(ctx, records...)
}

// cacheError is a failure of our own storage, which must not be blamed on a list.
type cacheError struct{ error }

func (e cacheError) Unwrap() error { return e.error }

// IsBroken reports whether an error from reading a list is final: the source was
// reached and holds no usable list. Any other error may pass.
func IsBroken(err error) bool {
	return errors.Is(err, gitfs.ErrNotFound) || errors.Is(err, gitfs.ErrTooLarge) || errors.Is(err, fs.ErrNotExist) ||
		errors.Is(err, verify.ErrNoList) || errors.As(err, new(unreadableError))
}
