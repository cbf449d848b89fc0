package report

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/verify"
)

var annotationLevels = map[verify.Severity]string{verify.Error: "error", verify.Warning: "warning", verify.Note: "notice"}

// PrintAnnotations writes GitHub Actions workflow commands, errors first because GitHub shows only the first few.
func (r *Report) PrintAnnotations(out *term.Printer, withNotes bool) {
	locate := r.placer()
	for _, f := range r.worstFirst(withNotes) {
		at, message := locate(f)
		properties := "title=" + escapeProperty(strings.TrimSuffix(f.Rule+": "+f.Entry, ": "))
		switch {
		case r.FromTop != "":
			properties = at.properties() + properties
		case f.Repository == "": // the file is not one of the workflow's checkout
			message = f.Position() + ": " + message
		}
		out.Linef("::%s %s::%s", annotationLevels[f.Severity], properties, escapeLines(append([]string{message}, advice(f.Finding)...)...))
	}
	if r.Base != nil {
		for _, change := range r.Base.Changes {
			out.Linef("::notice title=Changed for users::%s", escapeLines(change.subject()+": "+change.Message))
		}
	}
	out.Linef("%s", r.tally())
}

func (p place) properties() string {
	text := "file=" + escapeProperty(p.file) + ","
	if p.line > 0 {
		text += fmt.Sprintf("line=%d,", p.line)
	}
	if p.column > 0 {
		text += fmt.Sprintf("col=%d,", p.column)
	}
	return text
}

func escapeLines(lines ...string) string {
	for i, line := range lines {
		lines[i] = strings.ReplaceAll(term.Clean(line), "%", "%25")
	}
	return strings.Join(lines, "%0A")
}

func escapeProperty(text string) string {
	return strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C").Replace(text)
}

// AppendSummary adds the report to the file of a GitHub job summary.
func (r *Report) AppendSummary(name string, withNotes bool) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(r.Summary(withNotes))
	return errors.Join(err, file.Close())
}

// Summary returns the report as Markdown.
func (r *Report) Summary(withNotes bool) string {
	var page strings.Builder
	fmt.Fprintf(&page, "## %s\n\n%s\n\n", markdownText(cmp.Or(r.Marketplace, "marketplace-index lint")), markdownText(r.tally()))
	var findings, changes, entries [][]string
	for _, f := range r.worstFirst(withNotes) {
		findings = append(findings, []string{string(f.Severity), f.Rule, f.Entry, f.from(r.FromTop).Position(), f.Message, strings.Join(advice(f.Finding), " ")})
	}
	writeTable(&page, "Findings", []string{"Severity", "Rule", "Entry", "Place", "Message", "Effect and remedy"}, findings)
	if r.Base != nil {
		for _, change := range r.Base.Changes {
			changes = append(changes, []string{change.subject(), change.Message})
		}
		writeTable(&page, "Changed for users", []string{"Entry", "Change"}, changes)
	}
	clients, titles := r.clients(), []string{"Entry", "Version"}
	for _, client := range clients {
		titles = append(titles, client.Title())
	}
	for _, entry := range r.Entries {
		row := []string{entry.Name, entry.Version}
		for _, client := range clients {
			row = append(row, string(entry.Clients[client]))
		}
		entries = append(entries, row)
	}
	writeTable(&page, "Entries", titles, entries)
	return page.String()
}

// maxTableBytes keeps three tables inside the 1 MiB past which GitHub drops a whole summary.
const maxTableBytes = 300_000

func writeTable(page *strings.Builder, title string, header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	limit := page.Len() + maxTableBytes
	fmt.Fprintf(page, "### %s\n\n| %s |\n%s|\n", title, strings.Join(header, " | "), strings.Repeat("|-", len(header)))
	for i, row := range rows {
		if page.Len() > limit {
			fmt.Fprintf(page, "\nand %d more\n", len(rows)-i)
			break
		}
		for _, cell := range row {
			page.WriteString("| " + markdownText(cell) + " ")
		}
		page.WriteString("|\n")
	}
	page.WriteString("\n")
}

// markdownText escapes whatever could start markup, a link, a mention or a table's next cell.
func markdownText(text string) string {
	const longest = 1000
	var escaped strings.Builder
	for _, r := range term.Clean(term.Shorten(text, longest)) {
		if strings.ContainsRune("\\`*_[]<>|&~$@#:.", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}
