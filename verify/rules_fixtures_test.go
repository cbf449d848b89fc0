package verify_test

import (
	"fmt"
	"strings"

	"github.com/marketplace-index/marketplace-index/verify"
)

// fixture holds exactly one fault.
type fixture struct {
	rule     string
	severity verify.Severity
	// verdicts are the last entry's: Iva's, then Codex's.
	verdicts string
	files    files
	// at is the finding's file when no caret marks a position.
	at      string
	problem verify.ProblemKind
	// says is part of the message.
	says    string
	repairs bool
}

const (
	fails = verify.Error
	warns = verify.Warning
	notes = verify.Note
)

func many(count int, pattern string) files {
	all := files{}
	for i := range count {
		all[fmt.Sprintf(pattern, i)] = ""
	}
	return all
}

func listText(text string) files { return portable("").with(files{listFile: text}) }

func remote(fields string) files { return from(`{"source": "url", "path": "a", ` + fields + `}`) }

func listFixtures() []fixture {
	const plugins, url = `"plugins": [` + goodEntry + `]`, `"url": "https://git.test/x.git", `
	return []fixture{
		{rule: "list-json", severity: fails, verdicts: "no no", says: "trailing comma", repairs: true, files: listText(object(`"name": "acme"`, plugins+"‸,"))},
		{rule: "list-json", severity: fails, verdicts: "no no", says: "comments", files: listText("{\n ‸// ours\n\"name\": \"acme\", " + plugins + "}")},
		{rule: "list-json", severity: fails, verdicts: "no no", says: "ends too early", files: listText(`{"name": "acme", "plugins": [` + goodEntry + `, {"name": "b"‸`)},
		{rule: "list-json", severity: fails, says: "UTF-16", files: listText("‸\xff\xfe{\x00}\x00")},
		{rule: "list-json", severity: fails, verdicts: "yes no", says: "UTF-8", files: listText(object(`"name": "acme"`, "\"description\": ‸\"caf\xe9\"", plugins))},
		{rule: "list-shape", severity: fails, verdicts: "no no", says: `"name" is missing`, files: listText("‸" + object(plugins))},
		{rule: "list-shape", severity: fails, says: "did you mean", repairs: true, files: listText(object(`"name": "acme"`, `‸"plugin": []`))},
		{rule: "list-shape", severity: fails, verdicts: "yes no", says: "repeated", files: listText(object(`"name": "x"`, `‸"name": "acme"`, plugins))},
		{rule: "list-shape", severity: fails, verdicts: "yes no", files: listText(object(`"name": "acme"`, `"interface": {"displayName": ‸5}`, plugins))},
		{rule: "list-name", severity: fails, verdicts: "yes no", files: listText(object(`"name": ‸"acme.dev"`, plugins))},
		{rule: "list-name", severity: fails, verdicts: "no yes", files: listText(object(`"name": ‸"_acme"`, plugins))},
		{rule: "list-name-reserved", severity: fails, verdicts: "yes no", files: listText(object(`"name": ‸"openai-curated"`, plugins))},
		{rule: "list-unreadable", severity: fails, at: listFile, files: listText(link + "../../../elsewhere.json")},
		{rule: "entry-shape", severity: fails, verdicts: "no no", files: entry(`‸"a"`)},
		{rule: "entry-shape", severity: fails, verdicts: "no no", files: entry(`‸{"source": "./a"}`)},
		{rule: "entry-shape", severity: fails, verdicts: "no no", repairs: true, files: entry(`{"name": "a", ‸"soruce": "./a"}`)},
		{rule: "entry-shape", severity: fails, verdicts: "yes no", files: entry(`{"name": "a", "source": "./a", "category": ‸["x"]}`)},
		{rule: "entry-name", severity: fails, verdicts: "no no", files: entry(`{"name": ‸"Имя плагина", "source": "./a"}`)},
		{rule: "entry-duplicate", severity: fails, verdicts: "no no", files: entry(goodEntry + `, {"name": ‸"a", "source": "./a"}`)},
		{rule: "policy-invalid", severity: fails, verdicts: "yes no", repairs: true, files: entry(`{"name": "a", "source": "./a", "policy": {"installation": ‸"available"}}`)},
		{rule: "policy-invalid", severity: fails, verdicts: "yes no", files: entry(`{"name": "a", "source": "./a", "policy": ‸null}`)},
		{rule: "policy-invalid", severity: fails, verdicts: "yes no", files: entry(`{"name": "a", "source": "./a", "policy": {"products": ["codex", ‸"iva"]}}`)},
		{rule: "policy-unavailable", severity: warns, verdicts: "yes no", files: entry(`{"name": "a", "source": "./a", "policy": {"installation": ‸"NOT_AVAILABLE"}}`)},
		{rule: "policy-unavailable", severity: warns, verdicts: "yes no", files: entry(`{"name": "a", "source": "./a", "policy": {"products": ‸[]}}`)},
		{rule: "source-invalid", severity: fails, verdicts: "no no", files: from(`‸null`)},
		{rule: "source-invalid", severity: fails, verdicts: "no no", files: from(`‸{"path": "./a"}`)},
		{rule: "source-invalid", severity: fails, verdicts: "no no", files: from(`‸{"source": "git-subdir", "url": "https://git.test/x"}`)},
		{rule: "source-invalid", severity: fails, verdicts: "no no", files: remote(url + `"ref": ‸5`)},
		{rule: "source-type", severity: fails, verdicts: "no no", repairs: true, files: from(`{"source": ‸"Local", "path": "./a"}`)},
		{rule: "source-type", severity: fails, verdicts: "no no", files: from(`{"source": ‸"archive", "url": "https://git.test/x.zip"}`)},
		{rule: "source-path", severity: fails, verdicts: "yes no", repairs: true, files: from(`‸"a"`)},
		{rule: "source-path", severity: fails, verdicts: "yes no", repairs: true, files: from(`‸".//a"`)},
		{rule: "source-path", severity: fails, verdicts: "no no", repairs: true, files: from(`‸".\\a"`)},
		{rule: "source-path", severity: fails, verdicts: "no no", says: "..", files: from(`‸"./x/../a"`)},
		{rule: "source-path", severity: fails, verdicts: "no no", says: "absolute", files: from(`{"source": "local", "path": ‸"/a"}`)},
		{rule: "source-path", severity: fails, verdicts: "no no", says: "URL", files: from(`‸"https://git.test/x"`)},
		{rule: "source-url", severity: fails, verdicts: "no no", files: remote(`"url": ‸"git://git.test/x"`)},
		{rule: "source-url", severity: fails, verdicts: "no yes", files: remote(`"url": ‸"http://git.test/x", ` + pin)},
		{rule: "source-url", severity: fails, verdicts: "yes no", files: remote(`"url": ‸"me@git.test:x", ` + pin)},
		{rule: "source-url", severity: fails, verdicts: "no yes", repairs: true, files: remote(`"url": ‸"acme/x", ` + pin)},
		{rule: "source-url", severity: fails, verdicts: "yes no", repairs: true, files: remote(`"url": ‸"https://github.com/acme/x/", ` + pin)},
		{rule: "source-npm", severity: fails, verdicts: "no no", files: from(`{"source": "npm", "package": ‸"x@1.0.0"}`)},
		{rule: "source-npm", severity: fails, verdicts: "no no", files: from(`{"source": "npm", "package": "@a/x", "registry": ‸"http://npm.test"}`)},
		{rule: "source-pin", severity: fails, verdicts: "no no", files: remote(url + `"sha": ‸"0123abc"`)},
		{rule: "source-pin", severity: fails, verdicts: "no no", files: remote(url + `"ref": ‸"--upload-pack=x y"`)},
		{rule: "source-unpinned", severity: warns, verdicts: "yes yes", files: from(`‸{"source": "git-subdir", "path": "a", ` + url + `"ref": "main"}`)},
		{rule: "source-credentials", severity: fails, verdicts: "yes yes", files: remote(`"url": ‸"https://me:hunter2@git.test/x", ` + pin)},
		{rule: "source-outside", severity: fails, verdicts: "no unknown", files: remote(`"url": ‸"file:///srv/x"`)},
		{rule: "source-outside", severity: fails, verdicts: "no unknown", files: listOf(`{"name": "a", "source": ‸"./a"}`).with(files{"a": link + "../a"})},
		{rule: "source-missing", severity: fails, verdicts: "no no", files: listOf(`{"name": "a", "source": ‸"a"}`)},
		{rule: "source-missing", severity: fails, verdicts: "no no", says: "file", files: listOf(`{"name": "a", "source": ‸"./a"}`).with(files{"a": ""})},
		{rule: "source-missing", severity: fails, verdicts: "no no", problem: verify.Missing, files: from(`‸{"source": "url", "path": "a", ` + url + pin + `}`)},
		{rule: "source-submodule", severity: fails, verdicts: "no yes", files: listOf(`{"name": "a", "source": ‸"./a", "category": "x"}`).with(files{"a": submodule})},
		{rule: "source-symlink", severity: fails, verdicts: "yes no", files: from(`{"source": "url", "path": ‸"b", ` + url + pin + `}`).with(files{"b": link + "a"})},
		{rule: "source-refused", severity: warns, verdicts: "no unknown", problem: verify.Refused, files: from(`‸{"source": "url", ` + url + pin + `}`)},
		{rule: "source-unchecked", severity: warns, verdicts: "unknown unknown", problem: verify.Unreachable, files: from(`‸{"source": "url", ` + url + pin + `}`)},
		{rule: "path-case", severity: fails, verdicts: "no no", repairs: true, files: from(`‸"./A"`)},
		{rule: "name-mismatch", severity: fails, verdicts: "no no", says: `"a"`, files: entry(`{"name": ‸"b", "source": "./a"}`)},
		{rule: "name-mismatch", severity: fails, verdicts: "no no", says: "no name", files: listOf(`{"name": ‸"b", "source": "./a"}`).with(files{"a/.codex-plugin/plugin.json": "{}"})},
		{rule: "iva-cli", severity: warns, verdicts: "yes yes", files: listOf(`{"name": "a", "source": ‸"./"}`).with(files{"plugin.json": object(schemaKey, `"name": "a"`)})},
		{rule: "mistyped-key", severity: warns, verdicts: "yes yes", says: `"policy"`, files: entry(`{"name": "a", "source": "./a", ‸"polcy": {}}`)},
		{rule: "mistyped-key", severity: warns, verdicts: "no yes", repairs: true, files: legacy(`‸"mcp_servers": {}`)},
		{rule: "repeated-key", severity: warns, verdicts: "yes yes", files: portable(`‸"name": "a"`)},
	}
}

