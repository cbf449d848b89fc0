package httpapi

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/httpapi/protocol"
	"github.com/marketplace-index/marketplace-index/indexer"
)

const (
	marketplacePrefix = "/v1/marketplaces/"
	pluginPrefix      = "/v1/plugins/"
	resolvePrefix     = "/v1/resolve/"
)

type marketplacePage struct {
	Marketplaces []cache.Marketplace `json:"marketplaces"`
	NextCursor   string              `json:"next_cursor"`
}

type collisionPage struct {
	Collisions []indexer.Collision `json:"collisions"`
	NextCursor string              `json:"next_cursor"`
}

func (a *api) health(r *http.Request) (document, error) {
	_, err := a.db.Generation(r.Context())
	return documentOf([]byte(`{"status":"ok"}` + "\n")), err
}

func (a *api) marketplaces(r *http.Request) (document, error) {
	p := paramsOf(r)
	query := cache.ListQuery{Scope: a.scope, Limit: p.limit(), Cursor: p.text("cursor")}
	if p.err != nil {
		return document{}, p.err
	}
	lists, next, err := a.db.FindMarketplaces(r.Context(), query)
	if err != nil {
		return document{}, err
	}
	return encode(marketplacePage{lists, next})
}

func (a *api) marketplace(r *http.Request) (document, error) {
	id, err := a.findList(r.Context(), strings.TrimPrefix(r.URL.Path, marketplacePrefix))
	if err != nil {
		return document{}, err
	}
	snapshot, err := a.db.SnapshotIn(r.Context(), a.scope, id)
	if err != nil {
		return document{}, err
	}
	return encode(snapshot)
}

// findList returns the id of the one list with this name, handle or source.
func (a *api) findList(ctx context.Context, text string) (int64, error) {
	var lists []cache.Marketplace
	var err error
	if text != "" {
		lists, _, err = a.db.FindMarketplaces(ctx, cache.ListQuery{Scope: a.scope, Marketplace: text})
	}
	switch {
	case err != nil:
		return 0, err
	case len(lists) == 0:
		return 0, newProblem(http.StatusNotFound, "no marketplace %q", text)
	case len(lists) == 1:
		return lists[0].ID, nil
	}
	choices := make([]string, len(lists))
	for i, list := range lists {
		choices[i] = cmp.Or(list.Source, list.Handle)
	}
	return 0, ambiguous(text, choices)
}

func (a *api) plugins(r *http.Request) (document, error) {
	query, err := pluginQuery(r, a.scope)
	if err != nil {
		return document{}, err
	}
	rows, next, err := a.db.Plugins(r.Context(), query)
	if err != nil {
		return document{}, err
	}
	return encode(protocol.Page{Plugins: rows, NextCursor: next})
}

func (a *api) plugin(r *http.Request) (document, error) {
	listed, err := indexer.Resolve(r.Context(), a.db, a.scope, strings.TrimPrefix(r.URL.Path, pluginPrefix))
	if err != nil {
		return document{}, err
	}
	return encode(listed)
}

func (a *api) resolve(r *http.Request) (document, error) {
	row, err := indexer.ResolveRow(r.Context(), a.db, a.scope, strings.TrimPrefix(r.URL.Path, resolvePrefix))
	if err != nil {
		return document{}, err
	}
	return encode(&row)
}

func (a *api) collisions(r *http.Request) (document, error) {
	p := paramsOf(r)
	query := indexer.CollisionQuery{
		Scope: a.scope, Plugin: p.text("plugin"), Kind: oneOf(p, "kind", indexer.CollisionKinds()...),
		Limit: p.limit(), Cursor: p.text("cursor"),
	}
	if p.err != nil {
		return document{}, p.err
	}
	if list := p.text("marketplace"); list != "" {
		id, err := a.findList(r.Context(), list)
		if err != nil {
			return document{}, err
		}
		query.Lists = []int64{id}
	}
	found, next, err := indexer.FindCollisions(r.Context(), a.db, query)
	if err != nil {
		return document{}, err
	}
	return encode(collisionPage{found, next})
}
