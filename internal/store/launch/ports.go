package launch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"syscall"

	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/mcpproxy"
	"github.com/marketplace-index/marketplace-index/verify"
)

const (
	firstProxyPort = 8730
	lastPort       = 65535
	// The agent listens on these, though perhaps not just now.
	agentPort, agentSecondPort = 8723, 8724
)

// GivePorts records, in the state, a port for each process of a plugin that has none. Given ports never change.
func GivePorts(ctx context.Context, state *datadir.State, name string, definition *verify.Definition) error {
	record, taken := state.Find(name), takenIn(state)
	give := func(ports *map[string]datadir.Port, part string, wish int) error {
		entry := (*ports)[part]
		if entry.Port > 0 {
			return nil
		}
		port, err := freePort(ctx, wish, taken)
		if err != nil {
			return fmt.Errorf("no port for %s/%s: %w", name, part, err)
		}
		// Copies of the record share the old map.
		given := map[string]datadir.Port{}
		maps.Copy(given, *ports)
		entry.Port, taken[port] = port, true
		given[part], *ports = entry, given
		return nil
	}
	var failures []error
	// Services go first, so that a proxy does not take a port that one wishes for.
	for _, service := range definition.Services {
		failures = append(failures, give(&record.Services, service.Name, service.Port))
	}
	for _, server := range stdioServers(definition) {
		failures = append(failures, give(&record.MCP, server.Name, firstProxyPort))
	}
	return errors.Join(failures...)
}

func takenIn(state *datadir.State) map[int]bool {
	taken := map[int]bool{agentPort: true, agentSecondPort: true}
	for _, record := range state.Plugins {
		for _, ports := range []map[string]datadir.Port{record.MCP, record.Services} {
			for _, given := range ports {
				taken[given.Port] = true
			}
		}
	}
	return taken
}

// freePort counts up from the wish, and past the last port goes on from the proxies' first.
func freePort(ctx context.Context, wish int, taken map[int]bool) (int, error) {
	for _, start := range []int{wish, firstProxyPort} {
		for port := start; port <= lastPort; port++ {
			if taken[port] {
				continue
			}
			listener, err := listen(ctx, port)
			if err == nil {
				return port, listener.Close()
			}
			if !errors.Is(err, syscall.EADDRINUSE) && !errors.Is(err, syscall.EACCES) {
				return 0, err
			}
		}
	}
	return 0, errors.New("all are taken")
}

func listen(ctx context.Context, port int) (net.Listener, error) {
	return new(net.ListenConfig).Listen(ctx, "tcp", mcpproxy.Address(port))
}