func manifestFixtures() []fixture {
	const root, codex = "a/plugin.json", "a/.codex-plugin/plugin.json"
	bare := listOf(goodEntry)
	standIn := func(keys string) files { return listOf(`{"name": "a", ` + keys + `}`).with(files{"a/README.md": ""}) }
	named := func(name string) files {
		return listOf(`{"name": "` + name + `", "source": "./a"}`).with(files{root: object(schemaKey, `"name": ‸"`+name+`"`, `"extensions": {"sh.iva": {}}`)})
	}
	return []fixture{
		{rule: "manifest-missing", severity: fails, verdicts: "no no", at: "a", files: bare.with(files{"a/README.md": ""})},
		{rule: "manifest-missing", severity: fails, verdicts: "no no", says: "$schema", files: bare.with(files{root: `‸{"name": "a"}`})},
		{rule: "manifest-missing", severity: fails, verdicts: "no no", at: root, files: legacy("").with(files{root: link + codex[2:]})},
		{rule: "manifest-missing", severity: fails, verdicts: "no no", at: codex, files: bare.with(files{"a/.codex-plugin": link + ".claude-plugin", "a/.claude-plugin/plugin.json": `{"name": "a"}`})},
		{rule: "manifest-missing", severity: fails, verdicts: "no no", at: "a/Plugin.json", files: bare.with(files{"a/Plugin.json": "{}"})},
		{rule: "manifest-not-portable", severity: notes, verdicts: "no yes", at: codex, files: legacy("")},
		{rule: "manifest-from-entry", severity: notes, verdicts: "no yes", files: standIn(`"source": ‸"./a", "strict": false`).with(files{"a/skills/s/SKILL.md": goodSkill})},
		{rule: "plugin-empty", severity: warns, verdicts: "no yes", files: standIn(`"source": ‸"./a", "category": "x"`)},
		{rule: "manifest-json", severity: fails, verdicts: "no no", repairs: true, files: portable(`"version": "1"‸,`)},
		{rule: "manifest-json", severity: fails, verdicts: "no yes", repairs: true, files: legacy("").with(portable(`"version": "1"‸,`))},
		{rule: "manifest-json", severity: fails, verdicts: "no no", says: "BOM", repairs: true, files: bare.with(files{codex: bom + `‸{"name": "a"}`})},
		{rule: "manifest-json", severity: fails, verdicts: "yes no", files: portable("").with(files{codex: `{"name": ‸}`})},
		{rule: "manifest-schema", severity: fails, verdicts: "no no", says: "draft", files: legacy("").with(files{root: object(`"$schema": ‸"https://agent-plugins.org/schemas/1.1.0/plugin.schema.json"`, `"name": "a"`)})},
		{rule: "manifest-schema", severity: fails, verdicts: "no no", repairs: true, files: bare.with(files{root: object(`"$schema": ‸"https://agent-plugins.org/schemas/1.0.0/plugin.schema.json#"`, `"name": "a"`)})},
		{rule: "manifest-field", severity: fails, verdicts: "no no", says: "an object, not a string", files: portable(`"author": ‸"me"`)},
		{rule: "manifest-field", severity: fails, verdicts: "no no", files: portable(`"author": {‸"github": "me"}`)},
		{rule: "manifest-field", severity: fails, verdicts: "no no", files: portable(`"description": ‸null`)},
		{rule: "manifest-field", severity: fails, verdicts: "no no", repairs: true, files: bare.with(files{root: object(schemaKey, `‸"Name": "a"`)})},
		{rule: "manifest-field", severity: fails, verdicts: "yes no", files: portable(`"extensions": {"com.openai": {"apps": ‸5}}`)},
		{rule: "manifest-field", severity: fails, verdicts: "no no", files: legacy(`"keywords": ["x", ‸1]`)},
		{rule: "manifest-field", severity: fails, verdicts: "no no", files: legacy(`‸"name": "a"`)},
		{rule: "manifest-field", severity: fails, verdicts: "no no", files: legacy(`"interface": {"capabilities": ‸"Read"}`)},
		{rule: "manifest-field", severity: fails, verdicts: "no no", files: legacy(`"interface": {"websiteURL": "x", ‸"websiteUrl": "x"}`)},
		{rule: "manifest-field", severity: fails, verdicts: "no no", files: standIn(`"source": "./a", "version": ‸1`).with(files{"a/skills/s/SKILL.md": goodSkill})},
		{rule: "manifest-name", severity: fails, verdicts: "no no", files: named("My_Plugin")},
		{rule: "manifest-name", severity: fails, verdicts: "no no", files: named("a--b")},
		{rule: "manifest-name", severity: fails, verdicts: "no yes", files: named("other.env")},
		{rule: "manifest-nameless", severity: warns, verdicts: "no yes", files: bare.with(files{codex: "‸{}"})},
		{rule: "manifest-version", severity: fails, verdicts: "no no", files: legacy(`"version": ‸"1.0 beta"`)},
		{rule: "manifest-version", severity: fails, verdicts: "no no", files: legacy(`"version": ‸" "`)},
		{rule: "manifest-ignored", severity: warns, verdicts: "yes yes", says: `"license"`, files: portable(`‸"licence": "MIT"`)},
		{rule: "manifest-ignored", severity: warns, verdicts: "yes yes", files: portable(`"extensions": ‸[]`)},
		{rule: "tree-limit", severity: fails, verdicts: "no yes", at: "a", files: portable("").with(many(2000, "a/%d"))},
		{rule: "tree-unchecked", severity: warns, verdicts: "no unknown", at: "a", files: legacy("").with(files{"a/" + strings.Repeat("d/", 64) + "f": ""})},
		{rule: "symlink", severity: fails, verdicts: "no yes", at: "a/CLAUDE.md", files: portable("").with(files{"a/CLAUDE.md": link + "plugin.json"})},
		{rule: "symlink", severity: fails, verdicts: "no yes", at: "a/own", files: legacy(`"skills": "./own/skills"`).with(files{"a/own": link + ".."})},
		{rule: "symlink-dropped", severity: warns, verdicts: "no yes", at: "a/CLAUDE.md", files: legacy("").with(files{"a/CLAUDE.md": link + "AGENTS.md"})},
		{rule: "part-path", severity: fails, verdicts: "no yes", repairs: true, files: legacy(`"skills": ‸"own"`).with(files{"a/own/s/SKILL.md": goodSkill})},
		{rule: "part-path", severity: fails, verdicts: "no yes", files: legacy(`"mcpServers": ‸["./x.json"]`)},
		{rule: "part-path-unused", severity: warns, verdicts: "no yes", repairs: true, files: legacy(`"skills": ‸"skills/"`).with(files{"a/skills/s/SKILL.md": goodSkill})},
		{rule: "part-path-unused", severity: warns, verdicts: "no yes", files: legacy(`"skills": ‸"./skills/"`)},
		{rule: "part-missing", severity: fails, verdicts: "no yes", files: legacy(`"hooks": [‸"./gone.json"]`)},
		{rule: "part-missing", severity: fails, verdicts: "no yes", repairs: true, files: legacy(`"skills": ‸"./skills"`).with(files{"a/Skills/s/SKILL.md": goodSkill})},
		{rule: "part-unread", severity: warns, verdicts: "yes yes", at: "a/hooks/hooks.json", files: portable("").with(files{"a/hooks/hooks.json": goodHooks})},
		{rule: "part-unread", severity: warns, verdicts: "no yes", at: "a/SKILL.md", files: legacy("").with(files{"a/SKILL.md": goodSkill})},
		{rule: "agents-unread", severity: notes, verdicts: "yes yes", at: "a/agents", files: portable("").with(files{"a/agents/x.md": ""})},
		{rule: "iva-undeclared", severity: fails, verdicts: "yes yes", files: portable(`"extensions": ‸{}`).with(files{"a/sh.iva/package.json": "{}"})},
		{rule: "iva-code", severity: fails, verdicts: "no yes", at: "a/sh.iva/package.json", files: portable(`"extensions": {"sh.iva": {}}`).with(files{"a/sh.iva/package.json": "{}"})},
		{rule: "iva-code", severity: fails, verdicts: "no yes", files: named("3d").with(files{"a/sh.iva/package.json": "{}", "a/sh.iva/tsconfig.json": "{}"})},
	}
}

