package plugin

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// The Agent Plugins manifest, and the version of it that clients support.
const (
	PortableManifest = "plugin.json"
	PortableSchema   = schemaPrefix + "1.0.0/plugin.schema.json"
	schemaPrefix     = "https://agent-plugins.org/schemas/"
)

// The manifests of single clients.
const (
	CodexManifest  = ".codex-plugin/plugin.json"
	ClaudeManifest = ".claude-plugin/plugin.json"
	CursorManifest = ".cursor-plugin/plugin.json"
)

// legacyManifest is one that only Codex reads.
type legacyManifest struct {
	File   string
	format Format
}

var legacyManifests = []legacyManifest{{CodexManifest, FormatCodex}, {ClaudeManifest, FormatClaude}, {CursorManifest, FormatCursor}}

// IsPortable reports whether a root plugin.json is meant as an Agent Plugins manifest. Other tools use that name too.
func IsPortable(file *rule.File) bool {
	if file.Root.Complete() {
		return strings.HasPrefix(file.Root.Get("$schema").Text(), schemaPrefix)
	}
	// In UTF-16 a zero byte stands beside each letter.
	return bytes.Contains(bytes.ReplaceAll(file.Data, []byte{0}, nil), []byte(schemaPrefix))
}

func (in *inspection) chooseManifests() error {
	in.plugin.Manifests = map[rule.Client]Manifest{}
	var root *rule.File
	if in.reader.At(PortableManifest).IsFile() {
		root = in.reader.JSON(PortableManifest)
	}
	if root != nil && IsPortable(root) {
		in.choosePortable(root)
		return in.reader.Err()
	}
	if in.chooseLegacy() {
		at, why := in.whyNoManifest(root, rule.Iva)
		in.log.Add(rule.ManifestNotPortable, at, "%s", why)
	} else {
		at, why := in.whyNoManifest(root, rule.Codex)
		in.log.Add(rule.ManifestMissing, at, "%s", why)
	}
	return in.reader.Err()
}

func (in *inspection) choosePortable(file *rule.File) {
	in.plugin.Format, in.plugin.About = FormatPortable, AboutOf(file.Root)
	log, clients := in.log.Part(), []rule.Client{rule.Iva, rule.Codex}
	if _, broken := file.Fault(jsondoc.RepeatedKey); broken && in.chooseLegacy() {
		// Codex passes over a root manifest that it cannot parse.
		log, clients = log.For(rule.Iva), clients[:1]
	}
	if log.CheckJSON(rule.ManifestJSON, file) {
		in.readPortable(file, clients)
	}
}

// firstLegacy returns the first manifest that Codex comes upon, whether or not it can read it.
func (in *inspection) firstLegacy() (legacyManifest, bool) {
	i := slices.IndexFunc(legacyManifests, func(m legacyManifest) bool {
		folder := in.reader.At(path.Dir(m.File))
		return in.reader.At(m.File).Exists() || folder.Exists() && !folder.IsFolder()
	})
	if i < 0 {
		return legacyManifest{}, false
	}
	return legacyManifests[i], true
}

// chooseLegacy follows Codex past the root manifest, and reports whether it finds something to read.
func (in *inspection) chooseLegacy() bool {
	root := in.reader.At(PortableManifest)
	legacy, found := in.firstLegacy()
	if found && in.reader.At(legacy.File).IsFile() && (!root.Exists() || root.IsFile()) {
		in.readLegacy(in.reader.JSON(legacy.File), legacy.format)
		return true
	}
	in.plugin.Circumstantial = true
	// Codex writes the manifest that it builds from the entry, and fails if something is in the way.
	if !in.Entry.StandsIn() || in.reader.At(CodexManifest).IsFolder() || in.reader.At(path.Dir(CodexManifest)).IsFile() {
		return false
	}
	in.readEntry()
	return true
}

func (in *inspection) whyNoManifest(root *rule.File, client rule.Client) (rule.Spot, string) {
	legacy, found := in.firstLegacy()
	switch node := in.reader.At(PortableManifest); {
	case node.Exists() && !node.IsFile():
		return rule.Path(PortableManifest), "plugin.json is a symlink or a folder, not a file"
	case found && client == rule.Codex:
		return rule.Path(legacy.File), legacy.File + " is not a regular file, or is behind a symlink"
	case root != nil && !root.Root.Complete():
		fault := root.Faults[len(root.Faults)-1]
		return root.At(fault.Start), "plugin.json is not valid JSON: " + fault.Message
	case root != nil:
		return root.Value(root.Root.Get("$schema")), `plugin.json does not declare the Agent Plugins "$schema"`
	case found:
		return rule.Path(legacy.File), "Iva does not read " + legacy.File + ", and there is no Agent Plugins plugin.json"
	}
	for _, name := range []string{PortableManifest, CodexManifest, ClaudeManifest, CursorManifest} {
		if actual := in.reader.OtherCase(name); actual != "" {
			return rule.Path(actual), "the manifest must be named " + name + ", in that letter case"
		}
	}
	return rule.Path("."), "the plugin's folder has no manifest"
}
