package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/marketplace-index/marketplace-index/indexer"
	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/store/content"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/internal/unchecked"
)

// resolve finds the commit of an order from a repository.
func (s *Store) resolve(ctx context.Context, o *order) error {
	if o.source.Folder != "" || o.commit != "" {
		return nil
	}
	revision, err := s.git.Resolve(ctx, o.remote(), o.source.Ref)
	o.commit = revision.Commit
	if err != nil {
		return Classify(fmt.Errorf("%s: %w", o.source, err))
	}
	return nil
}

// obtain gets an order's files and judges them.
func (s *Store) obtain(ctx context.Context, o order) (*parcel, error) {
	if o.source.Folder != "" {
		return s.fromFolder(ctx, o)
	}
	if err := s.resolve(ctx, &o); err != nil {
		return nil, err
	}
	place := content.PlaceKey(o.source, o.commit)
	o.tree = cmp.Or(o.tree, s.Content.Resolve(place))
	files, miss := s.Content.Get(o.tree)
	if miss == nil {
		s.noteUncached(s.Content.Link(place, o.tree))
		return pack(o, files)
	}
	p, err := s.fromGit(ctx, o)
	if unchecked.Is(err) && ctx.Err() == nil {
		return nil, explainMiss(o, miss, err)
	}
	if err != nil {
		return nil, err
	}
	s.noteUncached(errors.Join(s.Content.Put(p.tree, p.published), s.Content.Link(place, p.tree)))
	return p, nil
}

func explainMiss(o order, miss, cause error) error {
	state := "are not in the cache"
	if errors.Is(miss, content.ErrDamaged) {
		state = "are damaged in the cache"
	}
	hint := ""
	if o.name != "" {
		hint = "\nonline, this keeps them for later: iva plugin fetch " + o.name
	}
	return fmt.Errorf("the files of %s %s, and could not be fetched: %w%s", o.source.At(o.source.Dir, o.commit), state, cause, hint)
}

func (s *Store) fromGit(ctx context.Context, o order) (*parcel, error) {
	root, err := s.git.Open(gitfs.Patiently(ctx), o.remote(), o.commit)
	if err != nil {
		return nil, Classify(err)
	}
	defer root.Close()
	dir := cmp.Or(o.source.Dir, ".")
	files, err := root.Sub(dir)
	if err != nil {
		return nil, fmt.Errorf("the repository has no folder %q at %s", dir, short(o.commit))
	}
	if o.tree, err = root.Hash(dir); err != nil {
		return nil, err
	}
	return pack(o, files)
}

// Classify tells an outage from an answer.
func Classify(err error) error {
	if indexer.IsBroken(err) || errors.Is(err, gitfs.ErrRefused) || errors.Is(err, tree.ErrLimit) {
		return err
	}
	return unchecked.Errorf("%w", err)
}
