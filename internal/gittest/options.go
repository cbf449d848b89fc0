package gittest

import (
	"net/http"
	"slices"
	"time"
)

// Option changes how a Host behaves.
type Option func(*Host)

// Middleware wraps a host's handler, to inject a fault or to serve something besides git.
// A handler that stalls must return once its request's context is done.
type Middleware func(next http.Handler) http.Handler

// WithLatency delays every request.
func WithLatency(roundTrip time.Duration) Option {
	return func(h *Host) { h.latency = roundTrip }
}

// WithBandwidth makes all replies share one downlink.
func WithBandwidth(megabitsPerSecond float64) Option {
	return func(h *Host) { h.downlink.bytesPerSecond = megabitsPerSecond * 1e6 / 8 }
}

// WithOldServer speaks only protocol v0, without filters.
func WithOldServer() Option {
	return func(h *Host) { h.protocolV0, h.noFilters = true, true }
}

// WithoutFilters speaks protocol v2 but sends every blob, as git does unless told otherwise.
func WithoutFilters() Option {
	return func(h *Host) { h.noFilters = true }
}

// WithTipsOnly stops an old server from offering commits by their hash.
func WithTipsOnly() Option {
	return func(h *Host) { h.tipsOnly = true }
}

// WithTLS serves https and HTTP/2 under a private certificate, which Env trusts.
func WithTLS() Option {
	return func(h *Host) { h.tls = true }
}

// WithMiddleware wraps the host's handler. The last one given runs first.
func WithMiddleware(wrap Middleware) Option {
	return func(h *Host) { h.middleware = append(h.middleware, wrap) }
}

// WithLogin requires basic authentication for the named repositories, or for all if none is named.
func WithLogin(user, password string, repos ...string) Option {
	return func(h *Host) {
		h.login = &login{user: user, password: password}
		for _, repo := range repos {
			h.login.repos = append(h.login.repos, repoName(repo))
		}
	}
}

type login struct {
	user, password string
	repos          []string
}

func (l *login) require(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		private := len(l.repos) == 0 || slices.Contains(l.repos, RepoOf(r))
		if user, password, _ := r.BasicAuth(); private && (user != l.user || password != l.password) {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			http.Error(w, "log in first", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}
