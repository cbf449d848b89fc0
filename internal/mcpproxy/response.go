package mcpproxy

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	eventStream = "text/event-stream"
	// heartbeat keeps a quiet stream inside the idle limits of HTTP clients.
	heartbeat = 15 * time.Second
)

// response writes an outbox to a client: as plain JSON when it holds only answers, else as a stream of events.
type response struct {
	w       http.ResponseWriter
	request *http.Request
	outbox  *outbox
	batch   bool
	// awaited holds the ids of the client's requests.
	awaited []jsontext.Value

	finished  int
	held      []message
	streaming bool
}

// deliver returns once every request has ended, or with false when the client has hung up.
func (r *response) deliver(serverGone <-chan struct{}) bool {
	pulse := time.NewTicker(heartbeat)
	defer pulse.Stop()
	for r.finished < len(r.awaited) {
		select {
		case <-r.outbox.ready:
			r.collect()
		case <-pulse.C:
			r.beat()
		case <-serverGone:
			r.collect()
			r.giveUp()
		case <-r.request.Context().Done():
			return false
		}
	}
	r.conclude()
	return true
}

// follow streams until the client, its session or the server is gone.
func (r *response) follow(sessionEnded, serverGone <-chan struct{}) {
	pulse := time.NewTicker(heartbeat)
	defer pulse.Stop()
	for r.beat(); ; {
		select {
		case <-r.outbox.ready:
			r.collect()
		case <-pulse.C:
			r.beat()
		case <-sessionEnded:
			return
		case <-serverGone:
			return
		case <-r.request.Context().Done():
			return
		}
	}
}

func (r *response) collect() {
	stream := r.streaming
	for _, l := range r.outbox.take() {
		if l.final {
			r.tick(l.ID)
		}
		if !l.isBlank() {
			r.held = append(r.held, l.message)
		}
		stream = stream || !l.final
	}
	if stream {
		r.flush("")
	}
}

// tick counts a request as ended. Those still open stay at the end of awaited.
func (r *response) tick(id jsontext.Value) {
	open := r.awaited[r.finished:]
	i := max(0, slices.IndexFunc(open, func(other jsontext.Value) bool { return bytes.Equal(id, other) }))
	open[0], open[i] = open[i], open[0]
	r.finished++
}

func (r *response) giveUp() {
	for _, id := range r.awaited[r.finished:] {
		r.held = append(r.held, failure(id, codeInternal, "the MCP server has exited"))
	}
	r.finished = len(r.awaited)
}

func (r *response) beat() {
	if r.outbox.streams {
		r.flush(":\n\n")
	}
}

// flush ignores failures: a client that has left cancels the request's context.
func (r *response) flush(comment string) {
	if !r.streaming {
		r.streaming = true
		r.w.Header().Set("Content-Type", eventStream)
		r.w.Header().Set("Cache-Control", "no-cache")
	}
	for _, m := range r.held {
		_, _ = fmt.Fprintf(r.w, "event: message\ndata: %s\n\n", m.line())
	}
	r.held = nil
	_, _ = fmt.Fprint(r.w, comment)
	_ = http.NewResponseController(r.w).Flush()
}

func (r *response) conclude() {
	switch {
	case r.streaming || len(r.held) == 0:
		r.flush("")
	case r.batch:
		writeJSON(r.w, http.StatusOK, encode(r.answers()))
	default:
		writeJSON(r.w, r.status(r.held[0]), r.held[0].line())
	}
}

func (r *response) answers() (answers []jsontext.Value) {
	for _, m := range r.held {
		answers = append(answers, m.line())
	}
	return answers
}

// status is 200 for every answer, but for the errors that protocol 2026-07-28 gives a status of their own.
func (r *response) status(answer message) int {
	if !answer.succeeded() && r.request.Header.Get(versionHeader) > lastSessionVersion {
		switch numberOf(get(answer.Error, "code")) {
		case codeNoMethod:
			return http.StatusNotFound
		case codeInvalidParams, codeBadVersion, codeNoCapability:
			return http.StatusBadRequest
		}
	}
	return http.StatusOK
}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // no one is left to tell
}
