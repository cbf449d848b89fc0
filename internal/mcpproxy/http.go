package mcpproxy

import (
	"crypto/subtle"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

const (
	// MaxBody is the size of the largest request.
	MaxBody = 16 << 20

	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"
	methodHeader  = "Mcp-Method"
)

func (p Proxy) handler(r *relay) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /health", p.health)
	routes.HandleFunc("POST /mcp", p.authorized(r, r.post))
	routes.HandleFunc("GET /mcp", p.authorized(r, r.get))
	routes.HandleFunc("DELETE /mcp", p.authorized(r, r.delete))
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if origin := request.Header.Get("Origin"); origin != "" && !isLocal(origin) {
			refuse(w, http.StatusForbidden, codeInvalidRequest, "requests from other sites are refused")
			return
		}
		routes.ServeHTTP(w, request)
	})
}

func isLocal(origin string) bool {
	site, err := url.Parse(origin)
	if err != nil {
		return false
	}
	address, err := netip.ParseAddr(site.Hostname())
	return site.Hostname() == "localhost" || err == nil && address.IsLoopback()
}

func (p Proxy) authorized(r *relay, serve func(http.ResponseWriter, *http.Request, *session)) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") || token == "" || subtle.ConstantTimeCompare([]byte(token), []byte(p.Token)) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, http.StatusUnauthorized, codeInvalidRequest, "the bearer token is missing or wrong")
			return
		}
		if s := r.findSession(request.Header.Get(sessionHeader)); s != nil {
			serve(w, request, s)
			return
		}
		// In plain text: the Go SDK takes a JSON-RPC error for one failed call, and keeps the dead session.
		http.Error(w, "the session has ended; initialize again", http.StatusNotFound)
	}
}

func refuse(w http.ResponseWriter, status, code int, reason string) {
	writeJSON(w, status, failure(nil, code, reason).line())
}

func (r *relay) post(w http.ResponseWriter, request *http.Request, s *session) {
	messages, batch, ok := readMessages(w, request)
	if !ok {
		return
	}
	switch first := messages[0]; {
	case first.Method == methodInitialize && first.isRequest() && !batch:
		r.postInitialize(w, request, first)
		return
	case first.isRequest() && !r.handshake.tried.Load():
		r.greetFor(request.Context(), first)
	}
	reply := &response{w: w, request: request, batch: batch, outbox: newOutbox(acceptsStream(request))}
	for _, m := range messages {
		if m.isRequest() {
			reply.awaited = append(reply.awaited, m.ID)
		}
		r.fromClient(s, m, reply.outbox)
	}
	if len(reply.awaited) == 0 {
		w.WriteHeader(http.StatusAccepted)
	} else if !reply.deliver(r.gone) {
		r.hangUp(reply.outbox)
	}
}

func readMessages(w http.ResponseWriter, request *http.Request) (messages []message, batch, ok bool) {
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, MaxBody))
	if err == nil {
		messages, batch, err = parse(body)
	}
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		refuse(w, http.StatusRequestEntityTooLarge, codeInvalidRequest, "the request is larger than 16 MiB")
	case errors.Is(err, errNotMessage):
		refuse(w, http.StatusBadRequest, codeInvalidRequest, err.Error())
	case err != nil:
		refuse(w, http.StatusBadRequest, codeParse, err.Error())
	case contradicts(request.Header, messages[0]):
		writeJSON(w, http.StatusBadRequest, failure(messages[0].ID, codeHeaderMismatch, "the Mcp headers contradict the body").line())
	default:
		return messages, batch, true
	}
	return nil, false, false
}

// contradicts checks the headers that mirror the body from protocol 2026-07-28.
func contradicts(header http.Header, m message) bool {
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	return differ(header.Get(methodHeader), m.Method) || differ(header.Get(versionHeader), textOf(get(m.Params, "_meta", metaVersion)))
}

func acceptsStream(request *http.Request) bool {
	accepted := strings.Join(request.Header.Values("Accept"), ",")
	return strings.Contains(accepted, eventStream) || strings.Contains(accepted, "*/*")
}

func (r *relay) postInitialize(w http.ResponseWriter, request *http.Request, m message) {
	answer := r.initialize(request.Context(), m)
	if answer.succeeded() {
		w.Header().Set(sessionHeader, r.openSession(get(m.Params, "capabilities")).id)
	}
	writeJSON(w, http.StatusOK, answer.line())
}

func (r *relay) get(w http.ResponseWriter, request *http.Request, s *session) {
	if needsSession(w, s) {
		return
	}
	defer r.listen(s)()
	(&response{w: w, request: request, outbox: s.events}).follow(s.ended, r.gone)
}

func (r *relay) delete(w http.ResponseWriter, _ *http.Request, s *session) {
	if !needsSession(w, s) {
		r.closeSession(s)
		w.WriteHeader(http.StatusNoContent)
	}
}

// needsSession answers 405, which tells a client without one to carry on with POST alone.
func needsSession(w http.ResponseWriter, s *session) bool {
	if s.id == "" {
		w.Header().Set("Allow", http.MethodPost)
		refuse(w, http.StatusMethodNotAllowed, codeInvalidRequest, "without "+sessionHeader+" there is only POST")
	}
	return s.id == ""
}
