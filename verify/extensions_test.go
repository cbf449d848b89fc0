package verify_test

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/verify"
)

const goodPanel = `"panel": {"id": "a", "name": "A", "icon": "window", "entry": "p/index.html"}`

func packageOf(block string) files {
	return listOf(goodEntry).with(files{
		"a/package.json": object(`"version": "1.0.0"`, `"openchamber": {"apiVersion": 1, `+block+`}`),
		"a/p/index.html": `<script src="main.js"></script>`, "a/p/main.js": "(() => {})();",
	})
}

func contributing(more string) files {
	return packageOf(`"contributes": {` + strings.TrimSuffix(goodPanel+", "+more, ", ") + `}`)
}

func paged(html string) files { return contributing("").with(files{"a/p/index.html": html}) }

func scripted(code string) files { return contributing("").with(files{"a/p/main.js": code}) }

type extensionFixture struct {
	rule, code string
	severity   verify.Severity
	verdict    verify.Verdict
	files      files
	at, says   string
}

func extensionFixtures() []extensionFixture {
	const yes, no = verify.Yes, verify.No
	service := `"service": {"runtime": "host", "entry": ‸"s.js"}`
	return []extensionFixture{
		{"extension-manifest", "invalid-capabilities", fails, no, contributing(`"capabilities": [‸"network"]`), "", "contributes.capabilities[0] must be one of"},
		{"extension-manifest", "not-object", fails, no, contributing(`"page": true‸,`), "", "trailing comma"},
		{"extension-no-page", "invalid-panel", fails, no, packageOf(`"id": "a", "name": "A", "icon": "x", "contributes": {"page": ‸true}`), "", "needs panel.entry"},
		{"extension-key", "", warns, yes, contributing(`‸"capabilites": []`), "", `did you mean "capabilities"`},
		{"extension-key", "", warns, yes, contributing(`‸"somethingNew": 1`), "", "dropped"},
		{"extension-version", "invalid-manifest", fails, no, listOf(goodEntry).with(files{"a/package.json": `‸{"openchamber": {"apiVersion": 1, "id": "a", "name": "A", "icon": "x"}}`}), "", "missing"},
		{"extension-engine", "host-too-old", fails, no, packageOf(`"engines": {"openchamber": ‸">=2.10.0"}, "contributes": {` + goodPanel + `}`), "", "2.10.0"},
		{"extension-reserved", "reserved-id", fails, no, packageOf(`"id": ‸"openchamber-builtin-a", "name": "A", "icon": "x"`).with(listOf(`{"name": "openchamber-builtin-a", "source": "./a"}`)), "", "cannot start"},
		{"extension-file", "invalid-manifest", fails, no, contributing(`"page": {"entry": ‸"p/Index.html"}`), "", `only "p/index.html"`},
		{"extension-file", "invalid-manifest", fails, no, contributing(`"skills": ‸"p/main.js"`), "", "no folder"},
		{"extension-file", "invalid-manifest", fails, no, contributing(`"providerLogos": {"x": ‸"x.svg"}`).with(files{"a/x.svg": ""}), "", "empty"},
		{"extension-file", "invalid-opencode-plugin", fails, no, contributing(`"opencodePlugin": ‸"p"`), "", "p/package.json"},
		{"extension-file", "missing-build", fails, no, contributing(service).with(files{"a/s.ts": ""}), "", `build it from "s.ts"`},
		{"extension-file", "missing-build", fails, no, contributing(service).with(files{"a/s.js": link + "../s.js", "s.js": ""}), "", "symlink"},
		{"extension-file", "missing-build", fails, no, paged("<p>\n<!-- <SCRIPT defer src='‸old.js?v=1'> -->"), "", "p/old.js"},
		{"extension-file", "missing-build", fails, no, paged(`<script src="‸main.mjs"></script>`), "", "ends in .js"},
		{"extension-module", "", fails, yes, paged("<p>\n" + `‸<script TYPE=module src="main.js"></script>`), "", "ES module"},
		{"extension-module", "", fails, yes, paged(`<script type="module">‸import "./main.js"</script>`), "", "import"},
		{"extension-module", "", fails, yes, scripted("// the import\n‸import { connectHost } from '@openchamber/sdk';"), "", "import"},
		{"extension-module", "", fails, yes, scripted("const a = 1;\n‸export { a };"), "", "export"},
		{"extension-module", "", fails, yes, scripted("(() => { f(‸import.meta.url) })()"), "", "import.meta"},
		{"extension-module", "", fails, yes, scripted("async function f() {\n  await g()\n}\n‸await f()"), "", "awaits"},
		{"extension-module", "", fails, yes, scripted("const sdk = ‸require('@openchamber/sdk')"), "", "require"},
		{"extension-module", "", fails, yes, scripted(strings.Repeat("f(),\n", 2000) + "g();\n‸export{f as a};\n//# sourceMappingURL=m"), "", "export"},
		{"extension-module", "", fails, yes, scripted("/* c */\n‸import f from 'f';\n" + strings.Repeat("f(),\n", 2000) + "g()"), "", "import"},
		{"extension-script", "", warns, yes, scripted("f();\nconst é‸: number = 1"), "", "does not parse"},
		{"extension-script", "", warns, yes, scripted("(() => ‸import('./chunk.js'))()"), "", "import()"},
		{"extension-remote", "", fails, yes, paged(`‸<script src="//cdn.test/x.js"></script>`), "", "blocks"},
		{"extension-asset", "", warns, yes, paged(`‸<link rel="stylesheet" href="a.css">`), "", "p/a.css"},
		{"extension-asset", "", warns, yes, paged(`‸<script src=gone.js></script>`), "", "p/gone.js"},
		{"extension-asset", "", warns, yes, paged(`‸<img src="a.jpg">`).with(files{"a/p/a.jpg": ""}), "", "type"},
		{"extension-asset", "", warns, yes, contributing(`"tools": [{"match": "t", "icon": ‸"t.svg"}]`), "", "t.svg"},
		{"extension-asset", "", warns, yes, scripted(strings.Repeat(" ", 2_000_001)), "a/p/main.js", "2,000,000"},
		{"extension-node-modules", "", warns, yes, contributing("").with(files{"a/node_modules/x/node_modules/y/i.js": ""}), "a/node_modules", "shipped"},
		{"name-mismatch", "", fails, no, contributing("").with(listOf(`{"name": ‸"b", "source": "./a"}`)), "", `id is "a"`},
		{"entry-duplicate", "", fails, no, contributing("").with(listOf(goodEntry, `{"name": ‸"a", "source": "./a"}`)), "", "earlier"},
	}
}

