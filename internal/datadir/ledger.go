package datadir

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"github.com/go-json-experiment/json"

	"github.com/marketplace-index/marketplace-index/internal/durable"
	"github.com/marketplace-index/marketplace-index/internal/source"
)

const ledgerVersion = 1

// Ledger is what we know beyond plugins.json. Iva's own CLI never touches it, so
// on every read it is brought in line with what that CLI may have done since.
type Ledger struct {
	Version int `json:"version"`
	// Marketplaces copies the state's, against its damage.
	Marketplaces []string `json:"marketplaces"`
	// Plugins has every name that was ever installed from a source.
	Plugins map[string]Origin `json:"plugins"`
}

// Origin says where a name's plugin came from, and so whose its settings and data are.
type Origin struct {
	// Record is the name's latest record that had a source. It outlives removal.
	Record Plugin `json:"record"`
	// List is the source of the list that named the plugin, without credentials.
	List string `json:"list,omitempty"`
	// Tree is the git hash of the files as published, before any conversion.
	Tree      string `json:"tree,omitempty"`
	Converted bool   `json:"converted,omitzero"`
	// Entry is the list's entry, which a conversion reads when there is no manifest.
	Entry string `json:"entry,omitempty"`
}

// Repository identifies the repository or folder of a source, whatever its spelling, subfolder and ref.
func Repository(sourceText string) string {
	src, err := source.Parse(sourceText)
	if err != nil {
		return sourceText
	}
	return source.RepoKey(cmp.Or(src.Folder, src.URL))
}

func newLedger() *Ledger { return &Ledger{Version: ledgerVersion, Plugins: map[string]Origin{}} }

func (d Dir) readLedger() (*Ledger, error) {
	text, err := durable.ReadText(d.LedgerFile())
	if errors.Is(err, fs.ErrNotExist) {
		return newLedger(), nil
	}
	if err != nil {
		return nil, err
	}
	ledger := newLedger()
	err = json.Unmarshal(text, ledger)
	switch {
	case ledger.Version > ledgerVersion:
		return nil, fmt.Errorf("%s was written by a newer version of this program; upgrade it", d.LedgerFile())
	case err != nil:
		return nil, damaged(d.LedgerFile(), err)
	case ledger.Plugins == nil:
		ledger.Plugins = map[string]Origin{}
	}
	return ledger, nil
}

// follow drops each fact that the state's records no longer bear out.
func (l *Ledger) follow(state *State) {
	l.Marketplaces = state.Marketplaces
	for _, record := range state.Installed() {
		if record.Source == "" {
			continue
		}
		origin := l.Plugins[record.Name]
		if Repository(origin.Record.Source) != Repository(record.Source) {
			origin = Origin{}
		}
		if origin.Record.Marketplace != record.Marketplace {
			origin.List = ""
		}
		if origin.Record.Digest != record.Digest {
			origin.Tree = ""
		}
		origin.Record = record
		l.Plugins[record.Name] = origin
	}
}
