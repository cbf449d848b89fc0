package transport

import (
	"context"
	"net/http"
	"net/url"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/gitconfig"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/network"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/protocol"
)

// login is a user and password, tied to the only origin that may see them.
type login struct {
	origin string
	user   *url.Userinfo
}

func origin(u *url.URL) string { return u.Scheme + "://" + network.Address(u) }

func (l login) sign(u *url.URL, header http.Header) {
	if l.user != nil && l.origin == origin(u) {
		password, _ := l.user.Password()
		(&http.Request{Header: header}).SetBasicAuth(l.user.Username(), password)
	}
}

// authorized sends a request, and after a 401 tries each login that git would.
// Stored logins are never volunteered, so a public repository is not marked private.
func (t *HTTP) authorized(ctx context.Context, request protocol.Request) (*http.Response, login, error) {
	t.mu.Lock()
	at := t.place
	t.mu.Unlock()
	reply, err := t.do(ctx, request, at)
	if err != nil || reply.StatusCode != http.StatusUnauthorized {
		return reply, at.login, err
	}
	// The host's slot is freed before a helper is waited for.
	network.Discard(reply)
	reply.Body = http.NoBody
	challenger, ok := repositoryOf(reply.Request.URL)
	if !ok {
		return reply, at.login, nil
	}
	for _, find := range t.logins(ctx, t.withUserName(challenger)) {
		user := find()
		if user == nil || user.String() == at.login.user.String() {
			continue
		}
		at = place{challenger, login{origin(&challenger), user}}
		if reply, err = t.do(ctx, request, at); err != nil || reply.StatusCode != http.StatusUnauthorized {
			break
		}
		network.Discard(reply)
		reply.Body = http.NoBody
	}
	return reply, at.login, err
}

func (t *HTTP) logins(ctx context.Context, repository *url.URL) []func() *url.Userinfo {
	chosen := t.Chosen.Match(network.Address(repository))
	return []func() *url.Userinfo{
		func() *url.Userinfo { return gitconfig.Netrc(repository, chosen) },
		func() *url.Userinfo { return t.Keyring.Login(ctx, t.Config, repository, chosen) },
		// A name alone may be a token.
		func() *url.Userinfo {
			if _, hasPassword := t.named.User.Password(); hasPassword {
				return nil
			}
			return repository.User
		},
	}
}

// withUserName adds the name in the repository's URL, which selects settings and
// logins, unless u is elsewhere.
func (t *HTTP) withUserName(u url.URL) *url.URL {
	if t.named.User != nil && origin(&u) == origin(t.named) {
		u.User = url.User(t.named.User.Username())
	}
	return &u
}
