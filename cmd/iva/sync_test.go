package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/store"
	"github.com/marketplace-index/marketplace-index/internal/store/doctor"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify"
)

func TestSyncRestoresTheRecordedCommitAndAdopts(t *testing.T) {
	o := newInstaller(t)
	o.repo("o/p").Commit(gittest.Plugin("p"))
	o.plugin("add", "o/p", "--trust").OK()
	before := o.record("p")
	o.repo("o/p").Commit(gittest.Files{"later": ""})
	o.erase(o.dir.Plugin("p"))
	o.erase(filepath.Join(o.DataDir, "marketplace-cache"))
	o.write(gittest.Plugin("stray").Under("custom/plugins/stray").With(gittest.Plugin("other").Under("custom/plugins/misnamed")))
	o.plugin("list").OK().Says("missing", "stray", "iva plugin sync")
	o.plugin("sync").Exits(1).Says("p restored", "Adopted", `names the plugin "other"`)
	o.expectFiles("p", gittest.Plugin("p"))
	expect(t, "the record", gittest.JSON(o.record("p")), gittest.JSON(before))
	expect(t, "the stray's source and trust", fmt.Sprint(o.record("stray").Source, o.record("stray").Trusted), "false")

	o.plugin("add", o.dir.Plugin("stray")).Exits(1).Says("cannot be their source")
	o.repo("o/stray").Commit(gittest.Plugin("stray"))
	o.plugin("add", "o/stray").OK()
}

func TestSyncSavesWhatItCanOfADamagedState(t *testing.T) {
	o := newInstaller(t)
	o.plugin("marketplace", "add", "o/acme").OK()
	o.plugin("add", "alpha", "--trust").OK()
	o.plugin("add", "hello").OK()
	whole, sources := filesIn(t, o.DataDir)["custom/plugins.json"], o.record("alpha").Source+o.record("hello").Source
	for _, c := range []struct {
		text    string
		trusted bool
	}{
		{strings.Replace(whole, `"iva-plugins"`, `"iva-plugins",`, 1), true},
		{strings.Split(whole, `"hello"`)[0], true},
		{"\x00\x00", false},
	} {
		o.write(gittest.Files{"custom/plugins.json": c.text})
		o.plugin("list").Exits(1).Says("iva plugin sync")
		o.plugin("disable", "hello").Exits(1)
		o.plugin("sync", "--offline").OK().Says("plugins.json.corrupt-")
		expect(t, "the sources", o.record("alpha").Source+o.record("hello").Source, sources)
		expect(t, "trusted", o.record("alpha").Trusted, c.trusted)
		expectRecordedLists(t, o.Shell, "smixs/iva-plugins", "o/acme")
		kept, _ := filepath.Glob(o.dir.StateFile() + ".corrupt-*")
		text, _ := os.ReadFile(kept[len(kept)-1])
		expect(t, "the kept file", string(text), c.text)
	}
	o.write(gittest.Files{"custom/plugin-ledger.json": "{"})
	o.plugin("sync").OK().Says("plugin-ledger.json.corrupt-")
	o.plugin("list").OK()
	o.write(gittest.Files{"custom/plugin-ledger.json": `{"version": 2}`})
	o.plugin("sync").Exits(1).Says("newer version")
}

func TestCarryingOnFromIvasOwnCLI(t *testing.T) {
	o := newInstaller(t)
	repo, list := o.repo("o/p"), o.repo("smixs/iva-plugins")
	head := repo.Commit(gittest.Plugin("p"))
	digest := func(name string) string {
		sum, err := tree.Digest(gittest.Plugin(name).FS())
		testenv.Must(t, err)
		return sum
	}
	o.write(gittest.Files{"custom/plugins/.staging-1/x": "", "custom/plugins/.replaced-1/x": "displaced", "custom/plugins.json": fmt.Sprintf(`{"later": 1, "plugins": [
		{"name": "p", "source": "o/p", "ref": "HEAD", "sha": %q, "digest": %q, "trusted": true, "mcp": {"s": {"port": 8731}}, "note": "mine"},
		{"name": "hello", "source": "smixs/iva-plugins/plugins/hello@%s", "ref": %[3]q, "sha": %[3]q, "digest": %q, "marketplace": "iva-plugins"},
		{"name": "../..", "source": "o/p"}]}`, head, digest("p"), list.Head(), digest("hello"))})
	testenv.Must(t, os.Rename(repo.Checkout(), o.dir.Plugin("p")))
	expect(t, "edited", o.status("p").Edited, false)
	available(o.Shell).OK()
	o.plugin("sync", "--offline").OK().Says("hello restored")
	expect(t, "the standing", o.status("hello").Standing.State, store.Current)
	o.plugin("list").OK().Says(`"../.." in plugins.json is passed over`)
	o.plugin("remove", "../..").Exits(1)

	repo.Commit(gittest.Files{"new": ""})
	o.plugin("update").OK().Says("added new", "plugin-backups")
	expect(t, "the port", o.record("p").MCP["s"].Port, 8731)
	state := filesIn(t, o.DataDir)["custom/plugins.json"]
	expect(t, "unknown keys kept", strings.Contains(state, `"later": 1`) && strings.Contains(state, `"note": "mine"`), true)
	expect(t, "Iva's leftover backed up", o.backedUp("displaced"), true)
	entries, _ := os.ReadDir(o.dir.Plugins())
	expect(t, "the number of folders", len(entries), 2)
}

