package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/store"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

func TestUpdateFollowsTheRefAndKeepsWhatIsTheOwners(t *testing.T) {
	o := newInstaller(t)
	repo := o.repo("o/p")
	old := repo.Commit(gittest.Plugin("p").With(gittest.Skill("gone")))
	o.write(gittest.Files{"custom/plugins/p.env": "KEY=1"})
	o.plugin("add", "o/p", "--trust").OK()
	o.plugin("disable", "p").OK()
	o.write(gittest.Files{"plugin-data/p/notes": "mine"})
	o.plugin("update").OK().Says("p is up to date")
	o.plugin("update", "--offline").Exits(2).Omits("up to date")

	next := gittest.Plugin("p").With(gittest.Manifest("p", "2.0.0"), gittest.Skill("fresh"), gittest.StdioServer("s", "node"))
	head := repo.Rewrite(next)
	account := []string{"p: 1.0.0 " + old[:12] + " → 2.0.0 " + head[:12], "skills: added fresh; removed gone", "mcp: added s"}
	o.plugin("update", "--dry-run").OK().Says(account...)
	expect(t, "the commit after a dry run", o.record("p").SHA, old)
	var reply struct{ Plugins []store.Update }
	o.plugin("update", "p", "--json", "--trust").OK().Says(account...).JSON(&reply)
	expect(t, "the new commit", reply.Plugins[0].New.Commit, head)
	o.expectFiles("p", next)
	status := o.status("p")
	expect(t, "the switches and edits", [3]bool{status.Enabled, status.Trusted, status.Edited}, [3]bool{false, true, false})
	expect(t, "settings and data", filesIn(t, o.dir.Plugins())["p.env"]+filesIn(t, o.dir.PluginData("p"))["notes"], "KEY=1mine")
	o.plugin("update", "q").Exits(1).Says("not installed")
}

func TestEditsAreLeftAloneOrBackedUp(t *testing.T) {
	o := newInstaller(t)
	repo := o.repo("o/p")
	repo.Commit(gittest.Plugin("p"))
	o.plugin("add", "o/p").OK()
	o.write(gittest.Files{"custom/plugins/p/notes": "first edit"})
	o.plugin("list").OK().Says("edited by hand")
	o.plugin("update", "--force").OK().Says("plugin-backups")
	o.expectFiles("p", gittest.Plugin("p"))

	o.write(gittest.Files{"custom/plugins/p/notes": "second edit"})
	repo.Commit(gittest.Files{"new": ""})
	o.plugin("update").Exits(1).Says("edited by hand", "--force")
	o.plugin("sync").OK().Says("edited by hand")
	expect(t, "the edit", filesIn(t, o.dir.Plugin("p"))["notes"], "second edit")
	o.plugin("remove", "p").OK().Says("plugin-backups")
	expect(t, "backed up", o.backedUp("first edit") && o.backedUp("second edit"), true)
}

func TestAFolderIsCopiedAsLintSeesItAndAgainOnUpdate(t *testing.T) {
	o := newInstaller(t)
	kept := gittest.Plugin("p").With(gittest.Files{".gitignore": ".env\nnode_modules\n"})
	folder := kept.With(gittest.Files{".env": "KEY=secret", "node_modules/.bin/x": gittest.Symlink("../x")}).Write(t)
	gittest.Git(t, folder, "init")
	o.plugin("add", folder).OK().Says("git ignores: .env, node_modules")
	o.expectFiles("p", kept)
	o.plugin("update", "--offline").OK().Says("up to date")
	gittest.Files{"new": "the last copy"}.WriteInto(t, folder)
	o.plugin("update", "--offline").OK().Says("files: added new")

	o.erase(folder)
	o.plugin("update").Exits(1)
	o.plugin("remove", "p").OK()
	expect(t, "backed up", o.backedUp("the last copy"), true)
}

func TestOneFailureDoesNotStopTheRest(t *testing.T) {
	o := newInstaller(t)
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		o.repo("o/" + name).Commit(gittest.Plugin(name))
		o.plugin("add", "o/"+name).OK()
	}
	o.repo("o/a").Remove()
	o.repo("o/b").Commit(gittest.Manifest("e", "2.0.0"))
	o.repo("o/c").Commit(gittest.Skill("e"))
	o.repo("o/d").Commit(gittest.Files{"link": gittest.Symlink("/")})
	head := o.repo("o/e").Commit(gittest.Files{"new": ""})
	o.plugin("update").Exits(1).Says("a was not updated", `names the plugin "e", not "b"`, "the skill name e", "symlink")
	expect(t, "the commit of e", o.record("e").SHA, head)
	for _, name := range []string{"a", "b", "c", "d"} {
		o.expectFiles(name, gittest.Plugin(name))
	}
}

