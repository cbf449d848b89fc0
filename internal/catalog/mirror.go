package catalog

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/indexer"
	"github.com/marketplace-index/marketplace-index/internal/durable"
	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/verify"
)

func (c *Catalog) mirrorFile(list *List) string {
	return filepath.Join(c.Dir.ListFolder(list.Origin.String()), verify.ListFile)
}

// checkoutOf finds the checkout that Iva's own CLI keeps of a list, and when that
// was last fetched. We never write there: a changed file makes its refreshes fail.
func (c *Catalog) checkoutOf(list *List) (folder string, fetchedAt time.Time, found bool) {
	folder = c.Dir.ListFolder(list.recorded)
	if _, err := os.Lstat(filepath.Join(folder, ".git")); err != nil {
		return "", time.Time{}, false
	}
	for _, name := range []string{"FETCH_HEAD", "HEAD", "logs/HEAD"} {
		// A fetch that fails leaves FETCH_HEAD empty.
		if info, err := os.Stat(filepath.Join(folder, ".git", name)); err == nil && info.Size() > 0 && info.ModTime().After(fetchedAt) {
			fetchedAt = info.ModTime()
		}
	}
	return folder, fetchedAt.Truncate(time.Millisecond), true
}

// mirror keeps the list's file, as last read, where Iva's documentation says it is.
func (c *Catalog) mirror(list *List, snapshot *cache.Snapshot) {
	if _, _, theirs := c.checkoutOf(list); theirs {
		return
	}
	if err := durable.WriteFile(c.mirrorFile(list), snapshot.Raw, 0o600); err != nil {
		c.Warn("could not keep a copy of " + list.Label() + ": " + err.Error())
	}
}

// restoreMirror serves a list that did not change, but whose file was deleted.
func (c *Catalog) restoreMirror(ctx context.Context, list *List) error {
	if _, err := os.Stat(c.mirrorFile(list)); err == nil {
		return nil
	}
	if _, _, theirs := c.checkoutOf(list); theirs {
		return nil
	}
	crawled, _, err := c.DB.Basis(ctx, list.Key)
	if err != nil {
		return err
	}
	snapshot, err := c.DB.Snapshot(ctx, crawled.ID)
	if err == nil {
		c.mirror(list, snapshot)
	}
	return err
}

// forget drops all that we keep of a list.
func (c *Catalog) forget(ctx context.Context, list *List) error {
	err := c.DB.Remove(ctx, list.Key)
	if _, _, theirs := c.checkoutOf(list); theirs || list.invalid {
		return err
	}
	return errors.Join(err, os.RemoveAll(c.Dir.ListFolder(list.Origin.String())))
}

// adoptCheckouts reads each unconfirmed list from Iva's checkout, if that is newer than our copy.
func (r *round) adoptCheckouts(ctx context.Context, lists Lists) error {
	for _, list := range lists.where(func(l *List) bool { return l.Stale }) {
		folder, fetchedAt, found := r.checkoutOf(list)
		if !found || !fetchedAt.After(list.CheckedAt) {
			continue
		}
		if err := r.adopt(ctx, list, folder, fetchedAt); err != nil && !errors.Is(err, cache.ErrReadOnly) {
			return err
		}
	}
	return nil
}

func (r *round) adopt(ctx context.Context, list *List, checkout string, fetchedAt time.Time) (err error) {
	// The network has had its chance.
	git := gitfs.New(gitfs.Options{Offline: true})
	defer func() { err = errors.Join(err, git.Close()) }()
	crawler := indexer.Crawler{Git: git, DB: r.DB, Keep: r.Keep}
	if _, err := crawler.Adopt(ctx, list.Origin, checkout, fetchedAt); err != nil {
		return err
	}
	delete(r.confirmedVia, list)
	return r.choose(ctx, Lists{list})
}
