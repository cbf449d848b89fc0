package gittest

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// Request is one request that a host received.
type Request struct {
	Method string
	URL    string // path and query
	Repo   string // as RepoOf names it
	Header http.Header
	Body   string // decompressed
	Bytes  int64  // of the reply's body so far
}

// Command is "advertise", "ls-refs" or "fetch", or empty for a request that is not git's.
func (r Request) Command() string {
	switch {
	case r.Repo == "":
		return ""
	case r.Method == http.MethodGet:
		return "advertise"
	case strings.Contains(r.Body, "command=ls-refs"):
		return "ls-refs"
	default:
		return "fetch"
	}
}

// Wants lists the objects that a fetch asked for.
func (r Request) Wants() []string {
	var hashes []string
	for _, want := range regexp.MustCompile(`want ([0-9a-f]{40})`).FindAllStringSubmatch(r.Body, -1) {
		hashes = append(hashes, want[1])
	}
	return hashes
}

// Stats is what clients have cost a host.
type Stats struct {
	Requests int
	Bytes    int64
}

type traffic struct {
	mu       sync.Mutex
	requests []*Request
}

// Requests lists the requests since the last Reset, in order of arrival.
func (h *Host) Requests() []Request {
	h.traffic.mu.Lock()
	defer h.traffic.mu.Unlock()
	requests := make([]Request, len(h.traffic.requests))
	for i, request := range h.traffic.requests {
		requests[i] = *request
	}
	return requests
}

// Stats sums the requests since the last Reset.
func (h *Host) Stats() Stats {
	var stats Stats
	for _, request := range h.Requests() {
		stats.Requests++
		stats.Bytes += request.Bytes
	}
	return stats
}

// Reset forgets the requests so far.
func (h *Host) Reset() {
	h.traffic.mu.Lock()
	defer h.traffic.mu.Unlock()
	h.traffic.requests = nil
}

// meter logs a request, and gives it the latency and bandwidth of the imitated network.
func (h *Host) meter(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := readBody(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		request := &Request{Method: r.Method, URL: r.URL.RequestURI(), Repo: RepoOf(r), Header: r.Header.Clone(), Body: string(body)}
		h.traffic.mu.Lock()
		h.traffic.requests = append(h.traffic.requests, request)
		h.traffic.mu.Unlock()

		sleep(r.Context(), h.latency)
		next.ServeHTTP(&reply{ResponseWriter: w, sent: func(n int) {
			h.traffic.mu.Lock()
			request.Bytes += int64(n)
			h.traffic.mu.Unlock()
			sleep(r.Context(), h.downlink.reserve(n))
		}}, r)
	})
}

func readBody(r *http.Request) ([]byte, error) {
	if r.Header.Get("Content-Encoding") != "gzip" {
		return io.ReadAll(r.Body)
	}
	body, err := gzip.NewReader(r.Body)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(body)
}

// reply sends in small flushed pieces, so that a slow link trickles instead of falling silent.
type reply struct {
	http.ResponseWriter
	sent func(n int)
}

func (r *reply) Write(p []byte) (int, error) {
	const pieceSize = 16 << 10
	written := 0
	for piece := range slices.Chunk(p, pieceSize) {
		r.sent(len(piece))
		n, err := r.ResponseWriter.Write(piece)
		written += n
		if err != nil {
			return written, err
		}
		r.Flush()
	}
	return written, nil
}

func (r *reply) Flush() {
	_ = http.NewResponseController(r.ResponseWriter).Flush() // the next Write reports a lost client
}

func (r *reply) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// link is a downlink that carries one piece at a time.
type link struct {
	bytesPerSecond float64 // 0 is unlimited

	mu        sync.Mutex
	busyUntil time.Time
}

// reserve queues n bytes and says how long their sender should wait.
func (l *link) reserve(n int) time.Duration {
	// Timers fire late. A sender may run this far ahead, so that the link does not idle meanwhile.
	const buffered = 4 * time.Millisecond
	if l.bytesPerSecond == 0 {
		return 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	backlog := max(time.Until(l.busyUntil), 0) + time.Duration(float64(n)*float64(time.Second)/l.bytesPerSecond)
	l.busyUntil = time.Now().Add(backlog)
	return backlog - buffered
}

func sleep(ctx context.Context, d time.Duration) {
	if d <= 0 {
		return
	}
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
