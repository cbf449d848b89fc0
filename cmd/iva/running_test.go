package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

const (
	proxyUnit   = "iva-mcp-p-s.service"
	serviceUnit = "iva-plugin-p-web.service"
	question    = "Start these processes on this machine? [y/N]"
)

// unshareProxyPort moves p/s to a port of the kernel's choosing, since every test's data folder counts from 8730.
func (o owner) unshareProxyPort() {
	spare, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(o.t, err)
	defer spare.Close()
	testenv.Must(o.t, o.dir.Change(o.t.Context(), func(string) {}, func(change *datadir.Change) error {
		change.State.Find("p").MCP["s"] = datadir.Port{Port: spare.Addr().(*net.TCPAddr).Port}
		return nil
	}))
}

func withSystemd(t *testing.T) (owner, *clitest.Systemctl) {
	o, systemctl := newInstaller(t), clitest.NewSystemctl(t)
	o.Setenv("PATH", systemctl.Folder+":"+os.Getenv("PATH"))
	return o, systemctl
}

func mcpFile(servers string) gittest.Files {
	return gittest.Files{"mcp.json": `{"$schema": "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json", "mcpServers": {` + servers + `}}`}
}

func running(name string, parts ...gittest.Files) gittest.Files {
	files := gittest.Manifest(name, "1.0.0", "sh.iva")
	for _, part := range parts {
		files = files.With(part)
	}
	return files
}

func serverAndService() gittest.Files {
	return running("p", gittest.StdioServer("s", "cat", "two words"), gittest.Service("web", 8726, "sleep", "100"))
}

func (o owner) units() (names []string) {
	for name := range filesIn(o.t, filepath.Join(o.Home, ".config/systemd/user")) {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

func (o owner) expectUnits(want ...string) {
	o.t.Helper()
	expect(o.t, "the units", fmt.Sprint(o.units()), fmt.Sprint(want))
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never: %s", what)
		}
	}
}

func TestUnitsFollowBothSwitches(t *testing.T) {
	o, systemctl := withSystemd(t)
	o.plugin("add", serverAndService().Write(t)).OK().Says("mcp s: cat 'two words'", "service web: sleep 100", question, "iva plugin trust p")
	expect(t, "trusted", o.record("p").Trusted, false)
	systemctl.Expect()

	o.plugin("trust", "p").OK().Says("cat 'two words'", "started "+proxyUnit, "started "+serviceUnit)
	systemctl.Expect("daemon-reload", "enable "+proxyUnit, "restart "+proxyUnit, "enable "+serviceUnit, "restart "+serviceUnit)
	given, token := o.record("p"), filesIn(t, o.dir.PluginData("p"))["mcp-s.token"]
	info, err := os.Stat(o.dir.TokenFile("p", "s"))
	testenv.Must(t, err)
	expect(t, "the token's mode and size", fmt.Sprint(info.Mode(), info.Size()), "-rw------- 65")

	o.plugin("sync").OK()
	o.plugin("add", gittest.Plugin("skills").Write(t)).OK().Omits(question)
	systemctl.Expect()
	for _, pair := range [][2]string{{"disable", "enable"}, {"untrust", "trust"}} {
		o.plugin(pair[0], "p").OK().Says("stopped and removed " + proxyUnit)
		o.expectUnits()
		o.plugin("proxy", "p", "s").Exits(1).Says("iva plugin " + pair[1] + " p")
		o.plugin(pair[1], "p").OK()
		o.expectUnits(proxyUnit, serviceUnit)
	}
	expect(t, "the ports", fmt.Sprint(o.record("p").MCP, o.record("p").Services), fmt.Sprint(given.MCP, given.Services))
	expect(t, "the token", filesIn(t, o.dir.PluginData("p"))["mcp-s.token"], token)

	o.write(gittest.Files{"custom/plugins/p.env": "KEY=new"})
	o.plugin("sync").OK().Says("restarted " + proxyUnit).Omits(serviceUnit)
	o.plugin("remove", "p").OK()
	o.expectUnits()
}

