package indexer

import (
	"cmp"
	"context"

	"github.com/marketplace-index/marketplace-index/internal/npm"
	"github.com/marketplace-index/marketplace-index/verify"
)

// verifyPackage covers the entries that name one npm package. Its version stands where a commit would.
func (r *reading) verifyPackage(ctx context.Context, target verify.Target, indexes []int) error {
	// A registry has no references to watch, so each refresh asks it again.
	r.markPartial()
	web := r.git.Client()
	release, err := npm.Resolve(ctx, web, target, cmp.Or(r.source.Folder, r.source.URL))
	if err != nil {
		return err
	}
	if indexes, err = r.unsettled(ctx, release.Version, indexes); err != nil || len(indexes) == 0 {
		return err
	}
	files, err := release.Open(ctx, web)
	if err != nil {
		return err
	}
	return r.verifyIn(ctx, &Files{FS: files, Commit: release.Version, abridged: true}, indexes)
}
