package main

import (
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/agentbuild/agenttest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

func (o owner) currentVersion() string {
	version, _ := os.Readlink(filepath.Join(o.dir.Agent(), "current")) // none before the first build
	return version
}

// askStartedAgent starts the current version, and returns what it says that it has mounted.
func (o owner) askStartedAgent() string {
	shell := *o.Shell
	shell.Dir = filepath.Join(o.dir.Agent(), "current")
	agent := shell.Start("node", "node_modules/eve/bin/eve.js", "start", "--host", "127.0.0.1", "--port", "0")
	defer agent.Stop()
	answer, err := http.Get("http://owner:test@" + agent.WaitFor(`http://(127\.0\.0\.1:[1-9]\d*)`) + "/eve/v1/info")
	testenv.Must(o.t, err)
	defer answer.Body.Close()
	info, err := io.ReadAll(answer.Body)
	testenv.Must(o.t, err)
	return string(info)
}

func TestCodeReachesARealAgentAndABrokenPluginNeverDoes(t *testing.T) {
	o := newInstaller(t)
	project := agenttest.Project(t)
	gittest.Files{"agent/channels/eve.ts": `import { eveChannel } from "eve/channels/eve";
import { httpBasic } from "eve/channels/auth";
export default eveChannel({ auth: [httpBasic({ username: "owner", password: "test" })] });`}.WriteInto(t, project)
	o.Setenv("IVA_AGENT_DIR", project)
	o.Setenv("IVA_RESTART_COMMAND", `printf r >> "$HOME/restarts"`)
	restarts := func() string {
		text, _ := os.ReadFile(filepath.Join(o.Home, "restarts")) // none at first
		return string(text)
	}
	broken := gittest.Files{agenttest.Tool: "export default ("}

	sky := agenttest.Plugin("my.sky").With(gittest.StdioServer("files", "cat")).Write(t)
	o.plugin("add", "--trust", sky).OK().Says("new version")
	info := o.askStartedAgent()
	for _, mounted := range []string{"my_sky__forecast", "mcp-my-sky--files"} {
		if !strings.Contains(info, mounted) {
			t.Fatalf("the started agent has no %s: %.500s", mounted, info)
		}
	}
	first, before := o.currentVersion(), filesIn(t, filepath.Join(o.DataDir, "custom"))

	o.plugin("add", agenttest.Plugin("bad").With(broken).Write(t)).Exits(1).Says("bad was not installed", "bad does not build")
	expect(t, "the state is as it was", maps.Equal(filesIn(t, filepath.Join(o.DataDir, "custom")), before), true)
	gittest.Skill("more").WriteInto(t, sky)
	o.plugin("update").OK().Says("added more")
	o.erase(o.dir.Plugin("my.sky"))
	o.plugin("sync").OK().Omits("iva update")
	o.Iva("doctor").Omits("running version")
	expect(t, "the version and restarts", o.currentVersion()+restarts(), first+"r")

	agenttest.Plugin("old").With(broken).WriteInto(t, o.dir.Plugin("old"))
	o.plugin("sync").OK().Says("the code of old", "iva update")
	o.Iva("doctor").Exits(1).Says("old: the running version lacks its code")
	result := o.Iva("update").OK().Says("iva plugin update old", "iva plugin enable old")
	expect(t, "the alerts", strings.Count(result.Stderr, "Alert:"), 1)
	expect(t, "enabled", o.status("old").Enabled, false)
	expect(t, "the tool is still mounted", strings.Contains(o.askStartedAgent(), "my_sky__forecast"), true)
	expect(t, "the restarts", restarts(), "rr")

	o.plugin("untrust", "my.sky").OK()
	summary := agenttest.Summary(t, filepath.Join(o.dir.Agent(), "current"))
	expect(t, "only the connection is gone", !strings.Contains(summary, "mcp-my-sky") && strings.Contains(summary, "my_sky__forecast"), true)
}

func TestWithoutAProjectCodeWaitsAndNothingElseCausesABuild(t *testing.T) {
	o := newInstaller(t)
	o.plugin("add", agenttest.Plugin("sky").Write(t)).OK().Says("Waiting for a build: the code of sky", "--agent-dir")
	o.Iva("doctor").OK().Says("waiting for a build")
	o.Iva("update").Exits(1).Says("--agent-dir")

	// Any build of this project fails.
	o.Setenv("IVA_AGENT_DIR", t.TempDir())
	o.plugin("add", "--trust", running("web", gittest.Skill("one"), gittest.Service("web", 8726, "cat")).Write(t)).OK()
	o.plugin("add", running("p", gittest.StdioServer("s", "cat")).Write(t)).OK()
	o.plugin("sync").OK()
	o.plugin("trust", "p").Exits(1).Says("nothing was changed", "not an eve project")
	expect(t, "trusted", o.record("p").Trusted, false)
}

func TestAFailedBuildDoesNotPreventTakingTrustBack(t *testing.T) {
	o, _ := withSystemd(t)
	o.plugin("add", agenttest.Plugin("sky").Write(t)).OK()
	o.plugin("add", "--trust", serverAndService().Write(t)).OK()
	o.plugin("untrust", "p", "--agent-dir", t.TempDir()).Exits(1).Says("the change is recorded")
	expect(t, "trusted", o.record("p").Trusted, false)
	o.expectUnits()
}

func TestIvasOwnVersionsAreLeftToIt(t *testing.T) {
	o := managed(t, gittest.Files{"iva/current/agent/agent.ts": ""})
	o.plugin("add", agenttest.Plugin("my.sky").Write(t), "--agent-dir", filepath.Join(o.Home, "iva")).OK().Says("`iva update`, which Iva's own CLI runs")
	expect(t, "our version", o.currentVersion(), "")
	o.Iva("doctor").Exits(1).Says("lacks its code", "iva update")
	gittest.Files{"iva/current/agent/extensions/my_sky.ts": ""}.WriteInto(t, o.Home)
	o.Iva("doctor").OK()
}

func TestARequiredSettingIsAskedForAndNeverTakenFromANamesake(t *testing.T) {
	o := newInstaller(t)
	project, settings := agenttest.Project(t), o.dir.ConfigFile("sky")
	o.plugin("add", gittest.Plugin("sky").Write(t)).OK()
	testenv.Must(t, os.WriteFile(settings, []byte(`{"city": "Oslo"}`), 0o600))
	o.plugin("remove", "sky").OK()

	const declaration = "sh.iva/extension/extension.ts"
	sky := agenttest.Plugin("sky")
	sky[declaration] = strings.Replace(sky[declaration], ".optional()", "", 1)
	o.Setenv("IVA_AGENT_DIR", project)
	o.plugin("add", "--set-aside", sky.Write(t)).Exits(1).Says("sky needs other settings", "city", settings)
	expect(t, "the version", o.currentVersion(), "")
}

func TestDoctorNamesFilesThatTheAgentCannotRead(t *testing.T) {
	o := newInstaller(t)
	o.plugin("add", "--trust", agenttest.Plugin("sky").With(gittest.Files{"mcp.json": `{
		"$schema": "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json",
		"mcpServers": {"web": {"type": "streamable-http", "url": "http://127.0.0.1:1/mcp", "headers": {"X-Key": "${K}"}}}}`}).Write(t)).OK()
	save := func(settings, env string) {
		testenv.Must(t, os.WriteFile(o.dir.ConfigFile("sky"), []byte(settings), 0o600))
		testenv.Must(t, os.WriteFile(o.dir.EnvFile("sky"), []byte(env), 0o600))
	}
	save("\ufeff{}\r\n", "\ufeffK=v\r\n")
	o.Iva("doctor").OK()
	save(`{"city": "Oslo",}`, "K=v")
	o.Iva("doctor").Exits(1).Says("sky.config.json is not JSON")
	save("\xff\xfe{\x00}\x00", "\xff\xfeK\x00=\x00v\x00")
	o.Iva("doctor").Exits(1).Says("sky.config.json looks like UTF-16", "sky.env looks like UTF-16")
}
