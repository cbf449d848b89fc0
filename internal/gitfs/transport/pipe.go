package transport

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/go-git/go-git/v6/plumbing/format/pktline"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/network"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/protocol"
)

// idleFor is how long a connection waits for the repository's next request. A
// crawl's requests follow each other closely, and an ssh login is slow.
const idleFor = time.Second

// duplex is a connection to upload-pack.
type duplex interface {
	io.ReadWriter
	// abort makes reads and writes fail.
	abort()
	// finish ends the connection, and returns what the other side gave as the
	// reason for failing, if anything.
	finish() error
}

// Pipe is a transport over connections that last: ssh, git:// or a local process.
type Pipe struct {
	idle    *Idle
	private bool
	begin   func(context.Context) (*network.Watch, error)
	connect func(context.Context) (duplex, error)
}

// Private reports whether the pipe is ssh.
func (p *Pipe) Private() bool { return p.private }

// Advertise implements [protocol.Transport].
func (p *Pipe) Advertise(ctx context.Context, read func(*bufio.Reader) error) error {
	return p.use(ctx, nil, true, func(_ io.Writer, r *bufio.Reader) error { return read(r) })
}

// Send implements [protocol.Transport].
func (p *Pipe) Send(ctx context.Context, request protocol.Request, read func(*bufio.Reader) error) error {
	conn := p.idle.take(p)
	return p.use(ctx, conn, request.V2, func(w io.Writer, r *bufio.Reader) error {
		if conn == nil {
			if err := skipAdvertisement(r); err != nil {
				return err
			}
		}
		// A server that objects stops reading, and its reply says why.
		_, _ = w.Write(request.Body)
		err := read(r)
		if conn != nil && errors.Is(err, protocol.ErrUnspoken) {
			return fault.ErrInterrupted // it was closed while idle
		}
		return err
	})
}

func skipAdvertisement(r io.Reader) error {
	for {
		length, _, err := pktline.ReadLine(r)
		if err != nil {
			return fault.ErrInterrupted
		}
		if length == pktline.Flush {
			return nil
		}
	}
}

// use runs talk on conn, or on a new connection if that is nil.
func (p *Pipe) use(ctx context.Context, conn duplex, keep bool, talk func(io.Writer, *bufio.Reader) error) error {
	watch, err := p.begin(ctx)
	if err != nil {
		if conn != nil {
			p.idle.park(p, conn)
		}
		return err
	}
	defer watch.End()
	if conn == nil {
		if conn, err = p.connect(watch.Context()); err != nil {
			return err
		}
	}
	spare := context.AfterFunc(watch.Context(), conn.abort)
	err = talk(conn, bufio.NewReader(watch.Reader(conn)))
	if spare() && err == nil && keep {
		p.idle.park(p, conn)
		return nil
	}
	reason := conn.finish()
	switch {
	case err != nil && watch.Context().Err() != nil:
		return context.Cause(watch.Context())
	case reason != nil && (errors.Is(err, protocol.ErrUnspoken) || errors.Is(err, fault.ErrInterrupted)):
		return reason
	}
	return err
}

// Idle holds each pipe's spare connection for a moment. The zero value is ready.
type Idle struct {
	mu      sync.Mutex
	conns   map[*Pipe]parked
	closed  bool
	pending sync.WaitGroup
}

type parked struct {
	conn  duplex
	timer *time.Timer
}

func (i *Idle) park(p *Pipe, conn duplex) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if _, taken := i.conns[p]; taken || i.closed {
		i.pending.Go(func() { hangUp(conn) })
		return
	}
	if i.conns == nil {
		i.conns = map[*Pipe]parked{}
	}
	i.conns[p] = parked{conn, time.AfterFunc(idleFor, func() {
		i.mu.Lock()
		defer i.mu.Unlock()
		i.drop(p)
	})}
}

func (i *Idle) take(p *Pipe) duplex {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.remove(p)
}

func (i *Idle) remove(p *Pipe) duplex {
	spare, ok := i.conns[p]
	if ok {
		spare.timer.Stop()
		delete(i.conns, p)
	}
	return spare.conn
}

func (i *Idle) drop(p *Pipe) {
	if conn := i.remove(p); conn != nil {
		i.pending.Go(func() { hangUp(conn) })
	}
}

// hangUp says goodbye, so that the server logs no error.
func hangUp(conn duplex) {
	_ = pktline.WriteFlush(conn)
	_ = conn.finish()
}

// Close ends every idle connection, and waits for its process.
func (i *Idle) Close() {
	i.mu.Lock()
	i.closed = true
	for p := range i.conns {
		i.drop(p)
	}
	i.mu.Unlock()
	i.pending.Wait()
}
