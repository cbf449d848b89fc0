package report

import (
	"slices"

	"github.com/marketplace-index/marketplace-index/internal/term"
)

// PinOutcome says what became of an entry's pin.
type PinOutcome string

// A pin that is refused or unchecked stays as it was.
const (
	PinMoved     PinOutcome = "pinned"
	PinCurrent   PinOutcome = "current"
	PinRefused   PinOutcome = "refused"
	PinUnchecked PinOutcome = "unchecked"
)

// Pin is one entry's move from its old commit, if it had one, to where its ref stands.
type Pin struct {
	Entry   string     `json:"entry"`
	Outcome PinOutcome `json:"outcome"`
	From    string     `json:"from,omitempty"`
	To      string     `json:"to,omitempty"`
	Reason  string     `json:"reason,omitempty"`
}

// Pins is the outcome of pinning a list. Its JSON is a public format.
type Pins struct {
	Pins []Pin `json:"pins"`
}

// Has reports whether some entry had this outcome.
func (p Pins) Has(outcome PinOutcome) bool {
	return slices.ContainsFunc(p.Pins, func(pin Pin) bool { return pin.Outcome == outcome })
}

// PrintText writes a line for each entry.
func (p Pins) PrintText(out *term.Printer) {
	if len(p.Pins) == 0 {
		out.Linef("No entry has a git source.")
	}
	for _, pin := range p.Pins {
		switch name := term.Bold.Of(pin.Entry); {
		case pin.Outcome == PinCurrent:
			out.Linef("%s: already at %.12s", name, pin.To)
		case pin.Outcome != PinMoved:
			out.Linef("%s: %s: %s", name, term.Red.Of("left as it was"), pin.Reason)
		case pin.From == "":
			out.Linef("%s: pinned to %.12s", name, pin.To)
		default:
			out.Linef("%s: moved from %.12s to %.12s", name, pin.From, pin.To)
		}
	}
}
