package main

import (
	"cmp"
	"encoding/json"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/report"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/verify"
)

func extensionOf(id, version, more string) gittest.Files {
	return gittest.Files{
		"package.json": `{"version": "` + version + `", "openchamber": {"apiVersion": 1, "engines": {"openchamber": ">=2.0.0"},
			"contributes": {"panel": {"id": "` + id + `", "name": "N", "icon": "window", "entry": "index.html"}` + more + `}}}`,
		"index.html": `<script src="main.js"></script>`, "main.js": "",
	}
}

// parserVerdict is what the host's parser says of a package.json.
type parserVerdict struct {
	Name        string          `json:"name"`
	Package     json.RawMessage `json:"package_json"`
	OK          bool            `json:"ok"`
	Code        string          `json:"code"`
	Permissions []string        `json:"permissions"`
}

func parserVerdicts(t *testing.T) (cases []parserVerdict) {
	read := func(name string, into any) {
		testenv.Must(t, json.Unmarshal([]byte(contentOf(t, testenv.Shared(t, "openchamber"), name)), into))
	}
	var expected map[string]parserVerdict
	read("cases.json", &cases)
	read("expected.json", &expected)
	for name, want := range expected {
		var published struct {
			Text string `json:"package_json"`
		}
		read(filepath.Join("real", name), &published)
		want.Name, want.Package = name, []byte(published.Text)
		cases = append(cases, want)
	}
	return cases
}

func TestManifestsAgreeWithTheHostsParser(t *testing.T) {
	t.Parallel()
	shell, cases := clitest.New(t), parserVerdicts(t)
	for _, want := range cases {
		var got report.Report
		shell.Index("lint", "--json", "--client", "openchamber", gittest.Files{"package.json": string(want.Package)}.Write(t)).JSON(&got)
		permissions := got.Entries[0].Permissions
		hasCode := want.OK || slices.ContainsFunc(got.Findings, func(f report.Finding) bool { return f.Code == want.Code })
		if (permissions != nil) != want.OK || !slices.Equal(permissions, want.Permissions) || !hasCode {
			t.Errorf("%s: got %v and %+v, want %v and %q", want.Name, permissions, got.Findings, want.Permissions, want.Code)
		}
		unknownKey := slices.IndexFunc(got.Findings, func(f report.Finding) bool { return strings.Contains(f.Message, "unknown key") })
		if unknownKey >= 0 && !strings.HasSuffix(want.Name, "-ignored") {
			t.Errorf("%s: %s", want.Name, got.Findings[unknownKey].Message)
		}
	}
	t.Logf("%d manifests", len(cases))
}

func TestAnExtensionLintsAlikeInAFolderAZipAndGit(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	repo, checkout := checkoutOf(shell, extensionOf("demo", "1.0.0", `, "capabilites": [], "filesystem": ["~/notes/**"]`))
	shell.Iva("extension", "pack", checkout, "-o", "x.zip").OK()
	for _, target := range []string{checkout, filepath.Join(checkout, "package.json"), repo.URL, "x.zip"} {
		r := lintJSON(shell, 0, target, "--host-version", "v2.0.0-rc.1")
		wantFindings(t, r.Findings, "warning extension-key package.json")
		if e := r.Entries[0]; e.Name != "demo" || e.Kind != verify.KindExtension || e.Clients[verify.OpenChamber] != verify.Yes || len(e.Clients) != 1 {
			t.Errorf("%s gave %+v", target, e)
		}
		shell.Index("lint", target, "--host-version", "1.99.0").Exits(1).Says("needs OpenChamber 2.0.0", "outside the project: ~/notes/**")
	}
	shell.Index("lint", checkout, "--host-version", "latest").Exits(2)
	shell.Index("lint", checkout, "--client", "iva").Says("nothing here is of the kind")

	gittest.Files{"y.zip": "PK"}.WriteInto(t, shell.Home)
	shell.Index("lint", "y.zip").Exits(2)
	ordinary := gittest.Files{"package.json": "{}"}.Write(t)
	shell.Index("lint", ordinary).Exits(2).Says("nothing to lint")
	shell.Index("lint", ordinary, "--client", "openchamber").Exits(1).Says("unsupported-api-version")
}

