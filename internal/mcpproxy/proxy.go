// Package mcpproxy serves one stdio MCP server to many clients over streamable HTTP.
//
// Messages pass through as JSON, whatever their method. Request ids and progress
// tokens are replaced on the way in and restored on the way out, so clients cannot
// meet each other's. The server sees one client: the handshake is repeated only
// for a client that brings another protocol version or a new capability.
//
// Both generations of the transport work: with sessions, up to 2025-11-25, and
// without, from 2026-07-28. Streams cannot be resumed.
//
// The official SDK is the tests' client and server. Its own HTTP handler binds each
// session to a typed server that knows a fixed set of methods, so it cannot relay.
package mcpproxy

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/process"
)

// Proxy is one server and the way to reach it.
type Proxy struct {
	// Name identifies the proxy in /health.
	Name   string
	Token  string
	Server process.Spec
	// Log takes the server's standard error, and any of its output that is not a message.
	Log io.Writer
}

// Serve starts the server and answers on the listener, which it closes, until the server or ctx ends.
func (p Proxy) Serve(ctx context.Context, listener net.Listener) error {
	defer listener.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	serverIn, toServer, err := os.Pipe()
	if err != nil {
		return err
	}
	// The end of input is how MCP asks a stdio server to leave.
	context.AfterFunc(ctx, func() { toServer.Close() })
	fromServer, serverOut, err := os.Pipe()
	if err != nil {
		return errors.Join(err, serverIn.Close())
	}
	defer fromServer.Close()

	relay := newRelay(toServer)
	go relay.readServer(fromServer, p.Log)
	web := &http.Server{Handler: p.handler(relay), ReadHeaderTimeout: 10 * time.Second}
	served := make(chan error, 1)
	go func() {
		defer cancel()
		served <- web.Serve(listener)
	}()

	err = process.Run(ctx, p.Server, process.Streams{In: serverIn, Out: serverOut, Err: p.Log})
	err = errors.Join(err, serverIn.Close(), serverOut.Close())
	drain(ctx, web)
	if cause := <-served; !errors.Is(cause, http.ErrServerClosed) {
		return errors.Join(err, cause)
	}
	return err
}

// drain gives clients a moment to read their last answers.
func drain(ctx context.Context, web *http.Server) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if web.Shutdown(ctx) != nil {
		web.Close()
	}
}
