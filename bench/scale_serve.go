package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/marketplace-index/marketplace-index/cache/cachetest"
	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/loadtest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

const (
	loadTime     = 10 * time.Second
	mostRequests = 2_000_000
	changedShare = 2 // percent of the lists, at a server's start
)

// serve loads a server during the refresh with which it starts, and then at rest.
func (e *ecosystem) serve(o operator) {
	for _, list := range e.lists[:len(e.lists)*changedShare/100] {
		repo := e.host.Repo("github.com/" + list.source)
		repo.Commit(gittest.Files{"README.md": "changed"})
		e.replies.forget(repo.Name)
	}
	server := o.Start(clitest.Index, o.command("serve", "--listen", "127.0.0.1:0", "--every", "24h")...)
	port := server.WaitFor(`http://127\.0\.0\.1:(\d+)`)
	lookUps := e.lookUps(port)
	e.duringRefresh(server, lookUps)

	atRest := e.load(lookUps)
	e.report.addOutcome("Name look-ups", outcome{"10,000 a second", fmt.Sprintf("%.0f", atRest.PerSecond), atRest.PerSecond >= 10_000})
	e.report.addOutcome("Name look-ups", under(10*time.Millisecond, "p99", atRest.P99))
	searches := loadtest.Load{Port: port, Connections: 2, Requests: mostRequests, Path: searchPath, Statuses: []int{http.StatusOK}}
	e.report.addOutcome("Search", under(50*time.Millisecond, "p99", e.load(searches).P99))

	changed := time.Now()
	gittest.Files{"new": strings.Join(sourcesOf(e.lists[1:]), "\n")}.WriteInto(e, o.Home)
	o.Run("mv", "new", o.from).OK()
	server.WaitFor(fmt.Sprintf(`sources loaded" lists=%d$`, len(e.lists)-1))
	e.report.addOutcome("Reload the sources", under(3*time.Second, "", time.Since(changed)))
	server.Stop().OK().Omits("list not read")
}

func (e *ecosystem) lookUps(port string) loadtest.Load {
	var paths []string
	for _, list := range e.lists {
		for _, name := range list.names {
			paths = append(paths, "/v1/resolve/"+name)
		}
	}
	return loadtest.Load{
		Port: port, Connections: 16, Requests: mostRequests, Statuses: []int{http.StatusOK, http.StatusConflict},
		Path: func() string { return paths[rand.IntN(len(paths))] },
	}
}

// searchPath asks for one or two words, common ones more often, the last of them cut short as while typing.
func searchPath() string {
	word := func() string { return cachetest.Word(rand.IntN(1 << rand.IntN(15))) }
	text := word()
	text = text[:1+rand.IntN(len(text))]
	if rand.IntN(2) == 0 {
		text = word() + " " + text
	}
	return "/v1/plugins?limit=50&q=" + url.QueryEscape(text)
}

func (e *ecosystem) load(load loadtest.Load) loadtest.Figures {
	ctx, cancel := context.WithTimeout(context.Background(), loadTime)
	defer cancel()
	figures, err := load.Run(ctx)
	testenv.Must(e, err)
	return figures
}

// duringRefresh fails the suite at the first failed request.
func (e *ecosystem) duringRefresh(server *clitest.Process, load loadtest.Load) {
	ctx, stop := context.WithTimeout(context.Background(), time.Hour)
	defer stop()
	load.Pause = 5 * time.Millisecond
	var figures loadtest.Figures
	var group errgroup.Group
	group.Go(func() (err error) {
		figures, err = load.Run(ctx)
		return err
	})
	server.WaitFor("all lists refreshed")
	stop()
	testenv.Must(e, group.Wait())
	e.report.addOutcome("Look-ups during a refresh", outcome{
		"none fails", fmt.Sprintf("all %d answered, p99 %s", figures.Requests, duration(figures.P99)), figures.Requests > 0,
	})
}
