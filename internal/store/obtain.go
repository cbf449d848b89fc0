package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing/fstest"

	"github.com/marketplace-index/marketplace-index/indexer"
	"github.com/marketplace-index/marketplace-index/internal/catalog"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/internal/store/content"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/internal/unchecked"
	"github.com/marketplace-index/marketplace-index/verify"
)

// order says which files to get, and how to take them.
type order struct {
	source source.Source
	// list is that of the list that named the source, whose guards then apply.
	list source.Source
	// commit and tree are set where they are known beforehand.
	commit, tree string
	// name, if set, is what the manifest must call the plugin.
	name    string
	convert bool
	// entry may stand in for a manifest; entryText is how its list wrote it.
	entry     *verify.Entry
	entryText string
}

func orderOf(d *catalog.Declared, convert bool) (order, error) {
	if err := refusal(d.Result, convert); err != nil {
		return order{}, err
	}
	src, err := d.List.SourceOf(d.Target, d.Dir, d.Commit)
	return order{
		source: src, list: d.List.Origin, commit: d.Commit, tree: d.Tree, name: d.Name, convert: convert,
		entry: d.Item, entryText: source.Redact(string(d.File.Raw[d.Item.JSON.Start:d.Item.JSON.End])),
	}, err
}

// orderAgain orders an installed plugin from its recorded source and ref.
func orderAgain(p installed, lists catalog.Lists) (order, error) {
	if p.Source == "" {
		return order{}, errors.New("it has no recorded source; give it one with `iva plugin add SOURCE`")
	}
	src, err := source.Parse(p.Source)
	if err != nil {
		return order{}, err
	}
	if src.Folder == "" && p.Ref != "" && p.Ref != "HEAD" {
		src.Ref = p.Ref
	}
	o := order{source: src, list: p.namedBy(lists), name: p.Name, convert: p.origin.Converted, entryText: p.origin.Entry}
	if o.entryText != "" {
		list, err := verify.ReadList(fstest.MapFS{verify.ListFile: {Data: []byte(`{"plugins": [` + o.entryText + `]}`)}}, verify.Origin{})
		if err != nil || len(list.Entries) != 1 {
			return o, errors.New("the ledger's copy of its entry cannot be read; remove it and add it again")
		}
		o.entry = list.Entries[0]
	}
	return o, nil
}

// namedBy returns the list whose guards apply to the plugin's source, or nothing if the owner typed that.
func (p installed) namedBy(lists catalog.Lists) source.Source {
	if p.Marketplace == "" {
		return source.Source{}
	}
	if list := p.listAmong(lists); list != nil {
		return list.Origin
	}
	for _, list := range lists {
		if datadir.Repository(list.Source) == datadir.Repository(p.Source) {
			return list.Origin
		}
	}
	// A list that cannot be told gets no more rights than a public one.
	list, err := source.Parse(p.origin.List)
	if err != nil {
		list, _ = source.Parse(datadir.DefaultMarketplace)
	}
	return list
}

// recorded is the source as plugins.json has it: with any credentials, which are needed again.
func (o order) recorded() string {
	return strings.Replace(o.source.String(), source.Redact(o.source.URL), o.source.URL, 1)
}

// ref is what an update follows.
func (o order) ref() string {
	if o.source.Folder != "" {
		return ""
	}
	return cmp.Or(o.source.Ref, "HEAD")
}

func (o order) remote() gitfs.Remote {
	return gitfs.Remote{URL: o.source.URL, NamedBy: cmp.Or(o.list.Folder, o.list.URL)}
}

// resolve finds the commit of an order from a repository.
func (s *Store) resolve(ctx context.Context, o *order) error {
	if o.source.Folder != "" || o.commit != "" {
		return nil
	}
	revision, err := s.git.Resolve(ctx, o.remote(), o.source.Ref)
	o.commit = revision.Commit
	if err != nil {
		return classify(fmt.Errorf("%s: %w", o.source, err))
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
	root, err := s.git.Open(ctx, o.remote(), o.commit)
	if err != nil {
		return nil, classify(err)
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

func (s *Store) fromFolder(ctx context.Context, o order) (*parcel, error) {
	if o.list != (source.Source{}) {
		return fromListFolder(o)
	}
	files, err := indexer.Open(ctx, s.git, o.source)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	return pack(o, files.FS)
}

// fromListFolder reads through the list's own folder, so that no symlink leads out of that.
func fromListFolder(o order) (*parcel, error) {
	below, err := filepath.Rel(o.list.Folder, o.source.Folder)
	if err != nil || !filepath.IsLocal(below) {
		return nil, fmt.Errorf("%s is outside the list that named it", o.source)
	}
	root, err := tree.OpenFolder(o.list.Folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	dir, _, err := tree.Resolve(root, filepath.ToSlash(below))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.source, err)
	}
	files, err := fs.Sub(root, dir)
	if err != nil {
		return nil, err
	}
	return pack(o, files)
}

// classify tells an outage from an answer.
func classify(err error) error {
	if indexer.IsBroken(err) || errors.Is(err, gitfs.ErrRefused) || errors.Is(err, tree.ErrLimit) {
		return err
	}
	return unchecked.Errorf("%w", err)
}
