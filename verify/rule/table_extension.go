package rule

// Rules about an OpenChamber extension.
var (
	ExtensionManifest = define(Rule{
		ID: "extension-manifest", Title: "OpenChamber cannot parse the manifest",
		Effects: effects{OpenChamber: FailsToAdd},
		Explanation: "The host checks the `openchamber` block of package.json field by field and stops at the first fault. " +
			"The finding's code is the one that it gives.",
		Remedy: "Correct the field that the message names.",
	})
	ExtensionNoPage = define(Rule{
		ID: "extension-no-page", Title: "A contribution needs a page that the extension lacks",
		Effects: effects{OpenChamber: FailsToAdd},
		Explanation: "Commands, actions, permissions and the like are served by code in a frame. Without `panel.entry` the host " +
			"allows only what the extension's other frames, or a service that it starts itself, can serve.",
		Remedy: "Add \"entry\" to the panel, or remove the contribution.",
	})
	ExtensionKey = define(Rule{
		ID: "extension-key", Title: "The manifest has an unknown key",
		Explanation: "The host silently drops a key that it does not know, so a mistyped one has no effect. " +
			"The key may also be newer than this linter.",
		Remedy: "Correct or remove the key, unless a newer host reads it.",
	})
	ExtensionVersion = define(Rule{
		ID: "extension-version", Title: "The extension has no version",
		Effects:     effects{OpenChamber: FailsToAdd},
		Explanation: "The manifest parses without one, but the installer requires `version` beside the `openchamber` block.",
		Remedy:      "Add \"version\": \"1.0.0\" to package.json, and keep the manifest under \"openchamber\".",
	})
	ExtensionEngine = define(Rule{
		ID: "extension-engine", Title: "The host is older than the extension requires",
		Effects:     effects{OpenChamber: FailsToAdd},
		Explanation: "`engines.openchamber` names the oldest host that may install the extension. It is checked when `--host-version` is given.",
		Remedy:      "Update OpenChamber, or lower the requirement.",
	})
	ExtensionReserved = define(Rule{
		ID: "extension-reserved", Title: "The id is reserved",
		Effects:     effects{OpenChamber: FailsToAdd},
		Explanation: "Ids that start with `openchamber-builtin-` belong to the host's own extensions.",
		Remedy:      "Choose another id.",
	})
	ExtensionFile = define(Rule{
		ID: "extension-file", Title: "A file that the extension needs is missing",
		Effects: effects{OpenChamber: FailsToAdd},
		Explanation: "The installer looks for every declared page, icon, logo, folder and service entry, and for each `<script src>` in " +
			"those pages, commented out or not. A script's name must end in .js, and no symlink may leave the package. The host never builds anything.",
		Remedy: "Build the file and ship it, with git not ignoring it, or correct the path.",
	})
	ExtensionModule = define(Rule{
		ID: "extension-module", Title: "A page's script is an ES module or still has imports",
		Effects:     effects{OpenChamber: DropsPart},
		Explanation: "The host installs the extension, but its sandboxed frame runs only classic scripts, so the panel stays blank.",
		Remedy:      "Bundle the script with --format=iife --platform=browser, and load it without type=\"module\".",
	})
	ExtensionScript = define(Rule{
		ID: "extension-script", Title: "A page's script may not run",
		Explanation: "It does not parse as JavaScript, or it calls import() on a file or address, which fails in the sandboxed frame.",
		Remedy:      "Ship one bundled file, built with --format=iife and no code splitting.",
	})
	ExtensionRemote = define(Rule{
		ID: "extension-remote", Title: "A page loads a script from elsewhere",
		Effects:     effects{OpenChamber: DropsPart},
		Explanation: "The frame's content security policy blocks every remote script, even from an approved origin.",
		Remedy:      "Bundle the library into the extension's own script.",
	})
	ExtensionAsset = define(Rule{
		ID: "extension-asset", Title: "The host may not serve a file",
		Explanation: "The installer does not check styles, images, or the icons of actions and tools. The host serves only html, js, css, svg, " +
			"json and png files, and some releases only up to 2,000,000 bytes.",
		Remedy: "Ship the file, in a type and size that the host serves.",
	})
	ExtensionNodeModules = define(Rule{
		ID: "extension-node-modules", Title: "The extension ships node_modules",
		Explanation: "Pages run from their bundles. The folder is copied to every user, and soon passes the 500 files that a zip may hold.",
		Remedy:      "Add node_modules to .gitignore, and make zips with `iva extension pack`.",
	})
	ExtensionZip = define(Rule{
		ID: "extension-zip", Title: "OpenChamber cannot read the zip",
		Effects: effects{OpenChamber: FailsToAdd},
		Explanation: "The host's reader takes no data descriptors, zip64 sizes, backslashes or names that start with `./`. It looks for " +
			"package.json at the top, or in a folder that is alone there.",
		Remedy: "Make the zip with `iva extension pack`.",
	})
	ExtensionZipUnsafe = define(Rule{
		ID: "extension-zip-unsafe", Title: "The zip is damaged, unsafe or too large",
		Effects: effects{OpenChamber: FailsToAdd},
		Explanation: "A zip holds at most 500 files, 20 MiB packed and 40 MiB unpacked, stored or deflated and not encrypted. " +
			"Names with `..`, absolute or repeated names and symlinks are refused.",
		Remedy: "Make the zip with `iva extension pack`.",
	})
)
