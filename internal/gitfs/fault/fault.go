// Package fault holds the kinds of failure that every layer of gitfs reports, and
// keeps their texts fit to show.
package fault

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/marketplace-index/marketplace-index/internal/source"
)

// The kinds of failure. All but ErrInterrupted are documented in gitfs.
var (
	ErrNotFound = errors.New("not found")
	ErrRefused  = errors.New("refused")
	ErrTooLarge = errors.New("too large")
	ErrOffline  = errors.New("the network is not used offline")
	// ErrInterrupted is a reply that broke off, and so is worth asking for again.
	ErrInterrupted = errors.New("the reply broke off")
)

type failure struct {
	kind error
	text string
}

func (f *failure) Error() string { return f.text }
func (f *failure) Unwrap() error { return f.kind }

// New makes an error that matches kind and reads as the formatted text alone.
func New(kind error, format string, args ...any) error {
	return &failure{kind, fmt.Sprintf(format, args...)}
}

// Quote makes foreign text one short line, without control characters or credentials.
func Quote(text string) string {
	words := strings.FieldsFunc(source.Redact(text), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return fmt.Sprintf("%.200s", strings.ToValidUTF8(strings.Join(words, " "), "?"))
}
