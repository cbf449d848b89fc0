package gitfs

import (
	"context"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/pack"
)

// mirror is an origin that git's insteadOf put in another's place. Its errors end up
// in findings that an index publishes, so they do not say where the mirror is.
type mirror struct {
	origin
	disguise *strings.Replacer
}

// inPlaceOf marks a location, known by these names, as the mirror of a host.
func (at location) inPlaceOf(host string, names ...string) location {
	var pairs []string
	for _, name := range names {
		pairs = append(pairs, name, "git's mirror of "+host)
	}
	connect := at.connect
	at.connect = func() origin { return mirror{connect(), strings.NewReplacer(pairs...)} }
	return at
}

func (m mirror) hide(err error) error {
	if err == nil {
		return nil
	}
	return fault.New(err, "%s", m.disguise.Replace(err.Error()))
}

func (m mirror) Refs(ctx context.Context, names []string) (map[string]pack.ID, error) {
	refs, err := m.origin.Refs(ctx, names)
	return refs, m.hide(err)
}

func (m mirror) FetchCommit(ctx context.Context, store *pack.Store, commit pack.ID, whole bool) error {
	return m.hide(m.origin.FetchCommit(ctx, store, commit, whole))
}

func (m mirror) FetchBlobs(ctx context.Context, store *pack.Store, ids []pack.ID, limit int64) error {
	return m.hide(m.origin.FetchBlobs(ctx, store, ids, limit))
}
