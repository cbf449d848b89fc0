package transport

import (
	"context"
	"iter"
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

func (l login) userFor(u *url.URL) *url.Userinfo {
	if l.origin != origin(u) {
		return nil
	}
	return l.user
}

func (l login) sign(u *url.URL, header http.Header) {
	if user := l.userFor(u); user != nil {
		password, _ := user.Password()
		(&http.Request{Header: header}).SetBasicAuth(user.Username(), password)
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
	challenger, ok := repositoryOf(reply.Request.URL)
	if !ok {
		return reply, at.login, nil
	}
	rejected := at.login.userFor(&challenger)
	for user := range t.logins(ctx, t.withUserName(challenger)) {
		if user.String() == rejected.String() {
			continue
		}
		at = place{challenger, login{origin(&challenger), user}}
		next, err := t.do(ctx, request, at) //nolint:bodyclose // It is returned or discarded.
		if err != nil || next.StatusCode != http.StatusUnauthorized {
			return next, at.login, err
		}
		network.Discard(next)
	}
	return reply, at.login, nil
}

// logins looks for each only when the one before it has failed. The first is
// none, which still opens a public repository whose URL holds an expired token.
func (t *HTTP) logins(ctx context.Context, repository *url.URL) iter.Seq[*url.Userinfo] {
	chosen := t.Chosen.Match(network.Address(repository))
	return func(yield func(*url.Userinfo) bool) {
		offer := func(user *url.Userinfo) bool { return user == nil || yield(user) }
		more := yield(nil) && offer(gitconfig.Netrc(repository, chosen)) && offer(t.Keyring.Login(ctx, t.Config, repository, chosen))
		// A name alone may be a token.
		if _, hasPassword := t.named.User.Password(); more && !hasPassword {
			offer(repository.User)
		}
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
