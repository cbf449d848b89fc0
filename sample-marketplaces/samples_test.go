package samples_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	samples "github.com/marketplace-index/marketplace-index/sample-marketplaces"
	"github.com/marketplace-index/marketplace-index/verify"
)

func sample(t *testing.T, name string) fs.FS {
	t.Helper()
	fsys, err := samples.FS(name)
	testenv.Must(t, err)
	return fsys
}

func hash(t *testing.T, fsys fs.FS, dir string) string {
	t.Helper()
	sum, err := tree.Hash(fsys, dir)
	testenv.Must(t, err)
	return sum
}

func onDisk(t *testing.T, name string) string {
	t.Helper()
	return filepath.Join(testenv.Root(t), "sample-marketplaces", filepath.FromSlash(name))
}

func entryNames(t *testing.T, name string) []string {
	t.Helper()
	text, err := fs.ReadFile(sample(t, name), gittest.ListPath)
	testenv.Must(t, err)
	var list struct {
		Plugins []gittest.Entry `json:"plugins"`
	}
	testenv.Must(t, json.Unmarshal(text, &list))
	var names []string
	for _, entry := range list.Plugins {
		names = append(names, entry.Name)
	}
	return names
}

// promised reads from the README whether an entry installs in Iva and in Codex.
func promised(t *testing.T, list, entry string) (iva, codex bool) {
	t.Helper()
	if list != "faulty" {
		return true, true
	}
	readme, err := os.ReadFile("README.md")
	testenv.Must(t, err)
	row := regexp.MustCompile("(?m)^. `" + entry + "` .* (yes|no) . (yes|no) .$").FindStringSubmatch(string(readme))
	if row == nil {
		t.Fatalf("the README has no row for %s", entry)
	}
	return row[1] == "yes", row[2] == "yes"
}

func TestEmbeddingLosesNothing(t *testing.T) {
	for _, name := range samples.Names() {
		if hash(t, sample(t, name), ".") != hash(t, os.DirFS(name), ".") {
			t.Errorf("%s differs from its folder", name)
		}
	}
	if _, err := samples.FS("starter/plugins"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an unknown sample gave %v", err)
	}
}

func TestNamesakesCollideAsDescribed(t *testing.T) {
	for plugin, same := range map[string]bool{"plugins/commit-message": true, "plugins/notes": false} {
		if got := hash(t, sample(t, "starter"), plugin) == hash(t, sample(t, "community"), plugin); got != same {
			t.Errorf("%s has the same tree: %v", plugin, got)
		}
	}
}

func TestCodexInstallsWhatTheREADMEPromises(t *testing.T) {
	for _, list := range samples.Names() {
		shell := clitest.New(t)
		shell.Codex("plugin", "marketplace", "add", onDisk(t, list)).OK()
		for _, entry := range entryNames(t, list) {
			_, want := promised(t, list, entry)
			if result := shell.Codex("plugin", "add", entry+"@"+list); (result.Code == 0) != want {
				t.Errorf("installs should be %v: %s", want, result)
			}
		}
	}
}

func TestTheNotesServerRemembers(t *testing.T) {
	shell, node := clitest.New(t), clitest.Node(t, 20)
	talk := func(messages ...string) clitest.Result {
		return shell.WithInput(strings.Join(messages, "\n")+"\n").Run(node, onDisk(t, "starter/plugins/notes/server.mjs"), shell.DataDir).OK()
	}
	talk(
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2024-11-05"}}`,
		`{"jsonrpc":"2.0","method":"notifications/initialized"}`,
		`{"jsonrpc":"2.0","id":2,"method":"tools/list"}`,
		`{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"add_note","arguments":{"text":"Tea\nat five"}}}`,
		`{"jsonrpc":"2.0","id":4,"method":"tools/call","params":{"name":"add_note","arguments":{"text":"Lunch at one"}}}`,
	).Says(`"protocolVersion":"2024-11-05"`, `"name":"search_notes"`, "Saved.").Omits("rror")
	talk(
		`not JSON`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"add_note"}}`,
		`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"search_notes","arguments":{"text":"tea"}}}`,
	).Says("-32700", `"isError":true`, "Tea at five").Omits("Lunch")
}

func TestTheDiskServiceAnswers(t *testing.T) {
	shell := clitest.New(t)
	shell.Setenv("IVA_DATA_DIR", shell.Home)
	shell.Setenv("IVA_SERVICE_PORT", "0")
	service := shell.Start(clitest.Node(t, 20), onDisk(t, "starter/plugins/disk-space/sh.iva/services/status/server.mjs"))
	response, err := http.Get(service.WaitFor(`listening on (\S+)`))
	testenv.Must(t, err)
	defer response.Body.Close()
	var space struct {
		Free  int64 `json:"free_bytes"`
		Total int64 `json:"total_bytes"`
	}
	testenv.Must(t, json.NewDecoder(response.Body).Decode(&space))
	if roomy := space.Free >= space.Total/10; space.Total <= 0 || roomy != (response.StatusCode == http.StatusOK) {
		t.Errorf("%s with %+v", response.Status, space)
	}
}

// judge gives the result of the first entry of each name.
func judge(t *testing.T, fsys fs.FS) map[string]verify.Result {
	t.Helper()
	list, err := verify.ReadList(fsys, verify.Origin{})
	testenv.Must(t, err)
	results := map[string]verify.Result{}
	for _, entry := range slices.Backward(list.Entries) {
		results[entry.Name] = list.Judge(entry, find(t, fsys, entry))
	}
	return results
}

func find(t *testing.T, fsys fs.FS, entry *verify.Entry) verify.Found {
	t.Helper()
	if entry.Target.Kind == verify.TargetNone {
		return verify.Found{}
	}
	place, err := verify.Locate(fsys, entry)
	if problem, missing := errors.AsType[*verify.Problem](err); missing {
		return verify.Found{Problem: problem}
	}
	testenv.Must(t, err)
	plugins, err := verify.Inspect(fsys, []verify.Request{{Dir: place.Dir, Entry: entry}})
	testenv.Must(t, err)
	return verify.Found{Place: place, Plugin: plugins[0]}
}

func TestTheVerifierAgreesWithTheREADME(t *testing.T) {
	for _, list := range samples.Names() {
		for entry, result := range judge(t, sample(t, list)) {
			iva, codex := promised(t, list, entry)
			if (result.Clients[verify.Iva] == verify.Yes) != iva || (result.Clients[verify.Codex] == verify.Yes) != codex {
				t.Errorf("%s@%s: %v", entry, list, result.Clients)
			}
			// The fault of proofread belongs to its second entry.
			if faulty := list == "faulty" && entry != "proofread"; faulty != (len(result.Findings) > 0) {
				t.Errorf("%s@%s has the findings %+v", entry, list, result.Findings)
			}
		}
	}
}
