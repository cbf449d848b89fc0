package verify_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
)

func rulesOf(findings []verify.Finding) string {
	var rules []string
	for _, f := range findings {
		rules = append(rules, f.Rule+":"+string(f.Severity))
	}
	return strings.Join(rules, " ")
}

func TestOneEntrySinksTheListAndIsReportedOnce(t *testing.T) {
	out := lint(t, entry(`{"name": "b", "source": null, "policy": {"authentication": "NONE"}},`+"\n"+goodEntry).fs(), nil)
	if !out.list.Sunk(verify.Codex) || out.list.Sunk(verify.Iva) || out.verdicts() != "yes no" {
		t.Fatalf("got %s", out.verdicts())
	}
	reason, _ := verify.Reason(out.results[1], verify.Codex)
	if reason.Rule != "list-refused" || reason.File != listFile || reason.Line != 5 || reason.Column != 10 || !strings.Contains(reason.Message, "ON_USE (line 4)") {
		t.Errorf("got %+v", reason)
	}
	if got := rulesOf(out.findings); got != "source-invalid:error policy-invalid:error" {
		t.Errorf("got %s", got)
	}
}

func TestEachClientGivesANameToTheFirstEntryThatItAccepts(t *testing.T) {
	out := lint(t, entry(`{"name": "a", "source": "a"}, `+goodEntry).fs(), nil)
	if first := out.results[0].Clients; first[verify.Iva] != verify.Yes || first[verify.Codex] != verify.No || out.verdicts() != "no yes" {
		t.Errorf("got %v, then %s", first, out.verdicts())
	}
	if out := lint(t, entry(`{"name": "a", "source": "./gone"}, `+goodEntry).fs(), nil); out.verdicts() != "no no" {
		t.Errorf("an entry whose folder is missing still takes the name; got %s", out.verdicts())
	}
}

func TestDemandedClientsDecideSeverity(t *testing.T) {
	iva, codex := []verify.Client{verify.Iva}, []verify.Client{verify.Codex}
	withheld := entry(`{"name": "a", "source": "./a", "policy": {"products": []}}`)
	for _, c := range []struct {
		tree     files
		demanded []verify.Client
		want     string
	}{
		{legacy(""), nil, "manifest-not-portable:note"},
		{legacy(""), iva, "manifest-not-portable:error"},
		{from(`"a"`), iva, "source-path:note"},
		{from(`"a"`), codex, "source-path:error"},
		{withheld, codex, "policy-unavailable:error"},
		{legacy("").with(files{listFile: `{"name": "_x", "plugins": []}`}), nil, "list-name:note"},
	} {
		out := lint(t, c.tree.fs(), nil)
		if got := rulesOf(out.list.Report(out.results, c.demanded...)); got != c.want {
			t.Errorf("demanding %v: got %s, want %s", c.demanded, got, c.want)
		}
	}
}

func TestTargets(t *testing.T) {
	const origin = "https://git.test/list.git"
	git := func(url, path, ref string) verify.Target {
		return verify.Target{Kind: verify.TargetGit, URL: url, Path: path, Ref: ref}
	}
	for source, want := range map[string]verify.Target{
		`"./a//b/"`:                                                               {Kind: verify.TargetLocal, Path: "a/b"},
		`{"source": "url", "url": "./"}`:                                          {Kind: verify.TargetLocal, Path: "."},
		`{"source": "url", "url": "./", "ref": "v1"}`:                             git(origin, ".", "v1"),
		`{"source": "url", "url": "./other.git"}`:                                 git("./other.git", ".", ""),
		`{"source": "url", "url": "./../other.git"}`:                              {Kind: verify.TargetNone},
		`{"source": "url", "url": "/srv/x"}`:                                      {Kind: verify.TargetNone},
		`{"source": "github", "repo": "o/r", "ref": " v1 "}`:                      git("https://github.com/o/r.git", ".", "v1"),
		`{"source": "git-subdir", "url": " git@git.test:r ", "path": "./p/"}`:     git("git@git.test:r", "p", ""),
		`{"source": "url", "url": "https://u:p@git.test/r", "path": null}`:        git("https://git.test/r", ".", ""),
		`{"source": "npm", "package": "@s/p", "version": "^1", "registry": null}`: {Kind: verify.TargetNPM, Path: ".", Package: "@s/p", Version: "^1"},
	} {
		list, err := verify.ReadList(from(source).fs(), verify.Origin{URL: origin})
		testenv.Must(t, err)
		if got := list.Entries[0].Target; got != want {
			t.Errorf("%s: got %+v, want %+v", source, got, want)
		}
	}
}

