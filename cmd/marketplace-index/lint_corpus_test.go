package main

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/corpustest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/report"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
)

func TestLintExplainsTheCorpus(t *testing.T) {
	t.Parallel()
	host := corpustest.NewHost(t)
	for list, expected := range corpustest.Expected(t) {
		t.Run(list, func(t *testing.T) {
			t.Parallel()
			var r report.Report
			clitest.On(t, host).Index("lint", "--json", list).JSON(&r)
			for name, installs := range expected {
				checkExplained(t, r, name, installs)
			}
			if slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.Fixable }) {
				t.Run("Codex installs what --fix repairs", func(t *testing.T) { checkRepaired(t, clitest.On(t, host), list, r) })
			}
		})
	}
}

func checkExplained(t *testing.T, r report.Report, name string, installs corpustest.Installs) {
	namesakes := slices.DeleteFunc(slices.Clone(r.Entries), func(e report.Entry) bool { return e.Name != name })
	if len(namesakes) == 0 {
		t.Fatalf("%s is not in the report", name)
	}
	stopsCodex := func(f report.Finding) bool {
		return f.Severity != verify.Note && (f.Effects[verify.Codex] == verify.RefusesList || f.Entry == name && f.Effects[verify.Codex].Blocks())
	}
	if !installs.Iva && !installs.Codex && !slices.ContainsFunc(r.Findings, stopsCodex) {
		t.Errorf("neither client installed %s, and no finding says why", name)
	}
	if !installs.Codex || namesakes[0].Format == verify.FormatPortable && !installs.Iva || len(namesakes) > 1 {
		return
	}
	// It installs wherever it is meant to, so an error must be about a part that is lost.
	for _, f := range r.Findings {
		loses := func(c verify.Client) bool { return f.Effects[c] == verify.DropsPart }
		if f.Entry == name && f.Severity == verify.Error && !slices.ContainsFunc(namesakes[0].WrittenFor(), loses) {
			t.Errorf("%s installs, but has the error %+v", name, f)
		}
	}
}

func checkRepaired(t *testing.T, shell *clitest.Shell, list string, before report.Report) {
	checkout := corpustest.Checkout(t, list)
	var after report.Report
	shell.Index("lint", "--json", "--fix", checkout).JSON(&after)
	shell.Index("lint", "--diff", checkout).OK()
	shell.Codex("plugin", "marketplace", "add", checkout).OK()
	for i, e := range after.Entries {
		repaired := slices.ContainsFunc(before.Findings, func(f report.Finding) bool { return f.Fixable && f.Entry == e.Name })
		if repaired && (e.Clients[verify.Codex] == verify.Yes || before.Entries[i].Clients[verify.Codex] == verify.Yes) {
			shell.Codex("plugin", "add", e.Name+"@"+after.Marketplace).OK()
		}
	}
}

// Few real plugins need a repair, so this sample is first saved as a careless editor would.
func TestCodexInstallsThirtyPluginsAfterFix(t *testing.T) {
	t.Parallel()
	clitest.Program(t, "codex")
	shell, checkout := clitest.New(t), corpustest.Checkout(t, "agents-store/codex-plugins")
	var r report.Report
	shell.Index("lint", "--json", "--offline", checkout).JSON(&r)
	sample := slices.DeleteFunc(r.Entries, func(e report.Entry) bool {
		return e.Format != verify.FormatCodex || e.Target.Kind != verify.TargetLocal || e.Clients[verify.Codex] != verify.Yes
	})[:30]
	slips := []func(string) string{
		func(text string) string { return "\ufeff" + text },
		func(text string) string { return text[:strings.LastIndex(text, "}")] + ",}" },
		func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
	}
	for i, e := range sample {
		manifest := path.Join(e.Target.Path, plugin.CodexManifest)
		gittest.Files{manifest: slips[i%len(slips)](contentOf(t, checkout, manifest))}.WriteInto(t, checkout)
	}
	shell.Codex("plugin", "marketplace", "add", checkout).OK()
	for _, e := range sample[:len(slips)] {
		shell.Codex("plugin", "add", e.Name+"@"+r.Marketplace).Exits(1)
	}
	shell.Index("lint", "--offline", "--fix", checkout).Says("fixed")
	for _, e := range sample {
		shell.Codex("plugin", "add", e.Name+"@"+r.Marketplace).OK()
	}
}
