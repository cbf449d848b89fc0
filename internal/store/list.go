package store

import (
	"context"
	"os"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/catalog"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/verify"
)

// Status is an installed plugin as it stands.
type Status struct {
	Name        string          `json:"name"`
	Version     string          `json:"version"`
	Source      string          `json:"source"`
	Ref         string          `json:"ref"`
	SHA         string          `json:"sha"`
	Enabled     bool            `json:"enabled"`
	Trusted     bool            `json:"trusted"`
	InstalledAt string          `json:"installed_at"`
	Marketplace string          `json:"marketplace,omitempty"`
	Converted   bool            `json:"converted"`
	Contents    verify.Contents `json:"contents"`
	Missing     bool            `json:"missing"`
	Edited      bool            `json:"edited"`
	// Error says why a folder that is there does not load.
	Error       string   `json:"error,omitempty"`
	Diagnostics []string `json:"diagnostics"`
	Standing    Standing `json:"standing,omitzero"`
}

// Inventory is all that is installed.
type Inventory struct {
	Plugins []Status `json:"plugins"`
	// Unrecorded are folders of which plugins.json has no record.
	Unrecorded []string `json:"unrecorded,omitempty"`
	// PassedOver describes the records that name no plugin.
	PassedOver []string `json:"passed_over,omitempty"`
}

// List describes the installed plugins, from the disk alone.
func (s *Store) List(ctx context.Context) (*Inventory, error) {
	state, ledger, err := s.Dir.Read(ctx, s.options.Warn)
	if err != nil {
		return nil, err
	}
	plugins := installedIn(state, ledger)
	lists, err := s.listsOf(ctx, plugins, catalog.CachedOnly)
	if err != nil {
		s.warnf("your lists could not be read: %v", err)
	}
	inventory := &Inventory{Plugins: []Status{}, Unrecorded: s.unrecorded(plugins), PassedOver: state.PassedOver()}
	for _, p := range plugins {
		status := s.status(p)
		if err == nil {
			status.Standing = s.standing(ctx, p, lists)
		}
		inventory.Plugins = append(inventory.Plugins, status)
	}
	return inventory, nil
}

func (s *Store) status(p installed) Status {
	seen := look(s.Dir.Plugin(p.Name))
	status := Status{
		Name: p.Name, Source: source.Redact(p.Source), Ref: p.Ref, SHA: p.SHA, Enabled: p.IsEnabled(), Trusted: p.Trusted,
		InstalledAt: p.InstalledAt, Marketplace: p.Marketplace, Converted: p.origin.Converted,
		Missing: seen.missing, Edited: seen.edited(p.Plugin), Diagnostics: []string{},
	}
	if definition, err := defineAs(s.Dir.Plugin(p.Name)); err == nil {
		status.Version, status.Contents, status.Diagnostics = definition.Version, definition.Contents(), s.diagnose(definition)
	} else if !seen.missing {
		status.Error = err.Error()
	}
	return status
}

func (s *Store) unrecorded(plugins []installed) []string {
	recorded := map[string]bool{}
	for _, p := range plugins {
		recorded[p.Name] = true
	}
	var names []string
	entries, _ := os.ReadDir(s.Dir.Plugins()) // there is no folder before the first install
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && !recorded[entry.Name()] {
			names = append(names, entry.Name())
		}
	}
	return names
}
