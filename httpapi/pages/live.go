package pages

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/indexer"
)

// Live renders pages from the cache as it stands. It is safe for concurrent use.
type Live struct {
	DB    *cache.DB
	Scope cache.Scope

	mu         sync.Mutex
	generation int64
	overview   *overview
}

// Request asks for the file at Path, with the search and cursor that Values spell.
type Request struct {
	Path   string
	Query  cache.Query
	Values url.Values
}

// Routes returns patterns that cover the catalogue's paths.
func Routes() []string {
	return []string{"/", "/" + homePath, "/" + ListsFolder + "*", "/" + collisionsFolder + "*", "/" + assetsFolder + "*"}
}

// File returns what a path leads to, or [cache.ErrNotFound].
func (l *Live) File(ctx context.Context, r Request) (File, error) {
	if r.Path == "" || strings.HasSuffix(r.Path, "/") {
		r.Path += homePath
	}
	switch {
	case r.Path == homePath:
		return l.home(ctx, &r)
	case r.Path == listSeries.first:
		return l.lists(ctx, &r)
	case strings.HasPrefix(r.Path, ListsFolder):
		handle, file, _ := strings.Cut(strings.TrimPrefix(r.Path, ListsFolder), "/")
		return l.inList(ctx, handle, file)
	case strings.HasPrefix(r.Path, collisionsFolder):
		return l.collisions(ctx, &r)
	case strings.HasPrefix(r.Path, assetsFolder):
		if body, err := embedded.ReadFile(r.Path); err == nil {
			return File{r.Path, body}, nil
		}
	}
	return File{}, cache.ErrNotFound
}

// pager keeps the request's search, and changes only its cursor.
func (r *Request) pager(next string) (p pager) {
	link := func(cursor string) string {
		values := url.Values{}
		maps.Copy(values, r.Values)
		if values.Del("cursor"); cursor != "" {
			values.Set("cursor", cursor)
		}
		return "?" + values.Encode()
	}
	if r.Query.Cursor != "" {
		p.First = link("")
	}
	if next != "" {
		p.Next = link(next)
	}
	return p
}

func (l *Live) home(ctx context.Context, r *Request) (File, error) {
	o, err := l.currentOverview(ctx)
	if err != nil {
		return File{}, err
	}
	r.Query.Scope, r.Query.Limit, r.Query.Ranked = l.Scope, pageSize, true
	rows, next, err := l.DB.Plugins(ctx, r.Query)
	if err != nil {
		return File{}, err
	}
	return newHome(o, &r.Query).render(cardsOf(rows), r.pager(next))
}

// currentOverview reads all lists only when the cache has changed, not at each key press.
func (l *Live) currentOverview(ctx context.Context) (*overview, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	generation, err := l.DB.Generation(ctx)
	if err != nil || l.overview != nil && generation == l.generation {
		return l.overview, err
	}
	lists, err := l.DB.Marketplaces(ctx, l.Scope)
	if err == nil {
		l.generation, l.overview = generation, overviewOf(lists)
	}
	return l.overview, err
}

func (l *Live) lists(ctx context.Context, r *Request) (File, error) {
	lists, next, err := l.DB.FindMarketplaces(ctx, cache.ListQuery{Scope: l.Scope, Limit: pageSize, Cursor: r.Query.Cursor})
	if err != nil {
		return File{}, err
	}
	return listsPage(r.Path, lists, r.pager(next))
}

func (l *Live) collisions(ctx context.Context, r *Request) (File, error) {
	for _, kind := range indexer.CollisionKinds() {
		if collisionSeries(kind).first != r.Path {
			continue
		}
		found, next, err := indexer.FindCollisions(ctx, l.DB, indexer.CollisionQuery{Scope: l.Scope, Kind: kind, Limit: pageSize, Cursor: r.Query.Cursor})
		if err != nil {
			return File{}, err
		}
		return collisionsPage(r.Path, kind, found, r.pager(next))
	}
	return File{}, cache.ErrNotFound
}

func (l *Live) inList(ctx context.Context, handle, file string) (File, error) {
	lists, _, err := l.DB.FindMarketplaces(ctx, cache.ListQuery{Scope: l.Scope, Marketplace: handle, Limit: 1})
	switch {
	case err != nil:
		return File{}, err
	case len(lists) == 0 || lists[0].Handle != handle:
		return File{}, cache.ErrNotFound
	case file == badgeFile:
		return badge(&lists[0])
	case file != homePath:
		return l.plugin(ctx, &lists[0], file)
	}
	snapshot, err := l.DB.SnapshotIn(ctx, l.Scope, lists[0].ID)
	if err != nil {
		return File{}, err
	}
	return listPage(snapshot)
}

func (l *Live) plugin(ctx context.Context, list *cache.Marketplace, file string) (File, error) {
	entries, err := l.entriesAt(ctx, list, file)
	if err != nil {
		return File{}, err
	}
	var collisions []*indexer.Collision
	if name := entries[0].Name; name != "" {
		found, _, err := indexer.FindCollisions(ctx, l.DB, indexer.CollisionQuery{Scope: l.Scope, Plugin: name})
		if err != nil {
			return File{}, err
		}
		collisions = byHolder(found)[holder{list.Handle, name}]
	}
	return pluginPage(list, entries, collisions)
}

func (l *Live) entriesAt(ctx context.Context, list *cache.Marketplace, file string) (entries []*cache.Entry, err error) {
	scope := l.Scope
	scope.IDs = []int64{list.ID}
	rows, _, err := l.DB.Plugins(ctx, cache.Query{Scope: scope})
	if err != nil {
		return nil, err
	}
	var found []cache.Listed
	if at := slices.IndexFunc(rows, func(row cache.Row) bool { return pluginFile(row.Name) == file }); at >= 0 {
		found, err = l.DB.Named(ctx, scope, rows[at].Name)
	}
	for i := range found {
		entries = append(entries, &found[i].Entry)
	}
	if err == nil && len(entries) == 0 {
		err = cache.ErrNotFound
	}
	return entries, err
}
