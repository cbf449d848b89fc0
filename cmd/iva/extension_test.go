package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/store/extensions"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// chamberUser has OpenChamber's data folder inside the shell's.
type chamberUser struct {
	owner
	home string
}

func newChamberUser(t *testing.T) chamberUser {
	o := newInstaller(t)
	u := chamberUser{o, filepath.Join(o.DataDir, "openchamber")}
	o.Setenv("OPENCHAMBER_DATA_DIR", u.home)
	return u
}

func (u chamberUser) extension(args ...string) clitest.Result {
	return u.Iva(append([]string{"extension"}, args...)...)
}

func (u chamberUser) copyOf(id string) string { return filepath.Join(u.home, "extensions", id) }

func (u chamberUser) text(name string) string { return filesIn(u.t, u.home)[name] }

func (u chamberUser) installed() []extensions.Status {
	var reply struct{ Extensions []extensions.Status }
	u.extension("list", "--json").OK().JSON(&reply)
	return reply.Extensions
}

// approve does what the host does when the user approves an extension, connects an account and uses it.
func (u chamberUser) approve(id string, permissions ...string) {
	var state map[string]json.RawMessage
	testenv.Must(u.t, json.Unmarshal([]byte(u.text("extensions.json")), &state))
	state["capabilityGrants"] = []byte(gittest.JSON(map[string][]string{id: permissions, "other": {"model"}}))
	state["capabilityScopes"] = []byte(`{"` + id + `": {"filesystem": ["/approved"]}}`)
	state["later"] = []byte(`{"big": 12345678901234567890, "text": "<é>"}`)
	gittest.Files{
		"extensions.json":               gittest.JSON(state),
		"guest-auth.json":               `{"guests": {"` + id + `": {"accessToken": "my-token"}, "other": {"accessToken": "theirs"}}}`,
		"guest-storage/" + id + ".json": `{"note": "stored"}`,
	}.WriteInto(u.t, u.home)
}

// expectApproval also requires that what is not the extension's has survived.
func (u chamberUser) expectApproval(id string, kept bool) {
	u.t.Helper()
	state, auth := u.text("extensions.json"), u.text("guest-auth.json")
	got := []bool{strings.Contains(state, `"`+id+`":`), strings.Contains(auth, "my-token"), u.text("guest-storage/"+id+".json") != ""}
	if slices.Contains(got, !kept) {
		u.t.Fatalf("grants, token and storage are there: %v, want %v\n%s", got, kept, state)
	}
	for _, text := range []string{`"other"`, "12345678901234567890", "theirs"} {
		expect(u.t, text+" is kept", strings.Contains(state+auth, text), true)
	}
}

func panelOf(id, version, more string) gittest.Files {
	return gittest.Files{
		"package.json": fmt.Sprintf(`{"version": %q, "openchamber": {"apiVersion": 1, "id": %q, "name": "N", "icon": "window",
			"engines": {"openchamber": "2.0.0"}, "contributes": {"panel": {"entry": "panel/index.html"}%s}}}`, version, id, more),
		"panel/index.html": `<script src="main.js"></script>`,
		"panel/main.js":    "// " + version,
	}
}

const readsFiles = `, "capabilities": ["files"]`

// zipped uses data descriptors, as Go and forges do.
func zipped(t *testing.T, files gittest.Files, more ...zip.FileHeader) []byte {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	testenv.Must(t, writer.AddFS(files.FS()))
	for _, header := range more {
		file, err := writer.CreateHeader(&header)
		testenv.Must(t, err)
		_, err = file.Write(make([]byte, header.UncompressedSize64))
		testenv.Must(t, err)
	}
	testenv.Must(t, writer.Close())
	return archive.Bytes()
}

func (u chamberUser) saveZip(data []byte) string {
	gittest.Files{"x.zip": string(data)}.WriteInto(u.t, u.Home)
	return "x.zip"
}

