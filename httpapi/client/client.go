// Package client reads an index, from a server, a static export on any web
// server, or a folder, into a cache.
//
// An index is untrusted. Every reply is bounded in size and time and checked
// against its hash. What it says is stored only as that index's own copy of
// the lists that were asked for, never as something we crawled.
package client

import (
	"cmp"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/marketplace-index/marketplace-index/httpapi/protocol"
)

// DefaultSilence is the Silence of zero [Options].
const DefaultSilence = 3 * time.Second

// ErrOffline means that the index is on the network, which may not be used.
var ErrOffline = errors.New("offline")

// Options configure a [Client].
type Options struct {
	// Silence fails a request on which no byte arrives for this long.
	Silence time.Duration
	// Offline opens no socket. An index in a folder is still read.
	Offline bool
}

// Client reads one index. It is safe for concurrent use.
type Client struct {
	via    string
	folder string   // for an index on disk
	base   *url.URL // for one on the network; may hold credentials
	err    error    // why the location is neither
	opts   Options
	http   *http.Client
}

// New returns a client of the index at an http, https or file URL, or in a
// folder. It does no I/O; a bad location is reported by the first call.
func New(location string, opts Options) *Client {
	opts.Silence = cmp.Or(opts.Silence, DefaultSilence)
	c := &Client{opts: opts, http: newHTTPClient()}
	c.err = c.locate(strings.TrimSpace(location))
	return c
}

func (c *Client) locate(location string) (err error) {
	// People also paste the address of the root file.
	location = strings.TrimSuffix(location, "/"+protocol.RootPath)
	if location != "" && !strings.Contains(location, "://") {
		c.folder, err = filepath.Abs(location)
		c.via = c.folder
		return err
	}
	base, err := url.Parse(location)
	switch {
	case err == nil && base.Scheme == "file" && filepath.IsAbs(base.Path):
		c.folder = filepath.Clean(base.Path)
		c.via = c.folder
	case err == nil && (base.Scheme == "http" || base.Scheme == "https") && base.Host != "":
		c.base = base
		c.via = (&url.URL{Scheme: base.Scheme, Host: strings.ToLower(base.Host), Path: strings.TrimRight(base.Path, "/")}).String()
	default:
		return errors.New("the location must be an http or https URL, or a folder")
	}
	return nil
}

// Via is the location without credentials. It marks this index's copies in the cache.
func (c *Client) Via() string { return c.via }

// Close releases idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// onThisMachine reports whether paths that the index names can mean anything here.
func (c *Client) onThisMachine() bool {
	if c.base == nil {
		return true
	}
	address, err := netip.ParseAddr(c.base.Hostname())
	return c.base.Hostname() == "localhost" || err == nil && address.IsLoopback()
}
