package gittest_test

import (
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/gittest"
)

const acme = "github.com/acme/plugins"

func client(t *testing.T, host *gittest.Host, args ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "git", args...)
	cmd.Dir, cmd.Env = t.TempDir(), append(host.Env(), "PATH="+os.Getenv("PATH"))
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func mustReach(t *testing.T, host *gittest.Host, url, commit string) {
	t.Helper()
	if output, err := client(t, host, "ls-remote", url); err != nil || !strings.Contains(output, commit+"\tHEAD") {
		t.Errorf("ls-remote %s: %v\n%s", url, err, output)
	}
}

func mustFail(t *testing.T, host *gittest.Host, url, reason string) {
	t.Helper()
	if output, err := client(t, host, "ls-remote", url); err == nil || !strings.Contains(output, reason) {
		t.Errorf("ls-remote %s: %v, want %q in\n%s", url, err, reason, output)
	}
}

func TestEveryURLFormReachesTheHost(t *testing.T) {
	for name, options := range map[string][]gittest.Option{"http": nil, "https": {gittest.WithTLS()}} {
		t.Run(name, func(t *testing.T) {
			host := gittest.NewHost(t, options...)
			repo := host.Repo("forge.invalid/acme/plugins")
			commit := repo.Commit(gittest.Plugin("a"))
			for _, url := range []string{
				repo.URL, repo.DirectURL,
				"https://Forge.invalid/ACME/plugins/",
				"https://user:secret@forge.invalid/acme/plugins",
				"ssh://git@forge.invalid:22/acme/plugins.git",
				"git@forge.invalid:acme/plugins.git",
				"git://forge.invalid/acme/plugins",
			} {
				mustReach(t, host, url, commit)
			}
			repo.Remove()
			mustFail(t, host, repo.URL, "not found")
		})
	}
}

func TestCommitsBranchesAndTags(t *testing.T) {
	repo := gittest.NewHost(t).Repo(acme)
	first := repo.Commit(gittest.Files{
		"gone": "x", `a "b"`: "text", "run": gittest.Executable("#!/bin/sh\n"),
		"link": gittest.Symlink("run"), "module": gittest.Submodule(strings.Repeat("1", 40)),
	})
	repo.Tag("light")
	repo.AnnotatedTag("heavy")
	side := repo.Branch("side").Commit(gittest.Files{"gone": gittest.Deleted})
	rewritten := repo.Rewrite(gittest.Files{"new": ""})

	for query, want := range map[string]string{
		"rev-parse light heavy^{} side^":                 first + "\n" + first + "\n" + first,
		"rev-parse side":                                 side,
		"cat-file -t heavy":                              "tag",
		"rev-list main":                                  rewritten,
		"ls-tree --name-only main":                       "new",
		"ls-tree --format=%(objectmode):%(path) -r side": "100644:\"a \\\"b\\\"\"\n120000:link\n160000:module\n100755:run",
	} {
		if got := repo.Git(strings.Fields(query)...); got != want {
			t.Errorf("git %s = %q, want %q", query, got, want)
		}
	}
}

func TestFilesAreEqualInEveryForm(t *testing.T) {
	files := gittest.Marketplace("acme", "a").With(gittest.Files{"run": gittest.Executable("x"), "link": gittest.Symlink("run")})
	repo := gittest.NewHost(t).Repo(acme)
	repo.Commit(files)
	for _, fsys := range []fs.FS{files.FS(), os.DirFS(files.Write(t)), os.DirFS(repo.Checkout())} {
		const skill = "plugins/a/skills/a/SKILL.md"
		if text, err := fs.ReadFile(fsys, skill); err != nil || string(text) != files[skill] {
			t.Errorf("skill = %q, %v", text, err)
		}
		if target, err := fs.ReadLink(fsys, "link"); target != "run" {
			t.Errorf("link = %q, %v", target, err)
		}
		if info, err := fs.Stat(fsys, "run"); err != nil || info.Mode()&0o100 == 0 {
			t.Errorf("run = %v, %v", info, err)
		}
	}
}