func TestEachExtensionFixtureRaisesItsRuleAlone(t *testing.T) {
	for _, fix := range extensionFixtures() {
		t.Run(fix.rule, func(t *testing.T) {
			out := lint(t, fix.files.fs(), nil)
			result := out.results[len(out.results)-1].AtHost("v2.9.0-beta")
			if len(result.Findings) != 1 {
				t.Fatalf("want one finding, got %+v", result.Findings)
			}
			got := result.Findings[0]
			checkPosition(t, fixture{files: fix.files, at: fix.at}, got)
			if got.Rule != fix.rule || got.Code != fix.code || got.Severity != fix.severity || !strings.Contains(got.Message, fix.says) {
				t.Errorf("got %+v", got)
			}
			if result.Kind != verify.KindExtension || len(result.Clients) != 1 || result.Clients[verify.OpenChamber] != fix.verdict {
				t.Errorf("a %s with the verdicts %v", result.Kind, result.Clients)
			}
		})
	}
}

func TestHealthyExtensionsAreQuiet(t *testing.T) {
	for name, tree := range map[string]files{
		"entry with a description": contributing("").with(listOf(`{"name": "a", "source": "./a", "description": "d"}`)),
		"linked script":            scripted(link + "../dist/m.js").with(files{"a/dist/m.js": ""}),
		"words in strings":         scripted("(() => { const s = 'import x from \"y\"', r = /export {/; o.import(`await ${s}`) })() // import 'z'"),
		"guarded require":          scripted("if (typeof module == 'object') require('x'); (async () => { await import('node:fs'); await import(blob) })()"),
		"a very long sum":          scripted("'import'" + strings.Repeat("+a", 10_000)),
		"data and comments":        paged(`<!-- <script src="https://cdn.test/x.js"></script> --><script type="application/json">{"a": 1}</script><img src="data:,">`),
		"inline module":            paged(`<script type="module">await 1</script><script src="/main.js#x"></script>`),
	} {
		out := lint(t, tree.fs(), nil)
		if r := out.results[0]; r.Clients[verify.OpenChamber] != verify.Yes || r.ID != "a" || len(out.findings) > 0 {
			t.Errorf("%s: %v, with %+v", name, r.Clients, out.findings)
		}
	}
}

