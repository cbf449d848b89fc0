// Package protocol speaks git's upload-pack protocol, versions 2 and 0, over any Transport.
//
// Over HTTP it sends a version 2 command at once, and shakes hands only when the
// reply shows that the server needs it. A reply that breaks off is never taken
// for a complete one.
package protocol

import (
	"bufio"
	"context"
	"errors"
	"sync/atomic"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/network"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/pack"
)

// ErrUnspoken marks a reply that is not git's protocol, or not the version asked for.
var ErrUnspoken = errors.New("the server's reply is not git's protocol")

// Transport carries requests to one repository's upload-pack.
type Transport interface {
	// Advertise gives read what the server says first.
	Advertise(ctx context.Context, read func(*bufio.Reader) error) error
	// Send gives read the reply to a request.
	Send(ctx context.Context, request Request, read func(*bufio.Reader) error) error
	// Private reports whether credentials or ssh were used.
	Private() bool
}

// Request is one encoded command.
type Request struct {
	Body []byte
	V2   bool
	// Guess says that no handshake came first. A refusal that one might cure
	// should then be reported as ErrUnspoken.
	Guess bool
}

// Conn is one repository on a server. It is safe for concurrent use.
type Conn struct {
	Transport
	old        *atomic.Bool
	advertised atomic.Pointer[advertisement]
}

// NewConn opens nothing. Repositories of one server share old, which says that a
// handshake must come first; it is set when the server turns out to speak version 0.
func NewConn(transport Transport, old *atomic.Bool) *Conn {
	return &Conn{Transport: transport, old: old}
}

// Refs finds those of the named refs that exist, with tags peeled.
func (c *Conn) Refs(ctx context.Context, names []string) (refs map[string]pack.ID, err error) {
	err = c.negotiate(ctx, names, func(server *advertisement) (err error) {
		if server.v2 {
			refs, err = c.listRefs(ctx, server, names)
		} else {
			refs, err = c.oldRefs(ctx, server, names)
		}
		return err
	})
	return refs, err
}

// FetchCommit stores a commit and its trees. Its files come too when whole is
// set, or when the server cannot leave them out.
func (c *Conn) FetchCommit(ctx context.Context, store *pack.Store, commit pack.ID, whole bool) error {
	err := c.negotiate(ctx, nil, func(server *advertisement) error {
		if !server.v2 {
			return c.fetchOld(ctx, server, store, commit)
		}
		return c.fetch(ctx, server, store, want{ids: []pack.ID{commit}, shallow: true, filter: !whole, limit: pack.MaxBytes})
	})
	if errors.Is(err, ErrUnwanted) {
		return fault.New(fault.ErrNotFound, "the repository has no commit %s", commit)
	}
	return err
}

// FetchBlobs stores files, and gives up past limit bytes.
func (c *Conn) FetchBlobs(ctx context.Context, store *pack.Store, ids []pack.ID, limit int64) error {
	return c.negotiate(ctx, nil, func(server *advertisement) error {
		if !server.v2 {
			return ErrUnwanted
		}
		return c.fetch(ctx, server, store, want{ids: ids, filter: true, limit: limit})
	})
}

// negotiate runs a command, again when its reply broke off.
func (c *Conn) negotiate(ctx context.Context, names []string, command func(*advertisement) error) error {
	for attempt := 1; ; attempt++ {
		err := c.attempt(ctx, names, command)
		if attempt == network.Attempts || !errors.Is(err, fault.ErrInterrupted) {
			return err
		}
		if err := network.Sleep(ctx, network.Backoff(attempt)); err != nil {
			return err
		}
	}
}

func (c *Conn) attempt(ctx context.Context, names []string, command func(*advertisement) error) error {
	if known := c.advertised.Load(); known != nil {
		return command(known)
	}
	if !c.old.Load() {
		err := command(&advertisement{v2: true, guess: true, shallow: true, filter: true})
		if _, objected := errors.AsType[*serverError](err); !objected && !errors.Is(err, ErrUnspoken) {
			return err
		}
	}
	server, err := c.handshake(ctx, names)
	if err != nil {
		return err
	}
	return command(server)
}

func (c *Conn) handshake(ctx context.Context, names []string) (server *advertisement, err error) {
	err = c.Advertise(ctx, func(r *bufio.Reader) (err error) {
		server, err = readAdvertisement(c.reply(r, maxRefBytes), names)
		return err
	})
	if err != nil {
		return nil, err
	}
	if !server.v2 {
		c.old.Store(true)
	}
	c.advertised.Store(server)
	return server, nil
}
