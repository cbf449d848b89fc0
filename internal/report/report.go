// Package report shows verdicts and findings to people and to programs.
package report

import (
	"slices"

	"github.com/marketplace-index/marketplace-index/verify"
)

// Report is the outcome of a lint. Its JSON is a public format.
type Report struct {
	Marketplace string  `json:"marketplace"`
	Entries     []Entry `json:"entries"`
	// Findings are those of the list and of all its entries.
	Findings []verify.Finding `json:"findings"`
}

// Entry is one entry's result. Its findings are in the report's.
type Entry struct {
	verify.Result
	Commit string `json:"commit,omitempty"`
}

// Count returns the number of findings of a severity.
func (r *Report) Count(severity verify.Severity) (n int) {
	for _, finding := range r.Findings {
		if finding.Severity == severity {
			n++
		}
	}
	return n
}

// HasUnknown reports whether some entry could not be checked.
func (r *Report) HasUnknown() bool {
	return slices.ContainsFunc(r.Entries, func(e Entry) bool {
		return e.Clients[verify.Iva] == verify.Unknown || e.Clients[verify.Codex] == verify.Unknown
	})
}
