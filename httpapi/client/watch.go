package client

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http/httptrace"
	"time"
)

// After a head start of graceSilences, a transfer must average minRate bytes a
// second. Otherwise an index could drip just fast enough to hold us for ever.
const (
	graceSilences = 5
	minRate       = 1024
)

// watch cancels a request that falls silent. It reads the reply's body.
type watch struct {
	silence  time.Duration
	timer    *time.Timer
	start    time.Time
	body     io.Reader
	received int
}

func startWatch(silence time.Duration, cancel context.CancelCauseFunc) *watch {
	return &watch{silence: silence, start: time.Now(), timer: time.AfterFunc(silence, func() {
		cancel(fmt.Errorf("no answer for %s", silence))
	})}
}

func (w *watch) heard() { w.timer.Reset(w.silence) }

// trace counts a finished handshake and the start of a reply as signs of life.
func (w *watch) trace(ctx context.Context) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		TLSHandshakeDone:     func(tls.ConnectionState, error) { w.heard() },
		GotFirstResponseByte: w.heard,
	})
}

func (w *watch) Read(p []byte) (int, error) {
	n, err := w.body.Read(p)
	w.received += n
	w.heard()
	if err == nil && time.Since(w.start) > graceSilences*w.silence+time.Duration(w.received)*time.Second/minRate {
		return n, errors.New("the reply arrives too slowly")
	}
	return n, err
}
