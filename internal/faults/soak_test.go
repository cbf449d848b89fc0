package faults

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/loadtest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

const soakLists = 20

// gauges must stay flat: each may end a quarter above its early level, and this much more.
var gauges = map[string]float64{
	"go_goroutines": 10, "process_open_fds": 10, "go_memstats_heap_alloc_bytes": 2 * mebibyte, "process_resident_memory_bytes": 8 * mebibyte,
}

func TestSoak(t *testing.T) {
	if os.Getenv("SOAK") == "" {
		t.Skip("set SOAK to a duration")
	}
	length, err := time.ParseDuration(os.Getenv("SOAK"))
	testenv.Must(t, err)
	w, random := newWorld(t), seeded(t)
	args := []string{"serve", "--listen", "127.0.0.1:0", "--every", "3s", "--db", w.db, list, bystander}
	for n := range soakLists {
		args = append(args, w.churn(n, 0))
	}
	server := w.Start(clitest.Index, args...)
	port := server.WaitFor(`http://127\.0\.0\.1:(\d+)`)
	server.WaitFor("all lists refreshed")
	w.fault.Store(new(handler(nowAndThen)))

	ctx, stop := context.WithTimeout(t.Context(), length)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		figures, err := loadtest.Load{
			Port: port, Connections: 4, Requests: int(length / time.Millisecond), Pause: 10 * time.Millisecond,
			Path: soakPath, Statuses: []int{http.StatusOK, http.StatusNotFound},
		}.Run(ctx)
		t.Logf("%d requests answered", figures.Requests)
		return err
	})
	readings, release := map[string][]float64{}, 1
	for ; ctx.Err() == nil; time.Sleep(time.Second) {
		release++
		w.churn(random.IntN(soakLists), release)
		w.publish(release)
		w.Host.Reset()
		readGauges(t, port, readings)
	}
	testenv.Must(t, group.Wait())
	expectFlat(t, readings)
	w.fault.Store(nil)
	for deadline := time.Now().Add(w.Timeout); w.cached()["far"] != version(release); time.Sleep(time.Second) {
		if time.Now().After(deadline) {
			t.Fatal("the server no longer follows its lists")
		}
	}
	server.Stop().OK()
}

// churn gives a list plugins with names that it never had, and returns its source.
func (w *world) churn(number, release int) string {
	names := []string{fmt.Sprint("steady", number)}
	for i := range 10 {
		names = append(names, fmt.Sprintf("new-%d-%d-%d", number, release, i))
	}
	source := fmt.Sprint("o/churn", number)
	w.repo(source).Rewrite(gittest.Marketplace(fmt.Sprint("churn", number), names...))
	return source
}

// nowAndThen fails one request in twenty, since failures leak too.
func nowAndThen(w http.ResponseWriter, r *http.Request, healthy http.Handler) {
	if o := outages[rand.IntN(len(outages))]; rand.IntN(20) == 0 && o.name != "429" {
		o.serve(w, r, healthy)
	} else {
		healthy.ServeHTTP(w, r)
	}
}

func soakPath() string {
	n := rand.IntN(soakLists)
	paths := []string{
		fmt.Sprint("/v1/resolve/steady", n), fmt.Sprint("/v1/resolve/unknown", rand.Int()), fmt.Sprint("/v1/plugins/steady", n),
		fmt.Sprint("/v1/plugins?q=new+", rand.IntN(1000)), fmt.Sprint("/v1/marketplaces/churn", n), "/v1/collisions", "/v1/index.json", "/",
	}
	return paths[rand.IntN(len(paths))]
}

func readGauges(t *testing.T, port string, readings map[string][]float64) {
	reply, err := http.Get("http://127.0.0.1:" + port + "/metrics")
	testenv.Must(t, err)
	defer reply.Body.Close()
	page, err := io.ReadAll(reply.Body)
	testenv.Must(t, err)
	for name := range gauges {
		match := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindSubmatch(page)
		if match == nil {
			t.Fatalf("no metric %s", name)
		}
		value, err := strconv.ParseFloat(string(match[1]), 64)
		testenv.Must(t, err)
		readings[name] = append(readings[name], value)
	}
}

// expectFlat compares the last fifth with the second; the first is for warming up.
func expectFlat(t *testing.T, readings map[string][]float64) {
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	for name, values := range readings {
		fifth := len(values) / 5
		if fifth == 0 {
			t.Fatal("the soak was too short")
		}
		early, late := median(values[fifth:2*fifth]), median(values[len(values)-fifth:])
		t.Logf("%s: %.0f, then %.0f", name, early, late)
		if late > 1.25*early+gauges[name] {
			t.Errorf("%s grew", name)
		}
	}
}
