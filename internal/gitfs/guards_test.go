package gitfs

import (
	"context"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/gittest"
)

const publicList = "https://lists.test/o/list"

func resolvesTo(address string) func(context.Context, string) ([]netip.Addr, error) {
	return func(context.Context, string) ([]netip.Addr, error) {
		return []netip.Addr{netip.MustParseAddr(address)}, nil
	}
}

func redirectTo(base string) gittest.Option {
	return intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, base+r.URL.String(), http.StatusFound)
	})
}

func TestAListCannotReachAPrivateAddress(t *testing.T) {
	inner := newHost(t)
	direct := sampleRepo(inner).DirectURL
	outer := newHost(t, redirectTo(inner.URL))
	withoutRewrites(t, outer)
	outer.Configure("url."+outer.URL+"/.insteadOf", "https://")
	ran := filepath.Join(t.TempDir(), "ran")
	t.Setenv("GIT_SSH", script(t, "ssh", `[ "$1" = -G ] || touch `+ran))

	s := newSession(t, Options{lookup: resolvesTo("127.0.0.1")})
	urls := []string{"https://github.com/o/r"}
	for _, scheme := range []string{"http", "git", "ssh"} {
		for _, name := range []string{"127.0.0.1", "localhost", "127.1", "2130706433", "[::ffff:127.0.0.1]", "rebound.test"} {
			urls = append(urls, strings.Replace(direct, "http://127.0.0.1", scheme+"://"+name, 1))
		}
	}
	for _, url := range urls {
		_, err := tryOpen(t, s, Remote{URL: url, NamedBy: publicList}, "")
		wantKind(t, err, ErrRefused, "private or local")
	}
	for _, url := range []string{inner.URL, outer.URL, strings.Replace(inner.URL, "127.0.0.1", "rebound.test", 1)} {
		_, err := download(t, s, Remote{URL: url, NamedBy: publicList}, nil)
		wantKind(t, err, ErrRefused, "private or local")
	}
	wantRequests(t, inner, "")
	if _, err := os.Stat(ran); err == nil {
		t.Error("ssh was started")
	}
}

func TestWhatTheUserChoseIsReached(t *testing.T) {
	host := newHost(t)
	repo := sampleRepo(host)
	readSample(t, Remote{URL: repo.URL, NamedBy: publicList})

	withoutRewrites(t, host)
	readSample(t, Remote{URL: repo.DirectURL, NamedBy: host.URL + "/o/list"})
	named := Remote{URL: repo.DirectURL, NamedBy: publicList}
	for _, allowed := range []string{"127.0.0.1", strings.TrimPrefix(host.URL, "http://")} {
		open(t, newSession(t, Options{AllowHosts: []string{allowed}}), named, "")
	}

	// What the user has open lends nothing to a list.
	s := newSession(t, Options{AllowHosts: []string{"127.0.0.1:1"}})
	open(t, s, Remote{URL: repo.DirectURL}, "")
	_, err := s.Open(t.Context(), named, repo.Head())
	wantKind(t, err, ErrRefused, "private or local")
}

func TestAListCannotReadTheDiskOutsideIt(t *testing.T) {
	host := newHost(t)
	outside, list := sampleRepo(host), filepath.Join(t.TempDir(), "list")
	gittest.Files{
		"link":                gittest.Symlink(outside.Dir),
		"pointer/.git":        "gitdir: " + outside.Dir,
		"worktree/HEAD":       "ref: refs/heads/main",
		"worktree/commondir":  outside.Dir,
		"objects/HEAD":        outside.Head(),
		"objects/refs/unused": "",
		"objects/objects":     gittest.Symlink(outside.Dir + "/objects"),
	}.WriteInto(t, list)
	gittest.Git(t, list, "clone", outside.Dir, "inside")
	gittest.Git(t, list, "clone", "--shared", outside.Dir, "borrower")
	gittest.Git(t, list, "clone", "--bare", outside.Dir, list+".git")
	host.Configure("url."+host.Root+"/github.com/.insteadOf", "mirror:")

	s := newSession(t, Options{})
	for _, url := range []string{
		outside.Dir, "file://" + outside.Dir, outside.Dir + "-missing", "../list.git", list, "./link", "./link/missing",
		"./pointer", "./worktree", "./borrower", "file://" + list + "/%2e%2e/list.git", "mirror:../github.com.evil/r",
	} {
		_, err := tryOpen(t, s, Remote{URL: url, NamedBy: list}, "")
		wantKind(t, err, ErrRefused, "outside")
	}
	_, err := tryOpen(t, s, Remote{URL: "./objects", NamedBy: list}, "")
	wantKind(t, err, nil, "cannot be read")
	for _, url := range []string{outside.Dir, "./inside"} {
		_, err := tryOpen(t, s, Remote{URL: url, NamedBy: publicList}, "")
		wantKind(t, err, ErrRefused, "outside")
	}
	for _, url := range []string{"./inside", list + "/inside", "mirror:o/r"} {
		readSample(t, Remote{URL: url, NamedBy: "file://" + list})
	}
}

func TestNoOtherTransportsOrOptions(t *testing.T) {
	host := newHost(t)
	withoutRewrites(t, host)
	t.Setenv("GIT_SSH", "false")
	s := newSession(t, Options{})
	for _, url := range []string{"ext::true", "fd::0", "ftp://127.0.0.1/r", "ssh://-oBatchMode=no/r", "-oBatchMode=no@127.0.0.1:r", "me@127.0.0.1:--help", "--help"} {
		_, err := tryOpen(t, s, Remote{URL: url}, "")
		wantKind(t, err, ErrRefused, "URL")
	}
	_, err := download(t, s, Remote{URL: "file://" + host.GitConfig}, nil)
	wantKind(t, err, ErrRefused, "only http")
}

func TestNoRedirectToPlainHTTP(t *testing.T) {
	plain := newHost(t)
	sampleRepo(plain)
	newHost(t, gittest.WithTLS(), redirectTo(plain.URL))
	_, err := tryOpen(t, newSession(t, Options{}), Remote{URL: "o/r"}, "")
	wantKind(t, err, ErrRefused, "away from https")
	wantRequests(t, plain, "")
}
