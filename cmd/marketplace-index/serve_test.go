package main

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
)

// server is a running `serve`.
type server struct {
	*clitest.Process
	t   *testing.T
	url string
}

func startServer(t *testing.T, shell *clitest.Shell, args ...string) server {
	t.Helper()
	process := shell.Start(clitest.Index, append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	return server{process, t, process.WaitFor(`(http://127\.0\.0\.1:\d+)`)}
}

// expect requires a status, and texts in the reply; one that starts with "!" must be absent.
func (s server) expect(path string, status int, texts ...string) {
	s.t.Helper()
	reply, err := http.Get(s.url + path)
	if err != nil {
		s.t.Fatal(err)
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	if reply.StatusCode != status {
		s.t.Fatalf("%s: status %d, want %d\n%s", path, reply.StatusCode, status, body)
	}
	for _, text := range texts {
		if plain, absent := strings.CutPrefix(text, "!"); strings.Contains(string(body), plain) == absent {
			s.t.Fatalf("%s: want %s in\n%s", path, text, body)
		}
	}
}

func TestTheSamplesNeedNoNetwork(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	s := startServer(t, shell, "--samples")
	s.WaitFor("all lists refreshed")
	s.expect("/v1/resolve/changelog", http.StatusOK, "starter")
	s.expect("/v1/resolve/notes", http.StatusConflict, "notes@community")
	s.Stop().OK()
	if requests := shell.Host.Requests(); len(requests) > 0 {
		t.Errorf("git was asked: %+v", requests)
	}
}

func TestServeAnswersWhileItCrawlsAndIsThenReady(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{}, 100)
	shell := clitest.New(t, gittest.WithMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			select {
			case <-gate:
				next.ServeHTTP(w, r)
			case <-r.Context().Done():
			}
		})
	}))
	shell.Host.Repo("github.com/o/acme").Commit(gittest.Marketplace("acme", "alpha"))
	s := startServer(t, shell, "o/acme")
	s.expect("/healthz", http.StatusOK)
	s.expect("/readyz", http.StatusServiceUnavailable)
	for range cap(gate) {
		gate <- struct{}{}
	}
	s.WaitFor("all lists refreshed")
	s.expect("/readyz", http.StatusOK)
	s.expect("/metrics", http.StatusOK, "marketplace_index_lists 1", `refresh_duration_seconds_count{result="changed"} 1`, `request_duration_seconds_count{code="200"} 1`, "!acme")
	s.Stop().OK()

	// With the host stalled again, the cache alone answers.
	for len(gate) > 0 {
		<-gate
	}
	s = startServer(t, shell)
	s.expect("/readyz", http.StatusOK)
	s.expect("/v1/resolve/alpha", http.StatusOK)
	s.Stop().OK()
}

func TestSourcesReloadWithoutARestart(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	shell.Host.Repo("github.com/o/old").Commit(gittest.Marketplace("old", "alpha"))
	shell.Host.Repo("github.com/o/new").Commit(gittest.Marketplace("new", "beta"))
	config := filepath.Join(shell.Home, "index.yaml")
	configure := func(sources string) {
		if err := os.WriteFile(config, []byte("log-format: json\nsources: "+sources), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	configure("[o/old]")
	s := startServer(t, shell, "--config", config)
	s.WaitFor("all lists refreshed")
	configure("[o/old")
	s.WaitFor("sources not reloaded")
	s.expect("/v1/plugins", http.StatusOK, "alpha")
	configure("[o/new]")
	s.WaitFor("list read.*o/new")
	s.expect("/v1/plugins", http.StatusOK, "beta", "!alpha")
	for line := range strings.Lines(s.Stop().OK().Stderr) {
		if !json.Valid([]byte(line)) {
			t.Errorf("not a JSON log line: %s", line)
		}
	}
}

func TestAPublicServerLeavesOutPrivateLists(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t, gittest.WithLogin("me", "s3cr3t", "github.com/o/private"))
	private := shell.Host.Repo("github.com/o/private")
	private.Commit(gittest.Marketplace("private", "hidden"))
	shell.Host.Repo("github.com/o/public").Commit(gittest.Marketplace("public", "shown"))
	url := strings.Replace(private.DirectURL, "://", "://me:s3cr3t@", 1)
	for flags, want := range map[string]string{
		"": "hidden", "--host index.example": "!hidden", "--host index.example --publish-private " + private.DirectURL: "hidden",
	} {
		s := startServer(t, shell, append(strings.Fields(flags), url, "o/public")...)
		s.WaitFor("all lists refreshed")
		s.expect("/v1/plugins", http.StatusOK, "shown", want, "!s3cr3t")
		s.Stop().OK().Omits("s3cr3t")
	}
}

func TestCrawlExitCodes(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	shell.Host.Repo("github.com/o/acme").Commit(gittest.Marketplace("acme", "alpha"))
	shell.Index("crawl").Exits(2).Says("no lists")
	shell.Index("crawl", "o/acme").OK().Says("1 list, 1 entry")
	shell.Index("crawl", "o/acme", "o/absent").Exits(1).Says("o/absent")
	shell.Host.Stop()
	shell.Index("crawl", "o/acme").Exits(2).Says("1 list, 1 entry")
}