func TestAFolderIsUsedInPlaceAndNeverDeleted(t *testing.T) {
	u := newChamberUser(t)
	files := panelOf("demo", "1.0.0", `, "service": {"entry": "s.js", "runtime": "host"}`).With(gittest.Files{"s.js": "", "node_modules/x/i.js": ""})
	folder := files.Write(t)
	testenv.Must(t, os.Symlink(folder, filepath.Join(u.Home, "link")))
	u.extension("add", "./link", "--host-version", "1.9.0").Exits(1).Says("host-too-old")
	out := u.extension("add", "./link").OK().Says("full access", "will ask you to approve: service").Omits("node_modules")
	expect(t, "permissions come first", strings.Index(out.Stdout, "full access") < strings.Index(out.Stdout, "installed"), true)
	expect(t, "the state", strings.Join(strings.Fields(u.text("extensions.json")), ""), `{"paths":["`+folder+`"]}`)
	expect(t, "its state", u.installed()[0].State(), "needs approval")

	u.approve("demo", "service")
	u.extension("add", folder).OK().Says("will not ask again")
	u.extension("update").OK().Says("only a git source")
	u.expectApproval("demo", true)
	before := u.text("extensions.json")
	u.extension("remove", "demo").OK()
	u.expectApproval("demo", false)
	expect(t, "the previous state", u.text("extensions.json.bak"), before)
	expect(t, "the folder is whole", maps.Equal(filesIn(t, folder), files), true)
	expect(t, "installed", len(u.installed()), 0)
	u.extension("remove", "demo").Exits(1).Says("not installed")

	u.extension("add", folder).OK()
	u.erase(folder)
	u.extension("list").OK().Says("broken")
	u.extension("remove", folder).OK()
}

func TestUpdatesFollowGitAndAHigherVersion(t *testing.T) {
	u := newChamberUser(t)
	repo := u.repo("o/demo")
	repo.Commit(panelOf("demo", "1.0.0", readsFiles).With(gittest.Files{"in": gittest.Symlink("panel/main.js"), "out": gittest.Symlink("../x")}))
	stable := repo.Branch("stable")
	u.extension("add", repo.URL+"#gone").Exits(1)
	u.extension("add", repo.URL+"#stable").OK()
	expect(t, "the origin", strings.Contains(u.text("extensions.json"), `"ref": "stable"`), true)
	expect(t, "the link inside", strings.HasSuffix(u.text("extensions/demo/in"), "// 1.0.0"), true)
	u.approve("demo", "files")

	repo.Commit(panelOf("demo", "9.0.0", ""))
	stable.Commit(panelOf("demo", "1.0.0+again", readsFiles))
	u.extension("update").OK().Says("up to date")
	stable.Commit(panelOf("demo", "1.1.0", readsFiles))
	// This is the host's own check for updates.
	u.Run("git", "-C", u.copyOf("demo"), "fetch", "--depth", "1", "--", "origin", "stable").OK()
	u.Run("git", "-C", u.copyOf("demo"), "show", "FETCH_HEAD:package.json").OK().Says("1.1.0")
	u.extension("update", "--dry-run").OK().Says("1.0.0 → 1.1.0")
	u.extension("update", "--offline").Exits(2).Omits("up to date")
	expect(t, "the script", u.text("extensions/demo/panel/main.js"), "// 1.0.0")
	u.extension("update", "demo").OK().Says("will not ask again").Omits("moved")

	gittest.Files{"edit": "mine"}.WriteInto(t, u.copyOf("demo"))
	stable.Commit(panelOf("demo", "2.0.0", readsFiles+`, "filesystem": ["~/x"]`))
	u.extension("update", "--json").OK().Says("approve: filesystem.", "~/x", `"updated"`, "moved")
	expect(t, "the edit is kept", slices.Contains(slices.Collect(maps.Values(filesIn(t, u.home))), "mine"), true)
	stable.Commit(panelOf("renamed", "3.0.0", ""))
	u.extension("update").Exits(1).Says(`the id "renamed"`)
	stable.Commit(panelOf("demo", "3.0.0", "").With(gittest.Files{"panel/main.js": gittest.Deleted}))
	u.extension("update").Exits(1).Says("missing-build")
	expect(t, "the version", u.installed()[0].Version, "2.0.0")
	u.expectApproval("demo", true)

	u.extension("remove", "demo").OK()
	expect(t, "files of the copy", len(filesIn(t, u.copyOf("demo"))), 0)
	expect(t, "its path is recorded", strings.Contains(u.text("extensions.json"), u.copyOf("demo")), false)
}

