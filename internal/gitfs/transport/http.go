// Package transport carries git's protocol over HTTP, ssh, git:// and a local
// git upload-pack, under the network policy and with the user's git settings.
package transport

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/gitconfig"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/network"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/protocol"
	"github.com/marketplace-index/marketplace-index/internal/source"
)

// Forges choose the smart protocol by the prefix git/.
const userAgent = "git/2.0 (marketplace-index)"

const (
	advertisePath = "/info/refs"
	uploadPath    = "/git-upload-pack"
)

// Access is what one repository may use and reach.
type Access struct {
	Network *network.Session
	Config  *gitconfig.Config
	Keyring *gitconfig.Keyring
	Guard   *network.Guard
	// Chosen are the hosts that the user chose, rather than a list or a redirect.
	// Only they get credentials that are not tied to a host.
	Chosen network.Hosts
}

// HTTP is git's smart HTTP transport to one repository.
type HTTP struct {
	Access
	// Uniform says that the server routes a POST as it does the handshake, so
	// that its 404 needs no second opinion.
	Uniform bool

	named   *url.URL // as it was given, with any credentials
	private atomic.Bool

	mu    sync.Mutex
	place place
}

// place is where the repository last answered, and the login that it took.
type place struct {
	base  url.URL
	login login
}

// NewHTTP opens nothing.
func NewHTTP(e source.Endpoint, access Access) *HTTP {
	base := url.URL{Scheme: e.Scheme, Host: e.HostPort(), Path: strings.TrimRight(e.Path, "/")}
	if e.Port == "" {
		base.Host = base.Host[:strings.LastIndexByte(base.Host, ':')]
	}
	named := base
	named.User = e.User
	t := &HTTP{Access: access, named: &named, place: place{base: base}}
	if _, hasPassword := e.User.Password(); hasPassword {
		t.place.login = login{origin(&base), e.User}
		t.private.Store(true)
	}
	return t
}

// Private reports whether a login, an extra header or a client certificate was sent.
func (t *HTTP) Private() bool { return t.private.Load() }

// Advertise implements [protocol.Transport].
func (t *HTTP) Advertise(ctx context.Context, read func(*bufio.Reader) error) error {
	return t.exchange(ctx, protocol.Request{V2: true}, read)
}

// Send implements [protocol.Transport].
func (t *HTTP) Send(ctx context.Context, request protocol.Request, read func(*bufio.Reader) error) error {
	return t.exchange(ctx, request, read)
}

func (t *HTTP) exchange(ctx context.Context, request protocol.Request, read func(*bufio.Reader) error) error {
	reply, used, err := t.authorized(ctx, request)
	if err != nil {
		return err
	}
	if err := t.accept(reply, request); err != nil {
		network.Discard(reply)
		return err
	}
	defer func() { _ = reply.Body.Close() }()
	if base, ok := repositoryOf(reply.Request.URL); ok {
		t.mu.Lock()
		t.place = place{base, used}
		t.mu.Unlock()
	}
	if err := read(bufio.NewReader(reply.Body)); err != nil {
		return err
	}
	// A connection is kept only when its reply was read to the end.
	_, _ = io.CopyN(io.Discard, reply.Body, 64)
	return nil
}

func (t *HTTP) do(ctx context.Context, request protocol.Request, at place) (*http.Response, error) {
	target := at.base
	if request.Body == nil {
		target.Path += advertisePath
		target.RawQuery = "service=git-upload-pack"
	} else {
		target.Path += uploadPath
	}
	return t.Network.Do(ctx, network.Request{
		URL: &target, Body: request.Body, Guard: t.Guard, Probe: request.Guess,
		Prepare: func(u *url.URL) (network.Route, http.Header) { return t.prepare(u, request, at.login) },
	})
}

func (t *HTTP) prepare(u *url.URL, request protocol.Request, with login) (network.Route, http.Header) {
	scoped := t.withUserName(*u)
	route := t.Config.Route(scoped)
	header := t.Config.ExtraHeaders(scoped, t.Chosen.Match(network.Address(u)))
	with.sign(u, header)
	if len(header) > 0 || route.CertFile != "" {
		t.private.Store(true)
	}
	header.Set("User-Agent", cmp.Or(t.Config.UserAgent(scoped), userAgent))
	if request.V2 {
		header.Set("Git-Protocol", "version=2")
	}
	if request.Body != nil {
		header.Set("Content-Type", "application/x-git-upload-pack-request")
		header.Set("Accept", "application/x-git-upload-pack-result")
	}
	return route, header
}

// repositoryOf undoes what do appends, which a redirect may have kept.
func repositoryOf(u *url.URL) (base url.URL, ok bool) {
	base = url.URL{Scheme: u.Scheme, Host: u.Host}
	if base.Path, ok = strings.CutSuffix(u.Path, uploadPath); !ok {
		base.Path, ok = strings.CutSuffix(u.Path, advertisePath)
	}
	return base, ok
}

// accept checks that a reply is git's.
func (t *HTTP) accept(reply *http.Response, request protocol.Request) error {
	address, kind := network.Address(reply.Request.URL), reply.Header.Get("Content-Type")
	_, isRepository := repositoryOf(reply.Request.URL)
	switch status := reply.StatusCode; {
	case status == http.StatusOK && strings.HasPrefix(kind, "application/x-git-upload-pack-"):
		return nil
	case status == http.StatusUnauthorized:
		return fmt.Errorf("%s answered 401 Unauthorized: the repository is private or missing, and git has no credentials that open it", address)
	case request.Guess && t.handshakeMayHelp(status):
		return protocol.ErrUnspoken
	case status != http.StatusOK && isRepository:
		return network.StatusError(reply)
	case !isRepository || strings.HasPrefix(kind, "text/html"):
		return fmt.Errorf("%s answered with a web page, perhaps a login page, instead of a git repository", address)
	}
	return fault.New(protocol.ErrUnspoken, "%s does not speak git's smart HTTP protocol", address)
}

// handshakeMayHelp is false for the statuses that say nothing of the request's form.
func (t *HTTP) handshakeMayHelp(status int) bool {
	if status == http.StatusNotFound {
		// Some servers redirect only the handshake, to add .git or after a rename.
		return !t.Uniform
	}
	return status != http.StatusTooManyRequests && status < http.StatusBadGateway
}
