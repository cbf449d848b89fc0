package main

import (
	"bytes"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/gittest"
)

// stalling holds each request for as long as delay says.
func stalling(delay func(body []byte) time.Duration) gittest.Option {
	return gittest.WithMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			select {
			case <-time.After(delay(body)):
				next.ServeHTTP(w, r)
			case <-r.Context().Done():
			}
		})
	})
}

func TestASilentHostIsWaitedForOnce(t *testing.T) {
	var silent atomic.Bool
	var unanswered atomic.Int32
	o := newInstaller(t, stalling(func([]byte) time.Duration {
		if !silent.Load() {
			return 0
		}
		unanswered.Add(1)
		return time.Hour
	}))
	o.plugin("list", "--available").OK()
	o.plugin("cache", "prune", "--all").OK()
	silent.Store(true)
	o.plugin("add", "hello").Exits(2).Says("are not in the cache")
	expect(t, "the number of unanswered requests", unanswered.Load(), 1)
}

func TestUpdateAsksListsAndPluginsAtOnce(t *testing.T) {
	var gated atomic.Bool
	var arrived atomic.Int32
	both := make(chan struct{})
	o := newInstaller(t, gittest.WithMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if gated.Load() {
				if arrived.Add(1) == 2 {
					close(both)
				}
				select {
				case <-both:
				case <-r.Context().Done():
					return
				}
			}
			next.ServeHTTP(w, r)
		})
	}))
	o.repo("o/solo").Commit(gittest.Plugin("solo"))
	o.plugin("add", "o/solo").OK()
	o.plugin("add", "hello").OK()
	gated.Store(true)
	o.plugin("update").OK().Says("solo is up to date").Omits("stale")
}

func TestAServerMayTakeItsTimeOverAPack(t *testing.T) {
	var slow atomic.Bool
	o := newInstaller(t, stalling(func(body []byte) time.Duration {
		if bytes.Contains(body, []byte("command=fetch")) && slow.CompareAndSwap(true, false) {
			return 3 * time.Second
		}
		return 0
	}))
	o.plugin("list", "--available").OK()
	slow.Store(true)
	o.plugin("marketplace", "add", "o/acme").OK().Says("2 of 2")
	o.repo("o/solo").Commit(gittest.Plugin("solo"))
	slow.Store(true)
	o.plugin("add", "o/solo").OK()
}

func TestTheTimeoutIsASetting(t *testing.T) {
	o := newInstaller(t, stalling(func([]byte) time.Duration { return time.Hour }))
	o.Setenv("IVA_TIMEOUT", "200ms")
	o.plugin("list", "--available").Exits(2).Says("did not answer for 200ms")
}

func TestAListAddedAgainAfterAPruneInstallsOffline(t *testing.T) {
	o := newInstaller(t)
	o.plugin("marketplace", "add", "o/acme").OK()
	o.plugin("marketplace", "remove", "acme").OK()
	o.plugin("cache", "prune").OK().Says("Removed 2")
	o.plugin("marketplace", "add", "o/acme").OK()
	o.plugin("add", "alpha", "--offline").OK()
}
