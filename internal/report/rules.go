package report

import (
	"fmt"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/verify"
)

// PrintRules lists rules, one a line.
func PrintRules(out *term.Printer, rules []*verify.Rule) {
	rows := [][]term.Text{term.Heading("RULE", "SEVERITY", "WHAT IT FINDS")}
	for _, r := range rules {
		rows = append(rows, []term.Text{term.Bold.Of(r.ID), term.Plain(string(usualSeverity(r))), term.Plain(r.Title)})
	}
	out.Table(rows)
}

// PrintRule explains one rule.
func PrintRule(out *term.Printer, r *verify.Rule) {
	out.Linef("%s: %s\n\n%s\n", term.Bold.Of(r.ID), r.Title, r.Explanation)
	for _, fact := range facts(r) {
		out.Linef("%s %s", term.Bold.Of(fact.label+":"), fact.text)
	}
}

// PrintRulesPage writes the rules' page of the manual, in Markdown.
func PrintRulesPage(out *term.Printer, rules []*verify.Rule) {
	out.Linef("# Rules\n\n<!-- Generated: go run ./cmd/marketplace-index explain --format markdown > docs/rules.md -->\n")
	out.Linef("`marketplace-index explain RULE` prints one of these. [Linting](lint.md) says how severities are chosen and changed.\n")
	out.Linef("| Rule | Severity | What it finds |\n|-|-|-|")
	for _, r := range rules {
		out.Linef("| [%s](#%s) | %s | %s |", r.ID, r.ID, usualSeverity(r), r.Title)
	}
	for _, r := range rules {
		out.Linef("\n## %s\n\n%s. %s\n", r.ID, r.Title, r.Explanation)
		for _, fact := range facts(r) {
			out.Linef("- **%s:** %s", fact.label, fact.text)
		}
	}
}

type fact struct{ label, text string }

func facts(r *verify.Rule) (all []fact) {
	if len(r.Effects) > 0 {
		all = append(all, fact{"At worst", Effects(r.Effects)})
	}
	return append(all, fact{"Severity", severityOf(r)}, fact{"Remedy", r.Remedy})
}

func usualSeverity(r *verify.Rule) verify.Severity { return r.Finding("").Severity }

func severityOf(r *verify.Rule) string {
	clients, usual := inOrder(r.Effects), usualSeverity(r)
	titles := make([]string, len(clients))
	for i, client := range clients {
		titles[i] = client.Title()
	}
	switch {
	case usual == verify.Error:
		return fmt.Sprintf("error where it affects a client that the entry is written for (%s); otherwise a note.", strings.Join(titles, ", "))
	case r.Finding("").Grade(clients, true) == verify.Error:
		return fmt.Sprintf("%s; an error when `--client` demands %s.", usual, strings.Join(titles, " or "))
	}
	return string(usual) + "."
}
