package datadir

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/marketplace-index/marketplace-index/internal/durable"
	"github.com/marketplace-index/marketplace-index/internal/term"
)

// Repair is [Dir.Change] for a state or ledger that may be damaged. A damaged
// file is kept under another name, and edit gets what could be saved of it.
func (d Dir) Repair(ctx context.Context, tell func(message string), edit func(*Change) error) error {
	var kept []string
	read := func(c *Change) (err error) {
		kept, err = c.salvage()
		return err
	}
	if err := d.transact(ctx, tell, read, edit); err != nil {
		return err
	}
	for _, message := range kept {
		tell(message)
	}
	return nil
}

func (c *Change) salvage() (kept []string, err error) {
	c.Ledger, err = c.dir.readLedger()
	ledgerLost := errors.Is(err, ErrDamagedState)
	if ledgerLost {
		backup := corruptName(c.dir.LedgerFile())
		kept = append(kept, "the ledger was damaged and starts anew; the old file is "+backup)
		c.Ledger, err = newLedger(), c.keepCopy(c.dir.LedgerFile(), backup)
	}
	if err != nil {
		return nil, err
	}
	c.State, err = c.dir.ReadState()
	if errors.Is(err, ErrDamagedState) {
		backup := corruptName(c.dir.StateFile())
		err = errors.Join(c.salvageState(), c.keepCopy(c.dir.StateFile(), backup))
		kept = append(kept, fmt.Sprintf("plugins.json was damaged; %s saved; the old file is %s",
			term.Count(len(c.State.Plugins), "record was", "records were"), backup))
	}
	if err != nil {
		return nil, err
	}
	if err = c.begin(); ledgerLost {
		c.oldLedger = nil
	}
	return kept, err
}

// corruptName is the name under which Iva's own CLI would keep the file.
func corruptName(path string) string {
	return path + ".corrupt-" + strings.NewReplacer(":", "-", ".", "-").Replace(Timestamp(time.Now()))
}

// keepCopy copies, since moving plugins.json would leave a moment without one.
func (c *Change) keepCopy(path, backup string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return c.write(backup, text)
}

// salvageState takes what the damaged text still says, and the rest from the
// ledger. That may be out of date, so it gives no trust.
func (c *Change) salvageState() error {
	text, err := durable.ReadText(c.dir.StateFile())
	c.State = salvageText(text)
	if c.State.Marketplaces == nil {
		c.State.Marketplaces = c.Ledger.Marketplaces
	}
	for name, origin := range c.Ledger.Plugins {
		if _, err := os.Lstat(c.dir.Plugin(name)); err == nil && c.State.Find(name) == nil && origin.Record.Name == name {
			origin.Record.Trusted = false
			c.State.Put(origin.Record)
		}
	}
	return err
}

// salvageText reads what people and power cuts leave: stray commas, a bad value, a cut-off end.
func salvageText(text []byte) *State {
	text = regexp.MustCompile(`("(?:[^"\\\n]|\\.)*")|(?:,\s*)+([,}\]])`).ReplaceAll(text, []byte("$1$2"))
	if whole := new(State); json.Unmarshal(text, whole) == nil {
		return whole
	}
	state := &State{}
	if _, rest, found := bytes.Cut(text, []byte(`"marketplaces"`)); found && !decodeStart(bytes.TrimLeft(rest, ": \t\r\n"), &state.Marketplaces) {
		state.Marketplaces = nil
	}
	for at, char := range text {
		var record Plugin
		if char == '{' && decodeStart(text[at:], &record) && record.Source+record.Digest != "" && IsPluginName(record.Name) && state.Find(record.Name) == nil {
			state.Put(record)
		}
	}
	return state
}

func decodeStart(text []byte, into any) bool {
	return json.UnmarshalDecode(jsontext.NewDecoder(bytes.NewBuffer(text)), into) == nil
}
