package httpapi

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"
)

// shutdownGrace is how long requests in progress may take once the server stops.
const shutdownGrace = 5 * time.Second

// Serve answers on listener until ctx ends. It then lets requests in progress
// finish, cuts off those that outlast a short grace, and returns nil.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	// Requests outlive ctx, so that stopping does not fail them.
	base := context.WithValue(context.WithoutCancel(ctx), boundKey{}, listener.Addr())
	server := &http.Server{
		Handler:           handler,
		BaseContext:       func(net.Listener) context.Context { return base },
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       10 * time.Second,
		WriteTimeout:      2 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    32 << 10,
	}
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(listener) }()
	select {
	case err := <-stopped:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(base, shutdownGrace)
	defer cancel()
	err := server.Shutdown(grace)
	if errors.Is(err, context.DeadlineExceeded) {
		err = server.Close()
	}
	if ended := <-stopped; !errors.Is(ended, http.ErrServerClosed) {
		return errors.Join(err, ended)
	}
	return err
}

// boundKey holds the listener's address in a request's context.
type boundKey struct{}

// IsLoopback reports whether only this machine can reach the address.
func IsLoopback(address net.Addr) bool {
	tcp, ok := address.(*net.TCPAddr)
	return ok && tcp.IP.IsLoopback()
}

// checkHost stops DNS rebinding: a web page that points its own name at
// 127.0.0.1 reaches a loopback server, but still sends that name as Host.
func checkHost(allowed []string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		bound, ok := r.Context().Value(boundKey{}).(net.Addr)
		if !ok {
			bound, _ = r.Context().Value(http.LocalAddrContextKey).(net.Addr)
		}
		if IsLoopback(bound) && !expectedHost(r.Host, allowed) {
			newProblem(http.StatusForbidden, "this server listens on loopback and does not answer to the name %q", r.Host).write(w)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func expectedHost(host string, allowed []string) bool {
	name := hostName(host)
	if _, err := netip.ParseAddr(name); err == nil || name == "" || name == "localhost" || strings.HasSuffix(name, ".localhost") {
		return true
	}
	return slices.ContainsFunc(allowed, func(other string) bool { return hostName(other) == name })
}

func hostName(host string) string {
	return strings.ToLower(strings.TrimSuffix((&url.URL{Host: host}).Hostname(), "."))
}
