package client_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/marketplace-index/marketplace-index/cache"
	ct "github.com/marketplace-index/marketplace-index/cache/cachetest"
	"github.com/marketplace-index/marketplace-index/httpapi"
	"github.com/marketplace-index/marketplace-index/httpapi/client"
	"github.com/marketplace-index/marketplace-index/httpapi/protocol"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// site is a web server that remembers what it was asked for.
type site struct {
	*httptest.Server
	mu    sync.Mutex
	paths []string
}

func host(t testing.TB, handler http.Handler) *site {
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.paths = append(s.paths, r.URL.Path)
		s.mu.Unlock()
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

// requests counts those since the last call.
func (s *site) requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	count := len(s.paths)
	s.paths = nil
	return count
}

func writeFile(folder, path string, data []byte) error {
	path = filepath.Join(folder, path)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644))
}

func export(t testing.TB, db *cache.DB) string {
	folder := t.TempDir()
	testenv.Must(t, protocol.Write(t.Context(), db, cache.Scope{}, func(path string, data []byte) error { return writeFile(folder, path, data) }, nil))
	return folder
}

func connect(t testing.TB, location string) *client.Client {
	c := client.New(location, client.Options{})
	t.Cleanup(c.Close)
	return c
}

func keysOf(lists ...*cache.Snapshot) (keys []string) {
	for _, list := range lists {
		keys = append(keys, list.Key)
	}
	return keys
}

func syncKeys(t testing.TB, c *client.Client, db *cache.DB, keys []string) []string {
	t.Helper()
	served, err := c.Sync(t.Context(), db, keys)
	testenv.Must(t, err)
	return served
}

func portable(rows []cache.Row) []cache.Row {
	for i := range rows {
		rows[i].MarketplaceID, rows[i].Position = 0, 0
	}
	return rows
}

func rows(t testing.TB, db *cache.DB, query cache.Query) []cache.Row {
	t.Helper()
	found, _, err := db.Plugins(t.Context(), query)
	testenv.Must(t, err)
	return portable(found)
}

func copyOf(t testing.TB, db *cache.DB, key string) cache.Marketplace {
	t.Helper()
	copies, err := db.Copies(t.Context(), []string{key})
	testenv.Must(t, err)
	testenv.Equal(t, "copies", len(copies), 1)
	return copies[0]
}

func TestEveryKindOfIndexReadsAlike(t *testing.T) {
	lists := []*cache.Snapshot{ct.Generate(1, 8), ct.Generate(2, 8), ct.List("odd/text", "odd", ct.Plugin("x", ct.Described("<\u2028>")))}
	origin := ct.Open(t, lists...)
	folder := export(t, origin)
	server := host(t, http.StripPrefix("/api", httpapi.NewHandler(origin, httpapi.Options{})))
	static := host(t, http.StripPrefix("/a b/c", http.FileServer(http.Dir(folder))))
	for _, location := range []string{server.URL + "/api", server.URL + "/api/v1/index.json", static.URL + "/a%20b/c/", folder, "file://" + folder} {
		db, c := ct.Open(t), connect(t, location)
		testenv.Equal(t, location, syncKeys(t, c, db, slices.Concat(keysOf(lists...), keysOf(lists...), []string{"lacking"})), keysOf(lists...))
		testenv.Equal(t, location, rows(t, db, cache.Query{}), rows(t, origin, cache.Query{}))
		got := copyOf(t, db, lists[0].Key)
		testenv.Equal(t, "via and time", []any{got.Via, got.CheckedAt}, []any{c.Via(), ct.CheckedAt()})

		for _, text := range []string{"co", lists[1].Entries[2].Name, "nothing"} {
			found, err := c.Search(t.Context(), db, text, keysOf(lists[0], lists[2]))
			testenv.Must(t, err)
			want := rows(t, origin, cache.Query{Text: text, Marketplace: lists[1].Name})
			testenv.Equal(t, location+" "+text, append([]cache.Row{}, found...), want)
		}
	}
}

func TestOnlyChangesAreFetched(t *testing.T) {
	a, b := ct.Generate(1, 3), ct.Generate(2, 3)
	origin := ct.Open(t, a, b, ct.Generate(3, 3))
	index := host(t, httpapi.NewHandler(origin, httpapi.Options{}))
	db, keys := ct.Open(t), keysOf(a, b)
	step := func(what string, keys []string, requests int) {
		t.Helper()
		syncKeys(t, connect(t, index.URL), db, keys)
		testenv.Equal(t, what, index.requests(), requests)
	}
	step("cold", keys[:1], 2)
	step("one more list under an unchanged root", keys, 2)

	before, err := db.Generation(t.Context())
	testenv.Must(t, err)
	step("unchanged", keys, 1)
	after, err := db.Generation(t.Context())
	testenv.Must(t, err)
	testenv.Equal(t, "writes", after, before)

	later := ct.CheckedAt().Add(time.Hour)
	testenv.Must(t, origin.Confirm(t.Context(), cache.Outcome{Key: a.Key, At: later}, cache.Outcome{Key: b.Key, Error: "down"}))
	step("only times moved", keys, 1)
	testenv.Equal(t, "time", copyOf(t, db, a.Key).CheckedAt, later)
	testenv.Equal(t, "error", copyOf(t, db, b.Key).Error, "down")

	b.Entries = b.Entries[:1]
	ct.Store(t, origin, b)
	step("one list changed", keys, 2)
	testenv.Equal(t, "rows", len(rows(t, db, cache.Query{})), 4)

	testenv.Must(t, origin.Remove(t.Context(), a.Key))
	testenv.Equal(t, "served", syncKeys(t, connect(t, index.URL), db, keys), keys[1:])
	testenv.Equal(t, "rows", len(rows(t, db, cache.Query{})), 1)
}

