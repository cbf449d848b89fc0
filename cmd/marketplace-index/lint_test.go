package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/lint/scaffold"
	"github.com/marketplace-index/marketplace-index/internal/report"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/verify"
)

func lintJSON(shell *clitest.Shell, code int, args ...string) (r report.Report) {
	shell.Index(append([]string{"lint", "--json"}, args...)...).Exits(code).JSON(&r)
	return r
}

// wantFindings compares findings other than notes, each as "severity rule file".
func wantFindings(t *testing.T, findings []report.Finding, want ...string) {
	t.Helper()
	var got []string
	for _, f := range findings {
		if f.Severity != verify.Note {
			got = append(got, string(f.Severity)+" "+f.Rule+" "+f.File)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got findings %q, want %q", got, want)
	}
}

func checkoutOf(shell *clitest.Shell, files gittest.Files) (*gittest.Repo, string) {
	repo := shell.Host.Repo("github.com/acme/plugins")
	repo.Commit(files)
	return repo, repo.Checkout()
}

func contentOf(t *testing.T, parts ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(parts...))
	testenv.Must(t, err)
	return string(data)
}

// misnamed is a list whose plugin "b" calls itself something else.
func misnamed() gittest.Files {
	return gittest.Marketplace("acme", "a", "b").With(gittest.Manifest("other", "1.0.0").Under("plugins/b"))
}

func TestLintGivesOneReportForAFolderItsCommitAndItsZip(t *testing.T) {
	t.Parallel()
	list := gittest.Marketplace("acme", "a", "b", "c", "d").With(
		gittest.Manifest("other", "1.0.0").Under("plugins/b"),
		gittest.StdioServer("s", "./run").Under("plugins/c"), gittest.LegacyPlugin("e").Under("plugins/unlisted"),
		gittest.Files{
			"plugins/c/run": "#!/bin/sh\n", "plugins/d/link": gittest.Symlink("plugin.json"), "plugins/a/skills/x/SKILL.md": "no fence\n",
			".marketplace-index.yaml": "rules:\n  plugin-unlisted: error\n",
		})
	lone := gittest.Plugin("a").With(gittest.Files{"mcp.json": "{,}", "link": gittest.Symlink("mcp.json")})
	for name, files := range map[string]gittest.Files{"list": list, "lone plugin": lone} {
		t.Run(name, func(t *testing.T) {
			shell := clitest.New(t)
			repo, checkout := checkoutOf(shell, files)
			flat, wrapped := filepath.Join(shell.Home, "flat.zip"), filepath.Join(shell.Home, "wrapped.ZIP")
			repo.Git("archive", "--format=zip", "-o", flat, "HEAD")
			repo.Git("archive", "--format=zip", "--prefix=plugins-main/", "-o", wrapped, "HEAD")
			want := shell.Index("lint", "--json", files.Write(t)).Exits(1).Says(`"rule":"symlink"`).Stdout
			for _, target := range []string{checkout, "acme/plugins", repo.URL + "@" + repo.Head(), flat, wrapped} {
				if got := shell.Index("lint", "--json", target).Exits(1).Stdout; got != want {
					t.Errorf("%s gives\n%s\nbut the folder\n%s", target, got, want)
				}
			}
		})
	}
}

func TestLintSeesASubmoduleAsItsCommitDoes(t *testing.T) {
	t.Parallel()
	shell, link := clitest.New(t), gittest.Submodule(strings.Repeat("a", 40))
	_, checkout := checkoutOf(shell, gittest.List("acme", gittest.Local("a", "./a"), gittest.Local("b", "./b")).
		With(gittest.Plugin("b").Under("b"), gittest.Files{"a": link, "b/vendor": link}))
	gittest.Plugin("a").WriteInto(t, filepath.Join(checkout, "a"))
	if got, want := shell.Index("lint", "--json", checkout).Exits(1).Stdout, shell.Index("lint", "--json", "acme/plugins").Stdout; got != want {
		t.Errorf("the checkout gives\n%s\nbut its commit\n%s", got, want)
	}
	shell.Index("lint", "--base", "HEAD", checkout).OK().Says("Nothing changed for users")
}

