package main

import (
	"encoding/json"
	"html"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/marketplace-index/marketplace-index/cache"
	ct "github.com/marketplace-index/marketplace-index/cache/cachetest"
	"github.com/marketplace-index/marketplace-index/httpapi/protocol"
	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	testenv.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	}))
	return files
}

func TestAnExportNamesNoPathAndNoPrivateList(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t, gittest.WithLogin("me", "s3cr3t", "github.com/o/skunkworks"))
	private := shell.Host.Repo("github.com/o/skunkworks")
	private.Commit(gittest.Marketplace("skunkworks", "zebra"))
	gittest.Plugin("near").WriteInto(t, filepath.Join(shell.Home, "near"))
	gittest.List("mine", gittest.Local("absolute", shell.Home+"/near"), gittest.Remote("near", "file://"+shell.Home+"/near", ""),
		gittest.Remote("gone", shell.Home+"/gone", "")).WriteInto(t, filepath.Join(shell.Home, "mine"))
	shell.Index("export", "site").Exits(1).Says("crawl first")
	shell.Index("crawl", "--samples", "./mine", strings.Replace(private.DirectURL, "://", "://me:s3cr3t@", 1))
	wantNone := func(texts ...string) {
		t.Helper()
		for name, content := range filesIn(t, filepath.Join(shell.Home, "site")) {
			for _, text := range texts {
				if at := strings.Index(content, text); at >= 0 {
					t.Errorf("%s has %q", name, content[max(at-80, 0):at+len(text)])
				}
			}
		}
	}
	shell.Index("export", "site", "--publish-private", private.DirectURL).OK().Omits("Left out")
	wantNone(shell.Home, "s3cr3t")
	shell.Index("export", "site").OK().Says("Left out as private or never read: 1 list")
	wantNone("skunkworks", "zebra")
}

func TestIvaShowsTheAgeOfAnExportsData(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	list := ct.List("acme/plugins", "acme", ct.Plugin("notes"))
	list.CheckedAt = time.Now().Add(-73 * time.Hour)
	ct.OpenAt(t, filepath.Join(shell.Home, "index.db"), list, ct.List("acme/more", "more", ct.Plugin("notebook")))
	shell.Index("export", "stick", "--db", "index.db").OK()
	shell.Host.Stop()
	shell.Setenv("IVA_INDEX_URL", "stick")
	shell.Iva("--offline", "plugin", "marketplace", "add", "acme/plugins").OK()
	shell.Iva("--offline", "plugin", "marketplace", "list").OK().Says("3 days ago")
	shell.Iva("--offline", "plugin", "search", "note").OK().Says("notes", "notebook")
}

// Each command is run as it would be pasted. Two share a list, so one finds it already added.
func TestTheCommandsOnThePagesInstall(t *testing.T) {
	t.Parallel()
	operator := clitest.New(t)
	operator.Host.Repo("github.com/o/root").Commit(gittest.List("root", gittest.Local("modern", "./a"), gittest.Local("older", "./b")).
		With(gittest.Plugin("modern").Under("a"), gittest.LegacyPlugin("older").Under("b")))
	deep := operator.Host.Repo("github.com/o/deep")
	deep.Commit(gittest.Marketplace("deep", "nested").Under("sub"))
	deep.Tag("v1")
	operator.Host.Repo("github.com/o/lone").Commit(filesIn(t, filepath.Join(testenv.Root(t), "sample-marketplaces", "extensions", "hello-panel")))
	operator.Index("crawl", "o/root", "o/deep/sub@v1", "o/lone").OK()
	operator.Index("export", "site").OK()
	plugins := []string{"modern", "older", "nested"}
	for client, installed := range map[string]struct {
		listing string
		names   []string
	}{"Iva": {"iva plugin list", plugins}, "Codex": {"codex plugin list", plugins}, "OpenChamber": {"iva extension list", []string{"hello-panel"}}} {
		t.Run(client, func(t *testing.T) {
			user, ran := clitest.On(t, operator.Host), 0
			user.Setenv("PATH", filepath.Dir(clitest.Binary(t, clitest.Iva))+string(os.PathListSeparator)+os.Getenv("PATH"))
			if client == "Codex" {
				clitest.Program(t, "codex")
			}
			pattern := regexp.MustCompile(`data-client="` + client + `"><pre><code>([^<]*)`)
			for name, page := range filesIn(t, filepath.Join(operator.Home, "site", "lists")) {
				if match := pattern.FindStringSubmatch(page); match != nil && filepath.Base(name) != "index.html" {
					user.Run("sh", "-c", html.UnescapeString(match[1])).OK()
					ran++
				}
			}
			user.Run("sh", "-c", installed.listing).OK().Says(installed.names...)
			if ran != len(installed.names) {
				t.Errorf("ran %d commands", ran)
			}
		})
	}
}