func TestWrittenUnitsPassSystemdAnalyze(t *testing.T) {
	analyze := clitest.Program(t, "systemd-analyze")
	o, _ := withSystemd(t)
	o.Setenv("IVA_DATA_DIR", filepath.Join(o.Home, "my \"data\" 100% $HOME\nhere"))
	o.Setenv("XDG_RUNTIME_DIR", t.TempDir())
	o.plugin("add", "--trust", serverAndService().Write(t)).OK()
	o.Run(analyze, "--user", "--man=no", "verify", proxyUnit, serviceUnit).OK().Omits("iva-")
	o.plugin("untrust", "p").OK()
	o.expectUnits()
}

func TestOnlyATypedYesTrusts(t *testing.T) {
	script := clitest.Program(t, "script")
	o := newInstaller(t)
	for answer, want := range map[string]bool{"y\n": true, " YES\n": true, "\n": false, "yeah, no\n": false} {
		add := clitest.Binary(t, clitest.Iva) + " plugin add " + serverAndService().Write(t)
		o.WithInput(answer).Run(script, "-qec", add, os.DevNull).OK().Says(question)
		expect(t, "trusted after "+answer, o.record("p").Trusted, want)
		o.erase(o.DataDir)
	}
	o.WithInput("y\n").Iva("plugin", "add", serverAndService().Write(t)).OK()
	expect(t, "trusted through a pipe", o.record("p").Trusted, false)
}

func TestAnUpdateAsksAgainForWhatIsNew(t *testing.T) {
	const servers = `"s": {"type": "stdio", "command": "cat", "args": ["a"], "env": {"K": "v"}},
		"far": {"type": "streamable-http", "url": "https://one.example/mcp", "headers": {"Authorization": "Bearer ${KEY}"}}`
	o, _ := withSystemd(t)
	folder := running("p", mcpFile(servers)).Write(t)
	o.plugin("add", "--trust", folder).OK().Says("K=v cat a", "connects to https://one.example, sending KEY").Omits(question)
	before := o.record("p").Digest
	for old, now := range map[string]string{
		`"cat"`: `"tac"`, `["a"]`: `["a", ""]`, `"v"`: `"w"`, `"args"`: `"cwd": "${PLUGIN_DATA}", "args"`, "one.example": "two.example", "${KEY}": "${OTHER}",
	} {
		mcpFile(strings.Replace(servers, old, now, 1)).WriteInto(t, folder)
		o.plugin("update", "--dry-run").OK().Says("would run").Omits(question)
		o.plugin("update").Exits(1).Says(question, "the old version stays", "--trust")
		expect(t, "the digest", o.record("p").Digest, before)
	}
	mcpFile(strings.Replace(servers, "/mcp", "/v2", 1)).WriteInto(t, folder)
	o.plugin("update").OK().Says("restarted " + proxyUnit).Omits(question)

	gittest.StdioServer("t", "tac").WriteInto(t, folder)
	o.plugin("update", "--trust").OK().Says("mcp t: tac", "removed "+proxyUnit, "started iva-mcp-p-t.service")

	gittest.StdioServer("t", "rev").WriteInto(t, folder)
	o.erase(o.dir.Plugin("p"))
	o.plugin("sync").OK().Says("mcp t: rev", "untrusted")
	expect(t, "trusted after other files were restored", o.record("p").Trusted, false)
	o.expectUnits()
}

func TestPortsAreNeverTakenOnes(t *testing.T) {
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	defer busy.Close()
	wish := busy.Addr().(*net.TCPAddr).Port
	o := newInstaller(t)
	seen := map[int]bool{wish: true, 8723: true, 8724: true}
	for _, name := range []string{"a", "b"} {
		files := running(name, gittest.StdioServer("s", "cat"), gittest.Service("busy", wish, "cat"), gittest.Service("ivas", 8723, "cat"))
		o.plugin("add", "--trust", files.Write(t)).OK().Says("no systemd")
		o.plugin("untrust", name).OK()
		record := o.record(name)
		for least, port := range map[int]int{8730: record.MCP["s"].Port, wish: record.Services["busy"].Port, 8725: record.Services["ivas"].Port} {
			if seen[port] || port < least {
				t.Errorf("%s got %d, counting from %d", name, port, least)
			}
			seen[port] = true
		}
	}
	o.expectUnits()
}

