package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/report"
)

func wantChanges(t *testing.T, r report.Report, want ...string) {
	t.Helper()
	var got []string
	for _, change := range r.Base.Changes {
		got = append(got, change.Entry+" "+change.Kind)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got changes %q, want %q\n%+v", got, want, r.Base.Changes)
	}
}

func TestBaseFailsOnlyOnWhatIsNew(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	_, checkout := checkoutOf(shell, misnamed().Under("list"))
	shell.Dir = filepath.Join(checkout, "list")
	// The old fault moves down the file.
	gittest.Marketplace("acme", "new", "a", "b").With(gittest.Manifest("other", "1.0.0").Under("plugins/b")).WriteInto(t, shell.Dir)
	gittest.Git(t, checkout, "add", "--all")
	r := lintJSON(shell, 0, "--base", "main")
	wantFindings(t, r.Findings)
	wantFindings(t, r.Base.Known, "error name-mismatch "+gittest.ListPath)
	wantChanges(t, r, "new added")

	gittest.Files{"plugins/a/plugin.json": "{"}.WriteInto(t, shell.Dir)
	shell.Index("lint", "--base", "main").Exits(1).Says("1 new error", "1 finding already in main", "a: no longer installs in Codex").Omits("[name-mismatch]")
}

func TestBaseSaysWhatChangedForUsers(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	first, second := shell.Host.Repo("github.com/acme/far"), shell.Host.Repo("github.com/other/far")
	far := gittest.Plugin("moved").Under("moved").With(gittest.Plugin("pinned").Under("pinned"), gittest.Plugin("same").Under("same"))
	old := first.Commit(far)
	second.Commit(far)
	local := func(name string) gittest.Entry { return gittest.Local(name, "./plugins/"+name) }
	repo, checkout := checkoutOf(shell, gittest.Marketplace("acme", "bumped", "edited", "gone", "grown", "still").With(gittest.List("acme",
		local("bumped"), local("edited"), local("gone"), local("grown"), local("still"), gittest.Remote("moved", first.URL, "moved"),
		gittest.Remote("pinned", first.URL, "pinned").Pinned(old), gittest.Remote("same", first.URL, "same").Pinned(old))))
	newer := first.Commit(gittest.Files{"pinned/extra.md": "x"})
	next := gittest.List("acme",
		local("bumped"), local("edited"), local("grown"), local("still"), gittest.Remote("moved", second.URL, "moved"),
		gittest.Remote("pinned", first.URL, "pinned").Pinned(newer), gittest.Remote("same", strings.TrimSuffix(first.URL, ".git"), "same").Pinned(newer),
	).With(
		gittest.Manifest("bumped", "1.1.0").Under("plugins/bumped"),
		gittest.Manifest("grown", "2.0.0", "sh.iva").With(gittest.Service("web", 9000, "node", "web.js")).Under("plugins/grown"),
		gittest.Files{"plugins/gone": gittest.Deleted, "plugins/edited/extra.md": "x", "plugins/grown/mcp.json": `{"$schema": "` + gittest.MCPSchema + `",
			"mcpServers": {"a": {"type": "stdio", "command": "npx", "args": ["tool"]}, "b": {"type": "streamable-http", "url": "https://mcp.example/x"}}}`},
	)
	next.WriteInto(t, checkout)
	repo.Branch("next").Commit(next)
	for _, target := range []string{checkout, "acme/plugins@next"} {
		wantChanges(t, lintJSON(shell, 0, "--base", "main", target),
			"gone removed", "bumped version", "edited content", "grown command", "grown mcp-host", "grown service", "grown version",
			"moved repository", "pinned source", "pinned content", "same source")
	}
	shell.Index("lint", "--base", "main", checkout).Says("its version is still 1.0.0", "MCP host mcp.example", "npx tool", "another repository")
}

func TestBaseIsWhereTheBranchLeftIt(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	repo, checkout := checkoutOf(shell, misnamed())
	repo.Commit(gittest.Marketplace("acme", "a", "b", "later"))
	shell.Run("git", "-C", checkout, "fetch", "--quiet").OK()
	wantChanges(t, lintJSON(shell, 0, "--base", "origin/main", checkout))
}