func TestLintFindsWhatIsAroundTheWorkingFolder(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	_, checkout := checkoutOf(shell, misnamed())
	shell.Dir = filepath.Join(checkout, "plugins", "a", "skills")
	shell.Index("lint").Exits(1).Says("2 entries, 1 error", "\n../../../"+gittest.ListPath+":")
	shell.Index("lint", "..").OK().Says("1 entry, 0 errors")
	shell.Index("lint", "../plugin.json").OK().Says("1 entry")
	shell.Index("lint", filepath.Join(checkout, gittest.ListPath)).Exits(1).Says("2 entries")

	// The list in the home folder is the user's own, not that of every project below it.
	misnamed().With(gittest.Plugin("mine").Under("mine")).WriteInto(t, shell.Home)
	shell.Dir = filepath.Join(shell.Home, "mine", "skills")
	shell.Index("lint").OK().Says("mine", "1 entry")
}

func TestLintSaysWhyItCannotCheck(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	gittest.Files{"empty/README.md": "x", "astray/marketplace.json": "{}", "bad.zip": "not one"}.WriteInto(t, shell.Home)
	for target, want := range map[string]string{
		"empty": "nothing to lint", "astray": "move it to " + gittest.ListPath, "bad.zip": "not a valid zip", "empty/README.md": "name the folder",
		"absent": "no such file", "./absent": "no such file", "out/absent.zip": "no such file", "acme/absent": "acme/absent",
	} {
		shell.Index("lint", target).Exits(2).Says(want)
	}
	shell.Index("lint", "--client", "codx").Exits(2).Says(`did you mean "codex"`)
}

func TestLintCountsOnlyWhatGitWouldCommit(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	_, checkout := checkoutOf(shell, gittest.Marketplace("acme", "a").With(gittest.Files{".gitignore": "node_modules/\ndist/\n*.log\n", "plugins/a/kept.log": ""}))
	gittest.Files{"plugins/a/node_modules/.bin/x": gittest.Symlink("../y"), "plugins/a/x.log": "", "notes.txt": ""}.WriteInto(t, checkout)
	wantFindings(t, lintJSON(shell, 0, checkout).Findings)

	gittest.Skill("new").With(gittest.Files{"skills/new/more.md": "", "é file": ""}).Under("plugins/a").WriteInto(t, checkout)
	r := lintJSON(shell, 0, checkout)
	wantFindings(t, r.Findings, "warning untracked-file plugins/a/skills/new", "warning untracked-file plugins/a/é file")
	if len(r.Entries[0].Contents.Skills) != 2 || r.Findings[0].Entry != "a" {
		t.Errorf("an untracked skill is still checked, for its entry: %+v", r)
	}

	gittest.List("acme", gittest.Local("b", "./dist/b")).With(gittest.Plugin("b").Under("dist/b")).WriteInto(t, checkout)
	shell.Index("lint", checkout).Exits(1).Says("[source-missing]")
	wantFindings(t, lintJSON(shell, 0, filepath.Join(checkout, "dist", "b")).Findings)
}

func TestLintReportsAListThatWasNeverAdded(t *testing.T) {
	t.Parallel()
	shell, folder := clitest.New(t), gittest.Marketplace("acme", "a").Write(t)
	gittest.Git(t, folder, "init", "--quiet")
	wantFindings(t, lintJSON(shell, 0, folder).Findings, "warning untracked-file "+gittest.ListPath, "warning untracked-file plugins/a")
}

