package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/indexer"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/internal/unchecked"
	"github.com/marketplace-index/marketplace-index/verify"
)

// Declared is an entry as its list's own repository has it, which alone may say what gets installed.
type Declared struct {
	Resolved
	// File is the list's file, read again from our copy, and Item the entry in it.
	File *verify.List
	Item *verify.Entry
}

// ListsFor returns, first-hand, the lists among which these NAME or NAME@LIST texts are to be found.
func (c *Catalog) ListsFor(ctx context.Context, texts ...string) (Lists, error) {
	lists, err := c.Lists(ctx, CachedOnly)
	if err != nil {
		return nil, err
	}
	// An index's word on a list's name only narrows what is read; the list must then confirm it.
	all, named := len(texts) == 0, Lists{}
	for _, text := range texts {
		_, list, _ := strings.Cut(text, "@")
		called := lists.Called(list)
		all, named = all || len(called) == 0, append(named, called...)
	}
	needed := lists.where(func(l *List) bool { return all || slices.Contains(named, l) })
	return needed, c.Refresh(ctx, needed, FirstHand)
}

// Declaration resolves NAME or NAME@LIST among first-hand lists. It refuses a
// bare name while a list was never read, since that list may offer it too.
func (c *Catalog) Declaration(ctx context.Context, lists Lists, text, command string) (*Declared, error) {
	resolved, err := c.Resolve(ctx, lists, text, command)
	if err != nil {
		return nil, cmp.Or(c.onlyInIndex(ctx, lists.Unread(), text), err)
	}
	if unread := lists.Unread(); len(unread) > 0 && !strings.Contains(text, "@") {
		return nil, fmt.Errorf("a list that was never read may offer %s too\n%s\nto take the one in %s: %s %s",
			text, unread.Conditions(), resolved.List.Label(), command, term.Quote(text+"@"+resolved.List.Label()))
	}
	return c.declared(ctx, resolved)
}

// onlyInIndex explains a name that listings show, from a list of which we have no copy of our own.
func (c *Catalog) onlyInIndex(ctx context.Context, unread Lists, text string) error {
	copies, err := c.DB.Copies(ctx, unread.keys())
	if err != nil {
		return nil //nolint:nilerr // the caller has an error of its own to give
	}
	for _, list := range copies {
		if row, err := indexer.ResolveRow(ctx, c.DB, cache.Scope{IDs: []int64{list.ID}}, text); err == nil {
			return unchecked.Errorf("the index lists %s in %s, but an install needs that list from its own repository\n%s\nonline, this keeps both the list and the files: iva plugin fetch %s",
				row.Name, row.Marketplace, unread.Conditions(), term.Quote(text))
		}
	}
	return nil
}

func (c *Catalog) declared(ctx context.Context, resolved Resolved) (*Declared, error) {
	all, err := c.Declarations(ctx, resolved.List)
	if err != nil {
		return nil, err
	}
	for _, d := range all {
		if d.Name == resolved.Name && d.Target == resolved.Target && maps.Equal(d.Clients, resolved.Clients) {
			return d, nil
		}
	}
	return nil, unchecked.Errorf("%s changed just now; try again", resolved.List.Label())
}

// Declarations returns the entries of a list that was read first-hand.
func (c *Catalog) Declarations(ctx context.Context, list *List) ([]*Declared, error) {
	snapshot, err := c.DB.Snapshot(ctx, list.ID)
	if err != nil {
		return nil, err
	}
	file, err := verify.ReadSource(fstest.MapFS{snapshot.File: {Data: snapshot.Raw}}, verify.Origin{URL: source.Redact(list.Origin.URL)})
	if err != nil {
		return nil, err
	}
	if len(file.Entries) != len(snapshot.Entries) {
		return nil, unchecked.Errorf("our copy of %s does not match its file", list.Label())
	}
	var all []*Declared
	for i, entry := range snapshot.Entries {
		if c.offers(entry.Kind, entry.Clients) {
			all = append(all, &Declared{Resolved{entry, list}, file, file.Entries[i]})
		}
	}
	return all, nil
}

// Offered returns what one list offers under a name, or nil.
func (c *Catalog) Offered(ctx context.Context, list *List, name string) (*cache.Row, error) {
	row, err := indexer.ResolveRow(ctx, c.DB, Lists{list}.Scope(), name)
	if _, unknown := errors.AsType[*indexer.UnknownError](err); unknown || err == nil && c.isOtherKind(row) {
		return nil, nil
	}
	return &row, err
}

// SourceOf is the source to record for an entry whose files are in dir. One in
// the list's own tree is pinned to the commit at which the list was read.
func (l *List) SourceOf(target verify.Target, dir, commit string) (source.Source, error) {
	if target.Kind == verify.TargetLocal {
		return l.Origin.At(path.Join(l.Origin.Dir, dir), commit), nil
	}
	if target.Kind != verify.TargetGit {
		return source.Source{}, fmt.Errorf("Iva installs from git and from folders, not from a source of type %s", target.Kind) //nolint:staticcheck // a proper name
	}
	remote, err := indexer.EntryRemote(l.Origin, target.URL)
	if err != nil {
		return source.Source{}, err
	}
	src := source.Source{URL: strings.TrimRight(remote.URL, "/")}.At(dir, cmp.Or(target.SHA, target.Ref))
	// A URL that reads back as another repository would pass for that one's.
	if again, err := source.Parse(src.String()); err != nil || again.Key() != src.Key() || again.Dir != src.Dir || again.Ref != src.Ref {
		return source.Source{}, fmt.Errorf("%q cannot be recorded as a source", src)
	}
	return src, nil
}

// Names returns the names that the cache has for the owner's lists, as NAME@LIST
// where several offer one, and each with its description.
func (c *Catalog) Names(ctx context.Context) (map[string]string, error) {
	listing, err := c.listing(ctx, CachedOnly, "")
	if err != nil {
		return nil, err
	}
	offering := map[string]int{}
	for _, offer := range listing.Plugins {
		offering[offer.Name]++
	}
	names := map[string]string{}
	for _, offer := range listing.Plugins {
		if offering[offer.Name] > 1 {
			offer.Name += "@" + offer.Marketplace
		}
		names[offer.Name] = offer.Description
	}
	return names, nil
}
