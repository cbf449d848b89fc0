package datadir

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/marketplace-index/marketplace-index/internal/durable"
	"github.com/marketplace-index/marketplace-index/verify/part"
)

// DefaultMarketplace stands in while the owner has named no list.
const DefaultMarketplace = "smixs/iva-plugins"

// ErrDamagedState means that plugins.json, or our ledger, exists but cannot be understood.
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

// IsEnabled reports whether the plugin's skills and code load.
func (p *Plugin) IsEnabled() bool { return p.Enabled == nil || *p.Enabled }

// IsPluginName reports whether name can be that of a plugin's folder, beside other plugins' settings.
func IsPluginName(name string) bool {
	return part.IsIvaName(name) && !strings.HasSuffix(name, envSuffix) && !strings.HasSuffix(name, configSuffix)
}

// Find returns the record of an installed plugin, to read or edit, or nil.
func (s *State) Find(name string) *Plugin {
	if at := slices.IndexFunc(s.Plugins, func(p Plugin) bool { return p.Name == name }); at >= 0 && IsPluginName(name) {
		return &s.Plugins[at]
	}
	return nil
}

// Installed returns the records that count, by name. Like Iva, it passes over
// one whose name is repeated or could lead out of the plugins' folder.
func (s *State) Installed() []Plugin {
	var installed []Plugin
	for i, record := range s.Plugins {
		if s.Find(record.Name) == &s.Plugins[i] {
			installed = append(installed, record)
		}
	}
	slices.SortFunc(installed, func(a, b Plugin) int { return cmp.Compare(a.Name, b.Name) })
	return installed
}

// PassedOver describes each record that [State.Installed] leaves out.
func (s *State) PassedOver() []string {
	var reasons []string
	for i, record := range s.Plugins {
		if s.Find(record.Name) != &s.Plugins[i] {
			reasons = append(reasons, fmt.Sprintf("the record named %q in plugins.json is passed over: its name is repeated or unusable", record.Name))
		}
	}
	return reasons
}

// Put adds a record, in place of any of its name.
func (s *State) Put(record Plugin) {
	s.Delete(record.Name)
	s.Plugins = append(s.Plugins, record)
}

// Delete takes away the records of a name.
func (s *State) Delete(name string) {
	s.Plugins = slices.DeleteFunc(s.Plugins, func(p Plugin) bool { return p.Name == name })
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
		return nil, damaged(d.StateFile(), err)
	}
	return &state, nil
}

func damaged(file string, cause error) error {
	return fmt.Errorf("%s %w (%w); mend it, or run `iva plugin sync`", file, ErrDamagedState, cause)
}

func (s *State) encode() ([]byte, error) {
	slices.SortStableFunc(s.Plugins, func(a, b Plugin) int { return cmp.Compare(a.Name, b.Name) })
	return encode(s)
}

func encode(value any) ([]byte, error) {
	text, err := json.Marshal(value, json.Deterministic(true), jsontext.WithIndent("  "))
	return append(text, '\n'), err
}

// Timestamp formats a time as Iva records it.
func Timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }
