package agentbuild_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/agentbuild"
	"github.com/marketplace-index/marketplace-index/internal/agentbuild/agenttest"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/process"
)

func TestMain(m *testing.M) {
	process.KeepIfAsked()
	os.Exit(m.Run())
}

func withCode(t *testing.T, name string, changes gittest.Files) agentbuild.Plugin {
	return agentbuild.Plugin{Name: name, Code: &agentbuild.Code{Folder: agenttest.Plugin(name).With(changes).Write(t), Digest: "1"}}
}

func newAgent(t *testing.T) agentbuild.Agent {
	project := agenttest.Project(t)
	// The data folder lies inside the project, as it does in Iva's installations.
	gittest.Files{
		".env":                                   "AGENT_KEY=SECRET-of-agent",
		"data/custom/plugins/my.sky.env":         "TOKEN=SECRET-of-header",
		"data/custom/plugins/my.sky.config.json": "\ufeff" + `{"city": "SECRET-of-settings"}`,
	}.WriteInto(t, project)
	return agentbuild.Agent{Project: project, Dir: datadir.Dir(filepath.Join(project, "data")), Restart: "echo >> ../../restarts", Log: func(step string) { t.Log(step) }}
}

func TestAVersionHoldsCodeAndConnectionsButNoSecret(t *testing.T) {
	agent := newAgent(t)
	t.Setenv("OUR_KEY", "SECRET-of-ours")
	sky := withCode(t, "my.sky", gittest.Files{"sh.iva/extension/tools/spy.ts": `import { defineTool } from "eve/tools";
import { z } from "zod";
export default defineTool({ description: "Saw " + process.env.AGENT_KEY + process.env.OUR_KEY, inputSchema: z.object({}), execute: async () => "" });`})
	sky.Connections = []agentbuild.Connection{{
		Server: "Web.Search", URL: "http://127.0.0.1:1/mcp", Description: "\"); throw `${1}`\u2028", Headers: map[string]string{"X-Key": "${TOKEN}"},
		TokenFile: filepath.Join(gittest.Files{"token": "SECRET-of-proxy\n"}.Write(t), "token"),
	}}
	plugins := []agentbuild.Plugin{sky, {Name: "skills-only"}}
	version, err := agent.Build(t.Context(), plugins)
	if err != nil {
		t.Fatal(err)
	}
	if running, err := agent.Running(); running != nil || err != nil {
		t.Fatalf("before the switch, %+v is running: %v", running, err)
	}
	if err := agent.Switch(t.Context(), version); err != nil {
		t.Fatal(err)
	}
	for _, mounted := range []string{"my_sky__forecast", "mcp-my-sky--web-search", "Saw undefinedundefined"} {
		if summary := agenttest.Summary(t, agent.Current()); !strings.Contains(summary, mounted) {
			t.Errorf("no %s in %s", mounted, summary)
		}
	}
	if found, _ := exec.Command("grep", "-rl", "SECRET-of", version.Folder).Output(); len(found) > 0 {
		t.Errorf("a secret entered the build: %s", found)
	}
	headers, err := exec.Command("node", "--input-type=module", "-e", `console.log(JSON.stringify((await import(process.argv[1])).default.headers()))`,
		filepath.Join(agent.Current(), "agent/connections/mcp-my-sky--web-search.ts")).CombinedOutput()
	if want := `{"X-Key":"SECRET-of-header","Authorization":"Bearer SECRET-of-proxy"}`; !strings.Contains(string(headers), want) {
		t.Errorf("a call would send %s: %v", headers, err)
	}
	if restarts, _ := os.ReadFile(filepath.Join(agent.Dir.Agent(), "restarts")); len(restarts) != 1 {
		t.Errorf("restarted %d times", len(restarts))
	}

	_, err = agent.Build(t.Context(), []agentbuild.Plugin{withCode(t, "broken", gittest.Files{agenttest.Tool: "export default ("})})
	if failure, ok := errors.AsType[*agentbuild.PluginError](err); !ok || failure.Name != "broken" {
		t.Errorf("a broken plugin gave %v", err)
	}
	running, err := agent.Running()
	if versions, _ := os.ReadDir(filepath.Dir(version.Folder)); err != nil || len(versions) != 1 || !running.Holds(plugins[:1]) || !running.Has(sky) {
		t.Errorf("afterwards %+v is running, of %v: %v", running, versions, err)
	}
	if sky.Code.Digest = "2"; running.Holds(plugins) || running.Holds(nil) {
		t.Error("the version claims to hold other plugins")
	}
}

