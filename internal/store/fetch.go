package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/marketplace-index/marketplace-index/internal/catalog"
	"github.com/marketplace-index/marketplace-index/internal/convert"
	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/internal/unchecked"
	"github.com/marketplace-index/marketplace-index/verify"
)

// errand fetches one plugin into the content cache.
type errand struct {
	name string
	run  func() (*parcel, error)
	// optional marks an entry that was not asked for by name, whose refusal is no failure.
	optional bool
}

// Fetch keeps files for offline use: those that the lists offer under these names,
// and those of installed plugins at their recorded commits. No names means all.
func (s *Store) Fetch(ctx context.Context, names []string) error {
	plugins, err := s.read(ctx)
	if err = errors.Join(err, s.connect()); err != nil {
		return err
	}
	lists, err := s.catalog.ListsFor(ctx, names...)
	if err != nil {
		return err
	}
	var errands []errand
	for _, p := range plugins {
		if p.SHA != "" && (len(names) == 0 || slices.Contains(names, p.Name)) {
			errands = append(errands, errand{name: p.Name, run: func() (*parcel, error) { return s.obtainRecorded(ctx, p, lists) }})
		}
	}
	var offered []errand
	if len(names) == 0 {
		offered, err = s.allErrands(ctx, lists)
	} else {
		offered, err = s.namedErrands(ctx, lists, names, errands)
	}
	return errors.Join(err, s.runErrands(append(errands, offered...)))
}

func (s *Store) namedErrands(ctx context.Context, lists catalog.Lists, names []string, installed []errand) (errands []errand, failures error) {
	for _, name := range names {
		declared, err := s.catalog.Declaration(ctx, lists, name, "iva plugin fetch")
		if err == nil {
			s.warnIfStale(declared)
			errands = append(errands, s.errandFor(ctx, declared))
		} else if !slices.ContainsFunc(installed, func(e errand) bool { return e.name == name }) {
			failures = errors.Join(failures, err)
		}
	}
	return errands, failures
}

func (s *Store) allErrands(ctx context.Context, lists catalog.Lists) (errands []errand, failures error) {
	for _, list := range lists {
		if list.Stale {
			failures = errors.Join(failures, unchecked.Errorf("%s: %s", list.Label(), list.Condition()))
		}
		if !list.WasRead() {
			continue
		}
		all, err := s.catalog.Declarations(ctx, list)
		failures = errors.Join(failures, err)
		for _, declared := range all {
			if declared.Clients[verify.Iva] != verify.No || convert.Cures(declared.Result) {
				e := s.errandFor(ctx, declared)
				e.optional = true
				errands = append(errands, e)
			}
		}
	}
	return errands, failures
}

func (s *Store) errandFor(ctx context.Context, declared *catalog.Declared) errand {
	return errand{name: declared.Name, run: func() (*parcel, error) {
		o, err := orderOf(declared, true)
		if err != nil {
			return nil, err
		}
		return s.obtain(ctx, o)
	}}
}

func (s *Store) runErrands(errands []errand) error {
	var failures []error
	kept := map[string]bool{}
	for i, err := range inParallel(errands, s.runErrand) {
		switch e := errands[i]; {
		case err == nil:
			kept[e.name] = true
		case e.optional && !unchecked.Is(err):
			s.warnf("%s would not install: %v", e.name, err)
		default:
			failures = append(failures, fmt.Errorf("%s was not fetched: %w", e.name, err))
		}
	}
	s.sayf("%s can be installed offline", term.Count(len(kept), "plugin", "plugins"))
	return errors.Join(failures...)
}

func (s *Store) runErrand(e errand) error {
	p, err := e.run()
	if err == nil && p.commit != "" && !s.Content.Has(p.tree) {
		return unchecked.Errorf("its files could not be written to %s", s.Content)
	}
	return err
}
