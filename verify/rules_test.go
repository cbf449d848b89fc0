package verify_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/marketplace-index/marketplace-index/verify"
)

func TestEachFixtureRaisesItsRuleAndNoEcho(t *testing.T) {
	for _, fix := range fixtures() {
		t.Run(fix.rule, func(t *testing.T) {
			tree := fix.files.fs()
			out := lint(t, tree, fix.remoteProblem())
			i := slices.IndexFunc(out.findings, func(f verify.Finding) bool { return f.Rule == fix.rule && f.Severity == fix.severity })
			others := slices.DeleteFunc(out.loud(), func(f verify.Finding) bool { return i >= 0 && f.Message == out.findings[i].Message })
			if i < 0 || len(others) > 0 {
				t.Fatalf("want one %s, got %+v", fix.severity, out.findings)
			}
			got := out.findings[i]
			checkPosition(t, fix, got)
			if out.verdicts() != fix.verdicts || !strings.Contains(got.Message, fix.says) || strings.Contains(got.Message, "%!") {
				t.Errorf("got %q with %q; want %q with %q", out.verdicts(), got.Message, fix.verdicts, fix.says)
			}
			if (got.Fix != nil) != fix.repairs {
				t.Fatalf("the repair of %q is %+v", got.Message, got.Fix)
			}
			if fix.repairs {
				repair(tree, got)
				if left := lint(t, tree, nil).loud(); len(left) > 0 {
					t.Errorf("the repair left %+v", left)
				}
			}
		})
	}
}

func checkPosition(t *testing.T, fix fixture, got verify.Finding) {
	t.Helper()
	file, line, column := fix.files.caretPosition()
	if file = cmp.Or(file, fix.at); got.File != file || got.Line != line || got.Column != column {
		t.Errorf("%q is at %s:%d:%d, want %s:%d:%d", got.Message, got.File, got.Line, got.Column, file, line, column)
	}
	if line > 0 && fix.says != "UTF-16" && (got.Excerpt == "" || got.Caret != min(column, 121)) {
		t.Errorf("the excerpt is %q with the caret at %d, want it at %d", got.Excerpt, got.Caret, column)
	}
}

func repair(tree fstest.MapFS, f verify.Finding) {
	if f.Fix.Executable != "" {
		tree[f.Fix.Executable].Mode = 0o755
		return
	}
	tree[f.File].Data = slices.Replace(tree[f.File].Data, f.Fix.Start, f.Fix.End, []byte(f.Fix.Text)...)
}

func TestEveryRuleHasAFixtureAndItsTexts(t *testing.T) {
	// The linter raises the first two from what git and other lists say; the third has a test of its own.
	covered := map[string]bool{"untracked-file": true, "name-collision": true, "list-refused": true}
	for _, fix := range fixtures() {
		covered[fix.rule] = true
	}
	for _, fix := range extensionFixtures() {
		covered[fix.rule] = true
	}
	// Zips have tests of their own.
	covered["extension-zip"], covered["extension-zip-unsafe"] = true, true
	for _, r := range verify.Rules() {
		if !covered[r.ID] {
			t.Errorf("%s has no fixture", r.ID)
		}
		if r.Title == "" || !strings.HasSuffix(r.Explanation, ".") || !strings.HasSuffix(r.Remedy, ".") {
			t.Errorf("%s lacks a title, an explanation or a remedy", r.ID)
		}
	}
}

func TestEveryLossHasAReasonThatTheTableDeclares(t *testing.T) {
	declared := map[string]*verify.Rule{}
	for _, r := range verify.Rules() {
		declared[r.ID] = r
	}
	for _, fix := range fixtures() {
		for _, r := range lint(t, fix.files.fs(), fix.remoteProblem()).results {
			for client, verdict := range r.Clients {
				reason, ok := verify.Reason(r, client)
				if ok == (verdict == verify.Yes) || ok && reason.Effects[client] != declared[reason.Rule].Effects[client] {
					t.Errorf("%s: %s says %s for the reason %+v", fix.rule, client, verdict, reason)
				}
			}
		}
	}
}

// healthy holds lists that both clients, or Codex for a legacy plugin, install whole.
func healthy() map[string]files {
	skill := func(matter string) files { return files{"a/skills/s/SKILL.md": "---\nname: s\n" + matter + "\n---\n"} }
	return map[string]files{
		"everything": server(`"x": {"type": "stdio", "command": "./run", "cwd": "${PLUGIN_DATA}", "env": {"API_KEY": "${KEY}"}},
			"y": {"type": "streamable-http", "url": "http://localhost:1/", "headers": {"Authorization": "Bearer ${T}"}}`).
			with(service(`{"command": "node", "args": ["s.mjs"], "port": 8726}`)).with(skill("description: d")).
			with(files{"a/run": executable, "a/sh.iva/services/web/s.mjs": "", "a/sh.iva/package.json": "", "a/sh.iva/tsconfig.json": ""}),
		"unquoted colon":        portable("").with(skill("description: Use when: asked\nargument-hint: [a] [b]")),
		"example in a skill":    portable("").with(skill("description: d")).with(files{"a/skills/s/examples/x/SKILL.md": ""}),
		"free version":          portable(`"version": "not semver at all", "license": "mine"`),
		"policy":                entry(`{"name": "a", "source": "./a/", "category": null, "policy": {"installation": "INSTALLED_BY_DEFAULT", "products": ["CODEX"], "later": 1}}`),
		"entry keys are unused": entry(`{"name": "a", "source": {"source": "local", "path": "./a/./"}, "keywords": 5}`),
		"linked folder":         from(`"./b"`).with(files{"b": link + "a"}),
		"linked list":           portable("").with(files{listFile: link + "../../list.json", "list.json": listOf(goodEntry)[listFile]}),
		"at the entry limit":    portable("").with(many(1999, "a/%d")),
		"legacy": legacy(`"author": "me", "version": null, "skills": ["./own"], "hooks": ` + goodHooks + `, "interface": {"defaultPrompt": 5}`).
			with(files{"a/own/x/y/SKILL.md": "---\ndescription: d\n---\n", "a/.mcp.json": `{"$schema": "x", "y": {"type": "http", "url": "https://mcp.test"}}`}),
		"another tool's plugin.json": legacy("").with(files{"a/plugin.json": `{"id": 5,}`}),
	}
}

func TestHealthyListsAreQuiet(t *testing.T) {
	for name, tree := range healthy() {
		out := lint(t, tree.fs(), nil)
		want := "no yes"
		if out.results[0].Format == verify.FormatPortable {
			want = "yes yes"
		}
		if out.verdicts() != want || len(out.loud()) > 0 {
			t.Errorf("%s: %s, with %+v", name, out.verdicts(), out.loud())
		}
	}
}