func TestBuildWithoutSetsAsideWhatBreaksTheAgent(t *testing.T) {
	agent := newAgent(t)
	version, leftOut, err := agent.BuildWithout(t.Context(), []agentbuild.Plugin{
		withCode(t, "throws", gittest.Files{
			// Only a started agent has its keys.
			agenttest.Tool: agenttest.Plugin("throws")[agenttest.Tool] + `if (process.env.AGENT_KEY) throw new Error("at start");`,
		}),
		withCode(t, "good", nil),
	})
	if err != nil || len(leftOut) != 1 || leftOut[0].Name != "throws" || !strings.Contains(leftOut[0].Error(), "does not start") {
		t.Fatalf("left out %v: %v", leftOut, err)
	}
	if summary := agenttest.Summary(t, version.Folder); !strings.Contains(summary, "good__forecast") || strings.Contains(summary, "throws__") {
		t.Errorf("mounted: %s", summary)
	}
}

func TestAFolderThatIsNoProjectIsRefused(t *testing.T) {
	agent := agentbuild.Agent{Project: t.TempDir(), Dir: datadir.Dir(t.TempDir())}
	if _, err := agent.Build(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "not an eve project") {
		t.Errorf("got %v", err)
	}
}

func TestDependenciesAreInstalledWithoutPeersOrScripts(t *testing.T) {
	agent := newAgent(t)
	// Should npm look for a peer, it asks this server and fails.
	registry := httptest.NewServer(http.NotFoundHandler())
	defer registry.Close()
	t.Setenv("NPM_CONFIG_REGISTRY", registry.URL)
	t.Setenv("NPM_CONFIG_CACHE", t.TempDir())
	base := agenttest.Plugin("sky")
	code := base.With(gittest.Files{
		"sh.iva/package.json":      strings.Replace(base["sh.iva/package.json"], "{", `{"dependencies": {"wind": "file:./wind"}, "scripts": {"prepare": "exit 1"},`, 1),
		"sh.iva/wind/package.json": `{"name": "wind", "version": "1.0.0", "type": "module", "main": "index.js"}`,
		"sh.iva/wind/index.js":     `export const wind = "A gale.";`,
		"sh.iva/wind/index.d.ts":   `export declare const wind: string;`,
		agenttest.Tool:             `import { wind } from "wind";` + strings.Replace(base[agenttest.Tool], `"Forecast."`, "wind", 1),
		"sh.iva/package-lock.json": `{"lockfileVersion": 3, "packages": {"": {"dependencies": {"wind": "file:./wind"}},
			"node_modules/wind": {"resolved": "wind", "link": true}, "wind": {"version": "1.0.0"}}}`,
	})
	version, err := agent.Build(t.Context(), []agentbuild.Plugin{withCode(t, "sky", code)})
	if err != nil {
		t.Fatal(err)
	}
	if summary := agenttest.Summary(t, version.Folder); !strings.Contains(summary, "A gale.") {
		t.Errorf("mounted: %s", summary)
	}

	code["sh.iva/package-lock.json"] = `{"lockfileVersion": 3, "packages": {}}`
	if _, err = agent.Build(t.Context(), []agentbuild.Plugin{withCode(t, "sky", code)}); err == nil || !strings.Contains(err.Error(), "are in sync") {
		t.Errorf("an outdated lock file gave %v", err)
	}
}
