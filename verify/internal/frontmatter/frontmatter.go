// Package frontmatter reads the YAML block at the top of a Markdown file as
// leniently as the clients do. It never expands aliases.
package frontmatter

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// MaxBytes is how far into a file its frontmatter may reach.
const MaxBytes = 64 << 10

// BOM is the byte order mark that some editors put at the start of a file.
const BOM = "\ufeff"

// Field is a top-level key with a scalar value.
type Field struct {
	Text string
	// Offset is where the key's line starts in the file.
	Offset int
}

// Matter is what a file's frontmatter says.
type Matter struct {
	Name, Description Field
	// Fault is set when the block is absent or is not the YAML that Codex accepts.
	// The fields then hold what a reading line by line finds.
	Fault *Fault
}

// Fault says where and why frontmatter does not parse.
type Fault struct {
	Offset  int
	Message string
}

// Head reads little more of r than its frontmatter.
func Head(r io.Reader) ([]byte, error) {
	var head []byte
	for size := 2 << 10; ; size = min(size*4, MaxBytes) {
		known := len(head)
		head = slices.Grow(head, size-known)[:size]
		n, err := io.ReadFull(r, head[known:])
		head = head[:known+n]
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return head, nil
		}
		whole := head[:bytes.LastIndexByte(head, '\n')+1]
		if start, end := block(whole); err != nil || size == MaxBytes || start == 0 || end > 0 {
			return head, err
		}
	}
}

// block finds the text between the fences. Start is 0 without an opening fence, end without a closing one.
func block(data []byte) (start, end int) {
	offset := 0
	for line := range bytes.Lines(data) {
		text := line
		if offset == 0 {
			text = bytes.TrimPrefix(line, []byte(BOM))
		}
		switch fence := string(bytes.TrimSpace(text)) == "---"; {
		case offset == 0 && !fence:
			return 0, 0
		case offset == 0:
			start = len(line)
		case fence:
			return start, offset
		}
		offset += len(line)
	}
	return start, 0
}

// Parse reads the frontmatter at the start of data.
func Parse(data []byte) Matter {
	start, end := block(data)
	switch {
	case start == 0:
		return Matter{Fault: &Fault{Message: whyNoFence(data)}}
	case end == 0 && len(data) >= MaxBytes:
		return Matter{Fault: &Fault{Message: fmt.Sprintf("the frontmatter is longer than %d KiB", MaxBytes>>10)}}
	case end == 0:
		return Matter{Fault: &Fault{Message: "the frontmatter has no closing --- line"}}
	}
	lines := split(string(data[start:end]), start)
	if isPlain(lines) {
		return byLine(lines)
	}
	matter, fault := byYAML(lines)
	if fault != nil {
		matter = byLine(lines)
		matter.Fault = fault
	}
	return matter
}

func whyNoFence(data []byte) string {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")):
		return "the file is saved as UTF-16, not UTF-8"
	case bytes.HasPrefix(data, []byte("---\r")):
		return "the file's lines end in a bare carriage return"
	}
	return "the file does not start with a --- line"
}

// line is one line of the block, taken as `key: value` where it has that form.
type line struct {
	offset, indent   int
	text, key, value string
}

func split(text string, offset int) []line {
	lines := make([]line, 0, strings.Count(text, "\n"))
	for raw := range strings.Lines(text) {
		l := line{offset: offset, text: strings.TrimSuffix(strings.TrimSuffix(raw, "\n"), "\r")}
		body := strings.TrimLeft(l.text, " ")
		l.indent = len(l.text) - len(body)
		if key, value, ok := strings.Cut(body, ":"); ok && (value == "" || value[0] == ' ') {
			l.key, l.value = key, strings.Trim(value, " ")
		}
		lines = append(lines, l)
		offset += len(raw)
	}
	return lines
}

func (m *Matter) field(key string) *Field {
	switch key {
	case "name":
		return &m.Name
	case "description":
		return &m.Description
	}
	return nil
}
