package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/catalog"
	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
)

// newOwner has a default list, "iva-plugins", that offers hello; o/acme offers alpha and shared.
func newOwner(t *testing.T, options ...gittest.Option) *clitest.Shell {
	t.Parallel()
	shell := clitest.New(t, options...)
	shell.Host.Repo("github.com/" + datadir.DefaultMarketplace).Commit(gittest.Marketplace("iva-plugins", "hello"))
	shell.Host.Repo("github.com/o/acme").Commit(gittest.Marketplace("acme", "alpha", "shared"))
	return shell
}

func expectOffers(t *testing.T, result clitest.Result, want ...string) catalog.Listing {
	t.Helper()
	var listing catalog.Listing
	result.OK().JSON(&listing)
	var got []string
	for _, offer := range listing.Plugins {
		got = append(got, offer.Name+map[bool]string{true: " stale"}[offer.Stale])
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q\n%s", got, want, result)
	}
	return listing
}

func available(shell *clitest.Shell, flags ...string) clitest.Result {
	return shell.Iva(append([]string{"plugin", "list", "--available", "--json"}, flags...)...)
}

func expectRecordedLists(t *testing.T, shell *clitest.Shell, want ...string) {
	t.Helper()
	if state, err := datadir.Dir(shell.DataDir).ReadState(); err != nil || !slices.Equal(state.Marketplaces, want) {
		t.Fatalf("recorded %+v, %v; want %q", state, err, want)
	}
}

func startIndex(shell *clitest.Shell, sources ...string) *clitest.Process {
	index := shell.Start(clitest.Index, append([]string{"serve", "--listen", "127.0.0.1:0"}, sources...)...)
	shell.Setenv("IVA_INDEX_URL", index.WaitFor(`(http://127\.0\.0\.1:\d+)`))
	index.WaitFor("refreshed")
	return index
}

func TestFromAnIndexToNoNetwork(t *testing.T) {
	shell := newOwner(t)
	shell.Host.Repo("github.com/o/other").Commit(gittest.Marketplace("other", "alphabet"))
	index := startIndex(shell, "o/acme", "o/other", datadir.DefaultMarketplace)
	shell.Host.Reset()
	shell.Iva("plugin", "marketplace", "add", "o/acme").OK().Says("2 of 2 entries will install")
	expectOffers(t, available(shell), "alpha", "shared", "hello")
	shell.Iva("plugin", "search", "alph").OK().Says("alpha", "alphabet", "iva plugin marketplace add o/other")
	shell.Iva("plugin", "info", "alphabet").Exits(1)
	if requests := shell.Host.Requests(); len(requests) > 0 {
		t.Fatalf("with an index, git was asked: %+v", requests)
	}

	shell.Host.Repo("github.com/o/unindexed").Commit(gittest.Marketplace("unindexed", "zeta"))
	shell.Iva("plugin", "marketplace", "add", "o/unindexed").OK()
	index.Stop().OK()
	expectOffers(t, available(shell).Says("index"), "alpha", "shared", "hello", "zeta")

	shell.Host.Stop()
	listing := expectOffers(t, available(shell).Says("acme: stale, last checked", "ago"), "alpha stale", "shared stale", "hello stale", "zeta stale")
	if list := listing.Marketplaces[1]; list.Error == "" || list.CheckedAt.IsZero() {
		t.Errorf("the list reads %+v", list)
	}
	shell.Iva("plugin", "info", "alpha", "--offline").OK().Says("alpha 1.0.0", "o/acme", "iva: yes")
}

