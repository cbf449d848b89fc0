// Package loadtest sends a bounded load to a server on loopback, for tests and benchmarks.
// It uses bare connections, which leaves the cores to the server.
package loadtest

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// patience only catches a hang.
const patience = time.Minute

// Load is GET requests to 127.0.0.1.
type Load struct {
	Port        string
	Connections int
	Requests    int           // the most to send
	Pause       time.Duration // of a connection after each reply
	Path        func() string // called from many goroutines
	Statuses    []int         // the right answers
}

// Figures tell how fast a server answered.
type Figures struct {
	Requests  int
	PerSecond float64
	P99       time.Duration
}

// Run sends until all requests are answered or ctx ends. The first failed request is its error.
func (l Load) Run(ctx context.Context) (Figures, error) {
	var sent atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	more := func() bool { return ctx.Err() == nil && sent.Add(1) <= int64(l.Requests) }
	times := make([][]time.Duration, l.Connections)
	start := time.Now()
	for i := range times {
		group.Go(func() (err error) {
			times[i], err = l.converse(context.WithoutCancel(ctx), more)
			return err
		})
	}
	err := group.Wait()
	took, all := time.Since(start), slices.Concat(times...)
	if len(all) == 0 {
		return Figures{}, err
	}
	slices.Sort(all)
	return Figures{len(all), float64(len(all)) / took.Seconds(), all[len(all)*99/100]}, err
}

func (l Load) converse(ctx context.Context, more func() bool) (times []time.Duration, err error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", "127.0.0.1:"+l.Port)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	for replies := bufio.NewReader(conn); more(); time.Sleep(l.Pause) {
		path, start := l.Path(), time.Now()
		if err := l.exchange(conn, replies, path); err != nil {
			return times, fmt.Errorf("%s: %w", path, err)
		}
		times = append(times, time.Since(start))
	}
	return times, nil
}

func (l Load) exchange(conn net.Conn, replies *bufio.Reader, path string) error {
	if err := conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	if _, err := fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n", path); err != nil {
		return err
	}
	reply, err := http.ReadResponse(replies, nil)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if !slices.Contains(l.Statuses, reply.StatusCode) {
		return fmt.Errorf("status %s", reply.Status)
	}
	_, err = io.Copy(io.Discard, reply.Body)
	return err
}
