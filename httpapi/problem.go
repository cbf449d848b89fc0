package httpapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/indexer"
)

// maxChoices bounds the reply about a name that very many lists share.
const maxChoices = 100

// ProblemError is an error reply, as in RFC 9457.
type ProblemError struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
	// Choices are unambiguous forms of an ambiguous name.
	Choices []string `json:"choices,omitempty"`
	// Suggestions are names like an unknown one.
	Suggestions []string `json:"suggestions,omitempty"`
}

func (p *ProblemError) Error() string { return p.Detail }

func newProblem(status int, format string, args ...any) *ProblemError {
	return &ProblemError{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: fmt.Sprintf(format, args...)}
}

func ambiguous(name string, choices []string) *ProblemError {
	p := newProblem(http.StatusConflict, "%q fits %d marketplaces; ask for one of the choices", name, len(choices))
	p.Choices = choices[:min(len(choices), maxChoices)]
	return p
}

func (a *api) problemFor(r *http.Request, err error) *ProblemError {
	if p, ok := errors.AsType[*ProblemError](err); ok {
		return p
	}
	if e, ok := errors.AsType[*indexer.AmbiguousError](err); ok {
		return ambiguous(e.Name, e.Choices)
	}
	if e, ok := errors.AsType[*indexer.UnknownError](err); ok {
		p := newProblem(http.StatusNotFound, "%s", e)
		p.Suggestions = e.Suggestions
		return p
	}
	switch {
	case errors.Is(err, cache.ErrNotFound):
		return newProblem(http.StatusNotFound, "the index holds no such thing")
	case errors.Is(err, cache.ErrBadCursor):
		return newProblem(http.StatusBadRequest, "cursor is %s", cache.ErrBadCursor)
	case errors.Is(r.Context().Err(), context.Canceled):
		return newProblem(http.StatusServiceUnavailable, "the request was cancelled")
	}
	// The cause may name files on this machine.
	a.log.ErrorContext(r.Context(), "request failed", "path", r.URL.Path, "error", err)
	if errors.Is(err, cache.ErrDamaged) {
		return newProblem(http.StatusServiceUnavailable, "the index is being rebuilt")
	}
	return newProblem(http.StatusInternalServerError, "the index cannot be read; its log has the cause")
}

func (p *ProblemError) write(w http.ResponseWriter) {
	body, _ := json.Marshal(p) // strings and a number always encode
	w.Header().Set("Cache-Control", "no-store")
	send(w, p.Status, "application/problem+json", append(body, '\n'))
}
