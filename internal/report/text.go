package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/verify"
)

// PrintText writes the report for a person: findings, then entries, then a tally.
func (r *Report) PrintText(out *term.Printer) {
	for _, finding := range r.Findings {
		PrintFinding(out, finding)
		out.Linef("")
	}
	rows := [][]term.Text{term.Heading("ENTRY", "VERSION", "IVA", "CODEX", "CONTENTS")}
	for _, entry := range r.Entries {
		rows = append(rows, []term.Text{
			term.Bold.Of(term.Shorten(entry.Name, 64)), term.Plain(term.Shorten(entry.Version, 16)),
			Verdict(entry.Clients[verify.Iva]), Verdict(entry.Clients[verify.Codex]), term.Plain(term.Shorten(entry.Contents.Summary(), 60)),
		})
	}
	out.Table(rows)
	out.Linef("\n%s, %s, %s", term.Count(len(r.Entries), "entry", "entries"),
		term.Count(r.Count(verify.Error), "error", "errors"), term.Count(r.Count(verify.Warning), "warning", "warnings"))
}

// PrintFinding writes one finding, in the form that editors jump from.
func PrintFinding(out *term.Printer, finding verify.Finding) {
	style := map[verify.Severity]term.Style{verify.Error: term.Red, verify.Warning: term.Yellow}[finding.Severity]
	out.Linef("%s: %s: %s %s", term.Bold.Of(finding.Position()), style.Of(string(finding.Severity)), finding.Message, term.Faint.Of("["+finding.Rule+"]"))
	if finding.Remedy != "" {
		out.Linef("  %s", finding.Remedy)
	}
}

// Verdict colours a verdict.
func Verdict(verdict verify.Verdict) term.Text {
	return map[verify.Verdict]term.Style{verify.Yes: term.Green, verify.No: term.Red, verify.Unknown: term.Yellow}[verdict].Of(string(verdict))
}

// Verdicts names each client with its verdict.
func Verdicts(verdicts verify.Verdicts) string {
	var parts []string
	for _, client := range slices.Sorted(maps.Keys(verdicts)) {
		parts = append(parts, fmt.Sprintf("%s: %s", client, verdicts[client]))
	}
	return strings.Join(parts, ", ")
}

// Target says where an entry's files live.
func Target(target verify.Target) string {
	switch target.Kind {
	case verify.TargetLocal:
		return "./" + strings.TrimPrefix(target.Path+"/", "./") + " in the list"
	case verify.TargetGit:
		return strings.TrimSuffix(strings.TrimSuffix(target.URL+"//"+cmp.Or(target.Path, "."), "//.")+"@"+cmp.Or(target.SHA, target.Ref), "@")
	case verify.TargetNPM:
		return strings.TrimSuffix("npm package "+target.Package+"@"+target.Version, "@")
	default:
		return ""
	}
}