func TestClashingNamesAreRefused(t *testing.T) {
	o, _ := withSystemd(t)
	first := running("a-b", gittest.StdioServer("c", "cat")).Write(t)
	o.plugin("add", "--trust", first).OK()
	second := running("a", gittest.StdioServer("b-c", "cat")).Write(t)
	o.plugin("add", "--trust", second).Exits(1).Says("iva-mcp-a-b-c.service is taken by the plugin a-b")
	o.plugin("add", second).OK()
	o.plugin("trust", "a").Exits(1)
	expect(t, "trusted", o.record("a").Trusted, false)
	o.plugin("add", "--trust", running("a.b", gittest.StdioServer("C", "cat")).Write(t)).Exits(1).Says("the connection mcp-a-b--c")

	o.Setenv("IVA_DATA_DIR", t.TempDir())
	o.plugin("add", "--trust", first).Exits(1).Says("belongs to the data folder " + o.DataDir)
	o.plugin("sync").OK()
	o.expectUnits("iva-mcp-a-b-c.service")
}

func TestAUnitThatFailsKeepsTheState(t *testing.T) {
	o, systemctl := withSystemd(t)
	allow := systemctl.Refuse("restart " + serviceUnit)
	o.plugin("add", "--trust", serverAndService().Write(t)).Exits(1).Says("p installed", serviceUnit+": exit status 1").Omits("not installed")
	o.Iva("doctor").Exits(1).Says(serviceUnit+" is not active", "iva plugin sync")
	allow()
	o.plugin("sync").OK().Says("restarted " + serviceUnit)
	o.Iva("doctor").Omits("not active")
}

func TestDoctorNamesWhatIsMissing(t *testing.T) {
	o, _ := withSystemd(t)
	o.plugin("add", "--trust", running("p", mcpFile(`"s": {"type": "stdio", "command": "cat"},
		"far": {"type": "sse", "url": "https://one.example", "headers": {"X-Key": "${KEY}"}}`)).Write(t)).OK()
	o.unshareProxyPort()
	o.Iva("doctor").Exits(1).Says("needs KEY", "the proxy of s does not answer")
	o.write(gittest.Files{"custom/plugins/p.env": "KEY=1\r\n"})
	o.Start(clitest.Iva, "plugin", "proxy", "p", "s").WaitFor("listening on")
	o.Iva("doctor").OK()
	o.plugin("run").Exits(1).Says("systemd already runs p/s")
	o.plugin("add", "--trust", running("q", gittest.StdioServer("s", "no-such-program")).Write(t)).OK().Says("not on PATH")
	o.Iva("doctor").Exits(1).Says("not on PATH")
}

func TestProcessesGetExactlyTheirEnvironment(t *testing.T) {
	o := newInstaller(t)
	o.Setenv("TELEGRAM_TOKEN", "the agent's")
	server := mcpFile(`"s": {"type": "stdio", "command": "env", "cwd": "${PLUGIN_DATA}/work", "env": {"BOTH": "${PLUGIN_DATA}/${OTHER}"}}`)
	o.plugin("add", "--trust", running("p", server, gittest.Service("web", 8726, "env")).Write(t)).OK()
	o.write(gittest.Files{"custom/plugins/p.env": "BOTH=loses\nOWN=$TELEGRAM_TOKEN\nPLUGIN_ROOT=loses\n"})
	o.unshareProxyPort()
	run := o.Start(clitest.Iva, "plugin", "run", "p")
	run.WaitFor(`p/s \(mcp\): finished`)
	run.WaitFor(`p/web: finished`)
	o.write(gittest.Files{"custom/plugins/p.env": "AN_EDIT=1\n"})
	run.WaitFor(`AN_EDIT=1`)
	firstRun, _, _ := strings.Cut(run.Stop().OK().Stdout, "AN_EDIT")
	printed := map[string][]string{}
	for line := range strings.Lines(firstRun) {
		if label, variable, _ := strings.Cut(strings.TrimSpace(line), " | "); strings.Contains(variable, "=") {
			printed[label] = append(printed[label], variable)
		}
	}
	path, data, root := "PATH="+os.Getenv("PATH"), "PLUGIN_DATA="+o.dir.PluginData("p"), "PLUGIN_ROOT="+o.dir.Plugin("p")
	expect(t, "the server's environment", fmt.Sprint(printed["p/s (mcp)"]),
		fmt.Sprint([]string{"BOTH=" + o.dir.PluginData("p") + "/${OTHER}", "HOME=" + o.Home, "OWN=$TELEGRAM_TOKEN", path, data, root}))
	expect(t, "the service's environment", fmt.Sprint(printed["p/web"]),
		fmt.Sprint([]string{"IVA_DATA_DIR=" + o.DataDir, fmt.Sprint("IVA_SERVICE_PORT=", o.record("p").Services["web"].Port), path, data, root}))
}

