package plugin

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify/extension"
	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// Request names a folder. Entry is zero for a plugin with no list.
type Request struct {
	Dir   string
	Entry Entry
	// AsExtension checks package.json as an extension's even if it declares none.
	AsExtension bool
}

// Inspect checks all the folders at once, in parallel. Of a [tree.Lazy] it asks
// once for the usual metadata, again only if a manifest names other files, and
// once for the whole of the plugins that pass Iva's other checks.
func Inspect(fsys fs.FS, requests []Request) ([]*Plugin, error) {
	r := newRun(fsys, rule.Iva, rule.Codex, rule.OpenChamber)
	byDir, plugins := map[string]*Plugin{}, make([]*Plugin, len(requests))
	// Entries that name one folder share its result, unless the first was shaped by its entry.
	for range 2 {
		var pending []int
		for i, request := range requests {
			first, asked := byDir[request.Dir]
			switch {
			case plugins[i] != nil:
			case !asked || first != nil && !first.Shareable():
				byDir[request.Dir], pending = first, append(pending, i)
			default:
				plugins[i] = first
			}
		}
		if err := r.fill(plugins, requests, pending); err != nil {
			return nil, err
		}
		for _, i := range pending {
			byDir[requests[i].Dir] = plugins[i]
		}
	}
	return plugins, nil
}

// run is one call of [Inspect] or [Load]. It walks each folder once.
type run struct {
	fsys    fs.FS
	clients []rule.Client
	budget  part.Budget
	scans   map[string]func() (*part.Folder, error)
}

func newRun(fsys fs.FS, clients ...rule.Client) *run {
	return &run{fsys: fsys, clients: clients, scans: map[string]func() (*part.Folder, error){}}
}

func (r *run) begin(request Request) *inspection {
	if r.scans[request.Dir] == nil {
		r.scans[request.Dir] = sync.OnceValues(func() (*part.Folder, error) { return part.Scan(r.fsys, request.Dir, &r.budget) })
	}
	return &inspection{
		Request: request, folder: r.scans[request.Dir], log: pluginLog(r.clients), entryLog: pluginLog(r.clients),
		forHost: slices.Contains(r.clients, rule.OpenChamber),
	}
}

// fill sets the plugins of the pending requests.
func (r *run) fill(plugins []*Plugin, requests []Request, pending []int) error {
	all := make([]*inspection, len(pending))
	for n, i := range pending {
		all[n] = r.begin(requests[i])
	}
	if err := inspect(r.fsys, all); err != nil {
		return err
	}
	if err := weigh(r.fsys, all); err != nil {
		return err
	}
	for n, i := range pending {
		plugins[i] = all[n].result()
	}
	return nil
}

// Definition is a plugin as one client loads it, with nothing masked.
type Definition struct {
	Format Format
	About
	// Manifest is the manifest's path in the plugin; empty when the entry stands in.
	Manifest string
	part.Parts
	// Findings are those that concern the client, or no client in particular.
	Findings []rule.Finding
}

// ErrNotInstallable marks a plugin that the client would refuse.
var ErrNotInstallable = errors.New("the plugin does not install")

// Load reads what one client would load and run from a folder. It does not measure the folder's size.
func Load(fsys fs.FS, request Request, client rule.Client) (*Definition, error) {
	in := newRun(fsys, client).begin(request)
	if err := inspect(fsys, []*inspection{in}); err != nil {
		return nil, err
	}
	p := in.result()
	findings := slices.Concat(p.Findings, p.EntryFindings)
	for _, f := range findings {
		if effect := f.Effects[client]; effect.Blocks() || effect == rule.Unchecked {
			return nil, fmt.Errorf("%w in %s: %s", ErrNotInstallable, client.Title(), f.Message)
		}
	}
	return &Definition{Format: p.Format, About: p.About, Manifest: p.Manifests[client].File, Parts: in.parts, Findings: findings}, nil
}

func inspect(fsys fs.FS, all []*inspection) error {
	stages := []struct {
		needs func(*inspection) []string
		check func(*inspection) error
	}{
		{nil, (*inspection).scan},
		{(*inspection).likelyFiles, (*inspection).chooseManifests},
		{nil, (*inspection).recogniseExtension},
		{(*inspection).partFiles, (*inspection).readParts},
		{ofExtension((*extension.Check).Pages), inExtension((*extension.Check).ReadPages)},
		{ofExtension((*extension.Check).Scripts), inExtension((*extension.Check).ReadScripts)},
	}
	for _, stage := range stages {
		if err := prefetch(fsys, all, stage.needs); err != nil {
			return err
		}
		if err := each(all, stage.check); err != nil {
			return err
		}
	}
	return nil
}

func prefetch(fsys fs.FS, all []*inspection, needs func(*inspection) []string) error {
	if _, lazy := fsys.(tree.Lazy); !lazy || needs == nil {
		return nil
	}
	var names []string
	for _, in := range all {
		if in.tooLarge == nil {
			for _, name := range needs(in) {
				names = append(names, path.Join(in.Dir, name))
			}
		}
	}
	return tree.Prefetch(fsys, names)
}

// each runs a stage on every plugin, in parallel.
func each(all []*inspection, stage func(*inspection) error) error {
	var group errgroup.Group
	var next atomic.Int64
	for range min(runtime.GOMAXPROCS(0), len(all)) {
		group.Go(func() error {
			for i := int(next.Add(1)); i <= len(all); i = int(next.Add(1)) {
				if err := all[i-1].advance(stage); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// weigh applies Iva's size limit, the one check that needs every file.
func weigh(fsys fs.FS, all []*inspection) error {
	passing := slices.DeleteFunc(slices.Clone(all), func(in *inspection) bool { return !in.passesIva() })
	var dirs, heavy []string
	for _, in := range passing {
		dirs = append(dirs, in.Dir)
	}
	if lazy, ok := fsys.(tree.Lazy); ok && len(dirs) > 0 {
		var err error
		if heavy, err = lazy.Fill(slices.Compact(slices.Sorted(slices.Values(dirs))), MaxBytes); err != nil {
			return err
		}
	}
	return each(passing, func(in *inspection) error { return in.checkSize(slices.Contains(heavy, in.Dir)) })
}

// IsMetadata reports, by its path alone, whether the check of some plugin is likely to read a file.
func IsMetadata(name string) bool {
	dir, base := path.Split(name)
	within := func(folder string) bool { return strings.Contains("/"+dir, "/"+folder+"/") }
	switch path.Ext(base) {
	case ".json":
		return base == PortableManifest || base == part.ServiceFile || strings.Contains(base, "mcp") || strings.Contains(base, "hooks") || path.Base(dir) == "hooks"
	case ".md":
		return base == part.SkillFile || within(part.CommandsFolder) && !within(part.SkillsFolder)
	}
	return false
}
