package faults

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

type outage struct {
	name  string
	serve handler
	// waits is set when only a time-out ends it.
	waits bool
}

var outages = []outage{
	{"drip", drip, true},
	{"stall", func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }, true},
	{"reset", func(w http.ResponseWriter, r *http.Request, healthy http.Handler) {
		body := trueReply(w, r, healthy)
		send(w, body[:len(body)/2])
		panic(http.ErrAbortHandler)
	}, false},
	{"429", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	}, false},
	{"500", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(http.StatusInternalServerError)
	}, false},
	{"login page", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		send(w, []byte("<!doctype html><html><body>Sign in</body></html>"))
	}, false},
	{"redirect loop", func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, r.URL.String(), http.StatusTemporaryRedirect)
	}, false},
}

// drip is never silent for long, and would take a minute over any reply.
func drip(w http.ResponseWriter, r *http.Request, healthy http.Handler) {
	body := trueReply(w, r, healthy)
	for i := 0; i < len(body) && r.Context().Err() == nil; i++ {
		send(w, body[i:i+1])
		time.Sleep(min(time.Minute/time.Duration(len(body)), 500*time.Millisecond))
	}
}

// trueReply takes over the healthy server's header, and returns its body.
func trueReply(w http.ResponseWriter, r *http.Request, healthy http.Handler) []byte {
	reply := httptest.NewRecorder()
	healthy.ServeHTTP(reply, r)
	maps.Copy(w.Header(), reply.Header())
	return reply.Body.Bytes()
}

func send(w http.ResponseWriter, data []byte) {
	_, _ = w.Write(data)
	_ = http.NewResponseController(w).Flush()
}

// moment is one step in the reading of a repository.
type moment struct{ source, step string }

var moments = []moment{{list, "refs"}, {list, "trees"}, {list, "files"}, {remote, "refs"}, {remote, "trees"}, {remote, "files"}}

func (m moment) String() string { return strings.TrimPrefix(m.source, "o/") + " " + m.step }

func (m moment) matches(r *http.Request) bool {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	step := "refs"
	if bytes.Contains(body, []byte("deepen")) {
		step = "trees"
	} else if bytes.Contains(body, []byte("want ")) {
		step = "files"
	}
	return gittest.RepoOf(r) == "github.com/"+m.source && step == m.step
}

// during applies a fault to some requests while work runs, and requires that one met it.
func (w *world) during(matches func(*http.Request) bool, fault handler, work func()) {
	w.t.Helper()
	var met atomic.Bool
	w.fault.Store(new(handler(func(reply http.ResponseWriter, r *http.Request, healthy http.Handler) {
		if !matches(r) {
			healthy.ServeHTTP(reply, r)
			return
		}
		met.Store(true)
		fault(reply, r, healthy)
	})))
	defer w.fault.Store(nil)
	if work(); !met.Load() {
		w.t.Fatal("no request met the fault")
	}
}

// afterFailure is how a crawl ends, and what it leaves, when it fails at a moment of the second release.
func (m moment) afterFailure() (code int, state shown) {
	if m.source == list {
		return 2, shown{"near": "1.0.0 stale", "far": "1.0.0 stale", "calm": "2.0.0"}
	}
	return 0, shown{"near": "2.0.0", "far": "1.0.0 stale", "calm": "2.0.0"}
}

func TestAGitServerAtFault(t *testing.T) {
	t.Parallel()
	random := seeded(t)
	run, wait := crowd(t)
	defer wait()
	for _, o := range outages {
		for _, m := range sample(random, moments) {
			run(o.name+" at "+m.String(), func(t *testing.T) { crawlThrough(newWorld(t), o, m) })
		}
	}
}

func crawlThrough(w *world, o outage, m moment) {
	var flags []string
	if o.waits {
		flags = []string{"--timeout", "1500ms"}
	}
	code, kept := m.afterFailure()
	if full() || !o.waits {
		w.during(m.matches, o.serve, func() { w.crawl(flags...).Exits(code) })
		w.expect("with nothing cached", w.cached(), map[string]shown{
			list: {"calm": "1.0.0"}, remote: {"near": "1.0.0", "far": "unknown/unknown", "calm": "1.0.0"},
		}[m.source])
	}
	w.crawl().OK()
	w.expect("once the server is well", w.cached(), everything("1.0.0"))
	w.publish(2)
	w.during(m.matches, o.serve, func() { w.crawl(flags...).Exits(code) })
	w.expect("with a snapshot", w.cached(), kept)
	w.crawl().OK()
	w.expect("once it is well again", w.cached(), everything("2.0.0"))
}

