package mcpproxy

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"
)

// relay joins many clients to one server. This file is the way in; route.go is the way out.
type relay struct {
	server io.Writer
	// clock gives out request ids and orders events.
	clock atomic.Int64
	// gone is closed when the server's output has ended.
	gone      chan struct{}
	handshake handshake

	mu        sync.Mutex
	sessions  map[string]*session
	calls     map[int64]*call
	questions map[string]question
	// unsent waits for the lock's release: the server may not read until we have read from it.
	unsent []message
}

// call is a client's request that the server has yet to answer.
type call struct {
	id       int64
	clientID jsontext.Value
	session  *session
	// reply is nil once the client has hung up.
	reply *outbox
}

// question is a request of the server that a client has yet to answer.
type question struct {
	session *session
	via     *outbox
}

func newRelay(server io.Writer) *relay {
	return &relay{
		server: server, gone: make(chan struct{}),
		handshake: handshake{turn: make(chan struct{}, 1), results: map[string]jsontext.Value{}},
		sessions:  map[string]*session{}, calls: map[int64]*call{}, questions: map[string]question{},
	}
}

// change edits the relay under its lock, then sends the server what that produced.
func (r *relay) change(edit func()) { r.write(r.locked(edit)) }

func (r *relay) locked(edit func()) (unsent []message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	edit()
	unsent, r.unsent = r.unsent, nil
	return unsent
}

func (r *relay) send(m message) { r.unsent = append(r.unsent, m) }

// write relies on a file's own lock to keep lines whole.
func (r *relay) write(messages []message) {
	for _, m := range messages {
		if _, err := r.server.Write(append(m.line(), '\n')); err != nil && m.isRequest() {
			r.locked(func() { r.answer(failure(m.ID, codeInternal, "the MCP server no longer reads its input")) })
		}
	}
}

// fromClient passes a message on. The answer to a request arrives in reply.
func (r *relay) fromClient(s *session, m message, reply *outbox) {
	r.change(func() {
		switch {
		case m.isRequest():
			r.request(s, m, reply)
		case m.Method == "":
			r.passAnswer(s, m)
		case m.Method == methodCancelled:
			r.passCancellation(s, m)
		case m.Method != methodInitialized || r.handshake.unconfirmed.Swap(false):
			r.send(m)
		}
	})
}

func (r *relay) request(s *session, m message, reply *outbox) {
	if r.trackSubscription(s, m) {
		reply.put(letter{emptyResult(m.ID), true})
		return
	}
	c := &call{id: r.clock.Add(1), clientID: m.ID, session: s, reply: reply}
	r.calls[c.id] = c
	m.ID = number(c.id)
	// The token says whose it is, because a task goes on reporting after its call was answered.
	if token := get(m.Params, "_meta", "progressToken"); token != nil {
		m.Params = replace(m.Params, encode(fmt.Sprintf("%d/%d/%s", c.id, s.serial, token)), "_meta", "progressToken")
	}
	r.send(m)
}

// trackSubscription reports whether the server must not see the request: another client still wants the resource.
func (r *relay) trackSubscription(s *session, m message) (withheld bool) {
	if s.id == "" || m.Method != methodSubscribe && m.Method != methodUnsubscribe {
		return false
	}
	uri := textOf(get(m.Params, "uri"))
	if m.Method == methodSubscribe {
		s.subscriptions[uri] = true
		return false
	}
	delete(s.subscriptions, uri)
	return r.hasSubscriber(uri)
}

func (r *relay) passAnswer(s *session, m message) {
	if q, asked := r.questions[string(m.ID)]; asked && q.session.id == s.id {
		delete(r.questions, string(m.ID))
		r.send(m)
	}
}

// passCancellation finds nothing for a client without a session, whose id could be anyone's. It cancels by hanging up.
func (r *relay) passCancellation(s *session, m message) {
	id := get(m.Params, "requestId")
	for _, c := range r.calls {
		if c.session == s && bytes.Equal(c.clientID, id) {
			r.finish(c, message{})
			r.send(message{Method: methodCancelled, Params: replace(m.Params, number(c.id), "requestId")})
		}
	}
}

// hangUp notes that no one reads reply any more. Within a session that is no cancellation.
func (r *relay) hangUp(reply *outbox) {
	r.change(func() {
		for _, c := range r.calls {
			if c.reply != reply {
				continue
			}
			if c.reply = nil; c.session.id == "" {
				r.cancel(c, "the client hung up")
			}
		}
		r.refuseQuestions(func(q question) bool { return q.via == reply })
	})
}

func (r *relay) cancel(c *call, reason string) {
	r.finish(c, failure(c.clientID, codeInternal, reason))
	r.send(message{Method: methodCancelled, Params: encode(struct {
		RequestID int64  `json:"requestId"`
		Reason    string `json:"reason"`
	}{c.id, reason})})
}

func (r *relay) finish(c *call, response message) {
	delete(r.calls, c.id)
	if c.reply != nil {
		c.reply.put(letter{response, true})
	}
}

// refuseQuestions keeps the server from waiting on a client that has left.
func (r *relay) refuseQuestions(orphaned func(question) bool) {
	for id, q := range r.questions {
		if orphaned(q) {
			delete(r.questions, id)
			r.send(failure(jsontext.Value(id), codeInternal, "the client has left"))
		}
	}
}