func partFixtures() []fixture {
	const skill, stdio, http = "a/skills/s/SKILL.md", `"x": {"type": "stdio", `, `"x": {"type": "streamable-http", `
	const both, codexOnly = "yes yes", "no yes"
	inPortable := func(name, content string) files { return portable("").with(files{name: content}) }
	inLegacy := func(name, content string) files { return legacy("").with(files{name: content}) }
	return []fixture{
		{rule: "skill-frontmatter", severity: fails, verdicts: both, files: inPortable(skill, "‸# Title\n")},
		{rule: "skill-frontmatter", severity: fails, verdicts: both, repairs: true, files: inPortable(skill, bom+"‸"+goodSkill)},
		{rule: "skill-frontmatter", severity: fails, verdicts: codexOnly, files: inLegacy(skill, "---\nname: s\n‸description: [a, b]\n---\n")},
		{rule: "skill-field", severity: fails, verdicts: both, says: "name", files: inPortable(skill, "‸---\ndescription: d\n---\n")},
		{rule: "skill-field", severity: fails, verdicts: codexOnly, files: inLegacy(skill, "---\nname: s\n‸description: ''\n---\n")},
		{rule: "skill-field", severity: fails, verdicts: codexOnly, files: inLegacy(skill, "---\n‸name: "+strings.Repeat("я", 65)+"\ndescription: d\n---\n")},
		{rule: "skill-place", severity: fails, verdicts: both, at: "a/skills/x/s/SKILL.md", files: inPortable("a/skills/x/s/SKILL.md", goodSkill)},
		{rule: "skill-place", severity: fails, verdicts: codexOnly, at: "a/skills/s/skill.md", files: inLegacy("a/skills/s/skill.md", goodSkill)},
		{rule: "skill-hidden", severity: warns, verdicts: codexOnly, at: "a/skills/.s/SKILL.md", files: inLegacy("a/skills/.s/SKILL.md", goodSkill)},
		{rule: "skill-spec", severity: warns, verdicts: both, files: inPortable(skill, "---\n‸name: other\ndescription: d\n---\n")},
		{rule: "command-skipped", severity: warns, verdicts: codexOnly, files: inLegacy("a/commands/c.md", goodSkill+"Review ‸$ARGUMENTS\n")},
		{rule: "mcp-file", severity: fails, verdicts: both, files: inPortable("a/mcp.json", `‸{"mcpServers": {}}`)},
		{rule: "mcp-file", severity: fails, verdicts: both, files: inPortable("a/mcp.json", object(mcpSchema, `"mcpServers": {}`, `‸"inputs": []`))},
		{rule: "mcp-file", severity: fails, verdicts: codexOnly, repairs: true, files: inLegacy("a/.mcp.json", `{‸"mcp_servers": {"x": {"command": "x"}}}`)},
		{rule: "mcp-server", severity: fails, verdicts: both, says: "streamable-http", files: server(`"x": {"type": ‸"http", "url": "https://mcp.test"}`)},
		{rule: "mcp-server", severity: fails, verdicts: both, says: "one word", files: server(stdio + `"command": ‸"npx -y x"}`)},
		{rule: "mcp-server", severity: fails, verdicts: both, files: server(stdio + `"command": ‸"./../x"}`)},
		{rule: "mcp-server", severity: fails, verdicts: both, files: server(stdio + `"command": ‸"-x"}`)},
		{rule: "mcp-server", severity: fails, verdicts: both, repairs: true, files: server(stdio + `"command": ‸"${PLUGIN_ROOT}/x"}`).with(files{"a/x": executable})},
		{rule: "mcp-server", severity: fails, verdicts: both, files: server(stdio + `"command": "x", "cwd": ‸"${PLUGIN_DATA}/../x"}`)},
		{rule: "mcp-server", severity: fails, verdicts: both, says: "Start it with", files: server(stdio + `"command": "x", "cwd": ‸"."}`)},
		{rule: "mcp-server", severity: fails, verdicts: both, says: "client sets", files: server(stdio + `"command": "x", "env": {"PLUGIN_ROOT": ‸"/"}}`)},
		{rule: "mcp-server", severity: fails, verdicts: both, files: server(`‸"a b": {"type": "stdio", "command": "x"}`)},
		{rule: "mcp-server", severity: fails, verdicts: both, files: server(http + `"url": ‸"http://mcp.test"}`)},
		{rule: "mcp-server", severity: fails, verdicts: both, files: server(http + `"url": "http://[::1]/", "headers": {"A": "1", ‸"a": "2"}}`)},
		{rule: "mcp-server", severity: fails, verdicts: codexOnly, files: inLegacy("a/.mcp.json", `{"x": {"url": "https://mcp.test", "env": ‸{}}}`)},
		{rule: "mcp-server", severity: fails, verdicts: codexOnly, files: legacy(`"mcpServers": {‸"x": {}}`)},
		{rule: "mcp-sse", severity: fails, verdicts: both, files: server(`"x": {"type": ‸"sse", "url": "https://mcp.test"}`)},
		{rule: "connection-name", severity: warns, verdicts: both, files: server(`"a.b": {"type": "stdio", "command": "x"}, ‸"A_b": {"type": "stdio", "command": "x"}`)},
		{rule: "hooks-file", severity: fails, verdicts: codexOnly, files: inLegacy("a/hooks/hooks.json", `{‸"version": 1, "hooks": {}}`)},
		{rule: "hooks-file", severity: fails, verdicts: codexOnly, files: legacy(`"hooks": {‸"Stop": []}`)},
		{rule: "hook-skipped", severity: warns, verdicts: codexOnly, files: inLegacy("a/hooks/hooks.json", `{"hooks": {‸"Notification": []}}`)},
		{rule: "service", severity: fails, verdicts: both, says: "1024", files: service(`{"command": "x", "port": ‸80}`)},
		{rule: "service", severity: fails, verdicts: both, files: service(`{"command": ‸"./../x", "port": 8726}`)},
		{rule: "service", severity: fails, verdicts: both, files: service(`{"command": "x", "port": 8726, ‸"env": {}}`)},
		{rule: "program-missing", severity: warns, verdicts: both, files: service(`{"command": "node", "args": [‸"server.mjs"], "port": 8726}`)},
		{rule: "program-missing", severity: warns, verdicts: both, says: "Run", files: server(stdio + `"command": ‸"./run"}`).with(files{"a/Run": executable})},
		{rule: "program-not-executable", severity: warns, verdicts: both, repairs: true, files: server(stdio + `"command": ‸"./run"}`).with(files{"a/run": ""})},
		{rule: "program-not-executable", severity: warns, verdicts: codexOnly, repairs: true, files: inLegacy("a/run", "").with(files{
			"a/hooks/hooks.json": strings.Replace(goodHooks, `"true"`, `‸"\"${CLAUDE_PLUGIN_ROOT}/run\" now"`, 1),
		})},
		{rule: "literal-secret", severity: warns, verdicts: both, files: server(stdio + `"command": "x", "env": {"GH": ‸"` + token + `"}}`)},
	}
}