func TestAKilledExportIsReadableAndTheNextCompletesIt(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	site, caches := filepath.Join(shell.Home, "site"), []string{"a.db", "b.db"}
	var complete []map[string]string
	for i, db := range caches {
		lists := []*cache.Snapshot{ct.Generate(0, 20+i), ct.Generate(1, 60-40*i), ct.Generate(2+i, 60)}
		ct.OpenAt(t, filepath.Join(shell.Home, db), lists...)
		shell.Index("export", "fresh-"+db, "--db", db).OK()
		complete = append(complete, filesIn(t, filepath.Join(shell.Home, "fresh-"+db)))
	}
	shell.Index("export", site, "--db", caches[1]).OK()
	random, killed := rand.New(rand.NewPCG(7, 7)), 0
	for round := range 24 {
		// Publishing takes a moment, which begins when the manifest changes. Most kills aim there.
		manifest := filepath.Join(site, ".marketplace-index", "manifest.json")
		before, err := os.Stat(manifest)
		testenv.Must(t, err)
		process := shell.Start(clitest.Index, "export", site, "--db", caches[round%2])
		for deadline := time.Now().Add(time.Duration(min(round%4, 1)) * time.Second); time.Now().Before(deadline); time.Sleep(50 * time.Microsecond) {
			if now, err := os.Stat(manifest); err == nil && !os.SameFile(before, now) {
				break
			}
		}
		time.Sleep(time.Duration(random.IntN(4000+40000*(1-min(round%4, 1)))) * time.Microsecond)
		if result := process.Kill(); result.Code == -1 {
			killed++
		} else {
			result.OK()
		}
		wantReadable(t, filesIn(t, site))
		if round%3 == 2 {
			shell.Index("export", site, "--db", caches[round%2]).OK()
			wantComplete(t, filesIn(t, site), complete[round%2])
		}
	}
	if killed == 0 {
		t.Error("no export was killed in time")
	}
}

// wantReadable requires all that the root and the home page lead to.
func wantReadable(t *testing.T, files map[string]string) {
	t.Helper()
	var root protocol.Root
	testenv.Must(t, json.Unmarshal([]byte(files[protocol.RootPath]), &root))
	for _, list := range append(root.Lists, protocol.List{Shard: root.Catalog}) {
		path := protocol.ShardPath(list.Shard.Hash)
		if protocol.ShardOf([]byte(files[path])).Hash != list.Shard.Hash || list.Shard.Gzip && files[path+protocol.GzipSuffix] == "" {
			t.Fatalf("the shard of %q is missing or damaged", list.Key)
		}
	}
	links := regexp.MustCompile(`(?:search|lists|browse)/[\w/-]+\.(?:js|html)`)
	home := files["index.html"]
	head := files[regexp.MustCompile(`search/\w+\.js`).FindString(home)]
	for _, link := range links.FindAllString(home+head, -1) {
		if files[link] == "" {
			t.Fatalf("%s is missing", link)
		}
	}
}

// wantComplete allows only the manifest and old shards to differ from a fresh export.
func wantComplete(t *testing.T, got, fresh map[string]string) {
	t.Helper()
	for name, content := range fresh {
		if got[name] != content && filepath.Base(name) != "manifest.json" {
			t.Fatalf("%s differs", name)
		}
	}
	for name := range got {
		if _, wanted := fresh[name]; !wanted && !strings.HasPrefix(name, protocol.ShardsFolder) && !strings.HasPrefix(name, "search/") {
			t.Fatalf("%s was left behind", name)
		}
	}
}
