package report

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

const unruly = "a,b:c%0A\r\n::error::x\x1b[2J|<img src=x>[t](http://e)\u202e"

func found(r *rule.Rule, entry, file string, line int, message string) verify.Finding {
	f := r.Finding(message)
	f.Entry, f.File, f.Line, f.Column = entry, file, line, line
	return f
}

func sample() *Report {
	remote := found(rule.ManifestJSON, "far", "plugin.json", 3, "broken")
	remote.Repository = "https://example.com/far.git"
	return &Report{
		Marketplace: unruly, FromHere: "../list", FromTop: "list",
		Entries: []Entry{
			{Result: verify.Result{Name: unruly, Clients: verify.Verdicts{verify.Iva: verify.No, verify.Codex: verify.Yes}}},
			{Result: verify.Result{Name: "far", Clients: verify.Verdicts{"other": verify.Unknown}}, File: verify.ListFile, Line: 7},
		},
		Findings: Identify([]verify.Finding{
			found(rule.UntrackedFile, "", "a:b/é #1", 0, "whole file"), found(rule.AgentsUnread, "", "agents", 0, "only a note"),
			found(rule.NameMismatch, unruly, unruly, 2, unruly), remote,
		}),
		Base: &Base{Ref: "main", Changes: []Change{{unruly, "added", unruly}}, Known: Identify([]verify.Finding{found(rule.Symlink, "", "l", 0, "old")})},
	}
}

func printed(write func(*term.Printer)) string {
	var out bytes.Buffer
	write(term.NewPrinter(&out))
	return out.String()
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in\n%s", part, text)
		}
	}
}

func TestFingerprintsSurviveMovedLinesAndTellFindingsApart(t *testing.T) {
	at := func(line int, count string) []Finding {
		return Identify([]verify.Finding{
			found(rule.TreeLimit, "a", ".", line, "it has "+count+" files"),
			found(rule.MCPServer, "a", "mcp.json", line, `the server "s1"`), found(rule.MCPServer, "a", "mcp.json", line+1, `the server "s1"`),
			found(rule.MCPServer, "a", "mcp.json", line, `the server "s2"`), found(rule.MCPServer, "b", "mcp.json", line, `the server "s1"`),
		})
	}
	before, after, seen := at(1, "2001"), at(40, "12002"), map[string]bool{}
	for i, f := range before {
		if f.Fingerprint != after[i].Fingerprint || seen[f.Fingerprint] {
			t.Errorf("%q: %s became %s (seen: %t)", f.Message, f.Fingerprint, after[i].Fingerprint, seen[f.Fingerprint])
		}
		seen[f.Fingerprint] = true
	}
	if alone := Identify([]verify.Finding{before[3].Finding}); alone[0].Fingerprint != before[3].Fingerprint {
		t.Error("repairing one server changed the fingerprint of another")
	}
}

func TestTextHasAColumnForEveryClientAndStaysText(t *testing.T) {
	text := printed(func(out *term.Printer) { sample().PrintText(out, false) })
	wantAll(t, text, "IVA  CODEX  OTHER", "\n../list/a:b/é #1: warning", "2 new errors, 1 new warning, 1 not checked, 1 finding already in main")
	if strings.ContainsAny(text, "\x1b\r\u202e") || strings.Contains(text, "\n::") || strings.Contains(text, "only a note") {
		t.Errorf("got %q", text)
	}
}

func TestTheCaretStandsUnderItsCharacter(t *testing.T) {
	for before, want := range map[string]int{"": 0, "\t\t": 2, "日本a": 5, "e\u0301": 1, "\x1b": len(term.Clean("\x1b"))} {
		f := found(rule.ListJSON, "", "f", 9, "m")
		f.Excerpt, f.Caret = before+"X", len([]rune(before))+1
		wantAll(t, printed(func(out *term.Printer) { PrintFinding(out, f) }), "\n    | "+strings.Repeat(" ", want)+"^\n")
	}
}

func TestAnnotationsAreOneCommandEach(t *testing.T) {
	text := printed(func(out *term.Printer) { sample().PrintAnnotations(out, false) })
	lines := strings.Split(strings.TrimSpace(text), "\n")
	command := regexp.MustCompile(`^::(error|warning|notice) (file=[^,:]+,(line=\d+,)?(col=\d+,)?)?title=[^,:]+::[^\x00-\x1f]+$`)
	if len(lines) != 5 {
		t.Fatalf("want three findings, a change and the tally:\n%s", text)
	}
	for _, line := range lines[:4] {
		if !command.MatchString(line) {
			t.Errorf("not a workflow command: %q", line)
		}
	}
	wantAll(t, lines[0], "::error file=list/a%2Cb%3Ac%250A%0D%0A%3A%3Aerror", "::a,b:c%250A", "%0AIva fails")
	wantAll(t, lines[1], "file=list/"+verify.ListFile+",line=7,", "example.com/far.git")

	elsewhere := sample()
	elsewhere.FromTop = ""
	if text := printed(func(out *term.Printer) { elsewhere.PrintAnnotations(out, true) }); strings.Contains(text, "file=") {
		t.Errorf("a zip's files are not the checkout's:\n%s", text)
	}
}

func TestSummaryHoldsNoMarkupAndFitsGitHub(t *testing.T) {
	r := sample()
	page := r.Summary(false)
	wantAll(t, page, `\|\<img src=x\>\[t\](http\://e)`, "### Changed for users", "| Iva | Codex | other |")
	if regexp.MustCompile(`[^\\][<\[]`).MatchString(page) {
		t.Errorf("markup in\n%s", page)
	}
	for range 13 {
		r.Findings = append(r.Findings, r.Findings...)
	}
	if page := r.Summary(true); len(page) > 1<<20 || !strings.Contains(page, " more\n") || !strings.Contains(page, "### Entries") {
		t.Errorf("the summary has %d bytes", len(page))
	}
}

func sarifOf(t *testing.T, r *Report) []byte {
	t.Helper()
	data, err := json.Marshal(r.SARIF("1.2.3"))
	testenv.Must(t, err)
	return data
}

func TestSARIFPlacesFindingsInTheRepository(t *testing.T) {
	wantAll(t, string(sarifOf(t, sample())), `"uri":"list/a:b/%C3%A9%20%231"`, `"baselineState":"unchanged"`, `"level":"note"`,
		`"uri":"list/`+verify.ListFile+`","uriBaseId":"%SRCROOT%"},"region":{"startLine":7}`)
	run := sample().SARIF("").Runs[0]
	for _, result := range run.Results {
		if run.Tool.Driver.Rules[result.RuleIndex].ID != result.RuleID {
			t.Errorf("%s has the index of another rule", result.RuleID)
		}
	}
}

func TestSARIFIsValid(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(testenv.Shared(t, "formats/schemas/sarif-2.1.0.schema.json"))
	testenv.Must(t, err)
	elsewhere := sample()
	elsewhere.FromTop, elsewhere.Base = "", nil
	for _, r := range []*Report{sample(), elsewhere, {}} {
		log, err := jsonschema.UnmarshalJSON(bytes.NewReader(sarifOf(t, r)))
		testenv.Must(t, err)
		if err := schema.Validate(log); err != nil {
			t.Error(err)
		}
	}
}

func TestEveryEffectHasItsWords(t *testing.T) {
	for _, r := range rule.All() {
		for _, effect := range r.Effects {
			if deeds[effect] == "" {
				t.Errorf("%s has the effect %s, which has no words", r.ID, effect)
			}
		}
	}
}
