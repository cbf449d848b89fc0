package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/corpustest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/verify"
)

var _ = suite("crawl", func(b *bench) {
	host := b.corpus()
	b.compare(fmt.Sprintf("Crawl all %d lists", len(corpustest.Lists(b))),
		contender{"marketplace-index", func(s *scope) cost { return crawlAll(s, clitest.On(s, host)) }},
		contender{"git clone --depth 1, 16 at a time", func(s *scope) cost { return cloneAll(s, clitest.On(s, host)) }},
		faster(7))
})

func crawlAll(t testenv.TB, shell *clitest.Shell) cost {
	db := filepath.Join(shell.Home, "index.db")
	spent := measure(t, shell, func(m *meter) {
		m.run(clitest.Index, "crawl", "--from", corpustest.ListsFile(t), "--db", db)
	})
	checkCrawl(t, db)
	return spent
}

// checkCrawl requires every list to have been read, and every known verdict.
func checkCrawl(t testenv.TB, file string) {
	ctx, lists := context.Background(), corpustest.Lists(t)
	db, err := cache.Open(file)
	testenv.Must(t, err)
	defer db.Close()

	marketplaces, err := db.Marketplaces(ctx, cache.Scope{})
	testenv.Must(t, err)
	if len(marketplaces) != len(lists) {
		t.Fatalf("the cache holds %d lists of %d", len(marketplaces), len(lists))
	}
	for _, list := range marketplaces {
		if list.Error != "" {
			t.Fatalf("%s was not read: %s", list.Source, list.Error)
		}
	}

	rows, _, err := db.Plugins(ctx, cache.Query{})
	testenv.Must(t, err)
	plugins := make([]listed, len(rows))
	for i, row := range rows {
		plugins[i] = listed{Name: row.Name, Source: row.MarketplaceSource}
		plugins[i].Clients.Iva, plugins[i].Clients.Codex = string(row.Clients[verify.Iva]), string(row.Clients[verify.Codex])
	}
	checkVerdicts(t, plugins, lists)
}

func cloneAll(t testenv.TB, shell *clitest.Shell) cost {
	lists := corpustest.Lists(t)
	spent := measure(t, shell.WithInput(strings.Join(lists, "\n")), func(m *meter) {
		m.run("xargs", "-P", "16", "-I", "{}", "git", "clone", "--quiet", "--depth", "1", "https://github.com/{}.git", "{}")
	})
	checkouts, err := filepath.Glob(filepath.Join(shell.Dir, "*", "*", ".git", "index"))
	if len(checkouts) != len(lists) {
		t.Fatalf("git checked out %d lists of %d (%v)", len(checkouts), len(lists), err)
	}
	return spent
}
