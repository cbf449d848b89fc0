package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"path/filepath"
	"strings"
	"time"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/verify"
)

const scaleSuite = "scale"

var scaleLists = flag.Int("lists", 10_000, "how many lists the scale suite generates, with ten times as many entries; at least 100")

// Each figure is from one run: the work is long enough to even out noise.
var _ = suite(scaleSuite, func(b *bench) {
	if *scaleLists < len(blockSizes) {
		b.Fatalf("-lists must be at least %d", len(blockSizes))
	}
	e := &ecosystem{bench: b, started: time.Now()}
	e.host = gittest.NewHost(b, gittest.WithLatency(latency), gittest.WithBandwidth(megabitsPerSecond), gittest.WithMiddleware(e.replies.replay))
	e.announce("generating")
	e.lists = generate(e.host, *scaleLists)
	e.announce("killing and resuming a crawl")
	b.within(e.resume)
	e.announce("crawling")
	index := e.crawl()
	e.announce("looking up offline")
	e.info(index)
	e.announce("serving")
	e.serve(index)
	e.announce("exporting")
	e.export(index)
	e.announce("done")
})

// ecosystem is the generated lists and their host.
type ecosystem struct {
	*bench
	started time.Time
	host    *gittest.Host
	replies recording
	lists   []generated
}

func (e *ecosystem) announce(step string) {
	log.Printf("scale, %v: %s", time.Since(e.started).Round(time.Second), step)
}

// operator is a user who indexes some lists, into the place where iva reads them too.
type operator struct {
	*clitest.Shell
	lists    []generated
	db, from string
}

func (e *ecosystem) operator(t testenv.TB, lists []generated) operator {
	shell := clitest.On(t, e.host)
	shell.Timeout = time.Hour
	gittest.Files{"lists.txt": strings.Join(sourcesOf(lists), "\n")}.WriteInto(t, shell.Home)
	return operator{shell, lists, datadir.Dir(shell.DataDir).Database(), filepath.Join(shell.Home, "lists.txt")}
}

func sourcesOf(lists []generated) []string {
	sources := make([]string, len(lists))
	for i, list := range lists {
		sources[i] = list.source
	}
	return sources
}

func (o operator) command(name string, flags ...string) []string {
	return append([]string{name, "--from", o.from, "--db", o.db}, flags...)
}

// crawl requires the right counts of every list.
func (o operator) crawl(t testenv.TB) cost {
	spent := measure(t, o.Shell, func(m *meter) { m.run(clitest.Index, o.command("crawl")...) })
	stored := o.stored(t)
	for _, list := range o.lists {
		got := stored["github.com/"+list.source].Counts
		if got.Entries != len(list.names) || got.Unknown > 0 || got.Installable[verify.Iva] != list.iva || got.Installable[verify.Codex] != list.codex {
			t.Fatalf("the crawl counted %+v in %+v", got, list)
		}
	}
	return spent
}

// stored returns the cache's lists by key.
func (o operator) stored(t testenv.TB) map[string]cache.Marketplace {
	db, err := cache.Open(o.db)
	testenv.Must(t, err)
	defer db.Close()
	lists, err := db.Marketplaces(context.Background(), cache.Scope{})
	testenv.Must(t, err)
	byKey := map[string]cache.Marketplace{}
	for _, list := range lists {
		byKey[list.Key] = list
	}
	return byKey
}

// resume comes first, so that later crawls find the host's replies recorded.
func (e *ecosystem) resume(s *scope) {
	o := e.operator(s, e.lists)
	crawl := o.Start(clitest.Index, o.command("crawl")...)
	for deadline := time.Now().Add(o.Timeout); e.host.Stats().Requests < 2*len(e.lists) && time.Now().Before(deadline); {
		time.Sleep(time.Duration(len(e.lists)) * 100 * time.Microsecond)
	}
	crawl.Kill().Exits(-1)
	finished := o.stored(s)
	o.crawl(s)
	again := 0
	for _, request := range e.host.Requests() {
		if _, done := finished[request.Repo]; done && request.Command() == "fetch" {
			again++
		}
	}
	e.report.addOutcome("Resume after a kill", outcome{
		"no finished list is fetched again", fmt.Sprintf("%d fetches for %d finished lists", again, len(finished)), again == 0 && len(finished) > 0,
	})
}

func (e *ecosystem) crawl() operator {
	few, all := e.operator(e, e.lists[:len(e.lists)/10]), e.operator(e, e.lists)
	small, large := few.crawl(e), all.crawl(e)
	work := fmt.Sprintf("Crawl %d lists", len(all.lists))
	e.report.addCost(fmt.Sprintf("Crawl %d lists", len(few.lists)), clitest.Index, small)
	e.report.addCost(work, clitest.Index, large)
	e.report.addCost("Refresh them, nothing changed", clitest.Index, all.crawl(e))
	e.report.addOutcome(work, memoryUnder(400*megabyte)(large, cost{}))
	growth := float64(large.wall) / float64(small.wall)
	e.report.addOutcome(work, outcome{"at most 12× the time of a tenth", fmt.Sprintf("%.1f×", growth), growth <= 12})
	return all
}

func (e *ecosystem) export(o operator) {
	site := e.TempDir()
	for _, work := range []string{"Export", "Export again, nothing changed"} {
		m := meter{t: e, shell: o.Shell}
		m.run(clitest.Index, "export", site, "--db", o.db).Says(fmt.Sprint(len(o.lists), " lists"))
		m.spent.disk = diskUsed(e, site)
		e.report.addCost(work, clitest.Index, m.spent)
	}
}

// info is for an owner of ten of the cached lists, and then of all.
func (e *ecosystem) info(o operator) {
	name := o.lists[0].names[0]
	for _, owned := range [][]generated{o.lists[:10], o.lists} {
		gittest.Files{"custom/plugins.json": gittest.JSON(map[string][]string{"marketplaces": sourcesOf(owned)})}.WriteInto(e, o.DataDir)
		var runs []cost
		for range e.quick().runs {
			m := meter{t: e, shell: o.Shell}
			m.run(clitest.Iva, "plugin", "info", "--offline", name+"@"+owned[0].source).Says(name)
			runs = append(runs, m.spent)
		}
		work := fmt.Sprintf("Offline info, %d of the lists added", len(owned))
		e.report.addCost(work, clitest.Iva, median(runs))
		e.report.addOutcome(work, under(20*time.Millisecond, "", median(runs).wall))
	}
}

func under(limit time.Duration, figure string, took time.Duration) outcome {
	return outcome{strings.TrimSpace(figure + " under " + duration(limit)), duration(took), took < limit}
}
