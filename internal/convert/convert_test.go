package convert_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/convert"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify"
)

const (
	codexManifest = ".codex-plugin/plugin.json"
	hooks         = `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "true"}]}]}}`
	command       = "---\ndescription: Deploys.\n---\nDeploy.\n"
)

func skill(name string) string { return "---\nname: " + name + "\ndescription: Use it.\n---\n" }

func convertFolder(t *testing.T, folder string, options convert.Options) convert.Outcome {
	t.Helper()
	outcomes, err := convert.Folder(folder, options)
	if err != nil || len(outcomes) != 1 {
		t.Fatalf("%+v, %v", outcomes, err)
	}
	return outcomes[0]
}

func loaded(t *testing.T, files fs.FS, client verify.Client) *verify.Definition {
	t.Helper()
	definition, err := verify.Load(files, verify.Request{Dir: "."}, client)
	if err != nil {
		t.Fatal(err)
	}
	return definition
}

func TestBothClientsLoadWhatWasConverted(t *testing.T) {
	folder := gittest.Files{
		".claude-plugin/plugin.json": `{"name": "a", "version": "2.0.0", "author": "Us", "repository": {"url": "https://example.com/a"}}`,
		"skills/a/SKILL.md":          skill("a"),
		"bin/run":                    gittest.Executable("#!/bin/sh\n"),
		"hooks/hooks.json":           hooks,
		".mcp.json": `{"local": {"command": "${CLAUDE_PLUGIN_ROOT}/bin/run", "args": ["${CLAUDE_PLUGIN_DATA}/db"], "cwd": ".",
			"env": {"KEY": "${KEY}", "MODE": "${MODE:-fast}"}}, "remote": {"type": "http", "url": "https://example.com/mcp"}}`,
	}.Write(t)
	outcome := convertFolder(t, folder, convert.Options{})
	if lacks := strings.Join(outcome.IvaLacks, ";"); outcome.Status != convert.Converted || !strings.Contains(lacks, "hooks") || !strings.Contains(lacks, "KEY") {
		t.Fatalf("%+v", outcome)
	}
	inIva := loaded(t, os.DirFS(folder), verify.Iva)
	if got := inIva.Contents().Summary(); got != "skills: a; mcp: local, remote" || inIva.Version != "2.0.0" {
		t.Fatalf("Iva loads %s of %+v", got, inIva)
	}
	if s := inIva.Servers[0]; s.Command != "./bin/run" || s.Args[0] != "${PLUGIN_DATA}/db" || len(s.Env) != 1 || s.Env["MODE"] != "fast" {
		t.Errorf("the server became %+v", s)
	}
	if inCodex := loaded(t, os.DirFS(folder), verify.Codex); len(inCodex.Hooks) != 1 || len(inCodex.Servers) != 2 {
		t.Errorf("Codex loads %+v", inCodex)
	}
	if again := convertFolder(t, folder, convert.Options{}); again.Status != convert.Portable {
		t.Errorf("a second run: %+v", again)
	}
}

func TestNothingIsWrittenWhereCodexWouldLose(t *testing.T) {
	for loss, files := range map[string]gittest.Files{
		"the skill in skills/group/deep":      {"skills/group/deep/SKILL.md": skill("deep")},
		"the command commands/deploy.md":      {"commands/deploy.md": command},
		"the user's folder":                   {".mcp.json": `{"s": {"command": "npx", "args": ["files", "."]}}`},
		"the MCP server s":                    {".mcp.json": `{"s": {"url": "http://example.com"}}`},
		"the setting oauth of the MCP server": {".mcp.json": `{"s": {"url": "https://example.com", "oauth": {}}}`},
	} {
		folder := gittest.LegacyPlugin("a").With(files).Write(t)
		outcome := convertFolder(t, folder, convert.Options{})
		written, _ := filepath.Glob(filepath.Join(folder, "[mp]*.json"))
		if outcome.Status != convert.Refused || len(outcome.CodexLoses) != 1 || !strings.HasPrefix(outcome.CodexLoses[0], loss) || written != nil {
			t.Errorf("%s: %+v, wrote %v", loss, outcome, written)
		}
		convertFolder(t, folder, convert.Options{AllowLoss: true})
		loaded(t, os.DirFS(folder), verify.Iva)
	}
}

func TestRefusalsAndDryRunsChangeNoByte(t *testing.T) {
	for reason, files := range map[string]gittest.Files{
		"another tool":        gittest.LegacyPlugin("a").With(gittest.Files{"plugin.json": `{"id": "theirs"}`}),
		"Agent Plugins allow": {codexManifest: `{"name": "My_Plugin"}`},
		"symlink":             gittest.LegacyPlugin("a").With(gittest.Files{"link": gittest.Symlink("skills")}),
		"no manifest":         {"README": ""},
		"":                    gittest.LegacyPlugin("a"),
	} {
		folder := files.Write(t)
		before, _ := tree.Hash(os.DirFS(folder), ".")
		outcome := convertFolder(t, folder, convert.Options{AllowLoss: true, DryRun: reason == ""})
		if after, _ := tree.Hash(os.DirFS(folder), "."); after != before || !strings.Contains(outcome.Reason, reason) {
			t.Errorf("%s: %+v, changed: %t", reason, outcome, after != before)
		}
	}
}

