// Package rule holds the table of rules, and the findings that they raise.
//
// A rule says what each client does about a fault. Verdicts, severities, the
// explain command and the rules' documentation all follow from that one table.
package rule

import "slices"

// Client is a program that installs packages.
type Client string

// The clients that get a verdict.
const (
	Iva   Client = "iva"
	Codex Client = "codex"
	// OpenChamber installs extensions, and only they get its verdict.
	OpenChamber Client = "openchamber"
)

// Title returns the client's name as a sentence spells it.
func (c Client) Title() string {
	switch c {
	case Iva:
		return "Iva"
	case Codex:
		return "Codex"
	case OpenChamber:
		return "OpenChamber"
	}
	return string(c)
}

// Severity says how much a finding matters to the list's maintainer.
type Severity string

// An Error stops an entry, or drops one of its parts, in a client that it is written for.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Effect is what a client does about a finding.
type Effect string

// Effects, from the widest loss to the narrowest.
const (
	RefusesList Effect = "refuses-list"
	SkipsEntry  Effect = "skips-entry"
	FailsToAdd  Effect = "fails-to-install"
	DropsPart   Effect = "drops-part"
	Unchecked   Effect = "unchecked"
)

// Blocks reports whether the effect keeps an entry from installing.
func (e Effect) Blocks() bool { return e == RefusesList || e == SkipsEntry || e == FailsToAdd }

// Finding is one fault at one place.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Entry    string   `json:"entry,omitempty"`
	// File is relative to the list's root, or to Repository's root when that is set.
	File       string            `json:"file,omitempty"`
	Repository string            `json:"repository,omitempty"`
	Line       int               `json:"line,omitempty"`
	Column     int               `json:"column,omitempty"` // in characters, from 1
	Message    string            `json:"message"`
	Remedy     string            `json:"remedy,omitempty"`
	Effects    map[Client]Effect `json:"effects,omitempty"`
	// Code is the client's own name for the fault, where it has one.
	Code string `json:"code,omitempty"`
	// Excerpt is the source line with secrets masked. It is never stored or served.
	Excerpt string `json:"-"`
	// Caret is the column within Excerpt, which differs from Column where a long line was cut.
	Caret int `json:"-"`
	// Fix is set where one repair is beyond doubt.
	Fix *Fix `json:"-"`
}

// Fix is a repair to a finding's file. Fixes of one run may overlap; apply the first and check again.
type Fix struct {
	// Text replaces the bytes from Start up to End.
	Start, End int
	Text       string
	// Executable, when set, is instead a file to make executable, relative to the same root as the finding's.
	Executable string
}

// Grade returns the finding's severity for an entry that is written for the given
// clients. Demanded clients were asked for by name, which leaves no loss tolerated.
func (f Finding) Grade(clients []Client, demanded bool) Severity {
	r, known := Lookup(f.Rule)
	if !known {
		return f.Severity
	}
	concerns := func(c Client) bool { return f.Effects[c] != "" }
	loses := func(c Client) bool { return concerns(c) && f.Effects[c] != Unchecked }
	switch {
	case r == ListRefused:
		return Note
	case slices.ContainsFunc(clients, loses) && (demanded || !r.Tolerated):
		return Error
	case len(f.Effects) > 0 && !slices.ContainsFunc(clients, concerns):
		return Note
	}
	return r.Severity
}