func TestUnchangedRootIsNotSentAgain(t *testing.T) {
	api, statuses := httpapi.NewHandler(ct.Open(t), httpapi.Options{}), make(chan int, 2)
	index := host(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		recorder := httptest.NewRecorder()
		api.ServeHTTP(recorder, r)
		statuses <- recorder.Code
		api.ServeHTTP(w, r)
	}))
	db := ct.Open(t)
	for _, want := range []int{200, 304} {
		syncKeys(t, connect(t, index.URL), db, nil)
		testenv.Equal(t, "status", <-statuses, want)
	}
}

func TestIndexThatChangesInMidSync(t *testing.T) {
	version := func(name string) []*cache.Snapshot {
		return []*cache.Snapshot{ct.List("a/a", "a", ct.Plugin(name)), ct.List("b/b", "b", ct.Plugin(name))}
	}
	old, current := version("old"), version("new")
	oldFolder, newFolder := export(t, ct.Open(t, old...)), export(t, ct.Open(t, current...))
	var first sync.Once
	index := host(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		folder := newFolder
		if first.Do(func() { folder = oldFolder }); strings.Contains(r.URL.Path, old[0].Digest) {
			folder = oldFolder
		}
		http.FileServer(http.Dir(folder)).ServeHTTP(w, r)
	}))
	db := ct.Open(t)
	syncKeys(t, connect(t, index.URL), db, keysOf(old...))
	testenv.Equal(t, "rows", rows(t, db, cache.Query{}), rows(t, ct.Open(t, current...), cache.Query{}))
}

func TestOlderExportReplacesANewerOne(t *testing.T) {
	newer, older := ct.List("a/a", "a", ct.Plugin("newer")), ct.List("a/a", "a", ct.Plugin("older"))
	newer.CheckedAt = newer.CheckedAt.Add(time.Hour)
	folder, db := filepath.Join(t.TempDir(), "stick"), ct.Open(t)
	for _, list := range []*cache.Snapshot{newer, older} {
		testenv.Must(t, errors.Join(os.RemoveAll(folder), os.Rename(export(t, ct.Open(t, list)), folder)))
		syncKeys(t, connect(t, folder), db, keysOf(list))
		testenv.Equal(t, "rows", rows(t, db, cache.Query{})[0].Name, list.Entries[0].Name)
	}
}

func TestCatalogIsFetchedOnce(t *testing.T) {
	index, db := host(t, http.FileServer(http.Dir(export(t, ct.Open(t, ct.Generate(1, 3)))))), ct.Open(t)
	for _, want := range []int{2, 1} {
		_, err := connect(t, index.URL).Search(t.Context(), db, "c", nil)
		testenv.Must(t, err)
		testenv.Equal(t, "requests", index.requests(), want)
	}
}

func TestSameListsGiveTheSameFiles(t *testing.T) {
	root := func(lists ...*cache.Snapshot) string {
		data, err := os.ReadFile(filepath.Join(export(t, ct.Open(t, lists...)), protocol.RootPath))
		testenv.Must(t, err)
		return string(data)
	}
	a, b := ct.List("a/a", "same", ct.Plugin("x")), ct.List("b/b", "same", ct.Plugin("y"))
	testenv.Equal(t, "root", root(a, b), root(b, a))
}

func TestOffline(t *testing.T) {
	list := ct.Generate(1, 1)
	folder := export(t, ct.Open(t, list))
	index := host(t, http.FileServer(http.Dir(folder)))
	if _, err := client.New(index.URL, client.Options{Offline: true}).Sync(t.Context(), ct.Open(t), nil); !errors.Is(err, client.ErrOffline) {
		t.Errorf("got %v", err)
	}
	testenv.Equal(t, "requests", index.requests(), 0)
	testenv.Equal(t, "a folder", syncKeys(t, client.New(folder, client.Options{Offline: true}), ct.Open(t), keysOf(list)), keysOf(list))
}

func TestCredentialsAreSentAndNotKept(t *testing.T) {
	index := host(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "hunter2" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, `{"version":1,"marketplaces":[]}`)
	}))
	c := connect(t, strings.Replace(index.URL, "//", "//hunter2:hunter2@", 1)+"?token=hunter2")
	syncKeys(t, c, ct.Open(t), nil)
	index.Close()
	if _, err := c.Sync(t.Context(), ct.Open(t), nil); err == nil || strings.Contains(err.Error()+c.Via(), "hunter2") {
		t.Errorf("got %v via %s", err, c.Via())
	}
}
