package gitfs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/tree"
)

var (
	_ tree.Lazy     = (*Tree)(nil)
	_ fs.ReadLinkFS = (*Tree)(nil)
)

var sample = gittest.Files{"a.txt": "one", "dir/b.txt": "two", "dir/sub/c.txt": "three"}

const absent = "0123456789abcdef0123456789abcdef01234567"

// newHost starts a forge, and makes its settings the only ones in force.
func newHost(t testing.TB, options ...gittest.Option) *gittest.Host {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	for _, name := range []string{"http_proxy", "https_proxy", "all_proxy", "no_proxy", "git_ssh", "git_ssh_command", "git_ssl_cainfo"} {
		t.Setenv(name, "")
		t.Setenv(strings.ToUpper(name), "")
	}
	host := gittest.NewHost(t, options...)
	host.Setenv(t)
	return host
}

func sampleRepo(host *gittest.Host) *gittest.Repo {
	repo := host.Repo("github.com/o/r")
	repo.Commit(sample)
	return repo
}

// newSession resolves no guarded name unless told how, so no test leaves the machine.
func newSession(t testing.TB, options Options) *Session {
	t.Helper()
	if options.lookup == nil {
		options.lookup = func(context.Context, string) ([]netip.Addr, error) { return nil, errors.New("no such host") }
	}
	client := New(options)
	t.Cleanup(func() { _ = client.Close() })
	return client.Session()
}

func tryOpen(t testing.TB, s *Session, r Remote, ref string) (*Tree, error) {
	t.Helper()
	revision, err := s.Resolve(t.Context(), r, ref)
	if err != nil {
		return nil, err
	}
	opened, err := s.Open(t.Context(), r, revision.Commit)
	if err == nil {
		t.Cleanup(func() { _ = opened.Close() })
	}
	return opened, err
}

func open(t testing.TB, s *Session, r Remote, ref string) *Tree {
	t.Helper()
	opened, err := tryOpen(t, s, r, ref)
	must(t, err)
	return opened
}

// readSample goes the whole way, from HEAD to a file, in a session of its own.
func readSample(t *testing.T, r Remote) *Tree {
	t.Helper()
	opened := open(t, newSession(t, Options{}), r, "")
	wantFile(t, opened, "dir/b.txt", "two")
	return opened
}

func wantFile(t *testing.T, fsys fs.FS, name, want string) {
	t.Helper()
	if got, err := fs.ReadFile(fsys, name); err != nil || string(got) != want {
		t.Errorf("%s holds %.40q, %v; want %.40q", name, got, err, want)
	}
}

func wantRequests(t *testing.T, host *gittest.Host, want string) {
	t.Helper()
	var commands []string
	for _, request := range host.Requests() {
		commands = append(commands, request.Command())
	}
	if got := strings.Join(commands, " "); got != want {
		t.Errorf("requests: %q, want %q", got, want)
	}
	host.Reset()
}

// wantKind checks the one kind that err has; nil is "unknown", which has none.
func wantKind(t *testing.T, err, kind error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("error %v, want one with %q", err, words)
	}
	for _, other := range []error{ErrNotFound, ErrRefused, ErrTooLarge, ErrOffline, fs.ErrNotExist} {
		if errors.Is(err, other) != errors.Is(kind, other) {
			t.Errorf("error %q, want kind %v, and differs in %v", err, kind, other)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func script(t *testing.T, name, body string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o700))
	return path
}

func download(t *testing.T, s *Session, r Remote, header http.Header) (string, error) {
	t.Helper()
	reply, err := s.client.Get(t.Context(), r, header)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	return string(body), err
}

// withoutRewrites leaves the host's loopback address the only one in reach, and unnamed by git.
func withoutRewrites(t *testing.T, host *gittest.Host) {
	t.Helper()
	must(t, os.WriteFile(host.GitConfig, nil, 0o600))
}