func TestANamesakeInheritsNothing(t *testing.T) {
	u := newChamberUser(t)
	files := panelOf("demo", "1.0.0", readsFiles)
	u.repo("o/demo").Commit(files)
	u.repo("stranger/demo").Commit(files)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(zipped(t, files.Under("demo-main"))) }))
	defer server.Close()
	u.extension("add", "o/demo").OK()
	u.approve("demo", "files")
	u.extension("add", "https://github.com/o/demo.git/").OK()
	u.expectApproval("demo", true)
	for _, source := range []string{"stranger/demo", u.saveZip(zipped(t, files)), server.URL + "/demo.zip?x=1", files.Write(t), "o/demo"} {
		u.approve("demo", "files")
		u.extension("add", source).OK().Says("grants and tokens were cleared", "approve: files")
		u.expectApproval("demo", false)
		all := u.installed()
		expect(t, "installed", len(all), 1)
		expect(t, "its state", all[0].State(), "needs approval")
	}
	u.extension("add", u.copyOf("demo")).Exits(1).Says("installed copy")
}

func TestUnsafeZipsWriteNothing(t *testing.T) {
	u := newChamberUser(t)
	link := zip.FileHeader{Name: "link"}
	link.SetMode(fs.ModeSymlink)
	for says, header := range map[string]zip.FileHeader{
		`"../x"`: {Name: "../x"}, `"/x"`: {Name: "/x"}, "symlink": link, "twice": {Name: "package.json"},
		"over 40 MiB": {Name: "big", Method: zip.Deflate, UncompressedSize64: 40 << 20},
		"over 20 MiB": {Name: "big", UncompressedSize64: 20 << 20},
	} {
		name := u.saveZip(zipped(t, panelOf("demo", "1.0.0", ""), header))
		u.extension("add", name).Exits(1).Says(says)
		u.Index("lint", name).Exits(1).Says(says)
		_, err := os.Stat(u.DataDir)
		expect(t, "nothing was made", os.IsNotExist(err), true)
	}
}

func TestLintRefusesTheZipsThatOnlyTheHostCannotRead(t *testing.T) {
	u := newChamberUser(t)
	files := panelOf("demo", "1.0.0", "")
	u.Index("lint", u.saveZip(zipped(t, files))).Exits(1).Says("data descriptor", "extract-failed")
	u.Index("lint", u.saveZip(zipped(t, files.Under("a/b")))).Exits(1).Says(`no file "package.json"`)
	u.Index("lint", u.saveZip(zipped(t, files.Under("a"), zip.FileHeader{Name: "__MACOSX/a"}))).Exits(1).Says("hides package.json")
	u.extension("add", "x.zip").OK()
}

func TestUnreadableStateIsRefusedAndKept(t *testing.T) {
	u := newChamberUser(t)
	name := u.saveZip(zipped(t, panelOf("demo", "1.0.0", "")))
	states := []gittest.Files{{"extensions.json": `{"paths": []}`, "guest-auth.json": `{"guests": my-token`}}
	for _, text := range []string{"", "{", "null", "[]", "{}", `{"paths": [null]}`, `{"paths": [], "sources": []}`, `{"paths": [], "sources": {"a": "npm"}}`} {
		states = append(states, gittest.Files{"extensions.json": text})
	}
	for _, files := range states {
		u.erase(u.home)
		files.WriteInto(t, u.home)
		u.extension("add", name).Exits(1).Says("repair or remove").Omits("my-token")
		u.extension("remove", "demo").Exits(1)
		expect(t, "the folder is as it was", maps.Equal(filesIn(t, u.home), files), true)
	}
	gittest.Files{"extensions.json": "\ufeff{\r\n\"paths\": []}"}.WriteInto(t, u.home)
	u.extension("add", name).OK()
}

