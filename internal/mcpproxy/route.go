package mcpproxy

import (
	"bufio"
	"bytes"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// readServer routes the server's output until it ends.
func (r *relay) readServer(output io.Reader, log io.Writer) {
	defer close(r.gone)
	lines := bufio.NewReaderSize(output, 64<<10)
	for {
		line, err := lines.ReadBytes('\n')
		if messages, _, malformed := parse(line); malformed == nil {
			r.fromServer(messages)
		} else if len(bytes.TrimSpace(line)) > 0 {
			_, _ = log.Write(line) // a lost log line must not stop the relay
		}
		if err != nil {
			return
		}
	}
}

func (r *relay) fromServer(messages []message) {
	unsent := r.locked(func() {
		for _, m := range messages {
			switch {
			case m.Method == "":
				r.answer(m)
			case m.isRequest():
				r.ask(m)
			default:
				r.notify(m)
			}
		}
	})
	if len(unsent) > 0 {
		go r.write(unsent)
	}
}

func (r *relay) answer(m message) {
	if c := r.calls[numberOf(m.ID)]; c != nil {
		m.ID, m.Result = c.clientID, replace(m.Result, c.clientID, "_meta", metaSubscription)
		r.finish(c, m)
	}
}

func (r *relay) ask(m message) {
	switch q := r.addressee(m.Method); {
	case q.via != nil:
		r.questions[string(m.ID)] = q
		q.via.put(letter{message: m})
	case m.Method == methodPing:
		r.send(emptyResult(m.ID))
	default:
		r.send(failure(m.ID, codeNoMethod, "no connected client answers "+m.Method))
	}
}

// addressee chooses who answers the server, since stdio does not say which call a request is for:
// the client of the newest call that is not already being asked, else the one last heard from.
func (r *relay) addressee(method string) question {
	if c := r.likeliestCall(method); c != nil {
		return question{c.session, c.reply}
	}
	var last *session
	for _, s := range r.sessions {
		// A client may be about to open its stream, but a ping cannot wait for that.
		reachable := s.listeners > 0 || method != methodPing
		if reachable && s.canAnswer(method) && (last == nil || last.isIdlerThan(s)) {
			last = s
		}
	}
	if last == nil {
		return question{}
	}
	return question{last, last.events}
}

func (r *relay) likeliestCall(method string) (best *call) {
	asked := map[*outbox]int{}
	for _, q := range r.questions {
		asked[q.via]++
	}
	for _, c := range r.calls {
		if !c.canStream() || c.session.id != "" && !c.session.canAnswer(method) {
			continue
		}
		if best == nil || asked[c.reply] < asked[best.reply] || asked[c.reply] == asked[best.reply] && c.id > best.id {
			best = c
		}
	}
	return best
}

func (c *call) canStream() bool { return c != nil && c.reply != nil && c.reply.streams }

func (r *relay) notify(m message) {
	switch subscription := get(m.Params, "_meta", metaSubscription); {
	case subscription != nil:
		if c := r.calls[numberOf(subscription)]; c.canStream() {
			m.Params = replace(m.Params, c.clientID, "_meta", metaSubscription)
			c.reply.put(letter{message: m})
		}
	case m.Method == methodProgress:
		r.reportProgress(m)
	case m.Method == methodCancelled:
		r.withdraw(m)
	default:
		r.broadcast(m)
	}
}

func (r *relay) reportProgress(m message) {
	token := strings.SplitN(textOf(get(m.Params, "progressToken")), "/", 3)
	if len(token) != 3 || !jsontext.Value(token[2]).IsValid(verbatim) {
		return
	}
	m.Params = replace(m.Params, jsontext.Value(token[2]), "progressToken")
	if c := r.calls[numberOf(jsontext.Value(token[0]))]; c.canStream() {
		c.reply.put(letter{message: m})
		return
	}
	serial := numberOf(jsontext.Value(token[1]))
	for _, s := range r.sessions {
		if s.serial == serial && s.listeners > 0 {
			s.events.put(letter{message: m})
		}
	}
}

// withdraw passes on the server's cancellation of its own request.
func (r *relay) withdraw(m message) {
	id := get(m.Params, "requestId")
	if q, asked := r.questions[string(id)]; asked {
		delete(r.questions, string(id))
		q.via.put(letter{message: m})
	}
}

// broadcast tells each client once: on its GET stream, or else beside one of its calls.
func (r *relay) broadcast(m message) {
	streams := map[*session]*outbox{}
	for _, c := range r.calls {
		if c.canStream() {
			streams[c.session] = c.reply
		}
	}
	for _, s := range r.sessions {
		if s.listeners > 0 {
			streams[s] = s.events
		}
	}
	for s, stream := range streams {
		if r.concerns(s, m) {
			stream.put(letter{message: m})
		}
	}
}

func (r *relay) concerns(s *session, m message) bool {
	if m.Method != methodUpdated {
		return true
	}
	// An update may name something below the resource that was subscribed to.
	uri := textOf(get(m.Params, "uri"))
	return s.subscriptions[uri] || len(s.subscriptions) > 0 && !r.hasSubscriber(uri)
}
