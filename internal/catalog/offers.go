package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/httpapi/client"
	"github.com/marketplace-index/marketplace-index/indexer"
	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/internal/unchecked"
)

// Offer is an entry of a list, as listings show it.
type Offer struct {
	*cache.Row
	// Installed and UpdateAvailable are for the store to fill in.
	Installed       bool `json:"installed"`
	UpdateAvailable bool `json:"update_available"`
}

// Listing is what the owner's lists offer.
type Listing struct {
	Plugins []Offer `json:"plugins"`
	// NextCursor is always empty; it keeps the shape of the API's pages.
	NextCursor   string `json:"next_cursor"`
	Marketplaces Lists  `json:"marketplaces"`
	// Elsewhere are matches in the index's other lists.
	Elsewhere []cache.Row `json:"elsewhere,omitempty"`
}

// Available revalidates the owner's lists and returns all their entries.
func (c *Catalog) Available(ctx context.Context) (*Listing, error) {
	return c.listing(ctx, Current, "")
}

// Search finds entries in the owner's lists and, with an index, in its other lists.
func (c *Catalog) Search(ctx context.Context, text string) (*Listing, error) {
	listing, err := c.listing(ctx, Cached, text)
	if listing == nil {
		return nil, err
	}
	c.askIndex(func(index *client.Client) (err error) {
		listing.Elsewhere, err = index.Search(ctx, c.DB, text, listing.Marketplaces.keys())
		listing.Elsewhere = slices.DeleteFunc(listing.Elsewhere, c.isOtherKind)
		return err
	})
	if len(listing.Elsewhere) > 0 {
		return listing, nil
	}
	return listing, err
}

// listing returns its lists also with the error that says none of them was ever read.
func (c *Catalog) listing(ctx context.Context, freshness Freshness, text string) (*Listing, error) {
	lists, err := c.Lists(ctx, freshness)
	if err != nil {
		return nil, err
	}
	rows, _, err := c.DB.Plugins(ctx, cache.Query{Scope: lists.Scope(), Text: text, Kind: c.kind()})
	if errors.Is(err, cache.ErrDamaged) {
		c.Warn(err.Error())
		return c.listing(ctx, freshness, text)
	}
	if err != nil {
		return nil, err
	}
	listing := &Listing{Plugins: make([]Offer, len(rows)), Marketplaces: lists}
	byKey := lists.byKey()
	for i, row := range rows {
		listing.Plugins[i] = byKey[row.MarketplaceKey].offer(&rows[i])
	}
	return listing, lists.requireOneRead()
}

func (l *List) offer(row *cache.Row) Offer {
	row.MarketplaceSource, row.Stale = l.Source, row.Stale || l.Stale
	return Offer{Row: row}
}

func (lists Lists) requireOneRead() error {
	if len(lists.Unread()) < len(lists) {
		return nil
	}
	return unchecked.Errorf("nothing is cached, and no list could be read\n%s", lists.Conditions())
}

// Resolved is the entry that a name means.
type Resolved struct {
	cache.Entry
	List *List
}

// Resolve finds the entry that NAME or NAME@LIST means among lists. A refusal
// gives the commands to choose from, which begin with command.
func (c *Catalog) Resolve(ctx context.Context, lists Lists, text, command string) (Resolved, error) {
	if err := lists.requireOneRead(); err != nil {
		return Resolved{}, err
	}
	scope, err := c.scopeOfKind(ctx, lists, text)
	if err != nil {
		return Resolved{}, err
	}
	listed, err := indexer.Resolve(ctx, c.DB, scope, text)
	if ambiguous, ok := errors.AsType[*indexer.AmbiguousError](err); ok {
		return Resolved{}, choose(ambiguous, command)
	}
	if unknown, ok := errors.AsType[*indexer.UnknownError](err); ok {
		unknown.Kind = c.kind()
		return Resolved{}, lists.explainUnknown(text, err)
	}
	if err != nil {
		return Resolved{}, err
	}
	if !c.offers(listed.Kind, listed.Clients) {
		return Resolved{}, fmt.Errorf("%s is no %s; see `iva %s --help`", listed.Name, c.kind(), listed.Kind)
	}
	return Resolved{Entry: listed.Entry, List: lists.withKey(listed.Marketplace.Key)}, nil
}

// scopeOfKind leaves out the lists that give a name to another kind of package, unless all do.
func (c *Catalog) scopeOfKind(ctx context.Context, lists Lists, text string) (cache.Scope, error) {
	name, _, _ := strings.Cut(text, "@")
	rows, err := c.DB.NamedRows(ctx, lists.Scope(), name)
	if rows = slices.DeleteFunc(rows, c.isOtherKind); len(rows) > 0 {
		lists = lists.where(func(l *List) bool {
			return slices.ContainsFunc(rows, func(row cache.Row) bool { return row.MarketplaceID == l.ID })
		})
	}
	return lists.Scope(), err
}

func choose(ambiguous *indexer.AmbiguousError, command string) error {
	var commands strings.Builder
	for _, choice := range ambiguous.Choices {
		fmt.Fprintf(&commands, "\n%s %s", command, term.Quote(choice))
	}
	return fmt.Errorf("%d of your lists offer %s; choose one:%s", len(ambiguous.Choices), ambiguous.Name, commands.String())
}

// explainUnknown does not deny a name that an unread list may hold.
func (lists Lists) explainUnknown(text string, unknown error) error {
	unread := lists.Unread()
	if _, list, qualified := strings.Cut(text, "@"); qualified && len(lists.Called(list)) > 0 {
		unread = unread.Called(list)
	}
	if len(unread.where(func(l *List) bool { return !l.broken })) == 0 {
		return unknown
	}
	return unchecked.Errorf("%w\n%s", unknown, unread.Conditions())
}

// Info is all that is known of one entry.
type Info struct {
	cache.Entry
	Marketplace       string              `json:"marketplace"`
	MarketplaceSource string              `json:"marketplace_source"`
	Collisions        []indexer.Collision `json:"collisions,omitempty"`
	Marketplaces      Lists               `json:"marketplaces"`
	// List is the one of Marketplaces that offers the entry.
	List *List `json:"-"`
}

// Info resolves a name from the cache.
func (c *Catalog) Info(ctx context.Context, text string) (*Info, error) {
	lists, err := c.Lists(ctx, Cached)
	if err != nil {
		return nil, err
	}
	resolved, err := c.Resolve(ctx, lists, text, "iva plugin info")
	if err != nil {
		return nil, err
	}
	info := &Info{Entry: resolved.Entry, List: resolved.List, Marketplace: resolved.List.Name, MarketplaceSource: resolved.List.Source, Marketplaces: lists}
	info.Stale = info.Stale || info.List.Stale
	info.Collisions, _, err = indexer.FindCollisions(ctx, c.DB, indexer.CollisionQuery{Scope: lists.Scope(), Lists: []int64{info.List.ID}, Plugin: info.Name})
	return info, err
}
