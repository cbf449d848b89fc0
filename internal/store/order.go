package store

import (
	"cmp"
	"errors"
	"strings"
	"testing/fstest"

	"github.com/marketplace-index/marketplace-index/internal/catalog"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/source"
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
		entry: d.Item, entryText: string(source.RedactJSON(d.File.Raw[d.Item.JSON.Start:d.Item.JSON.End])),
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
