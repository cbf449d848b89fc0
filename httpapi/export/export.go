// Package export writes an index and its catalogue as plain files.
//
// The same cache gives the same bytes. The folder may hold other people's files:
// a manifest says which are ours, and no other is replaced or deleted. No path
// is followed through a symlink.
//
// A kill at any moment leaves a readable export, because of this order:
//
//  1. Changed files are staged. A refusal or a full disk stops here, with nothing published.
//  2. The manifest claims both the old and the new content of each.
//  3. They are renamed into place, each after all that it needs, and the root last.
//  4. What no longer belongs is deleted, except the shards of the root before this one.
//  5. The manifest drops the old claims.
package export

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/httpapi/pages"
	"github.com/marketplace-index/marketplace-index/httpapi/protocol"
	"github.com/marketplace-index/marketplace-index/indexer"
)

// ErrEmpty keeps a mistyped cache, or a first crawl during an outage, from emptying a published site.
var ErrEmpty = errors.New("no list to export has been read into the cache; crawl first")

// Options configure an export.
type Options struct {
	// Only, unless empty, are the keys of the lists to export. The cache may hold more.
	Only []string
	// Published are the keys of private lists to include.
	Published []string
	// Waiting, unless nil, is called once if another export holds the folder.
	Waiting func()
}

// Summary tells what an export did.
type Summary struct {
	Lists   int `json:"lists"`
	Entries int `json:"entries"`
	// HiddenLists were left out as private or never read, and HiddenEntries as private in a public list.
	HiddenLists   int `json:"hidden_lists"`
	HiddenEntries int `json:"hidden_entries"`
	Files         int `json:"files"`
	Written       int `json:"written"`
	Removed       int `json:"removed"`
}

// Write brings the export in dir up to date with the cache. Exports of one folder take turns.
func Write(ctx context.Context, db *cache.DB, dir string, opts Options) (summary Summary, err error) {
	all, others, err := listsOf(ctx, db, opts.Only)
	if err != nil {
		return summary, err
	}
	if !slices.ContainsFunc(all, func(list cache.Marketplace) bool { return !list.CheckedAt.IsZero() }) {
		return summary, ErrEmpty
	}
	f, err := openFolder(ctx, dir, opts.Waiting)
	if err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, f.close()) }()
	shown, err := stage(ctx, db, cache.Scope{PublicOnly: true, Named: opts.Published, Hidden: others}, f)
	if err != nil {
		return summary, err
	}
	summary, whole := tally(all, shown)
	summary.HiddenLists = max(len(all), len(opts.Only)) - summary.Lists
	summary.Files, summary.Written = len(f.wanted), len(f.staged)
	// A page that leaves any other list may have turned private, and old shards must not keep it.
	summary.Removed, err = f.commit(func(path string) bool {
		rest, inLists := strings.CutPrefix(path, pages.ListsFolder)
		handle, _, inList := strings.Cut(rest, "/")
		return inLists && inList && !whole[handle]
	})
	return summary, err
}

// listsOf returns the cached lists that only names, and the keys of the rest.
func listsOf(ctx context.Context, db *cache.DB, only []string) (lists []cache.Marketplace, others []string, err error) {
	cached, err := db.Marketplaces(ctx, cache.Scope{})
	only = slices.Sorted(slices.Values(only))
	for i := range cached {
		if _, named := slices.BinarySearch(only, cached[i].Key); named || len(only) == 0 {
			lists = append(lists, cached[i])
		} else {
			others = append(others, cached[i].Key)
		}
	}
	return lists, others, err
}

// stage puts every file, and returns the number of entries shown of each list, by handle.
func stage(ctx context.Context, db *cache.DB, scope cache.Scope, f *folder) (shown map[string]int, err error) {
	collisions, err := indexer.Collisions(ctx, db, scope)
	if err != nil {
		return nil, err
	}
	shown = map[string]int{}
	site := pages.NewStatic(ctx, collisions, f.put)
	err = protocol.Write(ctx, db, scope, f.put, func(list *cache.Snapshot) error {
		shown[list.Handle] = len(list.Entries)
		return site.Add(list)
	})
	if err == nil {
		err = site.Finish()
	}
	if failed := site.Wait(); err == nil {
		err = failed
	}
	if err != nil {
		return nil, err
	}
	// Without it, GitHub Pages would run the files through Jekyll.
	return shown, f.putUnlessTaken(".nojekyll")
}

// tally also returns the handles of the lists of which nothing is hidden.
func tally(all []cache.Marketplace, shown map[string]int) (s Summary, whole map[string]bool) {
	whole = map[string]bool{}
	for i := range all {
		entries, ok := shown[all[i].Handle]
		if !ok {
			continue
		}
		hidden := max(all[i].Counts.Entries-entries, 0)
		s.Lists, s.Entries, s.HiddenEntries = s.Lists+1, s.Entries+entries, s.HiddenEntries+hidden
		whole[all[i].Handle] = hidden == 0
	}
	return s, whole
}
