package main

import (
	"path/filepath"
	"testing"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/corpustest"
	"github.com/marketplace-index/marketplace-index/verify"
)

func TestVerdictsMatchTheRealClients(t *testing.T) {
	t.Parallel()
	shell := clitest.On(t, corpustest.NewHost(t))
	file := filepath.Join(shell.Home, "index.db")
	crawl := shell.Index("crawl", "--from", corpustest.ListsFile(t), "--db", file)
	db, err := cache.Open(file)
	if err != nil {
		t.Fatal(err, crawl)
	}
	defer db.Close()
	checked := 0
	for list, entries := range corpustest.Expected(t) {
		rows, _, err := db.Plugins(t.Context(), cache.Query{Marketplace: list})
		if err != nil {
			t.Fatal(err)
		}
		// A name that is declared twice installs if either entry does.
		got := map[string]corpustest.Installs{}
		for _, row := range rows {
			got[row.Name] = corpustest.Installs{
				Iva:   got[row.Name].Iva || row.Clients[verify.Iva] == verify.Yes,
				Codex: got[row.Name].Codex || row.Clients[verify.Codex] == verify.Yes,
			}
		}
		for name, want := range entries {
			if verdicts, listed := got[name]; !listed || verdicts != want {
				t.Errorf("%s in %s: got %+v (listed: %t), want %+v", name, list, verdicts, listed, want)
			}
			checked++
		}
	}
	if checked < 1000 {
		t.Errorf("only %d entries were compared", checked)
	}
}
