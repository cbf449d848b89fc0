package main

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/corpustest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
)

var _ = suite("index", func(b *bench) {
	operator := clitest.On(b, corpustest.NewHost(b))
	operator.Index("crawl", "--from", corpustest.ListsFile(b)).OK()
	operator.Index("export", "site").OK()
	site, db := filepath.Join(operator.Home, "site"), filepath.Join(operator.Home, ".cache", "marketplace-index", "index.db")

	b.compare(fmt.Sprintf("Export all %d lists", len(corpustest.Lists(b))),
		contender{"marketplace-index", func(s *scope) cost {
			return measure(s, clitest.On(s, operator.Host), func(m *meter) {
				m.run(clitest.Index, "export", "site", "--db", db).Says(fmt.Sprintf("of %d lists", len(corpustest.Lists(s))))
			})
		}},
		contender{"cp -r of a finished export", func(s *scope) cost {
			return measure(s, clitest.On(s, operator.Host), func(m *meter) { m.run("cp", "-r", site, "site") })
		}},
		within(2*time.Second))

	// The web server compresses nothing, as a bucket or a fresh nginx.
	listThrough(b, corpustest.NewHost(b, gittest.WithLatency(latency), gittest.WithBandwidth(megabitsPerSecond), hosting(http.FileServer(http.Dir(site)))))
})

const indexBase = "/index"

// hosting adds a web site to a git host, so that both share its network and its count of requests.
func hosting(site http.Handler) gittest.Option {
	return gittest.WithMiddleware(func(git http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.URL.Path, indexBase+"/") {
				http.StripPrefix(indexBase, site).ServeHTTP(w, r)
			} else {
				git.ServeHTTP(w, r)
			}
		})
	})
}

func listThrough(b *bench, host *gittest.Host) {
	newUser := func(s *scope, index string) *clitest.Shell {
		shell := clitest.On(s, host)
		shell.Setenv("IVA_INDEX_URL", index)
		state := gittest.JSON(map[string][]string{"marketplaces": corpustest.Ten(), "plugins": {}})
		gittest.Files{"custom/plugins.json": state}.WriteInto(s, shell.DataDir)
		return shell
	}
	list := func(s *scope, shell *clitest.Shell) cost {
		return measure(s, shell, func(m *meter) { checkIvaListing(s, m.run(clitest.Iva, ivaList()...), false) })
	}
	ours, direct := "iva with an export", "iva without an index"
	b.compare("List ten, cold, through an index",
		contender{ours, func(s *scope) cost { return list(s, newUser(s, host.URL+indexBase)) }},
		contender{direct, func(s *scope) cost { return list(s, newUser(s, "")) }},
		within(300*time.Millisecond), downloadUnder(megabyte))
	indexed, crawling := newUser(b.scope, host.URL+indexBase), newUser(b.scope, "")
	list(b.scope, indexed)
	list(b.scope, crawling)
	b.compare("List ten, unchanged, through an index",
		contender{ours, func(s *scope) cost { return list(s, indexed) }},
		contender{direct, func(s *scope) cost { return list(s, crawling) }},
		oneRequest)
}

func downloadUnder(limit int64) target {
	return func(ours, _ cost) outcome {
		return outcome{"under " + size(limit) + " downloaded", size(ours.downloaded), ours.downloaded < limit}
	}
}

func oneRequest(ours, _ cost) outcome {
	return outcome{"one request", fmt.Sprint(ours.requests), ours.requests == 1}
}
