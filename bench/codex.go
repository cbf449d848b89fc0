package main

import (
	"path/filepath"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/corpustest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// codex is Codex's native program. The npm package's launcher would add Node's start to every command.
func codex(t testenv.TB) string {
	found, err := filepath.Glob(clitest.NodePackage(t, "@openai/codex") + "-*/vendor/*/bin/codex")
	if len(found) != 1 {
		t.Fatalf("want one native Codex, found %v (%v)", found, err)
	}
	return found[0]
}

func (m *meter) codexAddTen() {
	for _, list := range corpustest.Ten() {
		m.run(codex(m.t), "plugin", "marketplace", "add", list)
	}
}

func (m *meter) codexUpgrade() { m.run(codex(m.t), "plugin", "marketplace", "upgrade") }

func (m *meter) codexList() { m.codexListBy(codex(m.t)) }

// codexListBy lists, and requires every entry of the ten that Codex is known to install.
func (m *meter) codexListBy(program string) []listed {
	var listing struct {
		Available []listed `json:"available"`
	}
	m.run(program, "plugin", "list", "--available", "--json").JSON(&listing)
	unclaimed := map[string]int{}
	for _, plugin := range listing.Available {
		unclaimed[plugin.Name]++
	}
	expected := corpustest.Expected(m.t)
	for _, list := range corpustest.Ten() {
		for name, installs := range expected[list] {
			if !installs.Codex {
				continue
			}
			if unclaimed[name]--; unclaimed[name] < 0 {
				m.t.Fatalf("Codex does not list %s of %s", name, list)
			}
		}
	}
	return listing.Available
}

func (m *meter) codexRefreshAndList() []listed {
	m.codexUpgrade()
	return m.codexListBy(codex(m.t))
}

// codexWithTen is a user who has added the ten lists.
func codexWithTen(t testenv.TB, host *gittest.Host) *clitest.Shell {
	shell := clitest.On(t, host)
	measure(t, shell, (*meter).codexAddTen)
	return shell
}

// codexUpToDate is codexWithTen past the first upgrade, which clones every list again though none has changed.
func codexUpToDate(t testenv.TB, host *gittest.Host) *clitest.Shell {
	shell := codexWithTen(t, host)
	measure(t, shell, (*meter).codexUpgrade)
	return shell
}
