package jsondoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Document is a parsed file.
type Document struct {
	// Root holds as much as could be read, and is nil if nothing could.
	Root *Value
	// Faults is in file order, and empty for strict JSON. It holds at most maxFaults of one cause.
	Faults []Fault
	// Values counts those that were read.
	Values int
}

const maxFaults = 1000

// Parse reads data. Spans count bytes from its start.
func Parse(data []byte) *Document {
	if len(data) > MaxBytes {
		return refused(PastLimit, fmt.Sprintf("the file is larger than %d MiB", MaxBytes>>20))
	}
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return refused(UTF16, "the file is saved as UTF-16, not UTF-8")
	}
	doc := parse(data, nil)
	if slices.ContainsFunc(doc.Faults, func(f Fault) bool { return f.Cause == Syntax }) {
		doc = parse(blankExtras(data))
	}
	slices.SortStableFunc(doc.Faults, func(a, b Fault) int { return a.Start - b.Start })
	return doc
}

// Fault returns the first fault whose cause is not among those tolerated.
func (d *Document) Fault(tolerated ...Cause) (Fault, bool) {
	for _, fault := range d.Faults {
		if !slices.Contains(tolerated, fault.Cause) {
			return fault, true
		}
	}
	return Fault{}, false
}

func refused(cause Cause, message string) *Document {
	return &Document{Faults: []Fault{{Cause: cause, Message: message}}}
}

type parser struct {
	data    []byte
	decoder *jsontext.Decoder
	values  int
	faults  faultList
}

type faultList struct {
	all    []Fault
	counts map[Cause]int
}

func (l *faultList) add(cause Cause, span Span, message string) {
	if l.counts == nil {
		l.counts = map[Cause]int{}
	}
	if l.counts[cause]++; l.counts[cause] <= maxFaults {
		l.all = append(l.all, Fault{cause, span, message})
	}
}

func parse(data []byte, known []Fault) *Document {
	p := parser{data: data, faults: faultList{all: known}}
	p.decoder = jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	root, ok := p.value()
	if rest := bytes.TrimLeft(data[p.decoder.InputOffset():], " \t\r\n"); ok && len(rest) > 0 {
		p.faults.add(Syntax, Span{len(data) - len(rest), len(data)}, "there is more text after the end of the JSON value")
		root.End = 0 // most often a brace too many closed it early
	}
	return &Document{Root: root, Faults: p.faults.all, Values: p.values}
}

var kinds = [256]Kind{'n': Null, 't': Bool, 'f': Bool, '0': Number, '"': String, '[': Array, '{': Object}

// token reads one token and finds where it starts.
func (p *parser) token() (jsontext.Token, Span, bool) {
	before := int(p.decoder.InputOffset())
	token, err := p.decoder.ReadToken()
	if err != nil {
		p.syntax(err)
		return token, Span{}, false
	}
	end := int(p.decoder.InputOffset())
	return token, Span{end - len(bytes.TrimLeft(p.data[before:end], " \t\r\n,:")), end}, true
}

func (p *parser) value() (*Value, bool) {
	token, span, ok := p.token()
	if !ok {
		return nil, false
	}
	if p.values++; p.values > MaxValues {
		p.faults.add(PastLimit, span, fmt.Sprintf("the file holds more than %d values", MaxValues))
		return nil, false
	}
	v := &Value{Span: span, kind: kinds[token.Kind()]}
	if v.Is(Array, Object) {
		v.End = 0
		return v, p.children(v)
	}
	v.text = p.text(token, span)
	return v, true
}

func (p *parser) text(token jsontext.Token, span Span) string {
	text := token.String()
	if strings.ContainsRune(text, utf8.RuneError) && !jsontext.Value(p.data[span.Start:span.End]).IsValid() {
		p.faults.add(BadUTF8, span, "this string is not valid UTF-8")
	}
	return text
}

func (p *parser) children(parent *Value) bool {
	if p.decoder.StackDepth() > MaxDepth {
		p.faults.add(PastLimit, Span{parent.Start, parent.Start + 1}, fmt.Sprintf("values nest more than %d deep", MaxDepth))
		return false
	}
	for next := p.decoder.PeekKind(); next != '}' && next != ']'; next = p.decoder.PeekKind() {
		child, ok := p.child(parent.kind)
		if child != nil {
			parent.children = append(parent.children, child)
		}
		if !ok {
			return false
		}
	}
	for _, repeat := range parent.Repeats() {
		p.faults.add(RepeatedKey, repeat.KeySpan, fmt.Sprintf("the key %.80q is repeated", repeat.Key))
	}
	_, span, ok := p.token()
	parent.End = span.End
	return ok
}

func (p *parser) child(parent Kind) (*Value, bool) {
	if parent == Array {
		return p.value()
	}
	token, span, ok := p.token()
	if !ok {
		return nil, false
	}
	key := p.text(token, span)
	member, ok := p.value()
	if member != nil {
		member.Key, member.KeySpan = key, span
	}
	return member, ok
}

func (p *parser) syntax(err error) {
	offset, message := len(p.data), "the file ends too early"
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, io.EOF):
		offset, message = 0, "the file is empty"
	case errors.As(err, &syntax) && !errors.Is(err, io.ErrUnexpectedEOF):
		offset, message = int(syntax.ByteOffset), syntax.Err.Error()
	}
	p.faults.add(Syntax, Span{offset, min(offset+1, len(p.data))}, message)
}
