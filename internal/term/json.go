package term

import (
	"bufio"
	"fmt"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// JSON prints a value as encoding/json would, indented on a terminal. It streams:
// touching fresh memory is much of what a short command costs.
func (p *Printer) JSON(value any) error {
	p.Statusf("")
	p.mu.Lock()
	defer p.mu.Unlock()
	options := []json.Options{jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false)}
	if p.terminal {
		options = append(options, jsontext.WithIndent("  "))
	}
	out := escapingWriter{bufio.NewWriterSize(p.out, 32<<10)}
	if err := json.MarshalEncode(jsontext.NewEncoder(out, options...), value); err != nil {
		return err
	}
	return out.to.Flush()
}

// escapingWriter covers what JSON lets through: DEL, C1 controls and direction marks.
// The encoder writes whole tokens, so no character is split.
type escapingWriter struct{ to *bufio.Writer }

func (w escapingWriter) Write(encoded []byte) (int, error) {
	var err error
	for rest := encoded; len(rest) > 0 && err == nil; {
		plain := 0
		for plain < len(rest) && rest[plain] <= '~' {
			plain++
		}
		r, size := utf8.DecodeRune(rest[plain:])
		if isUnsafe(r) {
			_, err = fmt.Fprintf(w.to, `%s\u%04x`, rest[:plain], r)
		} else {
			_, err = w.to.Write(rest[:plain+size])
		}
		rest = rest[plain+size:]
	}
	return len(encoded), err
}