func TestLintRunsNoProgramThatTheRepositoryConfigures(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	_, checkout := checkoutOf(shell, gittest.Marketplace("acme", "a").With(gittest.Files{".gitattributes": "* filter=x diff=x\n"}))
	trap, sprung := filepath.Join(shell.Home, "hooks", "post-index-change"), filepath.Join(shell.Home, "sprung")
	gittest.Files{"hooks/post-index-change": gittest.Executable("#!/bin/sh\ntouch " + sprung + "\nexit 1\n")}.WriteInto(t, shell.Home)
	gittest.Files{"plugins/a/new": "x", "plugins/a/skills/a/SKILL.md": "changed"}.WriteInto(t, checkout)
	for _, key := range []string{"core.fsmonitor", "core.pager", "filter.x.clean", "filter.x.smudge", "diff.x.textconv", "remote.origin.uploadpack"} {
		gittest.Git(t, checkout, "config", key, trap)
	}
	gittest.Git(t, checkout, "config", "core.hooksPath", filepath.Dir(trap))
	// In a partial clone, asking for an absent commit starts a fetch.
	gittest.Git(t, checkout, "config", "remote.origin.promisor", "true")
	gittest.Git(t, checkout, "config", "remote.origin.url", shell.Host.Repo("github.com/acme/plugins").Dir)

	shell.Index("lint", "--base", "HEAD", checkout).Exits(1).Says("untracked-file")
	shell.Index("lint", "--base", strings.Repeat("1", 40), checkout).Exits(2)
	if _, err := os.Stat(sprung); err == nil {
		t.Fatal("lint ran a program of the repository's")
	}
	shell.Run("git", "-C", checkout, "ls-files")
	if _, err := os.Stat(sprung); err != nil {
		t.Fatal("plain git does not run it either, so this test shows nothing")
	}
}

func TestLintReadsABrokenWorkTreeAsAFolderAndSaysSo(t *testing.T) {
	t.Parallel()
	folder := gittest.Marketplace("acme", "a").Write(t)
	testenv.Must(t, os.WriteFile(filepath.Join(folder, ".git"), []byte("gitdir: absent\n"), 0o600))
	clitest.New(t).Index("lint", folder).OK().Says("ignored files count", "1 entry")
}

func TestLintExitCodes(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	legacy := gittest.List("acme", gittest.Local("a", "./a")).With(gittest.LegacyPlugin("a").Under("a")).Write(t)
	shell.Index("lint", legacy).OK().Omits("manifest-not-portable")
	shell.Index("lint", "--notes", legacy).OK().Says("note:", "manifest-not-portable")
	shell.Index("lint", "--client", "codex", legacy).OK()
	shell.Index("lint", "--client", "Iva, codex", legacy).Exits(1).Says("Iva fails to install it")

	repo := shell.Host.Repo("github.com/acme/far")
	far := gittest.Remote("far", repo.URL, "").Pinned(repo.Commit(gittest.Plugin("far")))
	remote := gittest.List("acme", far).Write(t)
	shell.Index("lint", remote).OK()
	shell.Host.Reset()
	shell.Index("lint", "--offline", remote).OK().Says("0 warnings, 1 not checked")
	if n := shell.Host.Stats().Requests; n != 0 {
		t.Errorf("--offline made %d requests", n)
	}
	shell.Host.Stop()
	shell.Index("lint", remote).Exits(2).Says("[source-unchecked]")
	shell.Index("lint", gittest.List("acme", far, gittest.Local("b", "./gone")).Write(t)).Exits(1)
}

func TestLintFollowsTheRepositorysConfiguration(t *testing.T) {
	t.Parallel()
	shell, folder := clitest.New(t), misnamed().Write(t)
	configure := func(text string) { gittest.Files{".marketplace-index.yaml": text}.WriteInto(t, folder) }
	configure("rules:\n  name-mismatch: warning\n")
	wantFindings(t, lintJSON(shell, 0, folder).Findings, "warning name-mismatch "+gittest.ListPath)
	configure("entries:\n  b:\n    name-mismatch: off\n  gone: {}\n")
	shell.Index("lint", folder).OK().Says("1 ignored by the configuration", `no entry "gone"`)
	gittest.Files{"strict.yaml": ""}.WriteInto(t, shell.Home)
	shell.Index("lint", "--lint-config", "strict.yaml", folder).Exits(1)
	configure("rules:\n  name-mismach: off\n")
	shell.Index("lint", folder).Exits(2).Says(`.marketplace-index.yaml:2:3: unknown rule "name-mismach"; the nearest is "name-mismatch"`)
}