func TestAPinStaysUntilRepinned(t *testing.T) {
	o := newInstaller(t)
	list := o.repo("smixs/iva-plugins")
	o.plugin("add", "hello", "--trust").OK()
	pin := o.record("hello").SHA
	list.Commit(gittest.Files{"README.md": "the plugin is as it was"})
	o.plugin("update").OK().Says("pinned").Omits("--repin")

	head := list.Commit(gittest.Manifest("hello", "2.0.0").Under("plugins/hello"))
	o.plugin("update").OK().Says("pinned", "now offers 2.0.0", "--repin")
	expect(t, "the commit", o.record("hello").SHA, pin)
	o.plugin("list", "--available").OK().Says("update available")
	o.plugin("update", "--repin").OK().Says("→ 2.0.0").Omits("now offers")
	record := o.record("hello")
	expect(t, "the record", [3]string{record.Source, record.Ref, record.SHA}, [3]string{"smixs/iva-plugins/plugins/hello@" + head, head, head})
	expect(t, "trusted", record.Trusted, true)
	o.plugin("update", "--repin", "--offline").Exits(2).Says("could not be checked")
}

func TestANameThatChangesHandsIsNotFollowed(t *testing.T) {
	o := newInstaller(t)
	first, second, list := o.repo("o/first"), o.repo("o/second"), o.repo("smixs/iva-plugins")
	first.Commit(gittest.Plugin("p"))
	second.Commit(gittest.Plugin("p").With(gittest.Files{"theirs": ""}))
	list.Commit(gittest.List("l", gittest.Remote("p", first.URL, "")))
	o.plugin("add", "p").OK()
	expect(t, "the ref", o.record("p").Ref, "HEAD")

	list.Commit(gittest.List("l", gittest.Remote("p", second.URL, "")))
	head := first.Commit(gittest.Files{"ours": ""})
	o.plugin("update").OK().Says("another repository", "o/second")
	o.plugin("update", "--repin", "--force").Exits(1).Says("another repository")
	expect(t, "the commit", o.record("p").SHA, head)
	expect(t, "the standing", o.status("p").Standing.State, store.Moved)
	expect(t, "the namesake marked installed", expectOffers(t, available(o.Shell), "p").Plugins[0].Installed, false)

	list.Commit(gittest.Marketplace("l", "hello"))
	available(o.Shell).OK()
	o.plugin("list").OK().Says("has dropped it")
}

func TestTheGuardsOnAListHoldInUpdateAndSync(t *testing.T) {
	o := newInstaller(t)
	outside := gittest.Plugin("p").With(gittest.Files{"private": ""}).Write(t)
	list := gittest.Marketplace("mine", "p").Write(t)
	o.plugin("marketplace", "add", list).OK()
	o.plugin("add", "p").OK()
	o.erase(filepath.Join(list, "plugins", "p"))
	testenv.Must(t, os.Symlink(outside, filepath.Join(list, "plugins", "p")))
	o.plugin("update").Exits(1).Says("outside")
	o.erase(o.dir.Plugin("p"))
	o.plugin("sync").Exits(1).Says("outside")

	// A record by Iva's own CLI, whose list named a repository on this disk.
	repo := o.repo("o/q")
	repo.Commit(gittest.Plugin("q"))
	record := func(marketplace string) gittest.Files {
		return gittest.Files{"custom/plugins.json": `{"plugins": [{"name": "q", "source": "file://` + repo.Dir + `", "marketplace": "` + marketplace + `"}]}`}
	}
	o.write(record("forgotten"))
	o.plugin("sync").Exits(1).Says("a list may not")
	o.plugin("update").Exits(1).Says("a list may not")
	o.write(record(""))
	o.plugin("sync").OK()
}

func TestAListInALocalRepositoryIsPinnedLikeAnyOther(t *testing.T) {
	o := newInstaller(t)
	list := o.repo("o/acme").Checkout()
	o.plugin("marketplace", "add", list).OK()
	o.plugin("add", "alpha").OK()
	o.plugin("cache", "prune", "--all").OK()
	o.erase(o.dir.Plugin("alpha"))
	o.plugin("sync", "--offline").OK()
	gittest.Files{"plugins/alpha/new": ""}.WriteInto(t, list)
	gittest.Git(t, list, "add", ".")
	gittest.Git(t, list, "commit", "-m", "More")
	o.plugin("update", "--repin").OK().Says("added new")
}
