package rule

// Rules about a plugin's folder and manifest.
var (
	ManifestMissing = define(Rule{
		ID: "manifest-missing", Title: "The plugin has no manifest that a client reads",
		Effects: both(FailsToAdd),
		Explanation: "Iva reads plugin.json with the Agent Plugins `$schema`. Codex also reads .codex-plugin, .claude-plugin or " +
			".cursor-plugin/plugin.json, and failing those an entry with a key such as `description`. Neither follows a symlink " +
			"to a manifest.",
		Remedy: "Add a plugin.json with \"$schema\" and \"name\" to the plugin's folder.",
	})
	ManifestNotPortable = define(Rule{
		ID: "manifest-not-portable", Title: "The plugin has no Agent Plugins manifest",
		Effects:     effects{Iva: FailsToAdd},
		Explanation: "Iva installs only plugins whose root plugin.json declares the Agent Plugins 1.0.0 `$schema`.",
		Remedy:      "To reach Iva, run `marketplace-index convert` on the plugin.",
	})
	ManifestFromEntry = define(Rule{
		ID: "manifest-from-entry", Title: "The entry stands in for a manifest",
		Severity:    Note,
		Explanation: "The folder has no manifest that Codex reads, so Codex builds one from the entry's keys.",
		Remedy:      "Add a manifest to the plugin, unless this is intended.",
	})
	PluginEmpty = define(Rule{
		ID: "plugin-empty", Title: "The plugin has no manifest and nothing that loads",
		Explanation: "Codex installs it from the entry alone, and users get no skill, server, hook or command. Most often the path names " +
			"the wrong folder.",
		Remedy: "Point the source at the plugin's own folder.",
	})
	ManifestJSON = define(Rule{
		ID: "manifest-json", Title: "The manifest is not valid JSON",
		Effects: both(FailsToAdd),
		Explanation: "A manifest is strict JSON in UTF-8. Codex passes over a broken root plugin.json if another manifest or the entry " +
			"can stand in; for any other manifest it fails.",
		Remedy: "Save the file as plain JSON in UTF-8 without a byte order mark.",
	})
	ManifestSchema = define(Rule{
		ID: "manifest-schema", Title: "The manifest declares an unsupported schema",
		Effects: both(FailsToAdd),
		Explanation: "Both clients support exactly Agent Plugins 1.0.0; 1.1.0 is a draft. Codex fails on any other version even when a " +
			"valid .codex-plugin/plugin.json is there.",
		Remedy: "Set \"$schema\" to https://agent-plugins.org/schemas/1.0.0/plugin.schema.json.",
	})
	ManifestField = define(Rule{
		ID: "manifest-field", Title: "A field of the manifest is missing, mistyped or repeated",
		Effects: both(FailsToAdd),
		Explanation: "Clients check the types of the fields that they know. For an Agent Plugins manifest Codex also checks " +
			"`extensions[\"com.openai\"]`, or without that .codex-plugin/plugin.json.",
		Remedy: "Give the field once, with the type that the message names.",
	})
	ManifestName = define(Rule{
		ID: "manifest-name", Title: "The plugin's name is not allowed",
		Effects: both(FailsToAdd),
		Explanation: "An Agent Plugins name has 1 to 64 lower-case letters, digits, dots and hyphens, starts and ends with a letter or " +
			"digit, and has no `--` or `..`. In Iva a name ending in `.env` or `.config.json` would replace the settings of " +
			"another plugin.",
		Remedy: "Use lower-case letters, digits and single hyphens, here and in the entry.",
	})
	ManifestNameless = define(Rule{
		ID: "manifest-nameless", Title: "The manifest has no name",
		Explanation: "Codex takes the folder's name instead, which at the root of a git source is random.",
		Remedy:      "Add a \"name\".",
	})
	ManifestVersion = define(Rule{
		ID: "manifest-version", Title: "The plugin's version cannot name a folder",
		Effects: effects{Codex: FailsToAdd},
		Explanation: "Codex installs a Codex, Claude or Cursor plugin into a folder named after its version, and allows only letters, " +
			"digits, `.`, `+`, `_` and `-` there.",
		Remedy: "Write a version such as 1.0.0, or leave it out.",
	})
	ManifestIgnored = define(Rule{
		ID: "manifest-ignored", Title: "A part of the manifest is ignored",
		Explanation: "Agent Plugins allows a fixed set of top-level keys, and an object for each namespace under `extensions`. These " +
			"clients ignore the rest; stricter ones may refuse it.",
		Remedy: "Move data for one client into an object under \"extensions\", or remove it.",
	})
	TreeLimit = define(Rule{
		ID: "tree-limit", Title: "The plugin is past Iva's limits",
		Effects:     effects{Iva: FailsToAdd},
		Explanation: "Iva installs at most 2,000 files and folders, 50 MiB and 16 levels, all named in UTF-8.",
		Remedy:      "Move the plugin into a folder that holds only what it needs.",
	})
	TreeUnchecked = define(Rule{
		ID: "tree-unchecked", Title: "The plugin is too large to check",
		Effects:     effects{Iva: FailsToAdd, Codex: Unchecked, OpenChamber: Unchecked},
		Explanation: "The folder, or a file that a client would parse, is past the limits of the verifier itself.",
		Remedy:      "Move the plugin into a folder that holds only what it needs.",
	})
	Symlink = define(Rule{
		ID: "symlink", Title: "The plugin holds a symlink or special file",
		Effects: effects{Iva: FailsToAdd, Codex: DropsPart},
		Explanation: "Iva refuses a plugin that holds one. Codex installs the plugin and silently leaves every symlink out, which here " +
			"loses all or some of a skill, server, hook or command.",
		Remedy: "Replace the link with a copy of what it points to.",
	})
	SymlinkDropped = define(Rule{
		ID: "symlink-dropped", Title: "Codex leaves out a symlink",
		Explanation: "Codex installs the plugin without its symlinks. This one is outside the skills, servers, hooks and commands, but a " +
			"script may still need it.",
		Remedy: "Replace the link with a copy if the plugin uses it.",
	})
	PartPath = define(Rule{
		ID: "part-path", Title: "Codex ignores a path in the manifest",
		Effects: effects{Codex: DropsPart},
		Explanation: "`skills`, `mcpServers`, `hooks`, `commands` and `apps` take paths that start with `./`, have no `..` and are not " +
			"the root. Codex drops any other value.",
		Remedy: "Write the path as \"./folder\", inside the plugin.",
	})
	PartPathUnused = define(Rule{
		ID: "part-path-unused", Title: "A path in the manifest has no effect",
		Explanation: "Codex loads the same without it: the value is malformed but means the usual place, or it names the usual place and " +
			"nothing is there.",
		Remedy: "Start the path with \"./\", add what it names, or remove the key.",
	})
	PartMissing = define(Rule{
		ID: "part-missing", Title: "A path in the manifest leads to nothing",
		Effects:     effects{Codex: DropsPart},
		Explanation: "The path replaces the default place, so Codex loads nothing for it. Letter case counts.",
		Remedy:      "Correct the path, or remove the key.",
	})
	PartUnread = define(Rule{
		ID: "part-unread", Title: "A part is in a place that clients do not read",
		Explanation: "With an Agent Plugins manifest, servers come only from mcp.json, hooks only from `extensions[\"com.openai\"].hooks`, " +
			"and commands not at all. In no format is a SKILL.md at the root a skill.",
		Remedy: "Move the part to where the message says, unless it is meant for another client.",
	})
	AgentsUnread = define(Rule{
		ID: "agents-unread", Title: "Neither client loads agents",
		Severity:    Note,
		Explanation: "Markdown files in agents/ are a feature of Claude Code.",
		Remedy:      "Turn an agent into a skill if users of other clients need it.",
	})
	SkillFrontmatter = define(Rule{
		ID: "skill-frontmatter", Title: "A skill's frontmatter does not load",
		Effects: both(DropsPart),
		Explanation: "SKILL.md starts with YAML between two `---` lines. Codex forgives an unquoted colon in a one-line value, but no " +
			"byte order mark and little else.",
		Remedy: "Start the file with the frontmatter, and put values with punctuation in quotes.",
	})
	SkillField = define(Rule{
		ID: "skill-field", Title: "A skill lacks a usable name or description",
		Effects:     both(DropsPart),
		Explanation: "Both clients need a `description`. Iva needs a `name` too. Codex takes at most 64 characters of name.",
		Remedy:      "Give the frontmatter a short \"name\" and a \"description\".",
	})
	SkillPlace = define(Rule{
		ID: "skill-place", Title: "A skill is where clients do not find it",
		Effects: both(DropsPart),
		Explanation: "The file is named exactly SKILL.md. With an Agent Plugins manifest its folder is a direct child of skills/, which " +
			"for Iva is named with letters, digits, `.`, `_` and `-`. Otherwise Codex looks six levels down.",
		Remedy: "Move it to skills/NAME/SKILL.md.",
	})
	SkillHidden = define(Rule{
		ID: "skill-hidden", Title: "A skill is in a hidden folder",
		Effects: both(DropsPart), Tolerated: true,
		Explanation: "Clients pass over folders whose name starts with a dot.",
		Remedy:      "Rename the folder if the skill should load.",
	})
	SkillSpec = define(Rule{
		ID: "skill-spec", Title: "A skill departs from the Agent Skills specification",
		Explanation: "The name should be the folder's, in lower-case letters, digits and single hyphens, and the description at most " +
			"1,024 characters. Iva and Codex load the skill anyway; Agent Plugins tells clients to skip it.",
		Remedy: "Name the skill after its folder, and keep the description short.",
	})
	CommandSkipped = define(Rule{
		ID: "command-skipped", Title: "Codex does not turn a command into a skill",
		Effects: effects{Codex: DropsPart}, Tolerated: true,
		Explanation: "Codex converts only commands that have a description, stay under about 4 KB, and use no `$ARGUMENTS`, `$1`, " +
			"`{{…}}`, `@file` or shell substitution.",
		Remedy: "Rewrite the command as a skill if Codex users need it.",
	})
	MCPFile = define(Rule{
		ID: "mcp-file", Title: "An MCP file does not load",
		Effects: both(DropsPart),
		Explanation: "All of its servers are lost. mcp.json is strict JSON with exactly `$schema` (1.0.0) and `mcpServers`. In .mcp.json " +
			"the `mcpServers` wrapper is optional, but Codex knows no other.",
		Remedy: "Correct what the message names.",
	})
	MCPServer = define(Rule{
		ID: "mcp-server", Title: "An MCP server does not load",
		Effects: both(DropsPart),
		Explanation: "In mcp.json a stdio server has only `type`, `command`, `args`, `env` and `cwd`; its command is a bare name or a " +
			"`./` path inside the plugin. A remote server has only `type`, `url` and `headers`, and uses https unless it is on " +
			"loopback. In .mcp.json a server has either a `command` or a `url`, with the fields of its kind.",
		Remedy: "Correct what the message names.",
	})
	MCPSSE = define(Rule{
		ID: "mcp-sse", Title: "Codex does not load sse servers",
		Effects:     effects{Codex: DropsPart},
		Explanation: "From mcp.json Codex loads only stdio and streamable-http servers. Iva loads sse too.",
		Remedy:      "Use \"streamable-http\" if the server supports it.",
	})
	ConnectionName = define(Rule{
		ID: "connection-name", Title: "A server's name does not fit an Iva connection",
		Explanation: "Iva names a connection `mcp-PLUGIN--SERVER`, in lower case with hyphens for other characters. The result must be " +
			"unique and at most 64 characters.",
		Remedy: "Give the server a short, distinct name.",
	})
	HooksFile = define(Rule{
		ID: "hooks-file", Title: "A hooks file does not load",
		Effects: effects{Codex: DropsPart},
		Explanation: "Codex drops the whole file for invalid JSON, a top-level key other than `hooks` and `description`, or one handler " +
			"that it cannot parse. Hooks written inline need the `hooks` wrapper too.",
		Remedy: "Correct what the message names, or point \"hooks\" in the manifest at a file for Codex.",
	})
	HookSkipped = define(Rule{
		ID: "hook-skipped", Title: "Codex does not run a hook",
		Effects: effects{Codex: DropsPart}, Tolerated: true,
		Explanation: "Codex passes over events that it does not have, and groups without a `hooks` array.",
		Remedy:      "Use an event that Codex has, unless the hook is meant for another client.",
	})
	IvaUndeclared = define(Rule{
		ID: "iva-undeclared", Title: "The sh.iva folder is not declared",
		Effects:     effects{Iva: DropsPart},
		Explanation: "Iva reads code and services only when `extensions[\"sh.iva\"]` in the manifest is an object.",
		Remedy:      "Add \"extensions\": {\"sh.iva\": {}} to plugin.json.",
	})
	IvaCode = define(Rule{
		ID: "iva-code", Title: "Iva cannot build the plugin's code",
		Effects: effects{Iva: FailsToAdd},
		Explanation: "With sh.iva/package.json the plugin is code, which needs sh.iva/tsconfig.json and a plugin name that starts with a " +
			"letter.",
		Remedy: "Add the file, or rename the plugin.",
	})
	Service = define(Rule{
		ID: "service", Title: "A service does not load",
		Effects: effects{Iva: DropsPart},
		Explanation: "sh.iva/services/NAME/service.json has only `command`, `args` and `port`. The command is a bare name or a `./` path " +
			"inside the service's folder; the port is from 1024 to 65535.",
		Remedy: "Correct what the message names.",
	})
	ProgramMissing = define(Rule{
		ID: "program-missing", Title: "A command names a file that the plugin lacks",
		Explanation: "The plugin installs, and the server, service or hook then fails to start. Letter case counts.",
		Remedy:      "Commit the file, or correct the path.",
	})
	ProgramNotExecutable = define(Rule{
		ID: "program-not-executable", Title: "A command names a file that is not executable",
		Explanation: "The plugin installs, and the server, service or hook then fails to start.",
		Remedy:      "Run `chmod +x` on the file and commit the change.",
	})
	LiteralSecret = define(Rule{
		ID: "literal-secret", Title: "A variable or header holds a secret",
		Explanation: "Everyone who installs the plugin receives it.",
		Remedy:      "Revoke the secret, and refer to a variable that each user sets.",
	})
)
