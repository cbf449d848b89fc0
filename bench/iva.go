package main

import (
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/corpustest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

func ivaAddTen() []string {
	return append([]string{"plugin", "marketplace", "add"}, corpustest.Ten()...)
}

func ivaList(flags ...string) []string {
	return append([]string{"plugin", "list", "--available", "--json"}, flags...)
}

// ivaWithTen is a user who has added the ten lists.
func ivaWithTen(t testenv.TB, host *gittest.Host) *clitest.Shell {
	shell := clitest.On(t, host)
	shell.Iva(ivaAddTen()...).OK()
	return shell
}

// listed is one plugin of a listing.
type listed struct {
	Name    string `json:"name"`
	Source  string `json:"marketplace_source"`
	Version string `json:"version"`
	Stale   bool   `json:"stale"`
	Clients struct {
		Iva   string `json:"iva"`
		Codex string `json:"codex"`
	} `json:"clients"`
}

// checkIvaListing requires every entry of the ten lists, rightly judged, and all stale or all confirmed.
func checkIvaListing(t testenv.TB, result clitest.Result, stale bool) []listed {
	var listing struct {
		Plugins []listed `json:"plugins"`
	}
	result.OK().JSON(&listing)
	checkVerdicts(t, listing.Plugins, corpustest.Ten())
	for _, plugin := range listing.Plugins {
		if plugin.Stale != stale {
			t.Fatalf("%s of %s has stale = %v", plugin.Name, plugin.Source, plugin.Stale)
		}
	}
	return listing.Plugins
}

// checkVerdicts requires every entry of these lists, with a yes exactly where the real client installed it.
func checkVerdicts(t testenv.TB, plugins []listed, lists []string) {
	found := map[[2]string]corpustest.Installs{}
	for _, plugin := range plugins {
		key := [2]string{strings.ToLower(plugin.Source), plugin.Name}
		// Of a name that is listed twice, one entry installing is enough.
		found[key] = corpustest.Installs{
			Iva:   found[key].Iva || plugin.Clients.Iva == "yes",
			Codex: found[key].Codex || plugin.Clients.Codex == "yes",
		}
	}
	expected := corpustest.Expected(t)
	for _, list := range lists {
		for name, want := range expected[list] {
			if got, present := found[[2]string{list, name}]; !present {
				t.Fatalf("%s of %s is not listed", name, list)
			} else if got != want {
				t.Fatalf("%s of %s is listed as %+v, but the clients gave %+v", name, list, got, want)
			}
		}
	}
}
