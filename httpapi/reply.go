package httpapi

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
)

// endpoint answers a request with a document, or with an error that becomes a problem.
type endpoint func(*http.Request) (document, error)

// document is a reply.
type document struct {
	body []byte
	// mediaType is empty for JSON.
	mediaType string
	// tag is the ETag's value: a hash of the body, so it holds across restarts and replicas.
	tag string
	// caching is the Cache-Control header.
	caching string
}

func documentOf(body []byte) document {
	sum := sha256.Sum256(body)
	return document{body: body, tag: hex.EncodeToString(sum[:16]), caching: "no-cache"}
}

func encode(value any) (document, error) {
	body, err := json.Marshal(value)
	return documentOf(append(body, '\n')), err
}

func (a *api) serve(answer endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		doc, err := answer(r)
		if err != nil {
			a.problemFor(r, err).write(w)
			return
		}
		doc.write(w, r)
	}
}

func (doc document) write(w http.ResponseWriter, r *http.Request) {
	// Weak, since one tag covers the compressed and the plain body.
	w.Header().Set("ETag", `W/"`+doc.tag+`"`)
	w.Header().Set("Cache-Control", doc.caching)
	if holds(r, doc.tag) {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	send(w, http.StatusOK, cmp.Or(doc.mediaType, "application/json"), doc.body)
}

// holds reports whether the client already has the reply with this tag.
func holds(r *http.Request, tag string) bool {
	for _, line := range r.Header.Values("If-None-Match") {
		if line == "*" || strings.Contains(line, `"`+tag+`"`) {
			return true
		}
	}
	return false
}

func send(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that left needs no answer
}
