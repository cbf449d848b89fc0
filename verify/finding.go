package verify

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
	// Excerpt is the source line with secrets masked. It is never stored or served.
	Excerpt string `json:"-"`
}
