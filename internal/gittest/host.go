// Package gittest serves real git repositories on loopback, for tests and benchmarks.
//
// A Host answers git's smart HTTP protocol through git upload-pack, can imitate a slow, old or
// private forge, and records what its clients cost. Its Env sends the URLs of every other forge
// to it, so that code under test never leaves the machine. Files and its builders describe trees.
package gittest

import (
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// Host is a git forge on loopback. The repository ROOT/forge/owner/name.git, named in lower
// case, answers at URL/forge/owner/name, with or without .git and in any letter case.
type Host struct {
	URL       string // such as http://127.0.0.1:41234
	Root      string // the folder of bare repositories
	GitConfig string // the scratch configuration that Env names
	CAFile    string // the certificate to trust; empty without TLS

	t          testenv.TB
	latency    time.Duration
	downlink   link
	protocolV0 bool
	noFilters  bool
	tipsOnly   bool
	tls        bool
	login      *login
	middleware []Middleware
	traffic    traffic

	mu      sync.Mutex
	address string
	server  *httptest.Server
}

// NewHost starts a host that stops when the test ends.
func NewHost(t testenv.TB, options ...Option) *Host {
	t.Helper()
	h := &Host{Root: t.TempDir(), t: t, address: "127.0.0.1:0"}
	for _, option := range options {
		option(h)
	}
	h.Start()
	h.URL = h.server.URL
	h.writeGitConfig()
	t.Cleanup(h.Stop)
	return h
}

// Start makes a stopped host listen again, on the same port.
func (h *Host) Start() {
	h.t.Helper()
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.server != nil {
		return
	}
	listener, err := net.Listen("tcp", h.address)
	testenv.Must(h.t, err)
	h.address = listener.Addr().String()
	h.server = &httptest.Server{Listener: listener, Config: &http.Server{
		Handler:           h.handler(),
		ReadHeaderTimeout: time.Minute,
	}}
	if h.tls {
		h.server.EnableHTTP2 = true
		h.server.StartTLS()
		return
	}
	h.server.Start()
}

// Stop cuts every connection and refuses new ones.
func (h *Host) Stop() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.server == nil {
		return
	}
	if err := h.server.Config.Close(); !errors.Is(err, net.ErrClosed) {
		testenv.Must(h.t, err)
	}
	h.server.Close()
	h.server = nil
}

func (h *Host) handler() http.Handler {
	var handler http.Handler = http.HandlerFunc(h.serveGit)
	if h.login != nil {
		handler = h.login.require(handler)
	}
	for _, wrap := range h.middleware {
		handler = wrap(handler)
	}
	return h.meter(handler)
}
