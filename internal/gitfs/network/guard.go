package network

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
)

// Guard keeps a list's entries off private addresses. A nil Guard, for what the
// user typed, allows everything.
type Guard struct {
	Allowed Hosts
}

// Hosts are names or addresses, each with or without a port.
type Hosts []string

// Match reports whether address, a host:port, is among them.
func (h Hosts) Match(address string) bool {
	name, _, _ := net.SplitHostPort(address)
	return slices.ContainsFunc(h, func(entry string) bool {
		return strings.EqualFold(entry, address) || strings.EqualFold(strings.Trim(entry, "[]"), name)
	})
}

// Applies reports whether address, a host:port, must be public.
func (g *Guard) Applies(address string) bool { return g != nil && !g.Allowed.Match(address) }

// CheckName refuses what can be told from the name alone, with no look-up.
func (g *Guard) CheckName(address string) error {
	name, _, _ := net.SplitHostPort(address)
	if g.Applies(address) && !publicName(name) {
		return refusal(name)
	}
	return nil
}

func refusal(name string) error {
	return fault.New(fault.ErrRefused, "%s is a private or local address, which a list may not name unless you allow that host", fault.Quote(name))
}

func publicName(name string) bool {
	name = strings.TrimSuffix(strings.ToLower(name), ".")
	if address, err := netip.ParseAddr(name); err == nil {
		return Public(address)
	}
	// Resolvers and proxies read 127.1, 2130706433 and 0x7f000001 as addresses,
	// and map other scripts' digits and dots to these.
	last := name[strings.LastIndexByte(name, '.')+1:]
	numeric := strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x")
	return last != "localhost" && !numeric && !strings.ContainsFunc(name, func(r rune) bool { return r > '~' })
}

// Public reports whether address is one of the open internet.
func Public(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	if raw := address.As16(); ranges().nat64.Contains(address) {
		return Public(netip.AddrFrom4([4]byte(raw[12:])))
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() &&
		!slices.ContainsFunc(ranges().special, func(p netip.Prefix) bool { return p.Contains(address) })
}

type addressRanges struct {
	nat64   netip.Prefix
	special []netip.Prefix
}

var ranges = sync.OnceValue(func() addressRanges {
	r := addressRanges{nat64: netip.MustParsePrefix("64:ff9b::/96")}
	for _, text := range []string{
		"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4",
		"::/8", "100::/64", "2001::/32", "2002::/16", "fec0::/10",
	} {
		r.special = append(r.special, netip.MustParsePrefix(text))
	}
	return r
})

// lookupPublic resolves name, and refuses it if any of its addresses is private.
func (n *Network) lookupPublic(ctx context.Context, name string) ([]netip.Addr, error) {
	if !publicName(name) {
		return nil, refusal(name)
	}
	addresses, err := n.policy.Lookup(ctx, name)
	if slices.ContainsFunc(addresses, func(a netip.Addr) bool { return !Public(a) }) {
		return nil, refusal(name)
	}
	return addresses, err
}

// Screen checks a name that a proxy or ssh will resolve by itself. One that does
// not resolve here passes, with no addresses, since only they may know it.
func (n *Network) Screen(ctx context.Context, name string) ([]netip.Addr, error) {
	ctx, cancel := context.WithTimeout(ctx, min(n.policy.Silence/3, 2*time.Second))
	defer cancel()
	addresses, err := n.lookupPublic(ctx, name)
	if errors.Is(err, fault.ErrRefused) {
		return nil, err
	}
	return addresses, nil
}