func TestGitHubSourceInstallsOnlyInOurIvaUntilRepaired(t *testing.T) {
	for _, fields := range []string{`"source": "github", "path": "a", "repo": "o/r"`, `"repo": "o/r", "path": "a", "source": "github"`} {
		tree := from(`{` + fields + `, ` + pin + `}`).fs()
		out := lint(t, tree, nil)
		i := slices.IndexFunc(out.findings, func(f verify.Finding) bool { return f.Fix != nil })
		if out.verdicts() != "yes no" || rulesOf(out.findings) != "iva-cli:warning source-type:error" {
			t.Fatalf("got %s with %s", out.verdicts(), rulesOf(out.findings))
		}
		repair(tree, out.findings[i])
		if after := lint(t, tree, nil); len(after.findings) > 0 || after.results[0].Target != out.results[0].Target {
			t.Errorf("the repair gave %+v", after.results[0])
		}
	}
}

func TestListLocations(t *testing.T) {
	for i, name := range verify.ListFiles {
		tree := files{"a/plugin.json": portable("")["a/plugin.json"], name: listOf(`{"name": "a", "source": "a"}`)[listFile]}
		for _, later := range verify.ListFiles[i+1:] {
			tree[later] = "broken"
		}
		out, want := lint(t, tree.fs(), nil), "yes no"
		if name == verify.CursorListFile {
			want = "yes yes"
		}
		if warned := strings.Contains(rulesOf(out.findings), "iva-cli"); out.list.File != name || out.verdicts() != want || warned != (i > 0) {
			t.Errorf("%s: read %s, got %s with %s", name, out.list.File, out.verdicts(), rulesOf(out.findings))
		}
	}
	if _, err := verify.ReadList(files{"marketplace.json": "{}"}.fs(), verify.Origin{}); !errors.Is(err, verify.ErrNoList) {
		t.Errorf("got %v", err)
	}
}

func TestReservedNamesPassOnlyUnderOpenAI(t *testing.T) {
	for url, sunk := range map[string]bool{
		"https://github.com/OpenAI/plugins.git": false, "git@github.com:openai/x": false,
		"https://github.com/openai-fans/x": true, "https://git.test/github.com/openai/x": true, "": true,
	} {
		list, err := verify.ReadList(listText(`{"name": "openai-curated", "plugins": []}`).fs(), verify.Origin{URL: url})
		if err != nil || list.Sunk(verify.Codex) != sunk {
			t.Errorf("%q: sunk is not %t; %v", url, sunk, err)
		}
	}
}

func TestOurIvaReadsPastAByteOrderMarkAndSaysSo(t *testing.T) {
	for _, name := range []string{listFile, "a/plugin.json", "a/mcp.json"} {
		tree := server(`"x": {"type": "stdio", "command": "x"}`)
		tree[name] = bom + tree[name]
		out := lint(t, tree.fs(), nil)
		r := out.results[0]
		if got := rulesOf(out.findings); r.Clients[verify.Iva] != verify.Yes || len(r.Contents.Servers) != 1 ||
			strings.Count(got, "iva-cli:warning") != 1 || strings.Count(got, ":error") != 1 {
			t.Errorf("%s: got %+v with %s", name, r, got)
		}
	}
}

func TestListLimitsHoldAtTheBoundary(t *testing.T) {
	entries := func(n int) string { return `{"name": "acme", "plugins": [0` + strings.Repeat(",0", n-1) + `]}` }
	padded := func(n int) string { return entries(1) + strings.Repeat(" ", n-len(entries(1))) }
	for text, want := range map[string]int{
		entries(verify.MaxListEntries): verify.MaxListEntries, entries(verify.MaxListEntries + 1): 0,
		padded(verify.MaxListBytes): 1, padded(verify.MaxListBytes + 1): 0,
	} {
		list, err := verify.ReadList(listText(text).fs(), verify.Origin{})
		testenv.Must(t, err)
		if refused := rulesOf(list.Findings) == "list-unreadable:error"; len(list.Entries) != want || refused != (want == 0) {
			t.Errorf("%d bytes: got %d entries and %s", len(text), len(list.Entries), rulesOf(list.Findings))
		}
	}
}

func TestNoSecretReachesAResultOrAnExcerpt(t *testing.T) {
	const plain = "hunter2hunter2"
	tree := server(fmt.Sprintf(`"x": {"type": "stdio", "command": "x", "args": ["--api-key", %[1]q, "--db=pg://u:%[1]s@h", %[2]q], "env": {"ANY": %[1]q, "B": %[2]q}}, `+
		`"y": {"type": "sse", "url": "https://mcp.test/?token=%[1]s", "headers": {"X": %[1]q}}, "z": {"type": "sse", "url": "https://u:%[1]s@mcp.test"}`, plain, token)).
		with(listOf(goodEntry, `{"name": "b", "source": {"source": "url", "url": "https://`+plain+`@git.test/x"}}`, `{"name": "c", "source": "https://u:`+plain+`@git.test"}`)).
		with(files{"a/skills/s/SKILL.md": "---\nname: t\ndescription: Use " + token + "\n---\n"})
	out := lint(t, tree.fs(), &verify.Problem{Kind: verify.Unreachable, Message: "no answer from https://" + plain + "@git.test/x"})
	if all := fmt.Sprintf("%+v", out.results); strings.Contains(all, plain) || strings.Contains(all, token) || len(out.results[0].Contents.Servers) != 2 {
		t.Errorf("got %s", all)
	}
	definition, err := verify.Load(tree.fs(), verify.Request{Dir: "a"}, verify.Iva)
	if err != nil || definition.Servers[0].Env["ANY"] != plain || definition.Servers[0].Args[1] != plain || definition.Servers[1].Headers["X"] != plain {
		t.Errorf("the installer must get the real values, and got %+v, %v", definition, err)
	}
}

