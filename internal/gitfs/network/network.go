// Package network is the policy for every byte that gitfs exchanges: which
// addresses may be reached, how many requests a host gets at once, and how long
// a host may stay silent. Its time-outs cancel the work that they bound.
package network

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
)

// Policy is fixed for the life of a Network.
type Policy struct {
	Offline bool
	PerHost int
	Silence time.Duration
	// Patience, if longer, replaces Silence under [Patiently] at a host that has answered.
	Patience time.Duration
	// Lookup replaces the system's resolver.
	Lookup func(ctx context.Context, host string) ([]netip.Addr, error)
}

// Network holds what outlives a run: connections, and each host's limit.
type Network struct {
	policy Policy

	mu    sync.Mutex
	slots map[string]chan struct{}
	pools map[poolKey]*http.Transport
}

// New opens nothing.
func New(policy Policy) *Network {
	if policy.Lookup == nil {
		policy.Lookup = func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		}
	}
	return &Network{policy: policy, slots: map[string]chan struct{}{}, pools: map[poolKey]*http.Transport{}}
}

// Close ends the idle connections.
func (n *Network) Close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, pool := range n.pools {
		pool.CloseIdleConnections()
	}
}

func (n *Network) slotsOf(address string, limit int) chan struct{} {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.slots[address] == nil {
		n.slots[address] = make(chan struct{}, limit)
	}
	return n.slots[address]
}

// Session is one run's memory of which hosts answer.
type Session struct {
	*Network
	hosts sync.Map // host:port to *host
}

// Session starts with every host presumed alive.
func (n *Network) Session() *Session { return &Session{Network: n} }

// Begin waits for a turn at address, a host:port, and then starts timing silence.
// A limit above zero lowers the policy's for this address.
func (s *Session) Begin(ctx context.Context, address string, limit int) (*Watch, error) {
	if s.policy.Offline {
		return nil, fault.ErrOffline
	}
	if limit <= 0 || limit > s.policy.PerHost {
		limit = s.policy.PerHost
	}
	slots := s.slotsOf(address, limit)
	select {
	case slots <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	known, _ := s.hosts.LoadOrStore(address, &host{address: address, watches: map[*Watch]struct{}{}})
	h, silence := known.(*host), s.policy.Silence
	if ctx.Value(patient{}) != nil && h.hasAnswered() {
		silence = max(silence, s.policy.Patience)
	}
	return startWatch(ctx, h, silence, func() { <-slots })
}

type patient struct{}

// Patiently marks the requests to which [Policy.Patience] applies.
func Patiently(ctx context.Context) context.Context { return context.WithValue(ctx, patient{}, true) }

// Watch times work on this machine, which has no host to queue for or give up on.
func (s *Session) Watch(ctx context.Context, name string) (*Watch, error) {
	return startWatch(ctx, &host{address: name, watches: map[*Watch]struct{}{}}, max(s.policy.Silence, localSilence), func() {})
}

const localSilence = 30 * time.Second
