package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/marketplace-index/marketplace-index/internal/catalog"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/internal/unchecked"
)

// pluginsAtOnce bounds how many plugins are being fetched at one moment.
const pluginsAtOnce = 8

// UpdateOptions are the owner's choices for an update.
type UpdateOptions struct {
	// Force replaces a folder that was edited, after backing it up.
	Force bool
	// Repin moves a plugin to what its list now offers from the same repository.
	Repin  bool
	DryRun bool
	// Trust agrees to whatever a trusted plugin would newly run.
	Trust bool
}

// Release is one state of a plugin.
type Release struct {
	Version string `json:"version,omitempty"`
	Commit  string `json:"sha,omitempty"`
}

func (r Release) String() string {
	return cmp.Or(strings.TrimSpace(r.Version+" "+short(r.Commit)), "unversioned files")
}

// Update is what came, or would come, of updating one plugin.
type Update struct {
	Name string  `json:"name"`
	Old  Release `json:"old"`
	// New is nil for a plugin that stays.
	New      *Release `json:"new,omitempty"`
	Changes  []string `json:"changes,omitempty"`
	Standing Standing `json:"standing,omitzero"`
	Error    string   `json:"error,omitempty"`

	was    installed
	parcel *parcel
	err    error
}

// outcome is the plugin once its parcel is in place.
func (u *Update) outcome() installed {
	record := u.parcel.into(u.was.Plugin)
	return installed{record, u.parcel.origin(record)}
}

// Update brings the named plugins, or all, to where their recorded refs now stand.
// One that fails does not stop the rest; the error then names each.
func (s *Store) Update(ctx context.Context, names []string, options UpdateOptions) ([]*Update, error) {
	plugins, err := s.toUpdate(ctx, names, options)
	if err != nil {
		return nil, err
	}
	if len(plugins) == 0 {
		s.sayf("There is no plugin to update.")
		return []*Update{}, nil
	}
	if err := s.connect(); err != nil {
		return nil, err
	}
	lists, err := s.poll(ctx, plugins)
	if err != nil {
		return nil, err
	}
	updates := inParallel(plugins, func(p installed) *Update { return s.plan(ctx, p, lists, options) })
	var failures []error
	for _, u := range updates {
		if u.err == nil {
			u.err = s.carryOut(ctx, u, options)
		}
		if u.New != nil {
			u.Standing = s.standing(ctx, u.outcome(), lists)
		}
		if u.err != nil {
			u.Error = source.Redact(u.err.Error())
			failures = append(failures, fmt.Errorf("%s was not updated: %w", u.Name, u.err))
		}
		s.sayStanding(u)
	}
	return updates, errors.Join(failures...)
}

// poll refreshes the lists and meanwhile asks where the plugins' refs stand, so that silent
// hosts are all waited for at once. The session keeps each answer, or failure, for later.
func (s *Store) poll(ctx context.Context, plugins []installed) (catalog.Lists, error) {
	lists, err := s.listsOf(ctx, plugins, catalog.CachedOnly)
	if err != nil {
		return nil, err
	}
	var asking sync.WaitGroup
	defer asking.Wait()
	for _, p := range plugins {
		if o, err := orderAgain(p, lists); err == nil {
			asking.Go(func() { _ = s.resolve(ctx, &o) })
		}
	}
	if len(lists) == 0 {
		return nil, nil
	}
	return lists, s.catalog.Refresh(ctx, lists, catalog.FirstHand)
}

func inParallel[In, Out any](items []In, work func(In) Out) []Out {
	results := make([]Out, len(items))
	var group errgroup.Group
	group.SetLimit(pluginsAtOnce)
	for i, item := range items {
		group.Go(func() error {
			results[i] = work(item)
			return nil
		})
	}
	_ = group.Wait() // no work fails
	return results
}

// toUpdate reads under the lock, so that a busy folder is refused before the network is used.
func (s *Store) toUpdate(ctx context.Context, names []string, options UpdateOptions) (plugins []installed, err error) {
	if options.DryRun {
		plugins, err = s.read(ctx)
	} else {
		err = s.transact(ctx, s.Dir.Change, func(tx *transaction) error {
			tx.builds = never
			plugins = installedIn(tx.State, tx.Ledger)
			return nil
		})
	}
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if !slices.ContainsFunc(plugins, func(p installed) bool { return p.Name == name }) {
			return nil, errNotInstalled(name)
		}
	}
	return slices.DeleteFunc(plugins, func(p installed) bool {
		if len(names) == 0 && p.Source == "" {
			s.warnf("%s has no recorded source; give it one with `iva plugin add SOURCE`", p.Name)
			return true
		}
		return len(names) > 0 && !slices.Contains(names, p.Name)
	}), nil
}

