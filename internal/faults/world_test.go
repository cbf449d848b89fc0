package faults

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/verify"
)

func full() bool { return os.Getenv("FAULTS") == "full" }

// rounds is how often to try something.
func rounds(inSample, inFull int) int {
	if full() {
		return inFull
	}
	return inSample
}

func seeded(t *testing.T) *rand.Rand {
	seed := cmp.Or(os.Getenv("FAULTS_SEED"), "1")
	return rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(seed))), uint64(crc32.ChecksumIEEE([]byte(t.Name())))))
}

// sample is all the cases in a full run, and otherwise one.
func sample[T any](random *rand.Rand, cases []T) []T {
	if full() {
		return cases
	}
	return []T{cases[random.IntN(len(cases))]}
}

// crowd runs subtests that mostly wait, more of them at once than there are cores.
func crowd(t *testing.T) (run func(name string, test func(*testing.T)), wait func()) {
	var group sync.WaitGroup
	slots := make(chan struct{}, 8)
	return func(name string, test func(*testing.T)) {
		slots <- struct{}{}
		group.Go(func() {
			defer func() { <-slots }()
			t.Run(name, test)
		})
	}, group.Wait
}

// The world's list holds "near" itself and takes "far" from another repository.
// The bystander holds "calm".
const (
	list      = "o/list"
	remote    = "o/remote"
	bystander = "o/bystander"
)

// ownerFiles are the data folder of someone who has added both lists.
var ownerFiles = gittest.Files{"custom/plugins.json": `{"marketplaces": ["o/list", "o/bystander"], "plugins": []}`}

// world is a user, whose crawls and iva share one cache, and a forge that can be made to misbehave.
type world struct {
	*clitest.Shell
	t     *testing.T
	db    string
	fault atomic.Pointer[handler]
}

// handler stands in front of a healthy server.
type handler func(w http.ResponseWriter, r *http.Request, healthy http.Handler)

func newWorld(t *testing.T) *world {
	w := &world{t: t}
	w.Shell = clitest.New(t, gittest.WithMiddleware(w.intercept))
	w.db = datadir.Dir(w.DataDir).Database()
	ownerFiles.WriteInto(t, w.DataDir)
	w.publish(1)
	return w
}

func (w *world) intercept(healthy http.Handler) http.Handler {
	return http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if fault := w.fault.Load(); fault != nil {
			(*fault)(reply, r, healthy)
		} else {
			healthy.ServeHTTP(reply, r)
		}
	})
}

func (w *world) repo(source string) *gittest.Repo { return w.Host.Repo("github.com/" + source) }

func version(release int) string { return fmt.Sprintf("%d.0.0", release) }

func plugin(name string, release int) gittest.Files {
	return gittest.Plugin(name).With(gittest.Manifest(name, version(release)), gittest.Files{"NEWS": version(release)})
}

func filesOf(source string, release int) gittest.Files {
	switch source {
	case list:
		far := gittest.Remote("far", "https://github.com/"+remote+".git", "")
		return gittest.List("list", gittest.Local("near", "./near"), far).With(plugin("near", release).Under("near"))
	case remote:
		return plugin("far", release)
	default:
		return gittest.List("bystander", gittest.Local("calm", "./calm")).With(plugin("calm", release).Under("calm"))
	}
}

func (w *world) publish(release int) {
	for _, source := range []string{list, remote, bystander} {
		w.repo(source).Commit(filesOf(source, release))
	}
}

func (w *world) crawlArgs(more ...string) []string {
	return append([]string{"crawl", "--db", w.db, list, bystander}, more...)
}

func (w *world) crawl(more ...string) clitest.Result {
	w.t.Helper()
	return w.Index(w.crawlArgs(more...)...)
}

func availableArgs(flags ...string) []string {
	return append([]string{"plugin", "list", "--available", "--json"}, flags...)
}

func (w *world) available(flags ...string) clitest.Result {
	w.t.Helper()
	return w.Iva(availableArgs(flags...)...)
}

// shown is what a user is told of each entry: its version if both clients install it, else the
// verdicts, and then whether it is stale.
type shown map[string]string

func everything(text string) shown { return shown{"near": text, "far": text, "calm": text} }

func show(rows []cache.Row) shown {
	entries := shown{}
	for _, row := range rows {
		text := row.Version
		if iva, codex := row.Clients[verify.Iva], row.Clients[verify.Codex]; iva != verify.Yes || codex != verify.Yes {
			text = fmt.Sprintf("%s/%s", iva, codex)
		}
		if row.Stale {
			text += " stale"
		}
		entries[row.Name] = text
	}
	return entries
}

func listed(result clitest.Result) shown {
	var listing struct{ Plugins []cache.Row }
	result.OK().JSON(&listing)
	return show(listing.Plugins)
}

// withCache fails if the cache was damaged.
func (w *world) withCache(use func(*cache.DB)) {
	w.t.Helper()
	db, err := cache.Open(w.db)
	testenv.Must(w.t, err)
	defer db.Close()
	if use(db); db.SetAside() != "" {
		w.t.Fatal("the cache was damaged")
	}
}

func (w *world) cached() (entries shown) {
	w.t.Helper()
	w.withCache(func(db *cache.DB) {
		rows, _, err := db.Plugins(w.t.Context(), cache.Query{})
		testenv.Must(w.t, err)
		entries = show(rows)
	})
	return entries
}

// expect requires one of the states.
func (w *world) expect(when string, got shown, states ...shown) {
	w.t.Helper()
	for _, state := range states {
		if maps.Equal(got, state) {
			return
		}
	}
	w.t.Fatalf("%s: got %v, want one of %v", when, got, states)
}

// expectOldOrNew requires each list to be whole at a release or the next.
func (w *world) expectOldOrNew(when string, got shown, old int) {
	w.t.Helper()
	for name, text := range got {
		got[name] = strings.TrimSuffix(text, " stale")
	}
	before, after := version(old), version(old+1)
	w.expect(when, got, everything(before), everything(after),
		shown{"near": before, "far": before, "calm": after}, shown{"near": after, "far": after, "calm": before})
}
