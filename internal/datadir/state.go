package datadir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/marketplace-index/marketplace-index/internal/durable"
)

// DefaultMarketplace stands in while the owner has named no list.
const DefaultMarketplace = "smixs/iva-plugins"

// ErrDamagedState means that plugins.json exists but cannot be understood.
var ErrDamagedState = errors.New("is damaged")

// State is plugins.json. Keys that we don't know survive a rewrite, at every level.
type State struct {
	Marketplaces      []string       `json:"marketplaces"`
	Plugins           []Plugin       `json:"plugins"`
	RiskNoticeShownAt string         `json:"riskNoticeShownAt,omitempty"`
	Unknown           jsontext.Value `json:",embed"`
}

// Plugin is the record of one installed plugin.
type Plugin struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	Ref    string `json:"ref"`
	SHA    string `json:"sha"`
	Digest string `json:"digest"`
	// Enabled is nil when the key is absent, which means true.
	Enabled     *bool           `json:"enabled,omitzero"`
	Trusted     bool            `json:"trusted"`
	InstalledAt string          `json:"installedAt"`
	Marketplace string          `json:"marketplace,omitempty"`
	MCP         map[string]Port `json:"mcp,omitempty"`
	Services    map[string]Port `json:"services,omitempty"`
	Unknown     jsontext.Value  `json:",embed"`
}

// Port is a port given to an MCP proxy or a service.
type Port struct {
	Port    int            `json:"port"`
	Unknown jsontext.Value `json:",embed"`
}

// Lists returns the owner's marketplace sources.
func (s *State) Lists() []string {
	if len(s.Marketplaces) == 0 {
		return []string{DefaultMarketplace}
	}
	return slices.Clone(s.Marketplaces)
}

// ReadState reads plugins.json. A missing file is an empty state.
func (d Dir) ReadState() (*State, error) {
	text, err := durable.ReadText(d.StateFile())
	if errors.Is(err, fs.ErrNotExist) {
		return &State{}, nil
	}
	if err != nil {
		return nil, err
	}
	var state State
	if err := json.Unmarshal(text, &state); err != nil {
		return nil, fmt.Errorf("%s %w (%w); mend it, or run `iva plugin sync`", d.StateFile(), ErrDamagedState, err)
	}
	return &state, nil
}

// WriteState replaces plugins.json. It hangs on the lock, so that no one writes without it.
func (l *Lock) WriteState(state *State) error {
	slices.SortStableFunc(state.Plugins, func(a, b Plugin) int { return cmp.Compare(a.Name, b.Name) })
	text, err := json.Marshal(state, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	// A source may hold credentials.
	return durable.WriteFile(l.dir.StateFile(), append(text, '\n'), 0o600)
}

// Timestamp formats a time as Iva records it.
func Timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// Change edits the state under the lock, and writes it if edit reports a change.
func (d Dir) Change(ctx context.Context, waiting func(message string), edit func(*State) (changed bool, err error)) (err error) {
	lock, err := d.Lock(ctx, waiting)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Release()) }()
	state, err := d.ReadState()
	if err != nil {
		return err
	}
	if changed, err := edit(state); err != nil || !changed {
		return err
	}
	return lock.WriteState(state)
}