// The commit that a branch named a moment ago is gone, but the branch and its plugin are not.
func TestHistoryRewrittenDuringACrawl(t *testing.T) {
	t.Parallel()
	for _, m := range slices.DeleteFunc(slices.Clone(moments), func(m moment) bool { return m.step == "refs" }) {
		t.Run(m.String(), func(t *testing.T) {
			w := newWorld(t)
			w.crawl().OK()
			w.publish(2)
			w.Host.Repos(map[string]gittest.Files{"github.com/o/rewritten": filesOf(m.source, 3)})
			code, kept := m.afterFailure()
			var pushed atomic.Bool
			w.during(func(r *http.Request) bool {
				pushed.CompareAndSwap(false, m.matches(r))
				return pushed.Load() && gittest.RepoOf(r) == "github.com/"+m.source
			}, func(reply http.ResponseWriter, r *http.Request, healthy http.Handler) {
				r.URL.Path = strings.Replace(r.URL.Path, m.source, "o/rewritten", 1)
				healthy.ServeHTTP(reply, r)
			}, func() { w.crawl().Exits(code) })
			w.expect("during the push", w.cached(), kept)
			for _, source := range []string{list, remote, bystander} {
				w.repo(source).Rewrite(filesOf(source, 3))
			}
			w.crawl().OK()
			w.expect("after it", w.cached(), everything("3.0.0"))
		})
	}
}

// startIndex serves the lists as they are now.
func (w *world) startIndex() http.Handler {
	server := clitest.On(w.t, w.Host).Start(clitest.Index, "serve", "--listen", "127.0.0.1:0", "--every", "10000h", list, bystander)
	address, err := url.Parse(server.WaitFor(`(http://127\.0\.0\.1:\d+)`))
	testenv.Must(w.t, err)
	server.WaitFor("all lists refreshed")
	return httputil.NewSingleHostReverseProxy(address)
}

// useIndex points iva at one address, behind which the test may put any handler.
func (w *world) useIndex() (serve func(http.Handler)) {
	var current atomic.Pointer[http.Handler]
	front := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) { (*current.Load()).ServeHTTP(reply, r) }))
	w.t.Cleanup(front.Close)
	w.Setenv("IVA_INDEX_URL", front.URL)
	return func(h http.Handler) { current.Store(&h) }
}

func TestAnIndexAtFault(t *testing.T) {
	t.Parallel()
	random := seeded(t)
	run, wait := crowd(t)
	defer wait()
	for _, o := range outages {
		for _, file := range sample(random, []string{"index.json", "shards"}) {
			run(o.name+" at "+file, func(t *testing.T) { listThrough(newWorld(t), o, file) })
		}
	}
}

func listThrough(w *world, o outage, file string) {
	serve, first := w.useIndex(), w.startIndex()
	serve(first)
	w.expect("at first", listed(w.available()), everything("1.0.0"))
	w.publish(2)
	second := w.startIndex()
	serve(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, file) {
			o.serve(reply, r, second)
		} else {
			second.ServeHTTP(reply, r)
		}
	}))
	forgeDown := func(reply http.ResponseWriter, _ *http.Request, _ http.Handler) {
		reply.WriteHeader(http.StatusForbidden)
	}
	w.during(func(*http.Request) bool { return true }, forgeDown, func() {
		w.expect("with the forge down too", listed(w.available().Says("the index")), everything("1.0.0 stale"))
	})
	w.expect("with the forge up", listed(w.available().Says("the index")), everything("2.0.0"))
	serve(second)
	w.expect("once the index is well", listed(w.available()), everything("2.0.0"))
}

// An index that is restored from a backup has lost the shards that its root named a moment ago.
func TestAnIndexGoesBackDuringARead(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	serve, backup := w.useIndex(), w.startIndex()
	w.publish(2)
	lost := w.startIndex()
	serve(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		serve(backup)
		lost.ServeHTTP(reply, r)
	}))
	w.expect("during the restore", listed(w.available()), everything("1.0.0"))
	serve(lost)
	w.expect("after it has caught up", listed(w.available()), everything("2.0.0"))
}
