package network

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
)

const (
	// Attempts is how often a request is sent before a passing fault is reported.
	Attempts     = 3
	maxRedirects = 10
	firstBackoff = 100 * time.Millisecond
	discardFor   = 100 * time.Millisecond
)

// Request is an HTTP request that is safe to repeat: a GET, or with a body a POST.
type Request struct {
	URL   *url.URL
	Body  []byte
	Guard *Guard
	// Prepare is asked anew for each redirect, so nothing meant for one host is
	// carried to another.
	Prepare func(*url.URL) (Route, http.Header)
	// Probe says that status 500 is an answer, not a fault to retry.
	Probe bool
}

// Address is the host:port that u names.
func Address(u *url.URL) string {
	port := "443"
	if u.Scheme == "http" {
		port = "80"
	}
	return net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}

// Do follows redirects, keeping the method, and returns the last reply whatever
// its status. Closing the body frees the host's slot.
func (s *Session) Do(ctx context.Context, r Request) (*http.Response, error) {
	for range maxRedirects + 1 {
		reply, err := s.hop(ctx, r)
		if err != nil {
			return nil, err
		}
		next, err := reply.Location()
		if err != nil || reply.StatusCode/100 != 3 || reply.StatusCode == http.StatusNotModified {
			return reply, nil
		}
		Discard(reply)
		if next.Scheme != "https" && next.Scheme != r.URL.Scheme {
			return nil, fault.New(fault.ErrRefused, "%s redirects away from %s", Address(r.URL), r.URL.Scheme)
		}
		next.User = nil
		r.URL = next
	}
	return nil, fmt.Errorf("%s redirects more than %d times", Address(r.URL), maxRedirects)
}

// Discard closes a reply, first reading a short body so that its connection is kept.
func Discard(reply *http.Response) {
	body := reply.Body
	defer time.AfterFunc(discardFor, func() { _ = body.Close() }).Stop()
	_, _ = io.CopyN(io.Discard, body, 4096)
	_ = body.Close()
	reply.Body = http.NoBody
}

// StatusError words a reply that is no success.
func StatusError(reply *http.Response) error {
	text := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", Address(reply.Request.URL), reply.StatusCode, http.StatusText(reply.StatusCode)))
	if reply.StatusCode == http.StatusNotFound || reply.StatusCode == http.StatusGone {
		return fault.New(fault.ErrNotFound, "%s", text)
	}
	if wait := retryAfter(reply); wait > 0 {
		text += fmt.Sprintf("; it asks to wait %s", wait.Round(time.Second))
	}
	return errors.New(text)
}

func (s *Session) hop(ctx context.Context, r Request) (*http.Response, error) {
	address := Address(r.URL)
	if err := r.Guard.CheckName(address); err != nil {
		return nil, err
	}
	watch, err := s.Begin(ctx, address, 0)
	if err != nil {
		return nil, err
	}
	reply, err := s.persist(watch, r)
	if err != nil {
		watch.End()
		return nil, err
	}
	reply.Body = watchedBody{watch.Reader(reply.Body), reply.Body, watch}
	return reply, nil
}

type watchedBody struct {
	io.Reader
	body  io.Closer
	watch *Watch
}

func (b watchedBody) Close() error {
	defer b.watch.End()
	return b.body.Close()
}

// persist retries under one watch, so attempts that get no answer share one
// silence. It keeps the slot while it waits, which eases off a host that is busy.
func (s *Session) persist(watch *Watch, r Request) (*http.Response, error) {
	ctx := watch.Context()
	send, err := s.sender(ctx, r)
	if err != nil {
		return nil, err
	}
	for attempt := 1; ; attempt++ {
		watch.wait()
		reply, err := send()
		pause := Backoff(attempt)
		if err != nil && (attempt == Attempts || !dropped(err)) {
			return nil, explain(ctx, Address(r.URL), err)
		}
		if err == nil {
			watch.hear(0)
			pause = max(pause, retryAfter(reply))
			if attempt == Attempts || !r.retries(reply.StatusCode) || pause > s.maxPause() {
				return reply, nil
			}
			_ = reply.Body.Close()
		}
		if err := Sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
}

func (s *Session) sender(ctx context.Context, r Request) (func() (*http.Response, error), error) {
	route, header := r.Prepare(r.URL)
	guarded := r.Guard.Applies(Address(r.URL))
	if guarded && route.Proxy != "" {
		if _, err := s.Screen(ctx, r.URL.Hostname()); err != nil {
			return nil, err
		}
	}
	pool, err := s.pool(poolKey{route, guarded && route.Proxy == ""})
	method := http.MethodGet
	if r.Body != nil {
		method = http.MethodPost
		// An empty key is not sent, and lets net/http repeat the POST on a stale connection.
		header["Idempotency-Key"] = nil
	}
	return func() (*http.Response, error) {
		request, err := http.NewRequestWithContext(ctx, method, r.URL.String(), bytes.NewReader(r.Body))
		if err != nil {
			return nil, err
		}
		request.Header = header
		return pool.RoundTrip(request)
	}, err
}

func (r Request) retries(status int) bool {
	switch status {
	case http.StatusTooManyRequests, http.StatusRequestTimeout, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return status == http.StatusInternalServerError && !r.Probe
}

// dropped is a connection that was made and then lost. One that cannot be made
// is reported at once, so that being offline costs no time.
func dropped(err error) bool {
	operation, ok := errors.AsType[*net.OpError](err)
	if ok {
		return operation.Op == "read" || operation.Op == "write"
	}
	// net/http keeps the types of its HTTP/2 errors to itself.
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		strings.HasPrefix(err.Error(), "stream error") || strings.HasPrefix(err.Error(), "http2: ")
}

// maxPause is the longest Retry-After that is waited out rather than reported.
func (n *Network) maxPause() time.Duration { return max(4*n.policy.Silence, 5*time.Second) }

func retryAfter(reply *http.Response) time.Duration {
	value := reply.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	if now, err := http.ParseTime(reply.Header.Get("Date")); err == nil {
		return until.Sub(now)
	}
	return time.Until(until)
}

// Backoff is the pause after a failed attempt, counted from one.
func Backoff(attempt int) time.Duration {
	pause := firstBackoff << (attempt - 1)
	return pause + rand.N(pause/2)
}

// Sleep waits unless ctx ends first.
func Sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
