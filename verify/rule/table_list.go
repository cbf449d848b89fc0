package rule

// Rules about a list, its entries and their sources.
var (
	ListJSON = define(Rule{
		ID: "list-json", Title: "The list is not valid JSON",
		Effects: both(RefusesList),
		Explanation: "Both clients read strict JSON in UTF-8: no comments, no trailing commas, no UTF-16. Codex also refuses a byte order" +
			" mark and invalid UTF-8.",
		Remedy: "Save the file as plain JSON in UTF-8 without a byte order mark.",
	})
	ListShape = define(Rule{
		ID: "list-shape", Title: "A field of the list is missing, mistyped or repeated",
		Effects: both(RefusesList),
		Explanation: "A list is an object with a string `name` and an array `plugins`. Codex also checks the types of `interface` and its" +
			" `displayName`, and refuses any of these keys twice.",
		Remedy: "Give the field once, with the type that the message names.",
	})
	ListName = define(Rule{
		ID: "list-name", Title: "The list's name is not allowed",
		Effects: both(RefusesList),
		Explanation: "Codex allows letters, digits, `-` and `_`. Iva allows dots too, but at most 64 characters, the first a letter or " +
			"digit.",
		Remedy: "Use up to 64 letters, digits and hyphens, starting with a letter or digit.",
	})
	ListNameReserved = define(Rule{
		ID: "list-name-reserved", Title: "The list's name is reserved by Codex",
		Effects: effects{Codex: RefusesList},
		Explanation: "Codex keeps some names, such as `openai-curated`, for its own lists. They pass only in a repository under " +
			"github.com/openai.",
		Remedy: "Choose a name of your own.",
	})
	ListUnreadable = define(Rule{
		ID: "list-unreadable", Title: "The list cannot be read",
		Effects:     both(RefusesList),
		Explanation: "The list is past a limit on its size or number of entries, or it is a symlink that leads outside the repository.",
		Remedy:      "Keep the list inside the repository, and split one that is too large.",
	})
	ListRefused = define(Rule{
		ID: "list-refused", Title: "The entry is lost with its list",
		Effects: both(RefusesList), Severity: Note,
		Explanation: "The client refuses the whole list for a fault that is reported elsewhere, so this entry cannot be installed from " +
			"it.",
		Remedy: "Repair the fault that the message names.",
	})
	EntryShape = define(Rule{
		ID: "entry-shape", Title: "A field of an entry is missing, mistyped or repeated",
		Effects: effects{Iva: SkipsEntry, Codex: RefusesList},
		Explanation: "An entry is an object with a string `name` and a `source`. Iva skips one that is not; Codex refuses the whole list," +
			" and does so too for a `category` that is not a string or a repeated field.",
		Remedy: "Give the field once, with the type that the message names.",
	})
	EntryName = define(Rule{
		ID: "entry-name", Title: "An entry's name is not allowed",
		Effects: both(SkipsEntry),
		Explanation: "Both clients allow letters, digits, `-`, `_` and `.`. Codex allows no dot at either end or twice in a row; Iva at " +
			"most 64 characters, the first a letter or digit.",
		Remedy: "Use up to 64 lower-case letters, digits and hyphens, here and in the manifest.",
	})
	EntryDuplicate = define(Rule{
		ID: "entry-duplicate", Title: "An earlier entry has the same name",
		Effects:     both(SkipsEntry),
		Explanation: "Each client takes the first entry of a name whose source it accepts, even if that one then fails to install.",
		Remedy:      "Remove or rename one of the entries.",
	})
	PolicyInvalid = define(Rule{
		ID: "policy-invalid", Title: "An entry's policy is not one that Codex knows",
		Effects: effects{Codex: RefusesList},
		Explanation: "One unknown value in any `policy` makes Codex refuse the whole list. `installation` is AVAILABLE, " +
			"INSTALLED_BY_DEFAULT or NOT_AVAILABLE; `authentication` is ON_INSTALL or ON_USE; `products` holds codex, chatgpt or" +
			" atlas. Iva ignores `policy`.",
		Remedy: "Use one of the allowed values, or leave the key out.",
	})
	PolicyUnavailable = define(Rule{
		ID: "policy-unavailable", Title: "An entry's policy withholds it from Codex",
		Effects: effects{Codex: FailsToAdd}, Tolerated: true,
		Explanation: "Codex does not install an entry whose `installation` is NOT_AVAILABLE, and hides one whose `products` lack codex.",
		Remedy:      "If Codex users should have it, remove that part of the policy.",
	})
	SourceInvalid = define(Rule{
		ID: "source-invalid", Title: "An entry's source is malformed",
		Effects: both(SkipsEntry),
		Explanation: "A source is a path, or an object whose `source` key names its type and whose other fields are strings. Clients skip" +
			" any other entry without a word.",
		Remedy: "Write \"./folder\", or an object of type local, url or git-subdir with its required fields.",
	})
	SourceType = define(Rule{
		ID: "source-type", Title: "A client does not know the source's type",
		Effects:     both(SkipsEntry),
		Explanation: "Both clients follow local, url and git-subdir. Only Codex follows npm; only this project's `iva` follows github.",
		Remedy:      "Use a source of type local, url or git-subdir.",
	})
	SourcePath = define(Rule{
		ID: "source-path", Title: "A client does not accept the source's path",
		Effects: both(SkipsEntry),
		Explanation: "A path counts from the repository's root and has no `..`. Codex wants a local path to start with exactly `./`, and " +
			"a git source to leave `path` out for its root.",
		Remedy: "Write the path as \"./folder/plugin\", with forward slashes.",
	})
	SourceURL = define(Rule{
		ID: "source-url", Title: "A client does not accept the source's URL",
		Effects: both(SkipsEntry),
		Explanation: "Both clients accept `https://`, `ssh://` and `git@host:path`. Only Codex accepts `http://`, `owner/repo` and " +
			"`./relative`; only Iva accepts another user than git in `user@host:path`.",
		Remedy: "Write the full https:// URL of the repository, and any branch or tag in \"ref\".",
	})
	SourceNPM = define(Rule{
		ID: "source-npm", Title: "An npm source is malformed",
		Effects: effects{Codex: SkipsEntry},
		Explanation: "`package` is `name` or `@scope/name` with no version; `version` is a version, range or tag; `registry` is an https " +
			"URL with no credentials, query or fragment.",
		Remedy: "Correct the field that the message names.",
	})
	SourcePin = define(Rule{
		ID: "source-pin", Title: "A source's sha or ref cannot be checked out",
		Effects: both(FailsToAdd),
		Explanation: "A `sha` is a full commit hash. A `ref` is a branch, tag or commit; Codex finds `refs/heads/x` only for the default " +
			"branch.",
		Remedy: "Give all 40 digits of the commit, or the plain name of the branch or tag.",
	})
	SourceUnpinned = define(Rule{
		ID: "source-unpinned", Title: "A remote entry is not pinned",
		Explanation: "Whoever controls the other repository or package decides what users install next, and nobody reviews it here.",
		Remedy:      "Add a \"sha\" (`marketplace-index pin` writes it), or an exact npm \"version\".",
	})
	SourceCredentials = define(Rule{
		ID: "source-credentials", Title: "A source's URL holds credentials",
		Severity:    Error,
		Explanation: "Everyone who can read the list can read them. They are left out of every request, report and cache.",
		Remedy:      "Remove them from the URL and revoke them; users' own git set-up supplies access.",
	})
	SourceOutside = define(Rule{
		ID: "source-outside", Title: "A source leads outside the list",
		Effects: effects{Iva: FailsToAdd, Codex: Unchecked}, Severity: Error,
		Explanation: "An absolute path, a `file://` URL or a symlink out of the repository names something on one machine's disk. It is " +
			"never read. Codex follows it, so the result there depends on the machine.",
		Remedy: "Move the plugin into the repository, or name its git URL.",
	})
	SourceMissing = define(Rule{
		ID: "source-missing", Title: "A source's folder, repository or pin is not there",
		Effects:     both(FailsToAdd),
		Explanation: "Both clients list the entry, then fail to install it.",
		Remedy:      "Correct the path, URL, ref or sha, or remove the entry.",
	})
	SourceSubmodule = define(Rule{
		ID: "source-submodule", Title: "A source's folder is a git submodule",
		Effects:     effects{Iva: FailsToAdd, Codex: DropsPart},
		Explanation: "Clients do not fetch submodules, so the folder is empty. Codex installs an empty plugin from the entry.",
		Remedy:      "Point a source of type url at the submodule's own repository.",
	})
	SourceSymlink = define(Rule{
		ID: "source-symlink", Title: "A git source's path is a symlink",
		Effects:     effects{Codex: FailsToAdd},
		Explanation: "Codex checks out only the named path, so the link leads nowhere.",
		Remedy:      "Name the folder that the link points to.",
	})
	SourceRefused = define(Rule{
		ID: "source-refused", Title: "A source was not fetched",
		Effects:     effects{Iva: FailsToAdd, Codex: Unchecked},
		Explanation: "The source names a private address that the list may not reach, or is past a limit on size.",
		Remedy:      "Host the plugin in a public repository of moderate size, or allow the host.",
	})
	SourceUnchecked = define(Rule{
		ID: "source-unchecked", Title: "A source could not be checked",
		Effects: both(Unchecked),
		Explanation: "Its server did not answer, asked for credentials, or was not asked because the run is offline. That is neither a " +
			"pass nor a fault.",
		Remedy: "Check again when the source can be reached.",
	})
	PathCase = define(Rule{
		ID: "path-case", Title: "A source's path differs from the folder's in letter case",
		Effects:     both(FailsToAdd),
		Explanation: "The path works on macOS and Windows, whose disks ignore case, and fails on Linux.",
		Remedy:      "Spell the path exactly as the folder is named.",
	})
	NameMismatch = define(Rule{
		ID: "name-mismatch", Title: "The manifest's name differs from the entry's",
		Effects: effects{Iva: FailsToAdd, Codex: FailsToAdd, OpenChamber: FailsToAdd},
		Explanation: "Both clients list the entry, then refuse to install a plugin that calls itself something else. Where a Codex, " +
			"Claude or Cursor manifest has no name, the folder's name counts. An extension's entry must be named after its id.",
		Remedy: "Give the entry and the manifest exactly the same name.",
	})
	IvaCLI = define(Rule{
		ID: "iva-cli", Title: "Iva's own CLI does not install this entry by name",
		Explanation: "This project's `iva` installs it. The CLI that ships with Iva does not read a plugin at the list's root, a github " +
			"source, a list outside .agents/plugins/marketplace.json, or a file with a byte order mark.",
		Remedy: "Keep the plugin in a folder of its own, listed in .agents/plugins/marketplace.json, in files without a byte order " +
			"mark.",
	})
	MistypedKey = define(Rule{
		ID: "mistyped-key", Title: "A key looks like a misspelling",
		Explanation: "Keys are case-sensitive, and clients ignore those that they do not know.",
		Remedy:      "Rename the key.",
	})
	RepeatedKey = define(Rule{
		ID: "repeated-key", Title: "A key is repeated",
		Explanation: "Clients take the last value and drop the others without a word.",
		Remedy:      "Keep one of them.",
	})
)
