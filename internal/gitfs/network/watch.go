package network

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
)

const (
	// minRate, in bytes a second, tells a slow transfer from a drip once the
	// grace, ten silences or maxGrace, is used up.
	minRate  = 1024
	maxGrace = time.Minute
	// maxTransfer ends a reply that is just fast enough and never finishes.
	maxTransfer = 15 * time.Minute
	// busySilences is how many silences a request may wait on a host that is busy
	// answering our other requests.
	busySilences = 3
	// deadFor is how long a host that fell silent is not asked again.
	deadFor = time.Minute
)

// host is what a session knows of one address. Its lock also guards its watches.
type host struct {
	address string

	mu        sync.Mutex
	watches   map[*Watch]struct{}
	heard     time.Time
	gaveUp    time.Time // on one request, most recently
	deadUntil time.Time
}

func (h *host) hasAnswered() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return !h.heard.IsZero()
}

// Watch cancels one request when its host is silent or drips. It counts only the
// time spent waiting: from its start to the first byte, and then inside reads.
type Watch struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	release func()
	host    *host
	silence time.Duration
	timer   *time.Timer

	since    time.Time // start of the present wait; zero when not waiting
	waited   time.Duration
	received int64
}

func startWatch(ctx context.Context, h *host, silence time.Duration, release func()) (*Watch, error) {
	w := &Watch{release: sync.OnceFunc(release), host: h, silence: silence, since: time.Now()}
	h.mu.Lock()
	defer h.mu.Unlock()
	if w.since.Before(h.deadUntil) {
		release()
		return nil, w.silent()
	}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	w.timer = time.AfterFunc(silence, w.expire)
	h.watches[w] = struct{}{}
	return w, nil
}

// Context ends when the watch does.
func (w *Watch) Context() context.Context { return w.ctx }

// End frees the host's slot. It may be called again.
func (w *Watch) End() {
	w.host.mu.Lock()
	delete(w.host.watches, w)
	w.since = time.Time{}
	w.host.mu.Unlock()
	w.timer.Stop()
	w.cancel(context.Canceled)
	w.release()
}

// Reader times the reads of r, which must fail once the watch's context ends.
func (w *Watch) Reader(r io.Reader) io.Reader { return watchedReader{w, r} }

type watchedReader struct {
	watch *Watch
	from  io.Reader
}

func (r watchedReader) Read(p []byte) (int, error) {
	r.watch.wait()
	n, err := r.from.Read(p)
	if n > 0 {
		r.watch.hear(n)
	}
	switch {
	case r.watch.ctx.Err() != nil:
		return n, context.Cause(r.watch.ctx)
	case err != nil && !errors.Is(err, io.EOF):
		return n, fault.New(fault.ErrInterrupted, "the reply from %s broke off", r.watch.host.address)
	}
	return n, err
}

func (w *Watch) wait() {
	w.host.mu.Lock()
	defer w.host.mu.Unlock()
	if w.since.IsZero() {
		w.since = time.Now()
		w.timer.Reset(w.silence)
	}
}

func (w *Watch) hear(n int) {
	w.host.mu.Lock()
	defer w.host.mu.Unlock()
	w.host.heard = time.Now()
	if !w.since.IsZero() {
		w.waited += w.host.heard.Sub(w.since)
	}
	w.since = time.Time{}
	w.received += int64(n)
	earned := time.Duration(w.received/minRate) * time.Second
	grace := max(w.silence, min(10*w.silence, maxGrace))
	if w.waited > min(grace+earned, maxTransfer) {
		w.cancel(fmt.Errorf("%s answers too slowly: %d bytes in %s", w.host.address, w.received, w.waited.Round(time.Second)))
	}
}

func (w *Watch) expire() {
	h := w.host
	h.mu.Lock()
	defer h.mu.Unlock()
	quiet := time.Since(w.since)
	switch {
	case w.since.IsZero() || quiet < w.silence:
		// Not waiting, or a newer wait has set the timer again.
	case time.Since(h.heard) < w.silence/2 && quiet < busySilences*w.silence:
		w.timer.Reset(w.silence / 2)
	case h.heard.IsZero() || h.silentToAll(w.since):
		h.deadUntil = time.Now().Add(deadFor)
		for other := range h.watches {
			other.cancel(w.silent())
		}
	default:
		h.gaveUp = time.Now()
		w.cancel(w.silent())
	}
}

// silentToAll tells a host that went away from one that stalls on one repository:
// nothing came since the given time, every request has waited a good while, and
// this is not the only one to go unanswered.
func (h *host) silentToAll(since time.Time) bool {
	for w := range h.watches {
		if w.since.IsZero() || time.Since(w.since) < w.silence/2 {
			return false
		}
	}
	return !h.heard.After(since) && (len(h.watches) > 1 || h.gaveUp.After(h.heard))
}

func (w *Watch) silent() error {
	return fmt.Errorf("%s did not answer for %s (see --timeout)", w.host.address, w.silence)
}
