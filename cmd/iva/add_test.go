package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

func TestAddListRemove(t *testing.T) {
	o := newInstaller(t)
	o.plugin("add", "hello").OK().Says("hello 1.0.0 — skills: hello", "every key", "hello installed")
	o.expectFiles("hello", gittest.Plugin("hello"))
	head, record := o.repo("smixs/iva-plugins").Head(), o.record("hello")
	expect(t, "the record", fmt.Sprint(record.Source, " ", record.Ref, " ", record.SHA, " ", record.Marketplace, " ", *record.Enabled, record.Trusted),
		fmt.Sprintf("smixs/iva-plugins/plugins/hello@%s %[1]s %[1]s iva-plugins true false", head))
	o.plugin().OK().Says("hello 1.0.0 "+head[:12], "enabled, untrusted", "skills: hello", "through iva-plugins")
	o.plugin("list", "--available").OK().Says("installed")
	o.plugin("add", "hello").Exits(1).Says("already installed")
	o.plugin("add", "o/acme/plugins/alpha").OK().Omits("every key")

	o.plugin("disable", "hello").OK()
	o.plugin("trust", "hello").OK()
	o.plugin("list").OK().Says("disabled, trusted")
	o.plugin("enable", "hello").OK()
	o.plugin("untrust", "hello").OK()
	o.plugin("list").OK().Omits("disabled", ", trusted")

	o.plugin("remove", "hello").OK()
	o.expectFiles("hello", gittest.Files{})
	expect(t, "the number of backups", len(filesIn(t, o.dir.Backups())), 0)
	o.plugin("remove", "hello").Exits(1).Says("not installed")
	o.plugin("lisst").Exits(2).Says(`did you mean "list"`)
}

func TestDigestIsIvas(t *testing.T) {
	demo := testenv.Shared(t, "formats/iva-demo")
	o := newInstaller(t)
	o.plugin("add", demo).OK()
	state, err := o.dir.ReadState()
	testenv.Must(t, err)
	expect(t, "the digest", state.Plugins[0].Digest, "94363f76826b152598b4e428dd21493fcfdfc00d52baa544f7ff9765098b2e19")
}

func TestEveryFormOfSource(t *testing.T) {
	o := newInstaller(t)
	repo := o.repo("o/p")
	first := repo.Commit(gittest.Plugin("p").With(gittest.Plugin("p").Under("sub")))
	repo.AnnotatedTag("v1")
	last := repo.Commit(gittest.Files{"later": ""})
	gittest.Plugin("p").WriteInto(t, filepath.Join(o.Home, "mine"))
	for text, want := range map[string][3]string{
		"o/p":                                {"o/p", "HEAD", last},
		"o/p/sub@v1":                         {"o/p/sub@v1", "v1", first},
		"o/p@" + first:                       {"o/p@" + first, first, first},
		"https://github.com/o/p.git//sub@v1": {"https://github.com/o/p.git//sub@v1", "v1", first},
		"git@github.com:o/p.git@main":        {"git@github.com:o/p.git@main", "main", last},
		"./mine":                             {filepath.Join(o.Home, "mine"), "", ""},
		"~/mine/":                            {filepath.Join(o.Home, "mine"), "", ""},
	} {
		o.plugin("add", text).OK()
		record := o.record("p")
		expect(t, text, [3]string{record.Source, record.Ref, record.SHA}, want)
		o.plugin("remove", "p").OK()
	}
	o.plugin("add", "mine").Exits(1).Says("./mine")
	o.plugin("add", "o/p/nowhere").Exits(1).Says("no folder")
	o.plugin("add", "o/absent").Exits(1)
	o.plugin("add", "o/p@").Exits(2)
}

func TestFilesArriveAsPublishedAndTheRestIsNamed(t *testing.T) {
	o := newInstaller(t)
	files := gittest.Plugin("p").With(gittest.Files{
		".gitattributes": "* text eol=crlf\nkept export-ignore\n", "kept": "a\nb\n", "run": gittest.Executable("#!/bin/sh\n"), "naïve name": "",
		"model.bin": "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
	})
	o.repo("o/l").Commit(gittest.List("l", gittest.Local("p", "./p")).With(files.With(gittest.Files{"vendor": gittest.Submodule(strings.Repeat("1", 40))}).Under("p")))
	o.plugin("marketplace", "add", "o/l").OK()
	o.plugin("add", "p", "--offline").OK().Says("submodule vendor", "model.bin, which is in Git LFS")
	o.expectFiles("p", files)
	expect(t, "edited", o.status("p").Edited, false)
}

