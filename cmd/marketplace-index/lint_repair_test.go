package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
)

// One repair uncovers the next here: the misspelt key hides the path.
const (
	slipshodList = "\ufeff{\r\n\t\"name\" : \"acme\", \"x\": \"\\u00e9é\",\r\n\t\"plugins\": [{\"name\": \"a\", \"sorce\": \"Plugins/a\"},]\r\n}"
	repairedList = "{\r\n\t\"name\" : \"acme\", \"x\": \"\\u00e9é\",\r\n\t\"plugins\": [{\"name\": \"a\", \"source\": \"./plugins/a\"}]\r\n}"
)

func slipshod() gittest.Files {
	return gittest.Plugin("a").With(gittest.StdioServer("s", "./run"), gittest.Files{"run": "#!/bin/sh\n"}).
		Under("plugins/a").With(gittest.Files{gittest.ListPath: slipshodList})
}

func TestFixKeepsOtherBytesAndSettles(t *testing.T) {
	t.Parallel()
	shell, folder := clitest.New(t), slipshod().Write(t)
	shell.Index("lint", "--fix", folder).OK().Says("fixed "+gittest.ListPath, "0 errors, 0 warnings")
	if got := contentOf(t, folder, gittest.ListPath); got != repairedList {
		t.Errorf("got %q, want %q", got, repairedList)
	}
	if info, err := os.Stat(filepath.Join(folder, "plugins/a/run")); err != nil || info.Mode()&0o100 == 0 {
		t.Errorf("the program is still not executable: %v, %v", info, err)
	}
	shell.Index("lint", "--fix", folder).OK().Omits("fixed")
	shell.Index("lint", "--diff", folder).OK().Says("Nothing to change")
}

func TestDiffWritesNothingAndAppliesWithGit(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	repo, checkout := checkoutOf(shell, slipshod().Under("my list"))
	folder := filepath.Join(checkout, "my list")
	patch := shell.Index("lint", "--diff", folder).Exits(1).Stdout
	if status := gittest.Git(t, checkout, "status", "--porcelain"); status != "" {
		t.Fatalf("--diff wrote: %s", status)
	}
	if remote := shell.Index("lint", "--diff", repo.URL+"//my list").Exits(1).Stdout; remote != patch {
		t.Errorf("the commit's patch is\n%s\nbut the folder's\n%s", remote, patch)
	}
	shell.Index("lint", "--fix", repo.URL+"//my list").Exits(2).Says("only a folder")
	shell.WithInput(patch).Run("git", "-C", checkout, "apply").OK()
	shell.Index("lint", folder).OK().Says("0 errors, 0 warnings")
	if got := contentOf(t, folder, gittest.ListPath); got != repairedList {
		t.Errorf("got %q, want %q", got, repairedList)
	}
}

func TestFixHoldsBackWhatWouldStopAnInstallOrIsIgnored(t *testing.T) {
	t.Parallel()
	// Spelt right, the first key would have the wrong type.
	manifest := `{"$schema": "` + gittest.PluginSchema + `", "name": "a", "Version": 1, "Description": "x"}`
	shell, folder := clitest.New(t), gittest.Plugin("a").With(gittest.Files{"plugin.json": manifest, ".marketplace-index.yaml": "rules: {'*': off}"}).Write(t)
	shell.Index("lint", "--fix", folder).OK().Omits("fixed")
	gittest.Files{".marketplace-index.yaml": gittest.Deleted}.WriteInto(t, folder)
	shell.Index("lint", "--fix", folder).OK()
	if got, want := contentOf(t, folder, "plugin.json"), strings.Replace(manifest, "Description", "description", 1); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFixHoldsBackWhatWouldDisplaceAPartThatLoads(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	for _, key := range []string{`"mcpServers": "other.json"`, `"mcp_servers": "./other.json"`} {
		folder := gittest.Files{
			".codex-plugin/plugin.json": `{"name": "a", ` + key + `}`,
			".mcp.json":                 `{"used": {"command": "npx"}}`, "other.json": `{"unused": {"command": "npx"}}`,
		}.Write(t)
		shell.Index("lint", "--fix", folder).Says("mcp: used").Omits("fixed", "--fix can repair")
	}
}

func TestPinMovesOnlyToCommitsThatVerify(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	far := shell.Host.Repo("github.com/acme/far")
	first := far.Commit(gittest.Plugin("a").Under("a").With(gittest.Plugin("b").Under("b"), gittest.Plugin("c").Under("c")))
	far.AnnotatedTag("v1")
	list := func(a, b, c string) gittest.Files {
		return gittest.List("acme", gittest.Remote("a", far.URL, "a").Pinned(a), gittest.Remote("b", far.URL, "b").Pinned(b),
			gittest.Remote("c", far.URL, "c").At("v1").Pinned(c))
	}
	shell.Dir = list("", "", "").Write(t)
	wantPins := func(a, b, c string) {
		t.Helper()
		if got, want := contentOf(t, shell.Dir, gittest.ListPath), list(a, b, c)[gittest.ListPath]; got != want {
			t.Fatalf("got\n%s\nwant\n%s", got, want)
		}
	}
	shell.Index("pin", "--diff").Exits(1).Says(`+        "sha": "` + first)
	shell.Index("pin", "--entry", "aa").Exits(2).Says(`"aa"`)
	wantPins("", "", "")
	shell.Index("pin", "--entry", "b").OK()
	wantPins("", first, "")
	shell.Index("pin").OK().Says("a: pinned to "+first[:12], "b: already at")
	wantPins(first, first, first)

	second := far.Commit(gittest.Manifest("renamed", "2.0.0").Under("b"))
	shell.Index("pin").Exits(1).Says("a: moved from", "b: left as it was", "renamed")
	wantPins(second, first, first)
	shell.Index("lint").OK().Says("0 errors, 0 warnings")

	// Codex would still install this, but Iva's users would lose it.
	far.Commit(gittest.LegacyPlugin("a").With(gittest.Files{"plugin.json": gittest.Deleted}).Under("a"))
	shell.Index("pin", "--entry", "a").Exits(1).Says("Iva would no longer install it")
	shell.Host.Stop()
	shell.Index("pin", "--json").Exits(2).Says(`"outcome":"unchecked"`)
	wantPins(second, first, first)
}

func TestAListThatIsNoListIsOneFaultAndCannotBePinned(t *testing.T) {
	t.Parallel()
	shell, folder := clitest.New(t), gittest.Marketplace("acme", "a").With(gittest.Files{gittest.ListPath: "[]"}).Write(t)
	wantFindings(t, lintJSON(shell, 1, folder).Findings, "error list-shape "+gittest.ListPath)
	shell.Index("pin", folder).Exits(2).Says("cannot be read")
}
