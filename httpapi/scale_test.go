package httpapi_test

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/marketplace-index/marketplace-index/cache"
	ct "github.com/marketplace-index/marketplace-index/cache/cachetest"
	"github.com/marketplace-index/marketplace-index/httpapi"
	"github.com/marketplace-index/marketplace-index/internal/loadtest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

const scaleLists, scaleEntries = 10_000, 10

// BenchmarkScale measures a cache the size of the public ecosystem. Filling it
// takes a while; SCALE_DB names a file in which to keep it between runs.
func BenchmarkScale(b *testing.B) {
	path := cmp.Or(os.Getenv("SCALE_DB"), filepath.Join(b.TempDir(), "index.db"))
	db := ct.OpenAt(b, path)
	names := fill(b, db)
	address := serve(b, db, httpapi.Options{Visible: cache.Scope{PublicOnly: true}})
	name := func() string { return names[rand.IntN(len(names))] }
	word := func() string { return ct.Word(rand.IntN(1 << rand.IntN(15))) }
	resolve := func() string { return "/v1/resolve/" + name() }
	search := func(text string) string { return "/v1/plugins?limit=50&q=" + url.QueryEscape(text) }
	for _, c := range []struct {
		name        string
		connections int
		path        func() string
	}{
		{"resolve", 16, resolve},
		{"resolve unknown", 4, func() string { return "/v1/resolve/x" + name() }},
		{"search one letter", 1, func() string { return search(word()[:1]) }},
		{"search two letters", 1, func() string { return search(word()[:2]) }},
		{"search word", 1, func() string { return search(word()) }},
		{"search words", 1, func() string { return search(word() + " " + word()[:2] + " " + word()[:1]) }},
		{"search and filter", 1, func() string { return search(word()[:2]) + "&has=hooks" }},
		{"search in list", 1, func() string { return search(word()[:1]) + "&marketplace=owner7/plugins" }},
		{"list", 1, func() string { return "/v1/plugins?client=iva" }},
		{"list nothing", 1, func() string { return "/v1/plugins?has=hooks" }},
		{"marketplace", 1, func() string { return fmt.Sprintf("/v1/marketplaces/owner%d/plugins", rand.IntN(scaleLists)) }},
		{"collisions", 1, func() string { return "/v1/collisions" }},
		{"collisions of skills", 1, func() string { return "/v1/collisions?kind=skill-name" }},
		{"collisions of plugin", 1, func() string { return "/v1/collisions?plugin=" + name() }},
		{"collisions of list", 1, func() string { return "/v1/collisions?marketplace=owner7/plugins" }},
		{"root", 1, func() string { return "/v1/index.json" }},
	} {
		b.Run(c.name, func(b *testing.B) { load(b, address, c.connections, c.path) })
	}
	b.Run("resolve during refresh", func(b *testing.B) {
		defer keepRefreshing(b, db)()
		load(b, address, 16, resolve)
	})
	b.Run("open and look up", func(b *testing.B) {
		for b.Loop() {
			fresh, err := cache.Open(path)
			testenv.Must(b, err)
			found, err := fresh.Named(b.Context(), cache.Scope{}, name())
			testenv.Must(b, cmp.Or(err, fresh.Close()))
			testenv.Equal(b, "found", len(found) > 0, true)
		}
	})
	for size, db := range map[string]*cache.DB{"empty": ct.Open(b), "full": db} {
		b.Run("replace in "+size, func(b *testing.B) {
			for round := 0; b.Loop(); round++ {
				ct.Store(b, db, rewritten(round))
			}
		})
	}
}

// fill adds the lists that db lacks, and returns the names of their entries.
func fill(b *testing.B, db *cache.DB) (names []string) {
	have, err := db.Marketplaces(b.Context(), cache.Scope{})
	testenv.Must(b, err)
	for number := range scaleLists {
		s := ct.Generate(number, scaleEntries)
		for _, e := range s.Entries {
			names = append(names, e.Name)
		}
		if number >= len(have) {
			ct.Store(b, db, s)
		}
	}
	return names
}

// rewritten returns one list with all its entries changed in each round.
func rewritten(round int) *cache.Snapshot {
	return ct.List("busy/plugins", "busy", ct.Generate(scaleLists+round, scaleEntries).Entries...)
}

func keepRefreshing(t testing.TB, db *cache.DB) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var group sync.WaitGroup
	group.Go(func() {
		for round := 0; ctx.Err() == nil; round++ {
			if err := db.Replace(t.Context(), rewritten(round)); err != nil {
				t.Error(err)
			}
		}
	})
	return func() { cancel(); group.Wait() }
}

func load(b *testing.B, address string, connections int, path func() string) {
	_, port, err := net.SplitHostPort(address)
	testenv.Must(b, err)
	figures, err := loadtest.Load{
		Port: port, Connections: connections, Requests: b.N, Path: path,
		Statuses: []int{http.StatusOK, http.StatusNotFound, http.StatusConflict},
	}.Run(b.Context())
	testenv.Must(b, err)
	b.ReportMetric(figures.PerSecond, "req/s")
	b.ReportMetric(figures.P99.Seconds()*1000, "p99-ms")
}