func TestAddingAndRemovingLists(t *testing.T) {
	shell := newOwner(t)
	shell.Host.Repo("github.com/o/second").Commit(gittest.Marketplace("second", "shared"))
	shell.Host.Repo("github.com/o/namesake").Commit(gittest.Marketplace("acme", "x"))
	shell.Host.Repo("github.com/o/sunk").Commit(gittest.Marketplace("bad name!", "x"))
	shell.Host.Repo("github.com/o/plain").Commit(gittest.Files{"README": ""})
	add := func(sources ...string) clitest.Result {
		return shell.Iva(append([]string{"plugin", "marketplace", "add"}, sources...)...)
	}
	add("o/acme").OK().Omits("collide")
	add("https://github.com/o/acme.git/").OK().Says("already")
	add("o/namesake", "o/second").Exits(1).Says("already have a list named acme", "Added second", "collide", "shared")
	for _, unusable := range []string{"o/sunk", "o/plain", "o/absent", "./absent"} {
		add(unusable).Exits(1).Says("was not added")
	}
	add("not a source").Exits(2)
	add(filepath.Join(gittest.Marketplace("file", "x").Write(t), gittest.ListPath)).Exits(1).Says("top folder")
	expectRecordedLists(t, shell, datadir.DefaultMarketplace, "o/acme", "o/second")

	shell.Iva("plugin", "info", "shared").Exits(1).Says("iva plugin info shared@acme", "iva plugin info shared@second")
	shell.Iva("plugin", "info", "shared@o/second").OK()
	shell.Iva("plugin", "info", "alhpa").Exits(1).Says("alpha")

	shell.Iva("plugin", "marketplace", "remove", "nope").Exits(1).Says("o/second")
	shell.Iva("plugin", "marketplace", "remove", "second").OK()
	shell.Iva("plugin", "marketplace", "remove", "git@github.com:o/acme.git").OK()
	shell.Iva("plugin", "marketplace", "remove", "iva-plugins").Exits(1).Says("default")
	shell.Iva("plugin", "marketplace", "list").OK().Says("iva-plugins").Omits("acme")
	expectOffers(t, available(shell), "hello")
}

func TestNothingCachedIsNeverAnEmptySuccess(t *testing.T) {
	shell := newOwner(t)
	shell.Setenv("IVA_INDEX_URL", shell.Host.URL)
	for _, command := range []string{"list --available", "search x", "info x", "marketplace add o/acme"} {
		shell.Iva(strings.Fields("--offline plugin " + command)...).Exits(2)
	}
	if requests := shell.Host.Requests(); len(requests) > 0 {
		t.Errorf("offline, yet: %+v", requests)
	}
	shell.Host.Stop()
	available(shell).Exits(2).Says("nothing is cached")
}

func TestASilentNetworkAnswersFromTheCache(t *testing.T) {
	var silent atomic.Bool
	shell := newOwner(t, gittest.WithMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if silent.Load() {
				<-r.Context().Done()
				return
			}
			next.ServeHTTP(w, r)
		})
	}))
	expectOffers(t, available(shell), "hello")
	silent.Store(true)
	expectOffers(t, available(shell, "--index-url", shell.Host.URL).Says("did not answer"), "hello stale")
}

func TestTheListFileIsKept(t *testing.T) {
	shell := newOwner(t)
	kept := filepath.Join(shell.DataDir, "marketplace-cache", "smixs-iva-plugins-f21b09cf", gittest.ListPath)
	for _, plugin := range []string{"hello", "goodbye"} {
		files := gittest.Marketplace("iva-plugins", plugin)
		shell.Host.Repo("github.com/" + datadir.DefaultMarketplace).Commit(files)
		expectOffers(t, available(shell), plugin)
		if text, err := os.ReadFile(kept); string(text) != files[gittest.ListPath] {
			t.Errorf("kept %q, %v", text, err)
		}
	}
}

func TestIvasCheckoutServesOfflineAndIsNeverWritten(t *testing.T) {
	shell := newOwner(t)
	repo := shell.Host.Repo("github.com/" + datadir.DefaultMarketplace)
	checkout := datadir.Dir(shell.DataDir).ListFolder(datadir.DefaultMarketplace)
	shell.Run("git", "clone", "--depth=1", repo.URL, checkout).OK()
	expectOffers(t, available(shell, "--offline"), "hello stale")

	repo.Commit(gittest.Marketplace("iva-plugins", "ours"))
	expectOffers(t, available(shell), "ours")
	expectOffers(t, available(shell, "--offline"), "ours stale")
	if status := gittest.Git(t, checkout, "status", "--porcelain"); status != "" {
		t.Fatalf("the checkout was changed: %s", status)
	}

	repo.Commit(gittest.Marketplace("iva-plugins", "theirs"))
	time.Sleep(20 * time.Millisecond) // file times are coarse
	shell.Run("git", "-C", checkout, "fetch", "--depth=1").OK()
	shell.Run("git", "-C", checkout, "reset", "--hard", "FETCH_HEAD").OK()
	shell.Iva("plugin", "info", "theirs", "--offline").OK()
	expectOffers(t, available(shell, "--offline"), "theirs stale")
	shell.Iva("plugin", "add", "theirs", "--offline").OK()
}

