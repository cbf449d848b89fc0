package jsondoc

import (
	"bytes"
	"unicode/utf8"
)

// Limits on one document.
const (
	MaxBytes = 8 << 20
	MaxDepth = 100
	// MaxValues bounds memory, since a value can take two bytes of a file and a hundred to hold.
	MaxValues = 500_000
)

// Cause says what is wrong with a document.
type Cause string

// Parsing goes on after the first five causes and stops at the others.
const (
	BOM           Cause = "bom"
	Comment       Cause = "comment"
	TrailingComma Cause = "trailing-comma"
	BadUTF8       Cause = "bad-utf-8"
	RepeatedKey   Cause = "repeated-key"
	UTF16         Cause = "utf-16"
	Syntax        Cause = "syntax"
	PastLimit     Cause = "past-limit"
)

// Fault is one departure from strict JSON. Deleting the span of a BOM, Comment
// or TrailingComma repairs it; the span of a RepeatedKey is the later key.
type Fault struct {
	Cause Cause
	Span
	Message string
}

var bom = []byte("\ufeff")

// Line returns the line that holds offset, without its line end or a byte order mark.
func Line(data []byte, offset int) Span {
	offset = min(max(offset, 0), len(data))
	line := Span{Start: bytes.LastIndexByte(data[:offset], '\n') + 1, End: len(data)}
	if line.Start == 0 && bytes.HasPrefix(data, bom) {
		line.Start = len(bom)
	}
	if n := bytes.IndexByte(data[line.Start:], '\n'); n >= 0 {
		line.End = line.Start + n
	}
	line.End = line.Start + len(bytes.TrimRight(data[line.Start:line.End], "\r"))
	return line
}

// Position returns the line and the column, in characters, of offset. Both start at 1.
func Position(data []byte, offset int) (line, column int) {
	before := bytes.TrimPrefix(data[:min(max(offset, 0), len(data))], bom)
	start := bytes.LastIndexByte(before, '\n') + 1
	return bytes.Count(before, []byte("\n")) + 1, utf8.RuneCount(before[start:]) + 1
}