func TestForIvaGathersSkillsAndNamesTheRest(t *testing.T) {
	files := gittest.Files{
		codexManifest:            `{"name": "a", "skills": ["./skills", "./extra"]}`,
		"plugin.json":            `{"id": "theirs"}`,
		"skills/top/SKILL.md":    "---\r\ndescription: No name.\r\n---\r\n",
		"skills/x/deep/SKILL.md": skill("deep"),
		"skills/x/deep/run.sh":   gittest.Executable("#!/bin/sh\n"),
		"extra/deep/SKILL.md":    skill("deep"),
		"commands/deploy.md":     command,
		"README.md":              "Read me.",
		"CLAUDE.md":              gittest.Symlink("README.md"),
		"secrets":                gittest.Symlink("../../secrets"),
	}.FS()
	converted, left, err := convert.ForIva(files, nil)
	if err != nil {
		t.Fatal(err)
	}
	if got := loaded(t, converted, verify.Iva).Contents().Summary(); got != "skills: deep, top, x-deep" {
		t.Errorf("Iva loads %s", got)
	}
	if want := []string{"the command commands/deploy.md", "the link secrets", "the original plugin.json"}; !slices.Equal(left, want) {
		t.Errorf("left %q, want %q", left, want)
	}
	script, _ := fs.Glob(converted, "skills/*/run.sh")
	info, err := fs.Stat(converted, script[0])
	if text, _ := fs.ReadFile(converted, "CLAUDE.md"); err != nil || !tree.IsExecutable(info.Mode()) || string(text) != "Read me." {
		t.Errorf("the script is %v, %v; the link reads %q", info, err, text)
	}
	again, _, _ := convert.ForIva(files, nil)
	first, _ := tree.Digest(converted)
	if second, err := tree.Digest(again); err != nil || first != second {
		t.Errorf("two conversions differ: %v", err)
	}
}

func TestCuresOnlyAMissingPortableManifest(t *testing.T) {
	files := gittest.List("acme", gittest.Local("good", "./good"), gittest.Local("other", "./good"), gittest.Local("Bad_Name", "./bad"),
		gittest.Local("portable", "./portable")).
		With(gittest.LegacyPlugin("good").Under("good"), gittest.LegacyPlugin("Bad_Name").Under("bad"), gittest.Plugin("portable").Under("portable")).FS()
	list, err := verify.ReadList(files, verify.Origin{})
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range list.Entries {
		plugins, err := verify.Inspect(files, []verify.Request{{Dir: entry.Target.Path, Entry: entry}})
		if err != nil {
			t.Fatal(err)
		}
		result := list.Judge(entry, verify.Found{Place: verify.Place{Dir: entry.Target.Path}, Plugin: plugins[0]})
		if got := convert.Cures(result); got != (entry.Name == "good") {
			t.Errorf("%s: cured %t", entry.Name, got)
		}
	}
}

func TestForIvaKeepsABearerTokenAndADisabledServerOff(t *testing.T) {
	converted, left, err := convert.ForIva(gittest.LegacyPlugin("a").With(gittest.Files{".mcp.json": `{
		"on": {"url": "https://example.com", "bearer_token_env_var": "TOKEN"}, "off": {"command": "x", "enabled": false}}`}).FS(), nil)
	if err != nil || !slices.Equal(left, []string{"the MCP server off"}) {
		t.Fatalf("left %q, %v", left, err)
	}
	if servers := loaded(t, converted, verify.Iva).Servers; len(servers) != 1 || servers[0].Headers["Authorization"] != "Bearer ${TOKEN}" {
		t.Errorf("Iva loads %+v", servers)
	}
}

func TestAnMCPFileThatIsAlreadyThereMustAgree(t *testing.T) {
	for argument, want := range map[string]convert.Status{"new": convert.Converted, "old": convert.Refused} {
		outcome := convertFolder(t, gittest.LegacyPlugin("a").With(gittest.Files{
			".mcp.json": `{"s": {"command": "npx", "args": ["new"]}}`,
			"mcp.json": `{"$schema": "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json",
				"mcpServers": {"s": {"type": "stdio", "command": "npx", "args": ["` + argument + `"]}}}`,
		}).Write(t), convert.Options{})
		if outcome.Status != want || !slices.Equal(outcome.Moved, []string{"s"}) {
			t.Errorf("%s: %+v", argument, outcome)
		}
	}
}

func TestHooksThatCodexFellBackOnCarryOver(t *testing.T) {
	folder := gittest.Files{codexManifest: `{"name": "a", "hooks": "hooks/hooks.json"}`, "hooks/hooks.json": hooks}.Write(t)
	if outcome := convertFolder(t, folder, convert.Options{}); outcome.Status != convert.Converted || len(loaded(t, os.DirFS(folder), verify.Codex).Hooks) != 1 {
		t.Errorf("%+v", outcome)
	}
}
