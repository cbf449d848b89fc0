package pages

import (
	"context"
	"io/fs"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/indexer"
)

// Static renders the whole catalogue, a list at a time, and keeps only a card of each entry.
type Static struct {
	put        func(path string, data []byte) error
	work       *errgroup.Group
	failed     context.Context
	collisions []indexer.Collision
	held       map[holder][]*indexer.Collision
	lists      []cache.Marketplace
	index      searchIndex
	// cards are in the order of listings, for each standing.
	cards [3][]card
}

// NewStatic begins a catalogue with these collisions. It calls put from several
// goroutines, until [Static.Wait] returns.
func NewStatic(ctx context.Context, collisions []indexer.Collision, put func(path string, data []byte) error) *Static {
	s := &Static{put: put, collisions: collisions, held: byHolder(collisions), index: searchIndex{put: put, postings: map[string]*postings{}}}
	s.work, s.failed = errgroup.WithContext(ctx)
	s.work.SetLimit(runtime.GOMAXPROCS(0))
	return s
}

// emit renders a file in the background.
func (s *Static) emit(render func() (File, error)) {
	s.work.Go(func() error {
		if err := s.failed.Err(); err != nil {
			return err
		}
		file, err := render()
		if err != nil {
			return err
		}
		return s.put(file.Path, file.Body)
	})
}

// Add takes the next list, in the order of listings. The caller must not change it afterwards.
func (s *Static) Add(list *cache.Snapshot) error {
	s.lists = append(s.lists, list.Marketplace)
	s.emit(func() (File, error) { return listPage(list) })
	s.emit(func() (File, error) { return badge(&list.Marketplace) })
	byFile := map[string][]*cache.Entry{}
	for i := range list.Entries {
		e := &list.Entries[i]
		byFile[pluginFile(e.Name)] = append(byFile[pluginFile(e.Name)], e)
		row := list.Row(e)
		c := cardOf(&row)
		s.cards[row.Standing()] = append(s.cards[row.Standing()], c)
		if err := s.index.add(list.Handle, e, &c); err != nil {
			return err
		}
	}
	for _, entries := range byFile {
		s.emit(func() (File, error) {
			return pluginPage(&list.Marketplace, entries, s.held[holder{list.Handle, entries[0].Name}])
		})
	}
	return context.Cause(s.failed)
}

// Finish renders the pages that are about all lists.
func (s *Static) Finish() error {
	paginate(s, listSeries, s.lists, listsPage)
	for _, kind := range indexer.CollisionKinds() {
		ofKind := slices.DeleteFunc(slices.Clone(s.collisions), func(c indexer.Collision) bool { return c.Kind != kind })
		paginate(s, collisionSeries(kind), ofKind, func(path string, some []indexer.Collision, p pager) (File, error) {
			return collisionsPage(path, kind, some, p)
		})
	}
	assets, err := fs.Glob(embedded, assetsFolder+"*")
	if err != nil {
		return err
	}
	for _, path := range assets {
		s.emit(func() (File, error) {
			body, err := embedded.ReadFile(path)
			return File{path, body}, err
		})
	}
	home := newHome(overviewOf(s.lists), &cache.Query{})
	if home.Index, err = s.index.finish(); err != nil {
		return err
	}
	paginate(s, pluginSeries, slices.Concat(s.cards[:]...), func(path string, cards []card, p pager) (File, error) {
		if path == homePath {
			return home.render(cards, p)
		}
		return (&resultsView{frame: newFrame(path, "plugins", "All plugins")}).render(cards, p)
	})
	return nil
}

// Wait returns once nothing is being rendered, with the first failure.
func (s *Static) Wait() error { return s.work.Wait() }

// paginate gives even an empty listing its first page.
func paginate[T any](s *Static, pages series, items []T, render func(string, []T, pager) (File, error)) {
	for start := 0; start == 0 || start < len(items); start += pageSize {
		number, end := start/pageSize+1, min(start+pageSize, len(items))
		s.emit(func() (File, error) {
			return render(pages.path(number), items[start:end], pages.pager(number, end < len(items)))
		})
	}
}
