// Package collide finds the names that a list would share with other lists, by
// the index's own test, in a cache that lasts one run.
package collide

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/httpapi/client"
	"github.com/marketplace-index/marketplace-index/indexer"
	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/source"
)

// ownKey is that of the list being linted. No source has it.
const ownKey = "linted:"

// Others holds the lists to compare with.
type Others struct {
	folder  string
	db      *cache.DB
	git     *gitfs.Client
	offline bool
}

// Open returns an empty set of lists. The caller closes it.
func Open(git *gitfs.Client, offline bool) (*Others, error) {
	folder, err := os.MkdirTemp("", "marketplace-index-")
	if err != nil {
		return nil, err
	}
	db, err := cache.Open(filepath.Join(folder, "index.db"))
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(folder))
	}
	return &Others{folder: folder, db: db, git: git, offline: offline}, nil
}

// Close removes what was read. It accepts nil.
func (o *Others) Close() error {
	if o == nil {
		return nil
	}
	return errors.Join(o.db.Close(), os.RemoveAll(o.folder))
}

// Add reads a list, or all lists of an index but those whose keys are among own.
// A URL or a folder may be either, and is tried as a list first.
func (o *Others) Add(ctx context.Context, name string, own []string) error {
	src, listErr := indexer.ParseSource(name)
	if listErr == nil {
		if slices.Contains(own, src.Key()) {
			return nil
		}
		if listErr = o.addList(ctx, src); listErr == nil {
			return nil
		}
	}
	if src.Folder != "" || strings.HasPrefix(name, "http") && strings.Contains(name, "://") && !strings.HasSuffix(name, ".git") {
		indexErr := o.addIndex(ctx, name, own)
		if indexErr == nil {
			return nil
		}
		listErr = fmt.Errorf("as a list: %w; as an %w", listErr, indexErr)
	}
	return fmt.Errorf("cannot compare with %s: %w", source.Redact(name), listErr)
}

func (o *Others) addList(ctx context.Context, src source.Source) error {
	outcomes, err := (&indexer.Crawler{Git: o.git, DB: o.db}).Refresh(ctx, []source.Source{src})
	if err != nil {
		return err
	}
	return outcomes[0].Err
}

func (o *Others) addIndex(ctx context.Context, location string, own []string) error {
	index := client.New(location, client.Options{Offline: o.offline})
	defer index.Close()
	keys, err := index.Keys(ctx, o.db)
	if err != nil {
		return err
	}
	_, err = index.Sync(ctx, o.db, slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(own, key) }))
	return err
}

// Clash is a name of the linted list that another list has too.
type Clash struct {
	// Entry is empty when the name is the list's own.
	Entry   string
	Message string
}

// Clashes compares a list's name and entries with the others.
func (o *Others) Clashes(ctx context.Context, name string, entries []cache.Entry) ([]Clash, error) {
	own := &cache.Snapshot{Marketplace: cache.Marketplace{Key: ownKey, Source: ownKey, Name: name, CheckedAt: time.Now()}, Entries: entries}
	if err := o.db.Replace(ctx, own); err != nil {
		return nil, err
	}
	lists, err := o.db.Marketplaces(ctx, cache.Scope{})
	if err != nil {
		return nil, err
	}
	var query indexer.CollisionQuery
	for _, list := range lists {
		if query.IDs = append(query.IDs, list.ID); list.Key == ownKey {
			query.Lists = []int64{list.ID}
		}
	}
	collisions, _, err := indexer.FindCollisions(ctx, o.db, query)
	var clashes []Clash
	for _, collision := range collisions {
		clashes = append(clashes, clashesOf(collision)...)
	}
	return clashes, err
}

func clashesOf(c indexer.Collision) (clashes []Clash) {
	for _, ours := range c.Members {
		if ours.MarketplaceSource != ownKey {
			continue
		}
		var rivals []string
		for _, theirs := range c.Members {
			// Namesakes have a collision of their own, which covers their skills and namespace.
			echo := theirs.Plugin == ours.Plugin && c.Kind != indexer.PluginName && c.Kind != indexer.ListName && c.Kind != indexer.ExtensionID
			if theirs.MarketplaceSource != ownKey && !echo {
				rivals = append(rivals, strings.TrimPrefix(theirs.Plugin+" in "+theirs.MarketplaceSource, " in "))
			}
		}
		if len(rivals) > 0 {
			clashes = append(clashes, Clash{ours.Plugin, describe(c, ours) + " " + firstFew(rivals)})
		}
	}
	return clashes
}

func describe(c indexer.Collision, ours indexer.Member) string {
	switch c.Kind {
	case indexer.ListName:
		return fmt.Sprintf("the list's name %q is also that of", c.Name)
	case indexer.SkillName:
		return fmt.Sprintf("the skill %q is also in", c.Name)
	case indexer.CodeNamespace:
		return fmt.Sprintf("the code namespace %q is also that of", c.Name)
	case indexer.ExtensionID:
		return fmt.Sprintf("the id %q is also that of", c.Name)
	case indexer.SlashCommand:
		return fmt.Sprintf("the command /%s is also in", c.Name)
	case indexer.SimilarName:
		return fmt.Sprintf("the name %q differs only in case or punctuation from", ours.Plugin)
	default:
		return fmt.Sprintf("the name %q is also that of", ours.Plugin)
	}
}

func firstFew(names []string) string {
	const shown = 3
	if names = slices.Compact(names); len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
