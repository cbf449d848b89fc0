package mcpproxy

import (
	"context"
	"maps"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// lastSessionVersion is the newest protocol that begins with a handshake.
const lastSessionVersion = "2025-11-25"

// handshake remembers how the server was greeted. Many servers take only one initialize in their life.
type handshake struct {
	// unconfirmed is set while the server waits for notifications/initialized.
	unconfirmed atomic.Bool
	// tried is set once the server has answered a greeting, or refused one of ours.
	tried atomic.Bool

	// turn is a lock on the rest that a client can stop waiting for.
	turn chan struct{}
	// results are by the protocol version that was asked for.
	results      map[string]jsontext.Value
	latest       jsontext.Value
	capabilities map[string]jsontext.Value
}

// initialize answers a client's greeting, from memory if the server would learn nothing from it.
func (r *relay) initialize(ctx context.Context, m message) message {
	h := &r.handshake
	select {
	case h.turn <- struct{}{}:
	case <-ctx.Done():
		return failure(m.ID, codeInternal, "the client hung up")
	}
	defer func() { <-h.turn }()

	version, capabilities := textOf(get(m.Params, "protocolVersion")), h.widened(get(m.Params, "capabilities"))
	if h.results[version] == nil || len(capabilities) > len(h.capabilities) {
		m.Params = replace(m.Params, encode(capabilities), "capabilities")
		response := r.await(m)
		if response.succeeded() {
			h.latest = response.Result
			h.unconfirmed.Store(true)
			h.tried.Store(true)
		} else if h.latest == nil || version == "" {
			return response
		}
		h.results[version], h.capabilities = h.latest, capabilities
	}
	return message{ID: m.ID, Result: h.results[version]}
}

// widened adds a client's capabilities to those of earlier ones, which may still be connected.
func (h *handshake) widened(declared jsontext.Value) map[string]jsontext.Value {
	all := map[string]jsontext.Value{}
	_ = json.Unmarshal(declared, &all, verbatim) // the server judges a malformed greeting
	if all == nil {
		return h.capabilities
	}
	maps.Copy(all, h.capabilities)
	return all
}

// await outlasts its client: the answer to a greeting is needed for the next one.
func (r *relay) await(m message) message {
	reply := newOutbox(false)
	r.fromClient(&session{}, m, reply)
	select {
	case <-reply.ready:
		return reply.take()[0].message
	case <-r.gone:
		return failure(m.ID, codeInternal, "the MCP server has exited")
	}
}

// greetFor shakes hands on behalf of a client that opens without: one of the newer protocol, or one that
// dropped its session when we restarted, as eve does. An older server may exit on any other opening,
// and a newer one would afterwards refuse the clients that need a handshake.
func (r *relay) greetFor(ctx context.Context, opening message) {
	params := jsontext.Value(`{"protocolVersion":"` + lastSessionVersion + `","capabilities":{},"clientInfo":{"name":"iva","version":"1"}}`)
	if declared := get(opening.Params, "_meta", metaCapabilities); declared != nil {
		params = replace(params, declared, "capabilities")
	}
	r.initialize(context.WithoutCancel(ctx), message{ID: opening.ID, Method: methodInitialize, Params: params})
	r.fromClient(&session{}, message{Method: methodInitialized}, nil)
	r.handshake.tried.Store(true)
}
