package gitfs

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/network"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/pack"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
)

const shortSilence = 300 * time.Millisecond

type handler func(w http.ResponseWriter, r *http.Request, next http.Handler)

func intercept(h handler) gittest.Option {
	return gittest.WithMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { h(w, r, next) })
	})
}

// onlyFor applies a fault to the repositories whose name holds a word.
func onlyFor(word string, h handler) gittest.Option {
	return intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Contains(r.URL.Path, word) {
			h(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

func stall(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }

func answer(status int, header, value string) handler {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set(header, value)
		w.WriteHeader(status)
	}
}

// record gets the true reply, and sends only its header.
func record(w http.ResponseWriter, r *http.Request, next http.Handler) []byte {
	reply := httptest.NewRecorder()
	next.ServeHTTP(reply, r)
	w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
	return reply.Body.Bytes()
}

func send(w http.ResponseWriter, data []byte) {
	_, _ = w.Write(data)
	_ = http.NewResponseController(w).Flush()
}

// halfThen sends half of the true reply.
func halfThen(end handler) handler {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		body := record(w, r, next)
		send(w, body[:len(body)/2])
		end(w, r, next)
	}
}

func reset(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

func finish(http.ResponseWriter, *http.Request, http.Handler) {}

func drip(w http.ResponseWriter, r *http.Request, _ http.Handler) {
	w.Header().Set("Content-Type", "application/x-git-upload-pack-result")
	send(w, []byte("fff0"))
	for network.Sleep(r.Context(), 5*time.Millisecond) == nil {
		send(w, []byte("0"))
	}
}

func loginPage(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	_, _ = io.WriteString(w, "<html><body>Sign in</body></html>")
}

func TestFaultsAreUnknown(t *testing.T) {
	for name, c := range map[string]struct {
		fault handler
		words string
	}{
		"stall":        {stall, "did not answer"},
		"stall midway": {halfThen(stall), "did not answer"},
		"reset":        {reset, "cannot be reached"},
		"reset midway": {halfThen(reset), "broke off"},
		"clean cut":    {halfThen(finish), "broke off"},
		"403":          {answer(403, "Server", "test"), "403 Forbidden"},
		"endless 403": {func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			w.WriteHeader(http.StatusForbidden)
			drip(w, r, next)
		}, "403 Forbidden"},
		"429":            {answer(429, "Retry-After", "3600"), "asks to wait 1h"},
		"500":            {answer(500, "Server", "test"), "500 Internal"},
		"login page":     {loginPage, "login page"},
		"lost login":     {answer(302, "Location", "/sign-in"), "login page"},
		"dumb server":    {answer(200, "Content-Type", "text/plain"), "smart HTTP"},
		"nothing at all": {answer(200, "Content-Type", "application/x-git-upload-pack-result"), "not git's protocol"},
		"loop": {func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			http.Redirect(w, r, r.URL.String(), http.StatusFound)
		}, "redirects more than"},
	} {
		t.Run(name, func(t *testing.T) {
			var healthy atomic.Bool
			healthy.Store(true)
			repo := sampleRepo(newHost(t, onlyFor("/o/r", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if healthy.Load() {
					next.ServeHTTP(w, r)
				} else {
					c.fault(w, r, next)
				}
			})))
			options, remote, head := Options{}, Remote{URL: "https://github.com/o/r"}, repo.Head()
			if strings.HasPrefix(name, "stall") {
				options.Silence = 3 * shortSilence
			}
			opened := open(t, newSession(t, options), remote, head)
			healthy.Store(false)
			var errs [3]error
			var wg sync.WaitGroup
			wg.Go(func() { _, errs[0] = tryOpen(t, newSession(t, options), remote, "") })
			wg.Go(func() { _, errs[1] = tryOpen(t, newSession(t, options), remote, head) })
			wg.Go(func() { _, errs[2] = opened.ReadFile("a.txt") })
			wg.Wait()
			for _, err := range errs {
				wantKind(t, err, nil, c.words)
			}
		})
	}
}

func TestPassingFaultsAreRetried(t *testing.T) {
	for name, fault := range map[string]handler{
		"503": answer(503, "Server", "test"), "500": answer(500, "Server", "test"), "reset": reset, "reset midway": halfThen(reset),
	} {
		for protocol, options := range map[string][]gittest.Option{"HTTP 1": nil, "HTTP 2": {gittest.WithTLS()}} {
			t.Run(name+" in "+protocol, func(t *testing.T) {
				var count atomic.Int32
				host := newHost(t, append(options, intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
					if n := count.Add(1); n == 1 || n == 4 {
						fault(w, r, next)
					} else {
						next.ServeHTTP(w, r)
					}
				}))...)
				readSample(t, Remote{URL: sampleRepo(host).URL})
			})
		}
	}
}

func TestADripEnds(t *testing.T) {
	repo := sampleRepo(newHost(t, intercept(drip)))
	_, err := tryOpen(t, newSession(t, Options{Silence: shortSilence}), Remote{URL: repo.URL}, "")
	wantKind(t, err, nil, "too slowly")
}

func TestRetryAfterIsWaitedOutAndIsNotSilence(t *testing.T) {
	open := sync.OnceValue(func() time.Time { return time.Now().Add(time.Second) })
	host := newHost(t, intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if time.Until(open()) > 0 {
			answer(429, "Retry-After", "1")(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	}))
	_, err := newSession(t, Options{Silence: 3 * shortSilence}).Resolve(t.Context(), Remote{URL: sampleRepo(host).URL}, "")
	must(t, err)
	wantRequests(t, host, "ls-refs ls-refs")
}