func repositoryFixtures() []fixture {
	const claude, owner = "a/.claude-plugin/plugin.json", `"owner": {"name": "Acme"}`
	second := func(members ...string) files {
		return portable(`"version": "1"`).with(files{claudeList: object(members...)})
	}
	listing := func(entry string) files { return second(`"name": "acme"`, owner, `"plugins": [`+entry+`]`) }
	return []fixture{
		{rule: "plugin-unlisted", files: portable("").with(files{"b/.codex-plugin/plugin.json": `{"name": ‸"b"}`})},
		{rule: "lists-disagree", files: second(`"name": ‸"other"`, owner, `"plugins": []`)},
		{rule: "lists-disagree", files: listing(`{"name": ‸"b", "source": "./a"}`)},
		{rule: "manifests-disagree", files: listing(`{"name": "a", "source": "./a", "version": ‸"2"}`)},
		{rule: "manifests-disagree", files: portable(`"version": "1"`).with(files{claude: `{"name": "a", "version": ‸"2"}`})},
		{rule: "manifests-disagree", files: portable(`"version": "1"`).with(listOf(`{"name": "a", "source": "./a", "version": ‸"2"}`))},
		{rule: "claude-list", files: second(`"name": "acme"`, `"owner": ‸"Acme"`, `"plugins": []`)},
		{rule: "claude-entry", files: listing(`{"name": "a", "source": ‸{"source": "local", "path": "./a"}}`)},
		{rule: "claude-entry", files: listing(`{"name": "b", "source": ‸"./gone"}`)},
		{rule: "claude-entry", files: listing(`{"name": "a", "source": "./a", "strict": ‸false, "skills": []}`).with(files{claude: `{"name": "a"}`})},
		{rule: "claude-manifest", files: portable("").with(files{claude: `{"name": "a", "author": ‸"me"}`})},
		{rule: "claude-manifest", files: server("").with(files{claude: `‸{"name": "a"}`})},
	}
}

func fixtures() []fixture {
	all := append(append(listFixtures(), manifestFixtures()...), partFixtures()...)
	for _, f := range repositoryFixtures() {
		f.severity, f.verdicts = warns, "yes yes"
		all = append(all, f)
	}
	return all
}

func (f fixture) remoteProblem() *verify.Problem {
	if f.problem == "" {
		return nil
	}
	return &verify.Problem{Kind: f.problem, Message: "the server said so"}
}
