package term

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/term"
)

// Style is a terminal attribute.
type Style string

// The styles in use.
const (
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
)

// Text is cleaned text that may carry a style.
type Text struct {
	plain string
	style Style
}

// Of styles a text. The style shows only on a terminal.
func (s Style) Of(text string) Text { return Text{plain: Clean(text), style: s} }

// Plain is a text without a style.
func Plain(text string) Text { return Text{plain: Clean(text)} }

// Printer writes to one stream, and is safe for concurrent use.
type Printer struct {
	out      io.Writer
	terminal bool
	colour   bool

	mu         sync.Mutex
	statusLine bool
	err        error
}

// NewPrinter uses colour and status lines only when out is a terminal.
func NewPrinter(out io.Writer) *Printer {
	file, isFile := out.(*os.File)
	terminal := isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	return &Printer{out: out, terminal: terminal, colour: terminal && os.Getenv("NO_COLOR") == ""}
}

// Err returns the first failure to write.
func (p *Printer) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

// Linef prints a line. The format is ours; every argument is cleaned.
func (p *Printer) Linef(format string, args ...any) {
	p.write(fmt.Sprintf(format, p.cleaned(args)...)+"\n", false)
}

// Lines prints a message of ours that may span lines, such as an error.
func (p *Printer) Lines(message string) {
	indent := ""
	for line := range strings.SplitSeq(message, "\n") {
		// The indent keeps a line end inside quoted text from faking a line of ours.
		p.Linef(indent+"%s", line)
		indent = "  "
	}
}

// Verbatim prints data that must stay exact in a pipe, such as a patch. On a terminal it is cleaned.
func (p *Printer) Verbatim(data string) {
	if !p.terminal {
		p.write(data, false)
		return
	}
	for line := range strings.Lines(data) {
		p.Linef("%s", strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))
	}
}

// Statusf shows a passing line on a terminal. The next output replaces it.
func (p *Printer) Statusf(format string, args ...any) {
	if p.terminal {
		p.write(fmt.Sprintf(format, p.cleaned(args)...), format != "")
	}
}

// Table prints rows in columns.
func (p *Printer) Table(rows [][]Text) {
	widths := map[int]int{}
	for _, row := range rows {
		for column, cell := range row {
			widths[column] = max(widths[column], utf8.RuneCountInString(cell.plain))
		}
	}
	var table strings.Builder
	for _, row := range rows {
		var line strings.Builder
		for column, cell := range row {
			line.WriteString(p.render(cell))
			line.WriteString(strings.Repeat(" ", widths[column]-utf8.RuneCountInString(cell.plain)+2))
		}
		table.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	p.write(table.String(), false)
}

func (p *Printer) cleaned(args []any) []any {
	clean := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case Text:
			clean[i] = p.render(arg)
		case int, int64, float64:
			clean[i] = arg
		default:
			clean[i] = Clean(fmt.Sprint(arg))
		}
	}
	return clean
}

func (p *Printer) render(text Text) string {
	if !p.colour || text.style == "" || text.plain == "" {
		return text.plain
	}
	return "\x1b[" + string(text.style) + "m" + text.plain + "\x1b[0m"
}

func (p *Printer) write(text string, isStatus bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.statusLine {
		text = "\r\x1b[K" + text
	}
	p.statusLine = isStatus
	if _, err := io.WriteString(p.out, text); p.err == nil {
		p.err = err
	}
}

// Heading is the first row of a table.
func Heading(titles ...string) []Text {
	cells := make([]Text, len(titles))
	for i, title := range titles {
		cells[i] = Faint.Of(title)
	}
	return cells
}
