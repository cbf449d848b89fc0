package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/internal/catalog"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/internal/tree"
)

// Sync makes plugins.json and the folders agree. It repairs a damaged state, adopts
// unrecorded folders as untrusted, restores missing ones, and reports edited ones.
func (s *Store) Sync(ctx context.Context) error {
	var plugins []installed
	var failures []error
	err := s.transact(ctx, s.Dir.Repair, func(tx *transaction) error {
		tx.builds = never
		for _, name := range tx.unrecorded(installedIn(tx.State, tx.Ledger)) {
			if err := tx.adopt(name); err != nil {
				failures = append(failures, fmt.Errorf("%s was not adopted: %w\nmend it, or move it out of that folder", tx.Dir.Plugin(name), err))
			}
		}
		plugins = installedIn(tx.State, tx.Ledger)
		return nil
	})
	if err != nil {
		return err
	}
	var missing []installed
	edited := 0
	for _, p := range plugins {
		if seen := look(s.Dir.Plugin(p.Name)); seen.missing {
			missing = append(missing, p)
		} else if seen.edited(p.Plugin) {
			edited++
			s.sayf("%s was edited by hand, and is left alone; `iva plugin update %[1]s --force` restores it, keeping a backup", p.Name)
		}
	}
	if err := errors.Join(append(failures, s.restoreAll(ctx, missing))...); err != nil {
		return err
	}
	if edited == 0 {
		s.sayf("plugins.json and the folders agree: %s", term.Count(len(plugins), "plugin", "plugins"))
	}
	return nil
}

func (tx *transaction) adopt(name string) error {
	definition, err := defineAs(tx.Dir.Plugin(name))
	if err != nil {
		return err
	}
	digest, err := within(tx.Dir.Plugin(name), tree.Digest)
	if err != nil {
		return err
	}
	tx.State.Put(datadir.Plugin{Name: name, Digest: digest, Enabled: new(true), InstalledAt: datadir.Timestamp(time.Now())})
	tx.report("Adopted, untrusted and with no source: %s", headline(definition))
	return nil
}

func (s *Store) restoreAll(ctx context.Context, missing []installed) error {
	if len(missing) == 0 {
		return nil
	}
	if err := s.connect(); err != nil {
		return err
	}
	lists, err := s.listsOf(ctx, missing, catalog.CachedOnly)
	if err != nil {
		return err
	}
	type outcome struct {
		parcel *parcel
		err    error
	}
	var failures []error
	for i, got := range inParallel(missing, func(p installed) (got outcome) {
		got.parcel, got.err = s.obtainRecorded(ctx, p, lists)
		return got
	}) {
		if got.err == nil {
			got.err = s.transact(ctx, s.Dir.Change, func(tx *transaction) error { return tx.restore(ctx, missing[i], got.parcel) })
		}
		if got.err != nil {
			failures = append(failures, fmt.Errorf("%s was not restored: %w", missing[i].Name, got.err))
		}
	}
	return errors.Join(failures...)
}

// obtainRecorded gets a plugin at its recorded commit.
func (s *Store) obtainRecorded(ctx context.Context, p installed, lists catalog.Lists) (*parcel, error) {
	o, err := orderAgain(p, lists)
	if err != nil {
		return nil, err
	}
	if o.source.Folder == "" && p.SHA != "" {
		o.commit, o.tree = p.SHA, s.cachedTreeOf(ctx, p)
	}
	return s.obtain(ctx, o)
}

// cachedTreeOf also finds the files of a plugin that Iva's own CLI installed, if
// a crawl has kept them. The record's digest, not a list, vouches for those.
func (s *Store) cachedTreeOf(ctx context.Context, p installed) string {
	if p.origin.Tree != "" && p.origin.Record.SHA == p.SHA {
		return p.origin.Tree
	}
	rows, _ := s.catalog.DB.NamedRows(ctx, cache.Scope{}, p.Name) // without them, the files are fetched
	at := slices.IndexFunc(rows, func(row cache.Row) bool {
		files, err := s.Content.Get(row.Tree)
		if err != nil {
			return false
		}
		digest, err := tree.Digest(files)
		return err == nil && digest == p.Digest
	})
	if at < 0 {
		return ""
	}
	return rows[at].Tree
}

func (tx *transaction) restore(ctx context.Context, was installed, p *parcel) error {
	tx.builds = never
	record, err := tx.recheck(was)
	if err != nil || exists(tx.Dir.Plugin(record.Name)) {
		return err
	}
	tx.report("%s restored at %s", record.Name, Release{p.definition.Version, p.commit})
	if record.Digest != "" && record.Digest != p.digest {
		tx.report("Its files differ from those that were recorded: %s has them so now.", p.source)
		record.Trusted = record.Trusted && tx.consentToAll(ctx, p.definition, false)
	}
	tx.reportEffect(record, p.definition)
	return tx.place(ctx, record, p)
}
