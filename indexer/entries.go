package indexer

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify"
)

// placed is an entry whose folder was found.
type placed struct {
	index  int
	place  verify.Place
	tree   string
	plugin *verify.Plugin
}

// verifyLocal covers the entries that need nothing but the list's own tree.
func (r *reading) verifyLocal(ctx context.Context, files *Files) error {
	var local []int
	for i, entry := range r.list.Entries {
		switch entry.Target.Kind {
		case verify.TargetLocal:
			local = append(local, i)
		case verify.TargetNone:
			r.entries[i] = cache.Entry{Result: r.list.Judge(entry, verify.Found{})}
		case verify.TargetGit, verify.TargetNPM:
		}
	}
	// The list as a whole carries the private mark.
	return r.verifyIn(ctx, &Files{FS: files.FS, Commit: files.Commit}, local)
}

// verifyIn judges the entries at these indexes, whose plugins all live in files.
func (r *reading) verifyIn(ctx context.Context, files *Files, indexes []int) error {
	found, err := r.locate(files, indexes)
	if err != nil {
		return err
	}
	if err := r.recall(ctx, found); err != nil {
		return err
	}
	if err := r.inspect(ctx, files.FS, found); err != nil {
		return err
	}
	for _, p := range found {
		result := r.list.Judge(r.list.Entries[p.index], verify.Found{Place: p.place, Plugin: p.plugin})
		r.entries[p.index] = cache.Entry{Result: result, Commit: files.Commit, Private: files.Private, Tree: p.tree, Dir: p.place.Dir}
	}
	return r.keepInstallable(files, found)
}

func (r *reading) locate(files *Files, indexes []int) ([]*placed, error) {
	found := make([]*placed, 0, len(indexes))
	for _, i := range indexes {
		place, err := verify.Locate(files.FS, r.list.Entries[i])
		if problem, ok := errors.AsType[*verify.Problem](err); ok {
			r.entries[i] = cache.Entry{Result: r.judgeProblem(i, problem), Commit: files.Commit, Private: files.Private}
			continue
		}
		if err != nil {
			return nil, err
		}
		found = append(found, &placed{index: i, place: place, tree: r.treeHash(files, place.Dir)})
	}
	return found, nil
}

func (r *reading) judgeProblem(index int, problem *verify.Problem) verify.Result {
	return r.list.Judge(r.list.Entries[index], verify.Found{Problem: problem})
}

// treeHash is empty for a folder that is too large or unreadable to hash, which
// the inspection then reports.
func (r *reading) treeHash(files *Files, dir string) string {
	if r.db == nil || files.abridged {
		return ""
	}
	hash, err := tree.Hash(files.FS, dir)
	if err != nil {
		return ""
	}
	return hash
}

// recall fills in the plugins whose trees were inspected before, by any list.
func (r *reading) recall(ctx context.Context, found []*placed) error {
	if r.db == nil || len(found) == 0 {
		return nil
	}
	trees := make([]string, len(found))
	for i, p := range found {
		trees[i] = p.tree
	}
	known, err := r.db.Inspections(ctx, verify.RulesVersion, trees)
	if err != nil {
		return cacheError{err}
	}
	for _, p := range found {
		p.plugin = known[p.tree]
	}
	return nil
}

// inspect reads the plugins that are still unknown, and remembers them.
func (r *reading) inspect(ctx context.Context, files fs.FS, found []*placed) error {
	unknown := slices.DeleteFunc(slices.Clone(found), func(p *placed) bool { return p.plugin != nil })
	requests := make([]verify.Request, len(unknown))
	for i, p := range unknown {
		requests[i] = verify.Request{Dir: p.place.Dir, Entry: r.list.Entries[p.index]}
	}
	plugins, err := verify.Inspect(files, requests)
	if err != nil {
		return err
	}
	byTree := map[string]*verify.Plugin{}
	for i, p := range unknown {
		p.plugin = plugins[i]
		byTree[p.tree] = p.plugin
	}
	maps.DeleteFunc(byTree, func(hash string, plugin *verify.Plugin) bool { return hash == "" || !plugin.Shareable() })
	if len(byTree) == 0 {
		return nil
	}
	if err := r.db.KeepInspections(ctx, verify.RulesVersion, byTree); err != nil {
		return cacheError{err}
	}
	return nil
}

// keepInstallable hands over the plugins that Iva installs.
func (r *reading) keepInstallable(files *Files, found []*placed) error {
	if r.keep == nil || files.Commit == "" {
		return nil
	}
	for _, p := range found {
		if r.entries[p.index].Clients[verify.Iva] != verify.Yes {
			continue
		}
		plugin, err := fs.Sub(files.FS, p.place.Dir)
		if err != nil {
			return err
		}
		if err := r.keep(p.tree, plugin); err != nil {
			return cacheError{err}
		}
	}
	return nil
}
