package protocol

import (
	"errors"
	"io"
	"strings"

	"github.com/go-git/go-git/v6/plumbing/format/pktline"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
)

// maxRefBytes bounds a listing of refs. A server of version 0 lists them all.
const maxRefBytes = 64 << 20

// ErrUnwanted is a server's refusal to send an object, which it may not have.
var ErrUnwanted = errors.New("the server does not offer the object")

// serverError is a server's own account of a failure.
type serverError struct{ text string }

func (e *serverError) Error() string { return "the server reports an error" + e.text }

// reply is what a server sent, within a limit.
type reply struct {
	from        io.Reader
	read, limit int64
	// discreet withholds the server's words, which may repeat the credentials it got.
	discreet bool
	failure  error // of the transport, or the limit
}

func (c *Conn) reply(r io.Reader, limit int64) *reply {
	return &reply{from: r, limit: limit, discreet: c.Private()}
}

func (r *reply) Read(p []byte) (int, error) {
	if r.read > r.limit {
		r.failure = fault.New(fault.ErrTooLarge, "the server's reply is larger than %d MiB", r.limit>>20)
		return 0, r.failure
	}
	n, err := r.from.Read(p)
	r.read += int64(n)
	if err != nil && !errors.Is(err, io.EOF) {
		r.failure = err
	}
	return n, err
}

// line reads a line of text. It is not ok at the flush or delimiter that ends a section.
func (r *reply) line() (text string, ok bool, err error) {
	length, payload, err := pktline.ReadLine(r)
	if err != nil {
		return "", false, r.explain(err)
	}
	return strings.TrimSuffix(string(payload), "\n"), length >= pktline.LenSize, nil
}

// section gives visit each line up to the end of a section.
func (r *reply) section(visit func(line string) error) error {
	for {
		line, ok, err := r.line()
		if !ok {
			return err
		}
		if err := visit(line); err != nil {
			return err
		}
	}
}

// explain words an error of go-git's decoders, whose own texts hold the server's bytes.
func (r *reply) explain(err error) error {
	if r.failure != nil {
		return r.failure
	}
	if said, ok := errors.AsType[*pktline.ErrorLine](err); ok {
		return r.objection(said.Text)
	}
	if said, ok := strings.CutPrefix(err.Error(), "unexpected error: "); ok {
		return r.objection(said)
	}
	if r.read > 0 && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)) {
		return fault.ErrInterrupted
	}
	return ErrUnspoken
}

func (r *reply) objection(text string) error {
	switch {
	// The words of git, and of JGit.
	case strings.Contains(text, "not our ref"), strings.HasPrefix(text, "want ") && strings.HasSuffix(text, "not valid"):
		return ErrUnwanted
	// The words of git daemon.
	case strings.Contains(text, "repository not exported"), strings.Contains(text, "no such repository"):
		return fault.New(fault.ErrNotFound, "the server has no such repository")
	case r.discreet:
		return &serverError{}
	}
	return &serverError{": " + fault.Quote(text)}
}
