package main

import (
	"slices"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/convert"
	"github.com/marketplace-index/marketplace-index/internal/corpustest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/report"
	"github.com/marketplace-index/marketplace-index/verify"
)

func TestConvertWritesOnlyWhatLosesNothing(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	shell.Dir = gittest.List("acme", gittest.Local("a", "./a"), gittest.Local("b", "./b")).With(
		gittest.LegacyPlugin("a").Under("a"), gittest.LegacyPlugin("b").Under("b"), gittest.Skill("deep").Under("b/skills/group")).Write(t)
	shell.Index("convert").Exits(1).Says("a: wrote plugin.json", "b: not converted", "lost in Codex: the skill in skills/group/skills/deep")
	shell.Index("convert", "--allow-loss").OK().Says("a: it already has", "b: wrote plugin.json")
}

func TestCodexStillInstallsConvertedPlugins(t *testing.T) {
	t.Parallel()
	clitest.Program(t, "codex")
	const sample, perList = 30, 6
	installed := 0
	for _, list := range []string{
		"wshobson/agents", "agents-store/codex-plugins", "fcakyon/claude-codex-settings", "pedropaulovc/agent-plugins", "opnay/agent-plugins",
		"alexei-led/cc-thingz", "engdahlz/codex-plugins", "dale0525/codex-plugins",
	} {
		shell := clitest.New(t)
		shell.Dir = corpustest.Checkout(t, list)
		var conversion struct{ Plugins []convert.Outcome }
		shell.Index("convert", "--json").JSON(&conversion)
		var linted report.Report
		shell.Index("lint", "--offline", "--json").JSON(&linted)
		shell.Codex("plugin", "marketplace", "add", shell.Dir).OK()
		converted := slices.DeleteFunc(conversion.Plugins, func(o convert.Outcome) bool {
			return o.Status != convert.Converted || !corpustest.Expected(t)[list][o.Name].Codex
		})
		// Those with MCP servers first: they have the most to lose.
		slices.SortStableFunc(converted, func(a, b convert.Outcome) int { return len(b.Files) - len(a.Files) })
		for _, plugin := range converted[:min(perList, len(converted))] {
			shell.Codex("plugin", "add", plugin.Name+"@"+linted.Marketplace).OK()
			if !slices.ContainsFunc(linted.Entries, func(e report.Entry) bool { return e.Name == plugin.Name && e.Clients[verify.Iva] == verify.Yes }) {
				t.Errorf("%s in %s was converted, yet does not install in Iva", plugin.Name, list)
			}
			installed++
		}
		if installed >= sample {
			return
		}
	}
	t.Errorf("only %d converted plugins were tried", installed)
}