func TestACachedPluginGivesTheSameResult(t *testing.T) {
	for _, fix := range slices.Concat(manifestFixtures(), partFixtures()) {
		list, err := verify.ReadList(fix.files.fs(), verify.Origin{})
		testenv.Must(t, err)
		e := list.Entries[0]
		plugins, err := verify.Inspect(fix.files.fs(), []verify.Request{{Dir: "a", Entry: e}})
		testenv.Must(t, err)
		alone, err := verify.Inspect(fix.files.fs(), []verify.Request{{Dir: "a"}})
		testenv.Must(t, err)
		if plugins[0].Shareable() && !reflect.DeepEqual(plugins, alone) {
			t.Errorf("%s: the entry shaped a shareable plugin", fix.rule)
		}
		var cached verify.Plugin
		testenv.Must(t, json.Unmarshal(encode(t, plugins[0]), &cached))
		judge := func(p *verify.Plugin) string {
			return string(encode(t, list.Judge(e, verify.Found{Place: verify.Place{Dir: "a"}, Plugin: p})))
		}
		if first := judge(plugins[0]); first != judge(&cached) || first != judge(plugins[0]) {
			t.Errorf("%s: %s became %s", fix.rule, first, judge(&cached))
		}
	}
}

func encode(t *testing.T, value any) []byte {
	t.Helper()
	data, err := json.Marshal(value)
	testenv.Must(t, err)
	return data
}

func TestFindingsInARemotePluginNameItsRepositoryAndOfferNoRepair(t *testing.T) {
	tree := remote(`"url": "https://git.test/x", ` + pin).with(files{"a/plugin.json": object(schemaKey, `"Name": "a"`)})
	if f := lint(t, tree.fs(), nil).results[0].Findings[0]; f.Repository != "https://git.test/x" || f.File != "a/plugin.json" || f.Fix != nil || f.Entry != "a" {
		t.Errorf("got %+v", f)
	}
}

func TestJudgeAlone(t *testing.T) {
	plugins, err := verify.Inspect(healthy()["everything"].fs(), []verify.Request{{Dir: "a"}, {Dir: "."}})
	testenv.Must(t, err)
	r := verify.JudgeAlone(plugins[0])
	if r.Name != "a" || r.Clients[verify.Iva] != verify.Yes || r.Contents.Summary() != "skills: s; code: sh.iva; mcp: x, y; services: web" {
		t.Errorf("got %+v", r)
	}
	if r := verify.JudgeAlone(plugins[1]); r.Clients[verify.Codex] != verify.No || rulesOf(r.Findings) != "manifest-missing:error" {
		t.Errorf("got %+v", r)
	}
}

func TestLoadGivesEachClientItsOwnParts(t *testing.T) {
	tree := server(`"old": {"type": "sse", "url": "https://mcp.test"}, "spaced": {"type": "stdio", "command": "a b"}`).
		with(portable(`"extensions": {"sh.iva": {}, "com.openai": {"hooks": "./h.json"}}`)).
		with(files{
			"a/h.json": goodHooks, "a/sh.iva/services/web/service.json": `{"command": "x", "port": 8726}`,
			"a/skills/s/SKILL.md": goodSkill, "a/skills/t/SKILL.md": "---\ndescription: nameless\n---\n",
		})
	for client, want := range map[verify.Client]string{
		verify.Iva: "skills: s; mcp: old; services: web", verify.Codex: "skills: s, t; mcp: spaced; hooks: 1",
	} {
		definition, err := verify.Load(tree.fs(), verify.Request{Dir: "a"}, client)
		if err != nil || definition.Contents().Summary() != want || definition.Manifest != "plugin.json" {
			t.Errorf("%s: got %+v, %v", client, definition, err)
		}
	}
	if _, err := verify.Load(legacy("").fs(), verify.Request{Dir: "a"}, verify.Iva); !errors.Is(err, plugin.ErrNotInstallable) {
		t.Errorf("got %v", err)
	}
	definition, err := verify.Load(healthy()["legacy"].fs(), verify.Request{Dir: "a"}, verify.Codex)
	if err != nil || definition.Skills[0].Path != "own/x/y" || definition.Servers[0].Transport != "streamable-http" || definition.Hooks[0].Event != "Stop" {
		t.Errorf("got %+v, %v", definition, err)
	}
}