// plan obtains the files that are to replace a plugin's, if any are.
func (s *Store) plan(ctx context.Context, p installed, lists catalog.Lists, options UpdateOptions) *Update {
	u := &Update{Name: p.Name, Old: Release{Commit: p.SHA}, Standing: s.standing(ctx, p, lists), was: p}
	if definition, err := define(s.Dir.Plugin(p.Name)); err == nil {
		u.Old.Version = definition.Version
	}
	if o, err := s.orderUpdate(ctx, u, lists, options); err != nil {
		u.err = err
	} else {
		u.parcel, u.err = s.obtainIfNew(ctx, p, o, options.Force)
	}
	return u
}

// obtainIfNew returns no parcel if the plugin already is what was ordered.
func (s *Store) obtainIfNew(ctx context.Context, p installed, o order, force bool) (*parcel, error) {
	if err := s.resolve(ctx, &o); err != nil {
		return nil, err
	}
	seen := look(s.Dir.Plugin(p.Name))
	mayStay := p.follows(o.source) && !seen.missing && (!force || seen.matches(p.Plugin))
	if mayStay && o.commit != "" && o.commit == p.SHA {
		return nil, nil
	}
	fresh, err := s.obtain(ctx, o)
	if err != nil || mayStay && o.commit == "" && fresh.digest == p.Digest {
		return nil, err
	}
	return fresh, nil
}

func (s *Store) orderUpdate(ctx context.Context, u *Update, lists catalog.Lists, options UpdateOptions) (order, error) {
	list := u.was.listAmong(lists)
	if list != nil && list.Stale {
		s.warnf("%s: %s: %s", u.Name, list.Label(), list.Condition())
	}
	switch state := u.Standing.State; {
	case !options.Repin || state == "":
		return orderAgain(u.was, lists)
	case state == Moved || state == Dropped || list == nil:
		return order{}, fmt.Errorf("it cannot be repinned: %s", u.Standing.Message)
	case state != Outdated && list.Stale:
		return order{}, unchecked.Errorf("its list could not be checked")
	}
	declared, err := s.catalog.Declaration(ctx, catalog.Lists{list}, u.Name+"@"+list.Source, "iva plugin update")
	if err != nil {
		return order{}, err
	}
	o, err := orderOf(declared, u.was.origin.Converted)
	// Another command may have refreshed the list since the standing was read.
	if err == nil && !u.was.sharesRepository(list, o.source) {
		return order{}, fmt.Errorf("it cannot be repinned to another repository, %s", o.source)
	}
	return o, err
}

func (s *Store) carryOut(ctx context.Context, u *Update, options UpdateOptions) error {
	if u.parcel == nil {
		s.sayStays(u)
		return nil
	}
	folder, release := s.Dir.Plugin(u.Name), Release{u.parcel.definition.Version, u.parcel.commit}
	if look(folder).edited(u.was.Plugin) && !options.Force {
		return fmt.Errorf("%s was edited by hand, and is left alone\nto replace it with %s, keeping a backup, add --force", folder, release)
	}
	changes := changesIn(folder, u.parcel)
	lines := []string{fmt.Sprintf("%s: %s → %s", u.Name, u.Old, release)}
	for _, change := range changes {
		lines = append(lines, "  "+change)
	}
	var err error
	if options.DryRun {
		lines[0] += " (dry run)"
		s.sayAll(lines)
		s.show(changedHeading(u.Name), s.newDemands(u.was.Plugin, u.parcel))
	} else {
		err = s.transact(ctx, s.Dir.Change, func(tx *transaction) error { return tx.update(ctx, u, lines, options.Trust) })
	}
	if err == nil {
		u.New, u.Changes = &release, changes
	}
	return err
}

func (tx *transaction) update(ctx context.Context, u *Update, lines []string, trust bool) error {
	record, err := tx.recheck(u.was)
	if err != nil {
		return err
	}
	if err := tx.requireNoClash(u.parcel.definition); err != nil {
		return err
	}
	if err := tx.requireConsent(ctx, record, u.parcel, trust); err != nil {
		return err
	}
	tx.warnOfLosses(u.parcel)
	tx.done = append(tx.done, lines...)
	tx.reportEffect(record, u.parcel.definition)
	// The folder is looked at again, now under the lock: an edit made meanwhile is kept.
	if err := tx.clear(u.Name, look(tx.Dir.Plugin(u.Name)).matches(record)); err != nil {
		return err
	}
	return tx.place(ctx, record, u.parcel)
}

func (s *Store) sayStays(u *Update) {
	if u.was.pinned() {
		s.sayf("%s is pinned at %s", u.Name, u.Old)
	} else {
		s.sayf("%s is up to date at %s", u.Name, u.Old)
	}
	if look(s.Dir.Plugin(u.Name)).edited(u.was.Plugin) {
		s.sayf("  its folder was edited by hand; --force restores it, keeping a backup")
	}
}

func (s *Store) sayStanding(u *Update) {
	if u.Standing.Message != "" {
		s.sayf("%s: %s", u.Name, u.Standing)
	}
}