func TestOfflineInstalls(t *testing.T) {
	o := newInstaller(t)
	o.repo("o/l").Commit(gittest.List("l", gittest.Local("a", "./a"), gittest.Local("b", "./b")).With(
		gittest.LegacyPlugin("a").Under("a"), gittest.LegacyPlugin("b").Under("b"), gittest.Files{"elsewhere": "not the plugin's"}))
	o.plugin("marketplace", "add", "o/l").OK()
	o.plugin("fetch").Exits(2)
	o.Host.Reset()
	o.plugin("fetch", "a").OK()
	unwanted := o.repo("o/l").Git("rev-parse", "HEAD:elsewhere")
	for _, request := range o.Host.Requests() {
		expect(t, "a file outside the plugin fetched", strings.Contains(request.Body, unwanted), false)
	}

	o.Host.Reset()
	o.plugin("add", "hello", "--offline").OK().Says("stale")
	o.plugin("add", "b", "--convert", "--offline").Exits(2).Says("o/l/b@"+o.repo("o/l").Head(), "not in the cache", "iva plugin fetch b")
	expect(t, "the number of requests", o.Host.Stats().Requests, 0)
	o.Host.Stop()
	o.plugin("add", "a", "--convert").OK().Says("stale")
	o.erase(o.dir.Plugins())
	o.plugin("sync").OK()
	o.expectFiles("hello", gittest.Plugin("hello"))
	o.plugin("fetch", "--all").Exits(2)

	o.Host.Start()
	o.plugin("fetch", "--all").OK().Says("3 plugins")
	o.plugin("add", "b", "--convert", "--offline").OK()
}

func (o owner) damageContent() {
	for name, text := range filesIn(o.t, o.dir.Content()) {
		gittest.Files{name: text[:len(text)/2]}.WriteInto(o.t, o.dir.Content())
	}
}

func TestTheCacheIsVerifiedAndPruned(t *testing.T) {
	o := newInstaller(t)
	available(o.Shell).OK()
	o.damageContent()
	o.plugin("add", "hello", "--offline").Exits(2).Says("damaged")
	o.plugin("add", "hello").OK()
	for _, version := range []string{"2", "3"} {
		o.repo("smixs/iva-plugins").Commit(gittest.Manifest("hello", version).Under("plugins/hello"))
		available(o.Shell).OK()
	}
	o.plugin("cache").OK().Says("3 trees", "hello@iva-plugins")
	o.plugin("cache", "prune").OK().Says("Removed 1 tree", "kept 2")
	o.erase(o.dir.Plugins())
	o.plugin("sync", "--offline").OK()
	o.plugin("update", "--repin", "--offline").OK().Says("→ 3")
	o.plugin("cache", "prune", "--all").OK()
	expect(t, "the number of cached files", len(filesIn(t, o.dir.Content())), 0)
}

func TestTheDoctorsCommandsMend(t *testing.T) {
	o := newInstaller(t)
	o.plugin("marketplace", "add", "o/acme").OK()
	o.plugin("add", "alpha").OK()
	o.plugin("add", "hello").OK()
	o.Iva("doctor").OK().Says("2 plugins, 0 problems")
	for problem, cause := range map[string]func(){
		"missing":       func() { o.erase(o.dir.Plugin("hello")) },
		"edited":        func() { o.write(gittest.Files{"custom/plugins/alpha/x": ""}) },
		"plugin.json":   func() { o.write(gittest.Files{"custom/plugins/alpha/plugin.json": "{"}) },
		"is damaged":    func() { o.write(gittest.Files{"custom/plugins.json": "{"}) },
		"are damaged":   o.damageContent,
		"has no record": func() { o.write(gittest.Plugin("stray").With(gittest.Skill("hello")).Under("custom/plugins/stray")) },
	} {
		cause()
		o.Iva("doctor").Exits(1).Says(problem)
		// Adopting a folder may bring out a clash, which takes a second round.
		for range 2 {
			var report doctor.Report
			o.Iva("doctor", "--json").JSON(&report)
			for _, found := range report.Problems {
				if found.Severity == verify.Error {
					o.Iva(strings.Fields(found.Remedy)[1:]...).OK()
				}
			}
		}
		o.Iva("doctor").OK()
	}
}

func TestEveryChangeTakesIvasLock(t *testing.T) {
	o := newInstaller(t)
	o.plugin("add", "hello").OK()
	o.write(gittest.Files{"update.lock/owner.json": fmt.Sprintf(`{"pid": %d, "startedAt": "2027-01-02T07:28:50.429Z"}`, os.Getpid())})
	for _, command := range []string{"add o/acme/plugins/alpha", "update", "enable hello", "disable hello", "trust hello", "untrust hello", "remove hello", "sync"} {
		o.plugin(strings.Fields(command)...).Exits(1).Says(fmt.Sprint("pid ", os.Getpid()))
	}
	o.plugin("list").OK()
	o.plugin("update", "--dry-run").OK()
}

func TestTwentyCommandsAtOnceLoseNoEntry(t *testing.T) {
	o := newInstaller(t)
	var names []string
	for i := range 20 {
		names = append(names, fmt.Sprint("p", i))
	}
	o.repo("smixs/iva-plugins").Commit(gittest.Marketplace("l", names...))
	var running []*clitest.Process
	for _, name := range names {
		running = append(running, o.Start(clitest.Iva, "plugin", "add", name))
	}
	for i, process := range running {
		process.Wait().OK()
		o.expectFiles(names[i], gittest.Plugin(names[i]))
	}
	o.Iva("doctor").OK().Says("20 plugins, 0 problems")
}
