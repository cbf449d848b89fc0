package store

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/internal/catalog"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/internal/tree"
)

// Standing is what a plugin's list says of it today. It is zero for a plugin that came from no list.
type Standing struct {
	State StandingState `json:"state"`
	// Message is empty for a plugin that is offered as installed.
	Message string `json:"message,omitempty"`
	// Remedy is a command.
	Remedy string `json:"remedy,omitempty"`
}

func (s Standing) String() string {
	if s.Remedy == "" {
		return s.Message
	}
	return s.Message + "; see `" + s.Remedy + "`"
}

// StandingState sums up a [Standing].
type StandingState string

// The standings.
const (
	Current  StandingState = "current"
	Outdated StandingState = "update-available"
	Dropped  StandingState = "dropped"
	Moved    StandingState = "moved"
	Unknown  StandingState = "unknown"
)

// listAmong finds the plugin's list by its source or, where only Iva's own CLI recorded it, by its name.
func (p installed) listAmong(lists catalog.Lists) *catalog.List {
	if called := lists.Called(cmp.Or(p.origin.List, p.Marketplace)); p.Marketplace != "" && len(called) == 1 {
		return called[0]
	}
	return nil
}

func (p installed) pinned() bool { return source.IsCommit(p.Ref) }

// listsOf returns the owner's lists, and opens no cache if no plugin came from one.
func (s *Store) listsOf(ctx context.Context, plugins []installed, freshness catalog.Freshness) (catalog.Lists, error) {
	if !slices.ContainsFunc(plugins, func(p installed) bool { return p.Marketplace != "" }) {
		return nil, nil
	}
	lists, err := s.Catalog()
	if err != nil {
		return nil, err
	}
	return lists.Lists(ctx, freshness)
}

func (s *Store) standing(ctx context.Context, p installed, lists catalog.Lists) Standing {
	list := p.listAmong(lists)
	switch {
	case p.Marketplace == "":
		return Standing{}
	case list == nil && (p.origin.List != "" || len(lists.Unread()) == 0):
		return Standing{State: Unknown, Message: fmt.Sprintf("its list %s is no longer one of yours", p.Marketplace)}
	case list == nil || !list.WasRead():
		return Standing{State: Unknown, Message: fmt.Sprintf("its list %s has not been read", p.Marketplace), Remedy: "iva plugin list --available"}
	}
	row, err := s.catalog.Offered(ctx, list, p.Name)
	switch {
	case err != nil:
		return Standing{State: Unknown, Message: err.Error()}
	case row == nil:
		return Standing{State: Dropped, Message: fmt.Sprintf("%s has dropped it", list.Label())}
	}
	return s.compare(p, list, *row)
}

func (s *Store) compare(p installed, list *catalog.List, row cache.Row) Standing {
	offered, err := list.SourceOf(row.Target, row.Target.Path, cmp.Or(row.Commit, list.Commit))
	switch {
	case err != nil:
		return Standing{State: Dropped, Message: fmt.Sprintf("%s no longer gives it a source that Iva can follow", list.Label())}
	case !p.sharesRepository(list, offered):
		return Standing{
			State: Moved, Message: fmt.Sprintf("%s now points it at another repository, %s, which is not followed", list.Label(), offered),
			Remedy: fmt.Sprintf("iva plugin remove %s && iva plugin add %[1]s@%s", p.Name, list.Label()),
		}
	case row.Tree == "":
		return Standing{State: Unknown, Message: fmt.Sprintf("%s lists it, but its files could not be read there", list.Label())}
	case row.Commit != "" && row.Commit == p.SHA || s.Content.Resolve(row.Tree) == s.Content.Resolve(s.treeOf(p)):
		return Standing{State: Current}
	}
	standing := Standing{
		State: Outdated, Message: fmt.Sprintf("%s now offers %s", list.Label(), Release{row.Version, row.Commit}),
		Remedy: "iva plugin update " + p.Name,
	}
	if !p.follows(offered) {
		standing.Remedy += " --repin"
	}
	return standing
}

// sharesRepository counts the folders of one list on disk as one repository.
func (p installed) sharesRepository(list *catalog.List, offered source.Source) bool {
	return datadir.Repository(offered.String()) == datadir.Repository(p.Source) || offered.Folder != "" && p.SHA == "" && p.origin.List == list.Source
}

// follows reports whether src is the plugin's recorded folder and ref.
func (p installed) follows(src source.Source) bool {
	o, err := orderAgain(p, nil)
	return err == nil && o.source.Key() == src.Key()
}

// treeOf is the git hash of the files as they were published.
func (s *Store) treeOf(p installed) string {
	if p.origin.Tree != "" {
		return p.origin.Tree
	}
	// A folder that cannot be hashed equals nothing on offer.
	hash, _ := within(s.Dir.Plugin(p.Name), func(files fs.FS) (string, error) { return tree.Hash(files, ".") })
	return hash
}

// Mark sets which of a listing's offers are installed, and which of those have an update.
func (s *Store) Mark(ctx context.Context, listing *catalog.Listing) error {
	plugins, err := s.read(ctx)
	for _, p := range plugins {
		for i, offer := range listing.Plugins {
			if offer.Name != p.Name {
				continue
			}
			for _, list := range listing.Marketplaces.Called(offer.MarketplaceSource) {
				state := s.compare(p, list, *offer.Row).State
				listing.Plugins[i].Installed = state != Moved && state != Dropped
				listing.Plugins[i].UpdateAvailable = state == Outdated && list == p.listAmong(listing.Marketplaces)
			}
		}
	}
	return err
}