func TestRefusalsAreTheIndexsReasonsAndChangeNothing(t *testing.T) {
	o := newInstaller(t)
	many := gittest.Plugin("many")
	for i := range 2000 {
		many[fmt.Sprint("f", i)] = ""
	}
	plugins := map[string]gittest.Files{
		"renamed": gittest.Plugin("other"), "linked": gittest.Plugin("linked").With(gittest.Files{"l": gittest.Symlink("/etc/passwd")}),
		"many": many, "legacy": gittest.LegacyPlugin("legacy"), "hello.env": gittest.Plugin("hello.env"), "absent": {},
	}
	var entries []gittest.Entry
	tree := gittest.Files{}
	for name, files := range plugins {
		entries, tree = append(entries, gittest.Local(name, "./"+name)), tree.With(files.Under(name))
	}
	o.repo("o/bad").Commit(gittest.List("bad", entries...).With(tree))
	o.plugin("marketplace", "add", "o/bad").OK()
	var listing struct {
		Plugins []struct {
			Name    string
			Reasons map[string]struct{ Message string }
		}
	}
	available(o.Shell).OK().JSON(&listing)
	for _, row := range listing.Plugins[:len(plugins)] {
		o.plugin("add", row.Name).Exits(1).Says(row.Reasons["iva"].Message)
		if row.Name != "renamed" && row.Name != "absent" {
			o.plugin("add", "o/bad/"+row.Name).Exits(1).Says(row.Reasons["iva"].Message)
		}
	}
	o.plugin("add", "legacy").Says("--convert")
	o.plugin("add", "linked", "--convert").Exits(1).Says("symlink").Omits("--convert")
	expect(t, "the number of files", len(filesIn(t, o.dir.Plugins())), 0)
}

func TestASkillNameIsOnePluginsEvenWhileDisabled(t *testing.T) {
	o := newInstaller(t)
	o.plugin("add", "hello").OK()
	o.plugin("disable", "hello").OK()
	o.plugin("add", gittest.Plugin("p").With(gittest.Skill("hello")).Write(t)).Exits(1).Says("the skill name hello", "plugin hello")
}

func TestABareNameNeedsEveryListRead(t *testing.T) {
	o := newInstaller(t)
	o.repo("o/twin").Commit(gittest.Marketplace("twin", "shared"))
	o.write(gittest.Files{"custom/plugins.json": `{"marketplaces": ["o/acme", "o/twin", "o/later"]}`})
	o.plugin("add", "alpha").Exits(1).Says("o/later", "iva plugin add alpha@acme")
	o.plugin("add", "alpha@acme").OK()
	o.repo("o/later").Commit(gittest.Marketplace("later", "zeta"))
	o.plugin("add", "shared").Exits(1).Says("shared@acme", "shared@twin")
	o.plugin("add", "shared@https://github.com/o/twin.git").OK()
	expect(t, "the list", o.record("shared").Marketplace, "twin")
	o.plugin("add", "zeta").OK()
}

func TestAddNeverTakesAnIndexsWord(t *testing.T) {
	o := newInstaller(t)
	startIndex(o.Shell, "smixs/iva-plugins")
	available(o.Shell).OK()
	o.plugin("add", "hello", "--offline").Exits(2).Says("the index lists hello", "iva plugin fetch hello")
	head := o.repo("smixs/iva-plugins").Commit(gittest.Files{"plugins/hello/new": ""})
	o.plugin("add", "hello").OK()
	expect(t, "the commit", o.record("hello").SHA, head)
}

func TestNothingOfAPluginRunsAndThatIsSaid(t *testing.T) {
	o := newInstaller(t)
	mark := filepath.Join(o.Home, "ran")
	files := gittest.Plugin("p").With(gittest.StdioServer("s", "touch", mark), gittest.Files{"skills/broken/SKILL.md": "no frontmatter"})
	o.plugin("add", files.Write(t)).OK().Says("mcp: s", "untrusted", "skills/broken/SKILL.md")
	o.plugin("list").OK().Says("untrusted", "skills/broken/SKILL.md")
	if _, err := os.Stat(mark); err == nil {
		t.Fatal("the server ran")
	}
}

func TestANamesakeInheritsNothingUnlessTold(t *testing.T) {
	o := newInstaller(t)
	o.repo("o/first").Commit(gittest.Plugin("p"))
	o.repo("o/second").Commit(gittest.Plugin("p"))
	o.write(gittest.Files{"custom/plugins/p.env": "KEY=secret"})
	o.plugin("add", "o/first", "--trust").OK()
	o.write(gittest.Files{"custom/plugins/p.config.json": "{}", "plugin-data/p/notes": "mine"})
	o.plugin("add", "o/second").Exits(1).Says("iva plugin remove p")
	o.plugin("remove", "p").OK().Says("p.env")
	o.plugin("add", "https://github.com/O/First.git").OK()
	expect(t, "trusted", o.record("p").Trusted, false)

	// Iva's own CLI removes it, and knows nothing of our ledger.
	o.erase(o.dir.Plugin("p"))
	o.write(gittest.Files{"custom/plugins.json": "{}"})
	o.plugin("add", "o/second").Exits(1).Says("O/First", "--hand-over", "--set-aside")
	o.plugin("add", "o/second", "--hand-over", "--set-aside").Exits(2)
	o.plugin("add", "o/second", "--hand-over").OK()
	expect(t, "the data", filesIn(t, o.dir.PluginData("p"))["notes"], "mine")
	o.plugin("remove", "p").OK()
	o.plugin("add", "o/first", "--set-aside").OK().Says("plugin-backups")
	expect(t, "what is left", len(filesIn(t, o.dir.PluginData("p")))+len(filesIn(t, o.dir.Plugins())), len(gittest.Plugin("p")))
	expect(t, "backed up", o.backedUp("KEY=secret") && o.backedUp("mine") && o.backedUp("{}"), true)
}

