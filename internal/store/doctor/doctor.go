// Package doctor compares a data folder's state, folders, manifests, lists, caches and
// processes, and gives the command that mends each problem. It connects to nothing beyond loopback.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/marketplace-index/marketplace-index/internal/catalog"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/internal/store"
	"github.com/marketplace-index/marketplace-index/verify"
)

const syncCommand = "iva plugin sync"

// Problem is one thing that the owner should know. Only an error needs mending.
type Problem struct {
	Severity verify.Severity `json:"severity"`
	// Subject is a plugin, a list or a file.
	Subject string `json:"subject"`
	Message string `json:"message"`
	Remedy  string `json:"remedy,omitempty"`
}

// Report is the outcome of an examination.
type Report struct {
	DataDir  string    `json:"data_dir"`
	Plugins  int       `json:"plugins"`
	Problems []Problem `json:"problems"`
}

// Healthy reports whether no problem is an error.
func (r *Report) Healthy() bool {
	return !slices.ContainsFunc(r.Problems, func(p Problem) bool { return p.Severity == verify.Error })
}

func (r *Report) add(severity verify.Severity, subject, message, remedy string) {
	r.Problems = append(r.Problems, Problem{severity, subject, source.Redact(message), remedy})
}

// Examine checks everything. The error means that it could not.
func Examine(ctx context.Context, s *store.Store) (*Report, error) {
	r := &Report{DataDir: string(s.Dir), Problems: []Problem{}}
	inventory, err := s.List(ctx)
	if errors.Is(err, datadir.ErrDamagedState) {
		r.add(verify.Error, "state", err.Error(), syncCommand)
		return r, nil
	}
	if err != nil {
		return nil, err
	}
	r.Plugins = len(inventory.Plugins)
	for i, status := range inventory.Plugins {
		r.checkPlugin(status)
		r.checkClashes(status, inventory.Plugins[:i])
	}
	for _, name := range inventory.Unrecorded {
		r.add(verify.Error, name, "plugins.json has no record of this folder", syncCommand)
	}
	for _, reason := range inventory.PassedOver {
		r.add(verify.Warning, "state", reason, "")
	}
	return r, errors.Join(r.checkVersion(ctx, s), r.checkRunning(ctx, s), r.checkLists(ctx, s), r.checkContent(s))
}

func (r *Report) checkPlugin(p store.Status) {
	restore := "iva plugin update " + p.Name + " --force"
	if p.Source == "" {
		restore = "iva plugin remove " + p.Name
		r.add(verify.Warning, p.Name, "it has no recorded source, so it cannot be updated or restored", "iva plugin add SOURCE")
	}
	switch {
	case p.Missing && p.Source == "":
		r.add(verify.Error, p.Name, "its folder is missing", restore)
	case p.Missing:
		r.add(verify.Error, p.Name, "its folder is missing", syncCommand)
	case p.Error != "":
		r.add(verify.Error, p.Name, p.Error, restore)
	case p.Edited && p.Source != "":
		r.add(verify.Error, p.Name, "its folder was edited by hand, and no longer has the recorded digest", restore)
	}
	for _, diagnostic := range p.Diagnostics {
		r.add(verify.Warning, p.Name, diagnostic, "")
	}
	if p.Standing.Message != "" {
		r.add(verify.Warning, p.Name, p.Standing.Message, p.Standing.Remedy)
	}
}

func (r *Report) checkClashes(p store.Status, others []store.Status) {
	for _, other := range others {
		if shared := store.Clash(p.Name, p.Contents, other.Name, other.Contents); shared != "" && p.Enabled && other.Enabled {
			r.add(verify.Error, p.Name, fmt.Sprintf("it shares %s with %s", shared, other.Name), "iva plugin disable "+p.Name)
		}
	}
}

func (r *Report) checkLists(ctx context.Context, s *store.Store) error {
	c, err := s.Catalog()
	if err != nil {
		return err
	}
	lists, err := c.Lists(ctx, catalog.CachedOnly)
	for _, list := range lists {
		const refresh = "iva plugin list --available"
		switch {
		case !list.WasRead() && list.Error != "":
			r.add(verify.Warning, list.Label(), "until it is read or removed, no plugin installs by a bare name: "+list.Error, refresh)
		case !list.WasRead():
			r.add(verify.Warning, list.Label(), "the list was never read", refresh)
		case list.Error != "":
			r.add(verify.Warning, list.Label(), "the list is "+list.Condition(), refresh)
		}
	}
	return err
}

func (r *Report) checkContent(s *store.Store) error {
	archives, err := s.Content.Archives()
	for _, archive := range archives {
		if archive.Damaged {
			r.add(verify.Error, "cache", "the files of tree "+archive.Tree+" are damaged", "iva plugin cache prune")
		}
	}
	return err
}