func resolveAll(t *testing.T, s *Session, pattern string, count int) []error {
	t.Helper()
	errs := make([]error, count)
	var wg sync.WaitGroup
	for i := range errs {
		wg.Go(func() { _, errs[i] = s.Resolve(t.Context(), Remote{URL: fmt.Sprintf(pattern, i)}, "") })
	}
	wg.Wait()
	return errs
}

func TestABlackHoleIsWaitedForOnce(t *testing.T) {
	host := newHost(t, intercept(stall))
	s := newSession(t, Options{Silence: shortSilence, PerHost: 4})
	for _, err := range append(resolveAll(t, s, "o/r%d", 40), resolveAll(t, s, "o/later%d", 2)...) {
		wantKind(t, err, nil, "did not answer")
	}
	if got := host.Stats().Requests; got > 4 {
		t.Errorf("%d requests, want only the first 4", got)
	}
}

func TestAStalledRepositorySpoilsNoOther(t *testing.T) {
	host := newHost(t, onlyFor("stalled", stall))
	repo, s := sampleRepo(host), newSession(t, Options{Silence: 3 * shortSilence})
	opened := open(t, s, Remote{URL: repo.URL}, "")
	wantKind(t, resolveAll(t, s, "o/stalled%d", 1)[0], nil, "did not answer")
	wantFile(t, opened, "a.txt", "one")
}

func TestAnOutageIsAskedAboutOnce(t *testing.T) {
	host := newHost(t)
	opened := open(t, newSession(t, Options{}), Remote{URL: sampleRepo(host).URL}, "")
	host.Stop()
	wantKind(t, opened.Prefetch([]string{"a.txt"}), nil, "connection refused")
	host.Start()
	host.Reset()
	_, err := opened.ReadFile("dir/b.txt")
	wantKind(t, err, nil, "connection refused")
	wantRequests(t, host, "")
}

func TestRewrittenHistory(t *testing.T) {
	repo := sampleRepo(newHost(t))
	remote, old := Remote{URL: repo.URL}, repo.Head()
	opened := open(t, newSession(t, Options{}), remote, "")
	repo.Rewrite(gittest.Files{"a.txt": "new"})
	repo.Git("gc", "-q", "--prune=now")

	_, err := opened.ReadFile("a.txt")
	wantKind(t, err, nil, "left the repository")
	s := newSession(t, Options{})
	_, err = s.Open(t.Context(), remote, old)
	wantKind(t, err, ErrNotFound, "no commit")
	wantFile(t, open(t, s, remote, ""), "a.txt", "new")
}

func TestRenamedRepository(t *testing.T) {
	for name, handshakeOnly := range map[string]bool{"every request": false, "the handshake only": true} {
		t.Run(name, func(t *testing.T) {
			host := newHost(t, onlyFor("/forge.test/old", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if handshakeOnly && r.Method == http.MethodPost {
					next.ServeHTTP(w, r)
					return
				}
				http.Redirect(w, r, strings.Replace(r.URL.String(), "forge.test/old", "github.com/o/r", 1), http.StatusMovedPermanently)
			}))
			sampleRepo(host)
			readSample(t, Remote{URL: "https://forge.test/old", NamedBy: "o/list"})
			if last := host.Requests()[host.Stats().Requests-2]; last.Repo != "github.com/o/r" {
				t.Errorf("still asking %s", last.Repo)
			}
		})
	}
}

func TestAServerThatSendsNoSingleFiles(t *testing.T) {
	repo := sampleRepo(newHost(t, intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		if strings.Contains(string(body), "want") && !strings.Contains(string(body), "deepen") {
			w.Header().Set("Content-Type", "application/x-git-upload-pack-result")
			_, _ = io.WriteString(w, "0018ERR want 1 not valid")
			return
		}
		next.ServeHTTP(w, r)
	})))
	readSample(t, Remote{URL: repo.URL})
}

func TestHostileTrees(t *testing.T) {
	repo := sampleRepo(newHost(t))
	blob := repo.Git("rev-parse", "HEAD:a.txt")
	leaf := rawTree(t, repo, "100644 a", blob)
	repeated := leaf
	for range 8 {
		var entries []string
		for i := range 10 {
			entries = append(entries, fmt.Sprint("40000 d", i), repeated)
		}
		repeated = rawTree(t, repo, entries...)
	}
	for tree, c := range map[string]struct {
		kind  error
		words string
	}{
		repeated:                                            {ErrTooLarge, "files and folders"},
		rawTree(t, repo, "40000 ..", leaf):                  {ErrRefused, "does not check out"},
		rawTree(t, repo, "40000 .GiT", leaf):                {ErrRefused, "does not check out"},
		rawTree(t, repo, "100644 ../x", blob):               {ErrRefused, "does not check out"},
		rawTree(t, repo, "120000 a", blob, "40000 a", leaf): {ErrRefused, "two files"},
	} {
		commit := repo.Git("commit-tree", "-m", "hostile", tree)
		for _, url := range []string{repo.URL, repo.Dir} {
			_, err := tryOpen(t, newSession(t, Options{}), Remote{URL: url}, commit)
			wantKind(t, err, c.kind, c.words)
		}
	}
}

// rawTree writes a tree that git would not make, from pairs of "mode name" and hash.
func rawTree(t *testing.T, repo *gittest.Repo, pairs ...string) string {
	t.Helper()
	var data []byte
	for i := 0; i < len(pairs); i += 2 {
		id, _ := pack.ParseID(pairs[i+1])
		data = append(append(data, pairs[i]+"\x00"...), id[:]...)
	}
	file := filepath.Join(t.TempDir(), "tree")
	must(t, os.WriteFile(file, data, 0o600))
	return repo.Git("hash-object", "-w", "--literally", "-t", "tree", file)
}