func TestExtensionsByName(t *testing.T) {
	u := newChamberUser(t)
	list, own := u.repo("o/mixed"), u.repo("o/solo")
	own.Commit(panelOf("solo", "1.0.0", ""))
	u.repo("o/far").Commit(panelOf("far", "1.0.0", ""))
	entries := []gittest.Entry{gittest.Local("hello", "x"), gittest.Local("wrong", "x"), gittest.Remote("far", u.repo("o/far").URL, "")}
	list.Commit(gittest.List("mixed", entries...).With(panelOf("hello", "1.0.0", readsFiles).Under("x")))
	u.plugin("marketplace", "add", "o/mixed", "o/solo").OK().Says("3 OpenChamber extensions").Omits("0 of")
	u.extension("add", "nothing").Exits(1).Says("no extension named")

	u.plugin("list", "--available").OK().Omits("wrong", "1.0.0  solo")
	u.plugin("add", "solo").Exits(1).Says("iva extension")
	u.plugin("add", "o/solo").Exits(1).Says("iva extension")
	u.plugin("add", "hello").OK()
	u.extension("list", "--available").OK().Says("solo", "far", "files")
	u.extension("add", "wrong").Exits(1).Says("name-mismatch")
	for _, name := range []string{"hello", "far@mixed", "solo"} {
		u.extension("add", name).OK()
	}
	expect(t, "origins that the host can follow", strings.Count(u.text("extensions.json"), `"url"`), 2)

	u.approve("hello", "files")
	own.Commit(panelOf("solo", "1.0.1", ""))
	list.Commit(panelOf("hello", "1.2.0", readsFiles).Under("x"))
	u.extension("update").OK().Says("hello updated", "solo updated", "far 1.0.0 is up to date")
	u.repo("stranger/hello").Commit(panelOf("hello", "5.0.0", readsFiles))
	list.Commit(gittest.List("mixed", gittest.Remote("hello", u.repo("stranger/hello").URL, "")))
	u.extension("update", "hello").Exits(1).Says("now offers it from")
	u.expectApproval("hello", true)
}

func TestCommandsAtOnceLoseNoExtension(t *testing.T) {
	u := newChamberUser(t)
	var running []*clitest.Process
	for i := range 6 {
		running = append(running, u.Start(clitest.Iva, "extension", "add", panelOf(fmt.Sprint("x", i), "1.0.0", "").Write(t)))
	}
	for _, process := range running {
		process.Wait().OK()
	}
	expect(t, "installed", len(u.installed()), len(running))
}

func TestPackShipsOnlyWhatIsNeededAndAlwaysTheSame(t *testing.T) {
	u := newChamberUser(t)
	shipped := panelOf("demo", "1.0.0", `, "skills": "skills", "service": {"entry": "service/main.js", "runtime": "host"}`).With(gittest.Files{
		"panel/index.html": `<link rel="stylesheet" href="../style/a.css"><script src="main.js"></script>`, "style/a.css": "p { background: url(é.png) }", "style/é.png": "",
		"panel/locales/uk.json": "{}", "service/main.js": "require('./util.js')", "service/util.js": "", "skills/s/SKILL.md": "", "LICENSE": "", "data/x/y.bin": "",
	})
	shipped["package.json"] = strings.Replace(shipped["package.json"], "{", `{"files": ["data/**/*.bin"], `, 1)
	folder := shipped.With(gittest.Files{
		".env": "", "panel/.secret.json": "", "node_modules/x/i.js": "", "panel/main.ts": "", "panel/main.js.map": "", "panel/a.test.js": "",
		"credentials.json": "", "src/a.js": "", "style/unused.png": "", "data/x/y.txt": "",
	}).Write(t)
	u.extension("pack", folder).OK().Omits("node_modules")
	u.extension("pack", shipped.Write(t), "-o", "again.zip").OK()
	made := filesIn(t, u.Home)
	expect(t, "the two zips are equal", made["demo-1.0.0.zip"], made["again.zip"])
	u.Index("lint", "again.zip").OK().Says("0 warnings")
	u.extension("add", "again.zip").OK()
	expect(t, "the copy holds what is shipped", fmt.Sprint(filesIn(t, u.copyOf("demo"))), fmt.Sprint(shipped))

	for says, broken := range map[string]gittest.Files{"ES module": {"panel/main.js": "export {}"}, "no file": {"panel/index.html": `<script src="gone.js">`}} {
		u.extension("pack", shipped.With(broken).Write(t), "-o", "again.zip").Exits(1).Says(says, "nothing was written")
	}
	expect(t, "the earlier zip", filesIn(t, u.Home)["again.zip"], made["again.zip"])
}
