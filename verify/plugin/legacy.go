package plugin

import (
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/rule"
	"github.com/marketplace-index/marketplace-index/verify/schema"
)

// otherKeys are those that Codex ignores and other clients read, so they are no misspellings.
var otherKeys = []string{"author", "homepage", "repository", "license", "agents", "lspServers"}

func (in *inspection) readLegacy(file *rule.File, format Format) {
	log, root := in.log.For(rule.Codex), file.Root
	in.describe(format, root)
	if !log.CheckJSON(rule.ManifestJSON, file) {
		return
	}
	checkLegacyFields(log, file, root)
	log.CheckSpelling(file, root, slices.Concat(schema.CodexManifest.Keys(), otherKeys))
	checkVersion(log, file, root.Get("version"))
	switch name := root.Get("name"); {
	case !root.Is(jsondoc.Object) || !name.Is(jsondoc.String, jsondoc.Absent):
	case strings.TrimSpace(name.Text()) == "":
		log.Add(rule.ManifestNameless, file.Value(root), "the manifest has no name")
		in.plugin.Manifests[rule.Codex] = Manifest{File: file.Name}
	default:
		if !part.IsCodexName(name.Text()) {
			log.Add(rule.ManifestName, file.Value(name), "Codex does not allow the name %q", name.Text())
		}
		in.plugin.Manifests[rule.Codex] = Manifest{File: file.Name, Name: part.NameIn(root)}
	}
	in.addLegacyView(log, file, root)
}

// readEntry lets the entry stand in for the manifest.
func (in *inspection) readEntry() {
	log, file, entry := in.entryLog.For(rule.Codex), in.Entry.File, in.Entry.Value
	in.describe(FormatEntry, entry)
	for _, violation := range schema.CodexManifest.Check(entry) {
		// The list's own rules cover the name, and the entry's category replaces that of its interface.
		at := strings.Join(violation.Path, ".")
		if at != "name" && (at != "interface.category" || entry.Get("category").Unset()) {
			violation.Report(log, rule.ManifestField, file)
		}
	}
	checkVersion(log, file, entry.Get("version"))
	in.addLegacyView(log, file, entry)
}

// describe keeps what an Agent Plugins manifest has already said.
func (in *inspection) describe(format Format, manifest *jsondoc.Value) {
	if in.plugin.Format == "" {
		in.plugin.Format, in.plugin.About = format, AboutOf(manifest)
	}
}

func (in *inspection) addLegacyView(log rule.Log, file *rule.File, manifest *jsondoc.Value) {
	if !log.Part().Loads() {
		return
	}
	paths := pathReader{in.reader.Folder, log, file, manifest}
	paths.single("apps", ".app.json")
	in.views = append(in.views, view{[]rule.Client{rule.Codex}, part.Layout{
		Skills: paths.several("skills", part.SkillsFolder), Commands: paths.several("commands", part.CommandsFolder),
		Servers: paths.servers(), Hooks: paths.hooks(part.DefaultHooks),
	}})
}

func checkLegacyFields(log rule.Log, file *rule.File, root *jsondoc.Value) {
	schema.CodexManifest.Report(log, rule.ManifestField, file, root)
	log.CheckRepeats(rule.ManifestField, file, root, schema.CodexManifest.Keys()...)
	look := root.Get("interface")
	log.CheckRepeats(rule.ManifestField, file, look, schema.CodexInterface.Keys()...)
	for _, key := range []string{"website", "privacyPolicy", "termsOfService"} {
		if alias := look.Get(key + "Url"); alias != nil && look.Get(key+"URL") != nil {
			log.Add(rule.ManifestField, file.Key(alias), "%q repeats %q", alias.Key, key+"URL")
		}
	}
}

func checkVersion(log rule.Log, file *rule.File, value *jsondoc.Value) {
	version := strings.TrimSpace(value.Text())
	if value.Is(jsondoc.String) && (!part.IsMadeOf(version, ".+_-") || version == "." || version == ".." || len(version) > tree.MaxFileName) {
		log.Add(rule.ManifestVersion, file.Value(value), "Codex does not allow the version %q", value.Text())
	}
}
