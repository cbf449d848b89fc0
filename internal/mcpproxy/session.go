package mcpproxy

import (
	"crypto/rand"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// maxSessions bounds what clients that vanish without a DELETE can leave behind.
const maxSessions = 1024

// session is one client. One without an id lasts for a single HTTP request.
type session struct {
	id string
	// serial names the session to the server, in progress tokens.
	serial       int64
	capabilities jsontext.Value
	// events is what the client's GET stream carries.
	events *outbox
	ended  chan struct{}

	// The relay's lock guards the rest.
	listeners     int
	lastUsed      int64
	subscriptions map[string]bool
}

// canAnswer reports whether the client declared what a request of the server needs.
func (s *session) canAnswer(method string) bool {
	switch family, _, _ := strings.Cut(method, "/"); family {
	case "sampling", "elicitation", "roots":
		return get(s.capabilities, family) != nil
	}
	return true
}

func (r *relay) openSession(capabilities jsontext.Value) *session {
	s := &session{
		id: rand.Text(), serial: r.clock.Add(1), capabilities: capabilities,
		events: newOutbox(true), ended: make(chan struct{}), subscriptions: map[string]bool{},
	}
	r.change(func() {
		if len(r.sessions) >= maxSessions {
			r.end(r.idlest())
		}
		s.lastUsed, r.sessions[s.id] = s.serial, s
	})
	return s
}

func (r *relay) idlest() (idlest *session) {
	for _, s := range r.sessions {
		if idlest == nil || s.isIdlerThan(idlest) {
			idlest = s
		}
	}
	return idlest
}

func (s *session) isIdlerThan(other *session) bool {
	if (s.listeners > 0) != (other.listeners > 0) {
		return s.listeners == 0
	}
	return s.lastUsed < other.lastUsed
}

// findSession returns nil for an id that is unknown, or no longer known.
func (r *relay) findSession(id string) *session {
	if id == "" {
		return &session{}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.sessions[id]
	if s != nil {
		s.lastUsed = r.clock.Add(1)
	}
	return s
}

func (r *relay) closeSession(s *session) { r.change(func() { r.end(s) }) }

func (r *relay) end(s *session) {
	if r.sessions[s.id] == nil {
		return
	}
	delete(r.sessions, s.id)
	close(s.ended)
	for _, c := range r.calls {
		if c.session == s {
			r.cancel(c, "the client ended its session")
		}
	}
	r.refuseQuestions(func(q question) bool { return q.session == s })
}

// listen counts a GET stream until the returned function is called.
func (r *relay) listen(s *session) (stop func()) {
	r.change(func() { s.listeners++ })
	return func() {
		r.change(func() {
			if s.listeners--; s.listeners == 0 {
				r.refuseQuestions(func(q question) bool { return q.via == s.events })
			}
		})
	}
}

func (r *relay) hasSubscriber(uri string) bool {
	for _, s := range r.sessions {
		if s.subscriptions[uri] {
			return true
		}
	}
	return false
}
