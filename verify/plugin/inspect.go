package plugin

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// Request names a folder. Entry is zero for a plugin with no list.
type Request struct {
	Dir   string
	Entry Entry
}

// Inspect checks all the folders at once, in parallel. Of a [tree.Lazy] it asks
// once for the usual metadata, again only if a manifest names other files, and
// once for the whole of the plugins that pass Iva's other checks.
func Inspect(fsys fs.FS, requests []Request) ([]*Plugin, error) {
	inspections, err := inspect(fsys, requests, rule.Iva, rule.Codex)
	if err == nil {
		err = weigh(fsys, inspections)
	}
	if err != nil {
		return nil, err
	}
	plugins := make([]*Plugin, len(requests))
	for i, in := range inspections {
		plugins[i] = in.result()
	}
	return plugins, nil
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
	inspections, err := inspect(fsys, []Request{request}, client)
	if err != nil {
		return nil, err
	}
	in := inspections[0]
	p := in.result()
	findings := slices.Concat(p.Findings, p.EntryFindings)
	for _, f := range findings {
		if effect := f.Effects[client]; effect.Blocks() || effect == rule.Unchecked {
			return nil, fmt.Errorf("%w in %s: %s", ErrNotInstallable, client.Title(), f.Message)
		}
	}
	return &Definition{Format: p.Format, About: p.About, Manifest: p.Manifests[client].File, Parts: in.parts, Findings: findings}, nil
}

func inspect(fsys fs.FS, requests []Request, clients ...rule.Client) ([]*inspection, error) {
	budget := new(part.Budget)
	all := make([]*inspection, len(requests))
	for i, request := range requests {
		all[i] = &inspection{Request: request, log: rule.NewLog(clients...), entryLog: rule.NewLog(clients...)}
	}
	stages := []struct {
		needs func(*inspection) []string
		run   func(*inspection) error
	}{
		{nil, func(in *inspection) error { return in.scan(fsys, budget) }},
		{(*inspection).likelyFiles, (*inspection).chooseManifests},
		{(*inspection).partFiles, (*inspection).readParts},
	}
	for _, stage := range stages {
		if err := prefetch(fsys, all, stage.needs); err != nil {
			return nil, err
		}
		if err := each(all, stage.run); err != nil {
			return nil, err
		}
	}
	return all, nil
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
func each(all []*inspection, run func(*inspection) error) error {
	var group errgroup.Group
	var next atomic.Int64
	for range min(runtime.GOMAXPROCS(0), len(all)) {
		group.Go(func() error {
			for i := int(next.Add(1)); i <= len(all); i = int(next.Add(1)) {
				if err := all[i-1].advance(run); err != nil {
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
