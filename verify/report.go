package verify

import (
	"cmp"
	"slices"

	"github.com/marketplace-index/marketplace-index/verify/rule"
)

func verdict(findings []Finding, c Client) Verdict {
	switch decisive, ok := decide(findings, c); {
	case !ok:
		return Yes
	case decisive.Effects[c] == Unchecked:
		return Unknown
	}
	return No
}

// decide returns the finding at which a client stops first.
func decide(findings []Finding, c Client) (Finding, bool) {
	for _, effect := range []Effect{RefusesList, SkipsEntry, FailsToAdd, Unchecked} {
		if i := slices.IndexFunc(findings, func(f Finding) bool { return f.Effects[c] == effect }); i >= 0 {
			return findings[i], true
		}
	}
	return Finding{}, false
}

// Reason returns the finding that decides a verdict of no or unknown.
func Reason(r Result, c Client) (Finding, bool) { return decide(r.Findings, c) }

// WrittenFor returns the clients whose losses are errors by default: Iva and Codex
// for a plugin with an Agent Plugins manifest, Codex alone for another, and OpenChamber for an extension.
func (r Result) WrittenFor() []Client {
	return slices.DeleteFunc(r.judges(), func(c Client) bool { return c == Iva && r.Format != FormatPortable })
}

// Regrade returns a copy of findings in which every loss in a demanded client is
// an error, and what concerns only other clients is a note. With none demanded it changes nothing.
func Regrade(findings []Finding, demanded ...Client) []Finding {
	findings = slices.Clone(findings)
	for i, f := range findings {
		if len(demanded) > 0 {
			findings[i].Severity = f.Grade(demanded, true)
		}
	}
	return findings
}

// Report returns the findings of a list and its results in file order, each cause
// once, graded for the demanded clients if there are any. A nil list has none of its own.
func (l *List) Report(results []Result, demanded ...Client) []Finding {
	var findings []Finding
	if l != nil {
		findings = slices.Clone(l.Findings)
	}
	if !slices.ContainsFunc(results, func(r Result) bool { return r.Format == FormatPortable }) {
		for i, f := range findings {
			findings[i].Severity = f.Grade([]Client{Codex}, false)
		}
	}
	for _, r := range results {
		findings = append(findings, r.Findings...)
	}
	findings = slices.DeleteFunc(Regrade(findings, demanded...), func(f Finding) bool { return f.Rule == rule.ListRefused.ID })
	slices.SortStableFunc(findings, byPosition)
	// Entries that share a folder share its faults.
	return slices.CompactFunc(findings, func(a, b Finding) bool { return byPosition(a, b) == 0 && a.Severity == b.Severity })
}

func byPosition(a, b Finding) int {
	return cmp.Or(
		cmp.Compare(a.Repository, b.Repository), cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column,
		cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Message, b.Message),
	)
}
