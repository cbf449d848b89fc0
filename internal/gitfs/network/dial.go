package network

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"syscall"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
)

// Dial connects to address, a host:port, under the guard. The caller holds a Watch.
func (n *Network) Dial(ctx context.Context, address string, guard *Guard) (net.Conn, error) {
	conn, err := n.dial(ctx, address, guard.Applies(address))
	if err != nil {
		return nil, explain(ctx, address, err)
	}
	return conn, nil
}

// dial connects to the very addresses that it checked, so a name cannot change
// its meaning in between.
func (n *Network) dial(ctx context.Context, address string, publicOnly bool) (net.Conn, error) {
	// net/http lets a dial outlive its request.
	ctx, cancel := context.WithTimeout(ctx, (busySilences+1)*n.policy.Silence)
	defer cancel()
	var dialer net.Dialer
	if !publicOnly {
		return dialer.DialContext(ctx, "tcp", address)
	}
	name, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addresses, err := n.lookupPublic(ctx, name)
	if err != nil {
		return nil, err
	}
	return dialAny(ctx, addresses, port)
}

// fallbackDelay is the head start of each address over the next (RFC 8305).
const fallbackDelay = 250 * time.Millisecond

// dialAny races the addresses, so that a dead IPv6 route costs little.
func dialAny(ctx context.Context, addresses []netip.Addr, port string) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	won, lost := make(chan net.Conn), make(chan error, len(addresses))
	attempt := func(address netip.Addr) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(address.Unmap().String(), port))
		if err != nil {
			lost <- err
			return
		}
		select {
		case won <- conn:
		case <-ctx.Done():
			lost <- errors.Join(ctx.Err(), conn.Close())
		}
	}
	err := errors.New("no address")
	for started, failed := 0, 0; failed < len(addresses); {
		if started < len(addresses) {
			go attempt(addresses[started])
			started++
		}
		select {
		case conn := <-won:
			return conn, nil
		case err = <-lost:
			failed++
		case <-time.After(fallbackDelay):
		}
	}
	return nil, err
}

// explain words a failure to get any reply.
func explain(ctx context.Context, address string, err error) error {
	var (
		lookup      *net.DNSError
		certificate *tls.CertificateVerificationError
		operation   *net.OpError
		errno       syscall.Errno
	)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, fault.ErrRefused):
		return err
	case errors.As(err, &operation) && operation.Op == "proxyconnect":
		return fmt.Errorf("the proxy for %s cannot be reached: %s", address, fault.Quote(operation.Err.Error()))
	case errors.As(err, &lookup):
		return fmt.Errorf("the name %s cannot be resolved", fault.Quote(lookup.Name))
	case errors.As(err, &certificate):
		return fmt.Errorf("the certificate of %s is not trusted (%s); git's http.sslCAInfo names a private CA", address, fault.Quote(certificate.Err.Error()))
	case errors.As(err, &errno):
		return fmt.Errorf("%s cannot be reached: %s", address, errno.Error())
	}
	return fmt.Errorf("%s cannot be reached: %s", address, fault.Quote(err.Error()))
}