func TestDataOfUnknownOwnerIsNotInherited(t *testing.T) {
	o := newInstaller(t)
	o.write(gittest.Files{"plugin-data/hello/token": "secret"})
	o.plugin("add", "hello").Exits(1).Says("unknown source")
}

func TestCredentialsAreUsedAndNeverPrinted(t *testing.T) {
	const secret = "s3cret-token"
	o := newInstaller(t, gittest.WithLogin("me", secret, "github.com/o/private"))
	repo := o.repo("o/private")
	repo.Commit(gittest.Marketplace("private", "p", "q"))
	url := strings.Replace(repo.DirectURL, "://", "://me:"+secret+"@", 1)
	run := func(args ...string) clitest.Result { return o.plugin(args...).Omits(secret) }
	run("marketplace", "add", url).OK()
	run("add", url+"//plugins/p").OK()
	run("add", "q").OK()
	repo.Commit(gittest.Files{"plugins/p/new": "", "plugins/q/new": ""})
	run("update", "--repin", "--json").OK().Says("p: 1.0.0", "q: 1.0.0")
	run("cache", "prune", "--all").OK()
	o.erase(o.dir.Plugins())
	run("sync", "--offline").Exits(2)
	run("sync").OK()
	run("add", "q").Exits(1)
	run("add", url+"//nowhere").Exits(1)
	run("list").OK()
	run("list", "--json").OK()
	o.Iva("doctor").OK().Omits(secret)
}

func TestConversionIsRememberedThroughIvasRewrite(t *testing.T) {
	o := newInstaller(t)
	repo := o.repo("o/old")
	repo.Commit(gittest.LegacyPlugin("old").With(gittest.Files{"agents/a.md": "x"}).Under("old").With(gittest.Skill("bare").Under("bare"), gittest.Files{
		gittest.ListPath: `{"name": "l", "plugins": [{"name": "old", "source": "./old"}, {"name": "bare", "source": "./bare", "description": "No manifest."}]}`,
	}))
	o.plugin("marketplace", "add", "o/old").OK()
	o.plugin("add", "old", "--convert").OK().Says("skills: old", "left behind", "agents")
	o.plugin("add", "bare", "--convert").OK().Says("skills: bare")
	before := filesIn(t, o.dir.Plugin("bare"))

	state, err := o.dir.ReadState()
	testenv.Must(t, err)
	var records []string
	for _, r := range state.Plugins {
		records = append(records, fmt.Sprintf(`{"name": %q, "source": %q, "ref": %q, "sha": %q, "digest": %q, "marketplace": "l"}`, r.Name, r.Source, r.Ref, r.SHA, r.Digest))
	}
	o.write(gittest.Files{"custom/plugins.json": `{"marketplaces": ["o/old"], "plugins": [` + strings.Join(records, ",") + `]}`})
	o.erase(o.dir.Plugins())
	o.plugin("sync", "--offline").OK().Omits("differ")
	o.expectFiles("bare", before)
	repo.Commit(gittest.Skill("more").Under("old"))
	o.plugin("update", "old", "--repin").OK().Says("skills: added more")
	expect(t, "converted", o.status("old").Converted, true)
}

func TestCompletionUsesTheCacheAlone(t *testing.T) {
	o := newInstaller(t)
	o.repo("o/twin").Commit(gittest.Marketplace("twin", "shared", "$(x)"))
	o.plugin("marketplace", "add", "o/acme", "o/twin").OK()
	o.plugin("add", "alpha").OK()
	o.Host.Reset()
	o.Iva("__complete", "plugin", "add", "").OK().Says("hello", "shared@acme", "shared@twin").Omits("$(x)")
	o.Iva("__complete", "plugin", "remove", "").OK().Says("alpha").Omits("hello")
	expect(t, "the number of requests", o.Host.Stats().Requests, 0)
}

func TestAnExtensionIsNeverOfferedAsAPlugin(t *testing.T) {
	o := newInstaller(t)
	extension := gittest.Files{"package.json": `{"version": "1.0.0", "openchamber": {"apiVersion": 1, "id": "hello", "name": "A", "icon": "window"}}`}
	o.repo("o/x").Commit(gittest.List("x", gittest.Local("hello", "./e")).With(extension.Under("e")))
	o.plugin("marketplace", "add", "o/x").OK()
	expectOffers(t, available(o.Shell), "hello")
	o.plugin("add", "hello@x").Exits(1)
	o.plugin("add", "o/x/e").Exits(1).Says("no plugin", "iva extension")
	o.plugin("add", "hello").OK().Says("smixs/iva-plugins")
}
