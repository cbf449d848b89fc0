package gitconfig

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/child"
)

// Keyring asks git's credential helpers, once for each host in a run.
type Keyring struct {
	mu      sync.Mutex
	answers map[string]*url.Userinfo
}

// nowhere is a host for which no helper can hold a login of its own.
const nowhere = "any-host.invalid"

// Login is the helpers' answer for a repository, or nil. A helper that gives one
// password whatever the host is heeded only for a host that the user chose.
func (k *Keyring) Login(ctx context.Context, c *Config, repository *url.URL, chosen bool) *url.Userinfo {
	if !slices.ContainsFunc(c.settings, func(s setting) bool { return s.section == "credential" && s.name == "helper" }) {
		return nil
	}
	u := *repository
	if !slices.ContainsFunc(c.settings, dependsOnPath) {
		u.Path, u.RawPath = "", ""
	}
	login := k.ask(ctx, &u)
	if login == nil || chosen {
		return login
	}
	u.Host = nowhere
	if blind := k.ask(ctx, &u); ctx.Err() != nil || blind.String() == login.String() {
		return nil
	}
	return login
}

func dependsOnPath(s setting) bool {
	_, rest, _ := strings.Cut(s.scope, "://")
	return s.section == "credential" && (s.name == "usehttppath" || strings.Contains(strings.TrimSuffix(rest, "/"), "/"))
}

func (k *Keyring) ask(ctx context.Context, u *url.URL) *url.Userinfo {
	k.mu.Lock()
	defer k.mu.Unlock()
	login, known := k.answers[u.String()]
	if known {
		return login
	}
	if k.answers == nil {
		k.answers = map[string]*url.Userinfo{}
	}
	if login = fill(ctx, u); ctx.Err() == nil {
		k.answers[u.String()] = login
	}
	return login
}

func fill(ctx context.Context, u *url.URL) *url.Userinfo {
	// A line break in a field would let a URL ask for another host's password.
	if strings.ContainsAny(u.Host+u.Path+u.User.Username(), "\r\n\x00") {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	cmd := child.Command(ctx, "git", "-c", "credential.interactive=false", "credential", "fill")
	cmd.Stdin = strings.NewReader("url=" + u.String() + "\n\n")
	// With no answer git prints nothing and fails, as it may not prompt.
	answer, _ := cmd.Output()
	fields := map[string]string{}
	for line := range strings.SplitSeq(string(answer), "\n") {
		name, value, _ := strings.Cut(line, "=")
		fields[name] = value
	}
	password, ok := fields["password"]
	if !ok {
		return nil
	}
	return url.UserPassword(fields["username"], password)
}