func TestAnIndexThatIsBehindIsPassedOver(t *testing.T) {
	shell := newOwner(t)
	startIndex(shell, datadir.DefaultMarketplace)
	shell.Iva("plugin", "add", "hello").OK()
	shell.Host.Reset()
	expectOffers(t, available(shell), "hello")
	if requests := shell.Host.Requests(); len(requests) > 0 {
		t.Fatalf("the index agrees with our copy, yet git was asked: %+v", requests)
	}
	shell.Host.Repo("github.com/" + datadir.DefaultMarketplace).Commit(gittest.Marketplace("iva-plugins", "hello", "newer"))
	shell.Iva("plugin", "add", "newer").OK()
	expectOffers(t, available(shell), "hello", "newer")
	shell.Host.Stop()
	expectOffers(t, available(shell), "hello stale", "newer stale")
}

func TestAListThatTheIndexFailedToRefreshIsReadDirectly(t *testing.T) {
	shell := newOwner(t)
	site := filepath.Join(t.TempDir(), "site")
	shell.Index("crawl", datadir.DefaultMarketplace).OK()
	shell.Host.Stop()
	shell.Index("crawl", datadir.DefaultMarketplace).Exits(2)
	shell.Index("export", site).OK()
	expectOffers(t, available(shell, "--index-url", site), "hello stale")
	shell.Host.Start()
	expectOffers(t, available(shell, "--index-url", site), "hello")
}