func TestBaseTakesACheckoutsLineEndsForNoChange(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	_, checkout := checkoutOf(shell, gittest.Marketplace("acme", "a").With(gittest.Files{".gitattributes": "*.cmd text eol=crlf\n", "plugins/a/run.cmd": "a\nb\n"}))
	if got := contentOf(t, checkout, "plugins/a/run.cmd"); got != "a\r\nb\r\n" {
		t.Fatalf("git checked out %q", got)
	}
	wantChanges(t, lintJSON(shell, 0, "--base", "HEAD", checkout))
	gittest.Files{"plugins/a/run.cmd": "a\r\nc\r\n"}.WriteInto(t, checkout)
	wantChanges(t, lintJSON(shell, 0, "--base", "HEAD", checkout), "a content")
}

func TestBaseInAShallowCheckout(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	repo := shell.Host.Repo("github.com/acme/plugins")
	empty := repo.Commit(gittest.Files{"README.md": ""})
	base := repo.Commit(misnamed())
	repo.Branch("next").Commit(gittest.Files{"plugins/a/extra.md": ""})
	shell.Run("git", "clone", "--quiet", "--depth=1", "--branch=next", repo.URL, "ci").OK()
	shell.Dir = filepath.Join(shell.Home, "ci")
	for _, ref := range []string{"main", "origin/main", base} {
		wantChanges(t, lintJSON(shell, 0, "--base", ref), "a content")
	}
	wantChanges(t, lintJSON(shell, 1, "--base", empty), "a added", "b added")

	for _, ref := range []string{empty, "origin/main"} {
		_, advice, _ := strings.Cut(shell.Index("lint", "--offline", "--base", ref).Exits(2).Stderr, "fetch it with: ")
		shell.Run("sh", "-c", advice).OK()
		shell.Index("lint", "--offline", "--base", ref).Says("Changed for users")
	}
	shell.Index("lint", "--base", "HEAD~1").Exits(2).Says("git fetch --unshallow origin")
	shell.Index("lint", "--base", "main", misnamed().Write(t)).Exits(2).Says("only a git work tree")
}

func TestBaseDoesNotExcuseANewSourceThatCannotBeReached(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	far := gittest.Remote("far", "https://github.com/acme/far.git", "")
	_, checkout := checkoutOf(shell, gittest.List("acme", far.Pinned(strings.Repeat("1", 40))))
	shell.Host.Stop()
	shell.Index("lint", "--base", "HEAD", checkout).OK()
	gittest.List("acme", far.Pinned(strings.Repeat("2", 40))).WriteInto(t, checkout)
	shell.Index("lint", "--base", "HEAD", checkout).Exits(2)
}

func TestAgainstReportsNamesThatOtherListsHave(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	repo, checkout := checkoutOf(shell, gittest.Marketplace("acme", "notes", "to-do", "own"))
	gittest.Git(t, checkout, "remote", "set-url", "origin", repo.URL)
	shell.Host.Repo("github.com/other/plugins").Commit(gittest.Marketplace("acme", "notes", "todo", "theirs"))
	db := filepath.Join(shell.Home, "index.db")
	shell.Index("crawl", "--db", db, "acme/plugins", "other/plugins").OK()
	index := shell.Start(clitest.Index, "serve", "--db", db, "--listen", "127.0.0.1:0", "acme/plugins", "other/plugins").WaitFor(`http://127\.0\.0\.1:\d+`)

	for _, other := range []string{"other/plugins", index} {
		const clash = "warning name-collision " + gittest.ListPath
		r := lintJSON(shell, 0, "--against", other, checkout)
		wantFindings(t, r.Findings, clash, clash, clash)
		if f := r.Findings[1]; f.Entry != "notes" || f.Line != 5 || f.Column != 15 {
			t.Errorf("the finding is not at the entry's name: %+v", f)
		}
		shell.Index("lint", "--against", other, checkout).
			Says(`list's name "acme"`, `"notes" is also that of notes in other/plugins`, "punctuation from todo in other/plugins")
		wantFindings(t, lintJSON(shell, 0, "--against", other, "--base", "HEAD", checkout).Findings)
	}
	shell.Index("lint", "--against", "other/plugins", gittest.Plugin("theirs").Write(t)).OK().Says("name-collision")
	shell.Index("lint", "--against", "other/absent", checkout).Exits(2).Says("cannot compare with other/absent")
}