func isGone(pid string) bool {
	number, _ := strconv.Atoi(pid)
	return syscall.Kill(number, 0) != nil
}

func TestRunRestartsFailuresAndFollowsTheState(t *testing.T) {
	o := newInstaller(t)
	const failsOnce = `cd "$PLUGIN_DATA"; [ -e ran ] || { touch ran; exit 3; }; sleep 100 & echo "grandchild $!"; wait`
	run := o.Start(clitest.Iva, "plugin", "run")
	run.WaitFor("Nothing to run")
	o.plugin("add", "--trust", running("p", gittest.Service("web", 8726, "sh", "-c", failsOnce)).Write(t)).OK()
	run.WaitFor("exit status 3; restarting")
	grandchild := run.WaitFor(`grandchild (\d+)`)
	o.plugin("untrust", "p").OK()
	run.WaitFor("p/web: stopped")
	expect(t, "the grandchild is gone", isGone(grandchild), true)
	run.Stop().OK()
	o.plugin("run", "p").Exits(1).Says("untrusted")
}

func TestTheProxyLeavesNoChildHoweverItEnds(t *testing.T) {
	o := newInstaller(t)
	o.plugin("add", "--trust", running("p", gittest.StdioServer("s", "sh", "-c", `sleep 100 & echo "grandchild $!" >&2; wait`)).Write(t)).OK()
	o.unshareProxyPort()
	for _, end := range []func(*clitest.Process){
		func(p *clitest.Process) { p.Signal(syscall.SIGKILL) },
		func(p *clitest.Process) { p.Stop().OK() },
		func(p *clitest.Process) { o.plugin("untrust", "p").OK(); p.Wait().OK().Says("untrusted") },
	} {
		proxy := o.Start(clitest.Iva, "plugin", "proxy", "p", "s")
		grandchild := proxy.WaitFor(`grandchild (\d+)`)
		o.plugin("proxy", "p", "s").Exits(1).Says("already running")
		end(proxy)
		eventually(t, "the grandchild ends", func() bool { return isGone(grandchild) })
	}
}

func TestTheOfficialClientCallsServerEverythingThroughRun(t *testing.T) {
	clitest.Node(t, 20)
	script := filepath.Join(clitest.NodePackage(t, "@modelcontextprotocol/server-everything"), "dist", "index.js")
	o := newInstaller(t)
	o.plugin("add", "--trust", running("p", gittest.StdioServer("s", "node", script)).Write(t)).OK()
	o.unshareProxyPort()
	o.Iva("doctor").Exits(1).Says("no systemd", "iva plugin run")
	run := o.Start(clitest.Iva, "plugin", "run")
	defer run.Stop()
	token := strings.TrimSpace(filesIn(t, o.dir.PluginData("p"))["mcp-s.token"])
	transport := &mcp.StreamableClientTransport{Endpoint: run.WaitFor(`listening on (\S+)`), HTTPClient: clitest.Bearer(token)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	testenv.Must(t, err)
	defer session.Close()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "echo", Arguments: map[string]string{"message": "hi"}})
	testenv.Must(t, err)
	expect(t, "the answer", result.Content[0].(*mcp.TextContent).Text, "Echo: hi")
	o.Iva("doctor").OK()
}