func TestBaseForetellsUpdatesAndApproval(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	const wide, narrow = `, "filesystem": ["/a", "/b"]`, `, "filesystem": ["/a"]`
	_, checkout := checkoutOf(shell, extensionOf("demo", "1.0.0", wide))
	wantChanges(t, lintJSON(shell, 0, checkout, "--base", "HEAD"))
	for _, c := range []struct {
		files         gittest.Files
		version, asks string
		says          string
	}{
		{gittest.Files{"main.js": "f()"}, "content", "approval-kept", "still 1.0.0, so no update will be offered"},
		{extensionOf("demo", "1.0.0-rc.1", wide), "version", "approval-kept", "not above 1.0.0"},
		{extensionOf("demo", "1.1.0", narrow), "version", "reapproval", "asked to approve again, for filesystem"},
	} {
		c.files.WriteInto(t, checkout)
		wantChanges(t, lintJSON(shell, 0, checkout, "--base", "HEAD"), "demo "+c.version, "demo "+c.asks)
		shell.Index("lint", checkout, "--base", "HEAD").OK().Says(c.says)
	}
}

func TestInitStartsAnExtension(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	if out := shell.Index("init", "--kind", "extension", "My Board").OK(); strings.Count(out.Stdout, "wrote") != 3 {
		t.Errorf("want three files:\n%s", out)
	}
	if r := lintJSON(shell, 0, "./My Board"); r.Entries[0].ID != "my-board" || len(r.Findings) > 0 {
		t.Errorf("got %+v", r)
	}
	shell.Index("init", "--kind", "extension", "My Board").Exits(1).Says("already there")
	shell.Index("init", "--kind", "extension", "3d").Exits(1).Says("--name")
}

func TestTheIndexServesExtensions(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	task := `, "commands": [{"name": "task"}]`
	shell.Host.Repo("github.com/o/list").Commit(gittest.List("mixed", gittest.Local("p", "p"), gittest.Local("one", "one"), gittest.Local("two", "two")).With(
		gittest.Plugin("p").Under("p"), extensionOf("one", "1.0.0", task).Under("one"), extensionOf("two", "1.0.0", task+`, "capabilities": ["model"]`).Under("two")))
	shell.Host.Repo("github.com/o/own").Commit(extensionOf("one", "2.0.0", ""))
	shell.Index("crawl", "o/list", "o/own", "--db", "i.db").OK().Says("the extension id one", "the command /task")
	s := startServer(t, shell, "--db", "i.db")
	for query, texts := range map[string][]string{
		"kind=extension":           {`"id":"one"`, `"permissions":[]`, `"permissions":["model"]`, `"marketplace_source":"o/own"`, `!"name":"p"`},
		"kind=plugin":              {`"name":"p"`, "!openchamber", "!permissions"},
		"permission=model":         {`"id":"two"`, `!"id":"one"`},
		"id=one&q=task":            {`"version":"1.0.0"`, `!"id":"two"`, "!2.0.0"},
		"client=openchamber&id=no": {`"plugins":[]`},
	} {
		s.expect("/v1/plugins?"+query, http.StatusOK, texts...)
	}
	s.expect("/v1/plugins?permission=root", http.StatusBadRequest)
	for kind, name := range map[string]string{"extension-id": "one", "slash-command": "task", "plugin-name": ""} {
		s.expect("/v1/collisions?kind="+kind, http.StatusOK, cmp.Or(name, `!"kind"`))
	}
}

func TestRecognitionCostsAPluginOneFileAndNoRequest(t *testing.T) {
	t.Parallel()
	shell := clitest.New(t)
	crawl := func(name string, more gittest.Files) (requests, wants int) {
		shell.Host.Repo("github.com/o/" + name).Commit(gittest.List(name, gittest.Local("p", "p")).With(gittest.LegacyPlugin("p").Under("p"), more))
		shell.Host.Reset()
		shell.Index("crawl", "o/"+name, "--db", name+".db").OK()
		for _, request := range shell.Host.Requests() {
			requests, wants = requests+1, wants+len(request.Wants())
		}
		return requests, wants
	}
	requests, wants := crawl("plain", nil)
	if r, w := crawl("node", gittest.Files{"package.json": "[1]", "p/package.json": "[2]", "p/server/package.json": "[3]"}); r != requests || w != wants+1 {
		t.Errorf("%d requests for %d objects, against %d for %d without package.json", r, w, requests, wants)
	}
}
