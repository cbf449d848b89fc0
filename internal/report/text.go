package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/verify"
)

var severityStyles = map[verify.Severity]term.Style{verify.Error: term.Red, verify.Warning: term.Yellow}

// PrintText writes the report for a person: entries, then findings with the errors last, then a tally.
func (r *Report) PrintText(out *term.Printer, withNotes bool) {
	if len(r.Entries) > 0 {
		out.Table(r.table())
		out.Linef("")
	}
	r.printPermissions(out)
	for _, f := range r.bySeverity(withNotes, verify.Note, verify.Warning, verify.Error) {
		PrintFinding(out, f.from(r.FromHere))
		out.Linef("")
	}
	r.printChanges(out)
	out.Linef("%s", r.tally())
	for _, hint := range r.hints(withNotes) {
		out.Linef("%s", term.Faint.Of(hint))
	}
}

func (r *Report) table() [][]term.Text {
	clients, titles := r.clients(), []string{"ENTRY", "VERSION"}
	for _, client := range clients {
		titles = append(titles, strings.ToUpper(string(client)))
	}
	rows := [][]term.Text{term.Heading(append(titles, "CONTENTS")...)}
	for _, entry := range r.Entries {
		row := []term.Text{term.Bold.Of(term.Shorten(entry.Name, 64)), term.Plain(term.Shorten(entry.Version, 16))}
		for _, client := range clients {
			row = append(row, Verdict(cmp.Or(entry.Clients[client], "-")))
		}
		rows = append(rows, append(row, term.Plain(term.Shorten(entry.Summary(), 60))))
	}
	return rows
}

func (r *Report) printChanges(out *term.Printer) {
	if r.Base == nil {
		return
	}
	if len(r.Base.Changes) == 0 {
		out.Linef("Nothing changed for users since %s.\n", r.Base.Ref)
		return
	}
	out.Linef("Changed for users since %s:", r.Base.Ref)
	for _, change := range r.Base.Changes {
		out.Linef("  %s: %s", term.Bold.Of(change.subject()), change.Message)
	}
	out.Linef("")
}

func (r *Report) tally() string {
	age := ""
	if r.Base != nil {
		age = "new "
	}
	parts := []string{
		term.Count(len(r.Entries), "entry", "entries"),
		term.Count(r.Count(verify.Error), age+"error", age+"errors"),
		term.Count(r.Count(verify.Warning), age+"warning", age+"warnings"),
	}
	if n := count(r.Entries, Entry.unknown); n > 0 {
		parts = append(parts, fmt.Sprint(n, " not checked"))
	}
	if r.Base != nil && len(r.Base.Known) > 0 {
		parts = append(parts, term.Count(len(r.Base.Known), "finding", "findings")+" already in "+r.Base.Ref)
	}
	if r.Ignored > 0 {
		parts = append(parts, fmt.Sprint(r.Ignored, " ignored by the configuration"))
	}
	return strings.Join(parts, ", ")
}

func (e Entry) unknown() bool {
	return slices.ContainsFunc(inOrder(e.Clients), func(c verify.Client) bool { return e.Clients[c] == verify.Unknown })
}

func count[T any](items []T, matches func(T) bool) (n int) {
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	return n
}

func (r *Report) hints(withNotes bool) (hints []string) {
	if n := count(r.Findings, func(f Finding) bool { return f.Fixable }); n > 0 && r.FromHere != "" {
		hints = append(hints, "--fix can repair "+term.Count(n, "finding", "findings")+"; --diff shows how.")
	}
	if n := r.Count(verify.Note); n > 0 && !withNotes {
		hints = append(hints, "--notes shows "+term.Count(n, "note", "notes")+", such as why a client that an entry is not written for says no.")
	}
	return hints
}

// PrintFinding writes one finding, in the form that editors jump from.
func PrintFinding(out *term.Printer, f verify.Finding) {
	style := severityStyles[f.Severity]
	out.Linef("%s: %s: %s %s", term.Bold.Of(f.Position()), style.Of(string(f.Severity)), f.Message, term.Faint.Of("["+strings.TrimSuffix(f.Rule+": "+f.Code, ": ")+"]"))
	if excerpt := []rune(strings.ReplaceAll(f.Excerpt, "\t", " ")); strings.TrimSpace(f.Excerpt) != "" {
		number, before := strconv.Itoa(f.Line), excerpt[:min(max(f.Caret-1, 0), len(excerpt))]
		out.Linef("  %s %s", term.Faint.Of(number+" |"), string(excerpt))
		out.Linef("  %s %s%s", term.Faint.Of(strings.Repeat(" ", len(number))+" |"), strings.Repeat(" ", cells(term.Clean(string(before)))), style.Of("^"))
	}
	for _, line := range advice(f) {
		out.Linef("  %s", line)
	}
}

// cells is the room that text takes in a terminal.
func cells(text string) (n int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}
