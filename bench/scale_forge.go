package main

import (
	"bytes"
	"crypto/sha256"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/marketplace-index/marketplace-index/internal/gittest"
)

// recording makes a host repeat git's reply to a request that it has seen. A real forge runs on
// other machines; here its processes would take more of the cores than the crawler does.
type recording struct {
	repos sync.Map // a repository's name to a *sync.Map of its replies, by the request's hash
}

func (c *recording) replay(git http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the host holds it in memory
		r.Body = io.NopCloser(bytes.NewReader(body))
		repo, _ := c.repos.LoadOrStore(gittest.RepoOf(r), new(sync.Map))
		replies, key := repo.(*sync.Map), sha256.Sum256(body)
		reply, known := replies.Load(key)
		if !known {
			fresh := httptest.NewRecorder()
			if git.ServeHTTP(fresh, r); r.Context().Err() != nil {
				return
			}
			reply = fresh
			replies.Store(key, reply)
		}
		recorded := reply.(*httptest.ResponseRecorder)
		maps.Copy(w.Header(), recorded.Header())
		w.WriteHeader(recorded.Code)
		_, _ = w.Write(recorded.Body.Bytes()) // a client that has left needs no reply
	})
}

// forget is for a repository that has changed.
func (c *recording) forget(repo string) { c.repos.Delete(repo) }
