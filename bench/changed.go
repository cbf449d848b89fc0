package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// The largest of the ten lists, and one of its plugins.
const (
	changedList   = "hashgraph-online/awesome-codex-plugins"
	changedName   = "a-team"
	changedFolder = "plugins/RBraga01/a-team"
)

var _ = suite("changed", func(b *bench) {
	host := b.corpus()
	ours, theirs := ivaWithTen(b, host), codexUpToDate(b, host)
	repo := host.Repo("github.com/" + changedList)
	var releases, strays int
	var version string
	b.compare("Refresh ten, one plugin changed, and list",
		contender{"iva", func(s *scope) cost {
			releases++
			version = release(repo, releases)
			return measure(s, ours, func(m *meter) {
				checkReleased(s, checkIvaListing(s, m.run(clitest.Iva, ivaList()...), false), version)
				strays = max(strays, strayObjects(repo, host.Requests()))
			})
		}},
		contender{"Codex", func(s *scope) cost {
			return measure(s, theirs, func(m *meter) { checkReleased(s, m.codexRefreshAndList(), version) })
		}},
		func(_, _ cost) outcome {
			return outcome{"only that plugin is fetched", fmt.Sprintf("%d objects of others", strays), strays == 0}
		})
})

// release commits a new version of the plugin, and returns it.
func release(repo *gittest.Repo, number int) string {
	version := fmt.Sprintf("99.0.%d", number)
	manifest := fmt.Sprintf(`{"name": %q, "version": %q}`, changedName, version)
	repo.Commit(gittest.Files{changedFolder + "/.codex-plugin/plugin.json": manifest})
	return version
}

func checkReleased(t testenv.TB, plugins []listed, version string) {
	if !slices.ContainsFunc(plugins, func(p listed) bool { return p.Name == changedName && p.Version == version }) {
		t.Fatalf("%s is not listed at %s", changedName, version)
	}
}

// strayObjects counts what was asked for besides the plugin, the list's file and the commit without its files.
func strayObjects(repo *gittest.Repo, requests []gittest.Request) int {
	needed := repo.Git("ls-tree", "-r", "--object-only", "HEAD", changedFolder, gittest.ListPath) +
		repo.Git("rev-parse", "HEAD:"+changedFolder)
	head := repo.Head()
	strays := 0
	for _, request := range requests {
		for _, want := range request.Wants() {
			treesOnly := want == head && strings.Contains(request.Body, "filter ")
			if !treesOnly && !strings.Contains(needed, want) {
				strays++
			}
		}
	}
	return strays
}