func TestAFolderThatIsBothKeepsItsPluginVerdicts(t *testing.T) {
	both := portable("").with(contributing(`"page": false`))
	r := lint(t, both.fs(), nil).results[0]
	if r.Kind != verify.KindPlugin || r.Clients[verify.Iva] != verify.Yes || r.Clients[verify.Codex] != verify.Yes || r.Clients[verify.OpenChamber] != verify.No {
		t.Errorf("a %s with %v", r.Kind, r.Clients)
	}
	// Each of two entries gets the package that it names.
	both = both.with(packageOf(`"id": "b", "name": "B", "icon": "x"`)).with(listOf(goodEntry, `{"name": "b", "source": "./a"}`))
	out := lint(t, both.fs(), nil)
	if a, b := out.results[0], out.results[1]; a.Extension != nil || b.Kind != verify.KindExtension || len(out.loud()) > 0 {
		t.Errorf("got %+v and %+v", a, b)
	}
}

func TestAnOrdinaryPackageIsNoExtension(t *testing.T) {
	for _, text := range []string{`{"name": "a", "keywords": ["openchamber"], "contributes": {}}`, `{"name": `, ""} {
		out := lint(t, portable("").with(files{"a/package.json": text}).fs(), nil)
		if r := out.results[0]; r.Extension != nil || out.verdicts() != "yes yes" || len(r.Clients) != 2 {
			t.Errorf("%q gave %+v", text, r)
		}
	}
}

func TestPermissionsArePresentExactlyWhenTheManifestParses(t *testing.T) {
	for block, want := range map[string]bool{`"entry": "gone.html"`: true, `"entry": "./x.html"`: false} {
		tree := files{"package.json": `{"openchamber": {"apiVersion": 1, "contributes": {"panel": {"id": "a", "name": "A", "icon": "x", ` + block + `}}}}`}
		r, err := verify.CheckExtension(tree.fs())
		testenv.Must(t, err)
		text, err := json.Marshal(r)
		testenv.Must(t, err)
		if strings.Contains(string(text), `"permissions":[]`) != want || r.Clients[verify.OpenChamber] != verify.No {
			t.Errorf("%s gave %s", block, text)
		}
	}
}

func TestALoneExtensionIsAListOfItself(t *testing.T) {
	tree, err := contributing("").fs().Sub("a")
	testenv.Must(t, err)
	list, err := verify.ReadSource(tree, verify.Origin{})
	testenv.Must(t, err)
	plugins, err := verify.Inspect(tree, []verify.Request{{Dir: ".", Entry: list.Entries[0]}})
	testenv.Must(t, err)
	r := list.Judge(list.Entries[0], verify.Found{Plugin: plugins[0]})
	if list.Name != "a" || r.Name != "a" || r.Clients[verify.OpenChamber] != verify.Yes || !slices.Equal(r.WrittenFor(), []verify.Client{verify.OpenChamber}) {
		t.Errorf("the list %q gave %+v", list.Name, r)
	}
	if _, err := verify.ReadSource(files{"package.json": "{}"}.fs(), verify.Origin{}); !errors.Is(err, verify.ErrNoList) {
		t.Errorf("an ordinary package gave %v", err)
	}
}
