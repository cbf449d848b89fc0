package rule

// Rules about a repository as a whole, which only the linter raises. Those of Claude Code follow its documentation.
var (
	PluginUnlisted = define(Rule{
		ID: "plugin-unlisted", Title: "No entry lists a plugin folder",
		Explanation: "A folder beside the listed plugins has a manifest, but users cannot install it by name.",
		Remedy:      "Add an entry, or remove the folder.",
	})
	ListsDisagree = define(Rule{
		ID: "lists-disagree", Title: "The repository's lists disagree",
		Explanation: "Users of different clients get different names or versions from one repository.",
		Remedy:      "Make the lists agree.",
	})
	ManifestsDisagree = define(Rule{
		ID: "manifests-disagree", Title: "A plugin's manifests disagree",
		Explanation: "Users of different clients get a different name or version for one plugin.",
		Remedy:      "Give every manifest and entry the same name and version.",
	})
	UntrackedFile = define(Rule{
		ID: "untracked-file", Title: "A plugin's file is not tracked by git",
		Explanation: "It is on this disk only: users will never receive it.",
		Remedy:      "Commit the file, or ignore it.",
	})
	NameCollision = define(Rule{
		ID: "name-collision", Title: "A name collides with one in another list",
		Explanation: "Users who have both lists must say which one they mean, and cannot install both.",
		Remedy:      "Choose a name that is yours alone.",
	})
	ClaudeList = define(Rule{
		ID: "claude-list", Title: "Claude Code may refuse the list",
		Explanation: "By its documentation, .claude-plugin/marketplace.json is valid JSON with a `name` that is not reserved, an `owner` " +
			"with a name, and `plugins`.",
		Remedy: "Correct what the message names.",
	})
	ClaudeEntry = define(Rule{
		ID: "claude-entry", Title: "Claude Code may not install an entry",
		Explanation: "By its documentation, a source is a `./` path or of type github, url, git-subdir, npm, archive or command; a `sha` " +
			"is in lower case; and an entry with `strict: false` names no components beside a manifest.",
		Remedy: "Correct what the message names.",
	})
	ClaudeManifest = define(Rule{
		ID: "claude-manifest", Title: "Claude Code may not load a plugin whole",
		Explanation: "By its documentation, .claude-plugin/plugin.json has a `name`, an object for `author`, a string for `repository`, a" +
			" URL for `homepage` and `./` paths; servers come from .mcp.json, not mcp.json.",
		Remedy: "Correct what the message names.",
	})
)