func TestCredentialsStayInTheStateFile(t *testing.T) {
	const secret = "s3cr3t-token"
	shell := newOwner(t, gittest.WithLogin("me", secret, "github.com/o/acme"))
	url := strings.Replace(shell.Host.Repo("github.com/o/acme").DirectURL, "://", "://me:"+secret+"@", 1)
	shell.Iva("plugin", "marketplace", "add", url).OK().Omits(secret)
	if listing := expectOffers(t, available(shell).Omits(secret), "alpha", "shared", "hello"); !listing.Marketplaces[1].Private {
		t.Error("the list is not marked private")
	}
	shell.Host.Stop()
	available(shell).OK().Omits(secret)
	err := filepath.WalkDir(filepath.Join(shell.DataDir, "marketplace-cache"), func(path string, _ fs.DirEntry, err error) error {
		if text, _ := os.ReadFile(path); strings.Contains(path+string(text), secret) {
			return fmt.Errorf("the secret is in %s", path)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func TestADamagedCacheIsRebuilt(t *testing.T) {
	shell := newOwner(t)
	expectOffers(t, available(shell), "hello")
	if err := os.Truncate(datadir.Dir(shell.DataDir).Database(), 5000); err != nil {
		t.Fatal(err)
	}
	expectOffers(t, available(shell).Says("damaged"), "hello")
}

func TestAListCannotDriveTheTerminal(t *testing.T) {
	shell := newOwner(t)
	hostile, _ := json.Marshal("x\x1b]0;title\a\u202e")
	list := fmt.Sprintf(`{"name": "loud", "plugins": [{"name": %s, "source": %[1]s}, {"name": "a", "source": "./a", "description": %[1]s}]}`, hostile)
	shell.Host.Repo("github.com/o/loud").Commit(gittest.Files{gittest.ListPath: list, "a/README": ""})
	for _, command := range []string{"marketplace add o/loud", "list --available", "list --available --json", "info a", "search x"} {
		shell.Iva(strings.Fields("plugin "+command)...).OK().Omits("\x1b", "\a", "\u202e")
	}
}

func TestSettingsComeFromFlagThenEnvironmentThenFile(t *testing.T) {
	shell := newOwner(t)
	config := gittest.Files{"config.yaml": "\ufeffoffline: true\r\n", "typo.yaml": "ofline: true"}.Write(t)
	shell.Setenv("IVA_CONFIG", filepath.Join(config, "config.yaml"))
	available(shell).Exits(2)
	shell.Setenv("IVA_OFFLINE", "false")
	expectOffers(t, available(shell), "hello")
	expectOffers(t, available(shell, "--offline"), "hello stale")
	available(shell, "--config", filepath.Join(config, "typo.yaml")).Exits(2).Says("ofline")
	shell.Iva("plugin", "serach").Exits(2).Says("search")
}

func TestTheOwnerLearnsOfConverting(t *testing.T) {
	shell := newOwner(t)
	shell.Host.Repo("github.com/o/codex").Commit(gittest.Files{
		gittest.ListPath:              `{"name": "codex", "plugins": [{"name": "hello", "source": "./a"}, {"name": "misnamed", "source": "./a"}]}`,
		"a/.codex-plugin/plugin.json": `{"name": "hello"}`,
	})
	shell.Iva("plugin", "marketplace", "add", "o/codex").OK().Says("0 of 2 entries will install, 1 more with --convert")
	shell.Iva("plugin", "list", "--available").OK().Says("NAME --convert")
	shell.Iva("plugin", "add", "hello", "--convert").Exits(1).Says("iva plugin add --convert hello@codex")
}

func TestReadingTheCacheRaisesNoAlarm(t *testing.T) {
	shell := newOwner(t)
	expectOffers(t, available(shell), "hello")
	shell.Iva("plugin", "search", "hello").OK().Says("From the cache").Omits("(stale)", "iva-plugins: stale")
	expectOffers(t, shell.Iva("plugin", "search", "hello", "--json"), "hello stale")
	shell.Host.Stop()
	available(shell).OK()
	shell.Iva("plugin", "search", "hello").OK().Says("(stale)", "iva-plugins: stale")
}

func TestASettingMayStartAtHome(t *testing.T) {
	shell := newOwner(t)
	home := t.TempDir()
	shell.Setenv("HOME", home)
	shell.Setenv("IVA_DATA_DIR", "~/elsewhere")
	shell.Iva("doctor").OK().Says(filepath.Join(home, "elsewhere"))
}

func TestCredentialsInAnEntryAreNotKept(t *testing.T) {
	const secret = "s3cr3t-token"
	o := newInstaller(t)
	remote := o.repo("o/solo")
	remote.Commit(gittest.Plugin("solo"))
	o.repo("o/leaky").Commit(gittest.Files{
		gittest.ListPath: `{"name":"leaky","plugins":[{"name":"solo","source":{"source":"url","url":"https://me:` + secret + `@github.com/o/solo"}}]}`,
	})
	o.plugin("marketplace", "add", "o/leaky").OK()
	remote.Commit(gittest.Manifest("solo", "2.0.0"))
	available(o.Shell).OK()
	o.plugin("info", "solo").OK().Says("2.0.0", "source-credentials").Omits(secret)
	o.plugin("add", "solo").OK()
	for name, text := range filesIn(t, o.DataDir) {
		expect(t, "the secret's presence in "+name, strings.Contains(text, secret), false)
	}
}

func TestAConvertedEntryOfAMinifiedListIsRestored(t *testing.T) {
	o := newInstaller(t)
	o.repo("o/tight").Commit(gittest.Files{
		gittest.ListPath:              `{"name":"tight","plugins":[{"name":"a","source":"./a","homepage":"https://a.example","author":{"email":"me@a.example"}}]}`,
		"a/.codex-plugin/plugin.json": `{"name": "a"}`,
	})
	o.plugin("marketplace", "add", "o/tight").OK()
	o.plugin("add", "a", "--convert").OK()
	o.erase(o.dir.Plugin("a"))
	o.plugin("sync").OK()
}