func TestOnlyAModernServerFilters(t *testing.T) {
	for name, test := range map[string]struct {
		options  []gittest.Option
		commands []string
		filters  bool
	}{
		"modern":     {nil, []string{"advertise", "ls-refs", "fetch"}, true},
		"no filters": {[]gittest.Option{gittest.WithoutFilters()}, []string{"advertise", "ls-refs", "fetch"}, false},
		"old":        {[]gittest.Option{gittest.WithOldServer()}, []string{"advertise", "fetch"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			host := gittest.NewHost(t, test.options...)
			repo := host.Repo(acme)
			commit := repo.Commit(gittest.Plugin("a"))
			output, err := client(t, host, "clone", "--bare", "--filter=blob:none", repo.URL)
			if err != nil || strings.Contains(output, "filtering not recognized") == test.filters {
				t.Fatalf("clone: %v\n%s", err, output)
			}
			var commands, wants []string
			for _, request := range host.Requests() {
				commands, wants = append(commands, request.Command()), append(wants, request.Wants()...)
			}
			if !slices.Equal(commands, test.commands) || !slices.Contains(wants, commit) {
				t.Errorf("commands = %v, wants = %v", commands, wants)
			}
		})
	}
}

func TestOldServerCanWithholdCommitsByHash(t *testing.T) {
	host := gittest.NewHost(t, gittest.WithOldServer(), gittest.WithTipsOnly())
	repo := host.Repo(acme)
	first := repo.Commit(gittest.Plugin("a"))
	repo.Commit(gittest.Plugin("b"))
	output, err := client(t, host, "-C", host.Repo("local/empty").Dir, "fetch", repo.URL, first)
	if err == nil || !strings.Contains(output, "unadvertised object") {
		t.Errorf("fetch: %v\n%s", err, output)
	}
}

func TestLoginGuardsTheNamedRepositories(t *testing.T) {
	host := gittest.NewHost(t, gittest.WithLogin("me", "secret", acme))
	private, public := host.Repo(acme), host.Repo("github.com/acme/public")
	mustReach(t, host, public.URL, public.Commit(gittest.Plugin("a")))
	commit := private.Commit(gittest.Plugin("b"))
	mustFail(t, host, private.URL, "could not read Username")
	host.Configure("credential.helper", "!printf 'username=me\\npassword=secret\\n'; :")
	mustReach(t, host, private.URL, commit)
}

func TestStopAndStartKeepThePort(t *testing.T) {
	host := gittest.NewHost(t)
	repo := host.Repo(acme)
	commit := repo.Commit(gittest.Plugin("a"))
	host.Stop()
	mustFail(t, host, repo.URL, "connect")
	host.Start()
	mustReach(t, host, repo.URL, commit)
}

func TestStopEndsAStalledRequest(t *testing.T) {
	stalled := make(chan struct{})
	host := gittest.NewHost(t, gittest.WithMiddleware(func(http.Handler) http.Handler {
		return http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			close(stalled)
			<-r.Context().Done()
		})
	}))
	go func() {
		<-stalled
		host.Stop()
	}()
	mustFail(t, host, host.Repo(acme).URL, "Empty reply")
}

func TestTheNetworkIsSlowedAndCounted(t *testing.T) {
	const latency, megabits = 30 * time.Millisecond, 0.05
	host := gittest.NewHost(t, gittest.WithLatency(latency), gittest.WithBandwidth(megabits))
	repo := host.Repo(acme)
	repo.Commit(gittest.Plugin("a"))
	started := time.Now()
	if output, err := client(t, host, "clone", repo.URL, filepath.Join(t.TempDir(), "clone")); err != nil {
		t.Fatalf("clone: %v\n%s", err, output)
	}
	stats := host.Stats()
	floor := time.Duration(stats.Requests)*latency + time.Duration(float64(stats.Bytes)*8/megabits)*time.Microsecond
	if elapsed := time.Since(started); stats.Requests != 3 || stats.Bytes < 500 || elapsed < floor*9/10 {
		t.Errorf("%+v in %v, but the link needs %v", stats, elapsed, floor)
	}
	if host.Reset(); host.Stats() != (gittest.Stats{}) {
		t.Errorf("after Reset: %+v", host.Stats())
	}
}