func TestLintShowsTheLineButNotItsSecret(t *testing.T) {
	t.Parallel()
	secret := "ghp_" + strings.Repeat("aB3", 12)
	folder := gittest.Plugin("a").With(gittest.Files{"mcp.json": `{"$schema": "` + gittest.MCPSchema + `", "mcpServers": {
"s": {"type": "stdio", "command": "x", "env": {"TOKEN": "` + secret + `"}}}}`}).Write(t)
	for _, format := range []string{"text", "json", "sarif", "github"} {
		clitest.New(t).Index("lint", "--format", format, folder).OK().Says("literal-secret").Omits(secret[6:])
	}
	clitest.New(t).Index("lint", folder).Says(`2 | "s": {"type"`, "^\n", "Revoke the secret")
}

func TestLintAnnotatesAListInASubfolderByItsPathInTheRepository(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	_, checkout := checkoutOf(shell, misnamed().Under("tools/my list"))
	shell.Dir = filepath.Join(checkout, "tools")
	summary := filepath.Join(shell.Home, "summary.md")
	shell.Setenv("GITHUB_STEP_SUMMARY", summary)
	shell.Index("lint", "--format", "github", "my list").Exits(1).Says("::error file=tools/my list/" + gittest.ListPath + ",line=")
	shell.Index("lint", "--format", "sarif", "my list").Exits(1).Says(`"uri":"tools/my%20list/` + gittest.ListPath)
	if got := contentOf(t, summary); !strings.Contains(got, "| error | name-mismatch | b | tools/my list/") {
		t.Errorf("the summary is\n%s", got)
	}
}

func TestExplainAndTheRulesPageComeFromTheTable(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	shell.Index("explain", "name-mismatch").OK().Says("Codex fails to install it", "Remedy:")
	shell.Index("explain", "unpinned").Exits(2).Says(`the nearest is "source-unpinned"`)
	listing := shell.Index("explain").OK()
	for _, r := range verify.Rules() {
		listing.Says(r.ID, r.Title)
	}
	if shell.Index("explain", "--format", "markdown").OK().Stdout != contentOf(t, testenv.Root(t), "docs", "rules.md") {
		t.Error("docs/rules.md is out of date: go run ./cmd/marketplace-index explain --format markdown > docs/rules.md")
	}
}

func TestInitStartsWhatLintsCleanAndReplacesNothing(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	for _, kind := range scaffold.Kinds() {
		folder := "My " + kind + "_2.0"
		shell.Index("init", "--kind", kind, folder).OK()
		if r := lintJSON(shell, 0, folder); len(r.Findings) > 0 || len(r.Entries) != 1 {
			t.Errorf("a new %s gives %+v", kind, r)
		}
		shell.Index("init", "--kind", kind, "--name", "other", folder).Exits(1).Says("already there")
	}
	shell.Index("init", "--name", "Not A Name", "x").Exits(2).Says(`"not-a-name"`)
	shell.Index("init", "openai-curated").Exits(1).Says("reserves")

	existing := gittest.Plugin("a").Under("plugins/first").With(gittest.LegacyPlugin("b").Under("plugins/b"), gittest.Files{"plugins/README.md": ""}).Write(t)
	shell.Index("init", existing).OK().Omits("example")
	shell.Index("lint", existing).OK().Says("2 entries, 0 errors, 0 warnings")

	shell.Codex("plugin", "marketplace", "add", "./My marketplace_2.0").OK()
	shell.Codex("plugin", "add", "example@my-marketplace-2-0").OK()
}

func TestEntriesCutFromOneFolderMayHaveTheirOwnNames(t *testing.T) {
	t.Parallel()
	folder := gittest.LegacyPlugin("a").With(gittest.Files{
		gittest.ListPath: `{"name": "acme", "plugins": [{"name": "a", "source": "./"}]}`,
		".claude-plugin/marketplace.json": `{"name": "acme", "owner": {"name": "Us"},
			"plugins": [{"name": "b", "source": "./"}, {"name": "c", "source": "./"}]}`,
	}).Write(t)
	clitest.New(t).Index("lint", folder).OK().Omits("lists-disagree")
}
