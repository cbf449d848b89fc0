package plugin

import (
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/rule"
	"github.com/marketplace-index/marketplace-index/verify/schema"
)

func (in *inspection) readPortable(file *rule.File, clients []rule.Client) {
	log, root := in.log.For(clients...).Part(), file.Root
	if declared := root.Get("$schema"); declared.Text() != PortableSchema {
		unsupportedSchema(log, file, declared)
		return
	}
	in.reader.For(clients...).WarnOfBOM(file)
	checkPortableFields(log, file)
	name := root.Get("name")
	if name.Text() != "" {
		for _, client := range clients {
			in.plugin.Manifests[client] = Manifest{File: PortableManifest, Name: part.NameIn(root)}
		}
	}
	layout := part.Layout{
		Portable: true, Name: name.Text(), Skills: []string{part.SkillsFolder}, Servers: []part.Source{{Path: part.PortableMCP}},
		Iva: root.Get("extensions").Get(part.IvaFolder).Is(jsondoc.Object),
	}
	in.checkIva(file, layout.Iva)
	if slices.Contains(clients, rule.Codex) {
		layout.Hooks = in.readCodexExtension(file)
	}
	in.views = slices.Insert(in.views, 0, view{clients, layout})
}

func unsupportedSchema(log rule.Log, file *rule.File, declared *jsondoc.Value) {
	version, _, _ := strings.Cut(strings.TrimPrefix(declared.Text(), schemaPrefix), "/")
	switch version {
	case "1.0.0":
		log.Add(rule.ManifestSchema, file.Value(declared), `"$schema" must be exactly %q`, PortableSchema).Rewrite(declared.Span, PortableSchema)
	case "1.1.0":
		log.Add(rule.ManifestSchema, file.Value(declared), "Agent Plugins 1.1.0 is a draft; clients support only 1.0.0")
	default:
		log.Add(rule.ManifestSchema, file.Value(declared), "clients support Agent Plugins 1.0.0, not %q", version)
	}
}

func checkPortableFields(log rule.Log, file *rule.File) {
	log.CheckRepeats(rule.ManifestField, file, file.Root)
	name := file.Root.Get("name")
	for _, violation := range schema.Manifest.Check(file.Root) {
		switch key := strings.Join(violation.Path[:min(len(violation.Path), 1)], ""); {
		case key == "extensions" || violation.Unknown && len(violation.Path) == 1:
			violation.Report(log, rule.ManifestIgnored, file)
		case key == "name" && name.Text() != "":
			violation.Report(log, rule.ManifestName, file)
		default:
			violation.Report(log, rule.ManifestField, file)
		}
	}
	if strings.HasSuffix(name.Text(), ".env") || strings.HasSuffix(name.Text(), ".config.json") {
		log.For(rule.Iva).Add(rule.ManifestName, file.Value(name), "in Iva, a plugin named %q would replace another plugin's settings", name.Text())
	}
}

func (in *inspection) checkIva(file *rule.File, declared bool) {
	const code, typescript = part.IvaFolder + "/package.json", part.IvaFolder + "/tsconfig.json"
	switch name := file.Root.Get("name"); {
	case !declared && in.reader.At(part.IvaFolder).IsFolder():
		in.log.Add(rule.IvaUndeclared, file.Value(file.Root.Get("extensions")), `the folder sh.iva is ignored: "extensions" has no "sh.iva" object`)
	case !declared || !in.reader.At(code).IsFile():
	case !in.reader.At(typescript).Exists():
		in.log.Add(rule.IvaCode, rule.Path(code), "the code has no %s", typescript)
	case strings.IndexAny(name.Text(), "0123456789") == 0:
		in.log.Add(rule.IvaCode, file.Value(name), "the code's namespace %q does not start with a letter", part.Namespace(name.Text()))
	}
}

// readCodexExtension checks what Codex reads beside an Agent Plugins manifest, and returns the hooks named there.
func (in *inspection) readCodexExtension(file *rule.File) []part.Source {
	log := in.log.For(rule.Codex)
	if extension := file.Root.Get("extensions").Get("com.openai"); extension.Is(jsondoc.Object) {
		schema.CodexManifest.Report(log, rule.ManifestField, file, extension)
		return pathReader{in.reader.Folder, log, file, extension}.hooks("")
	}
	if in.reader.At(CodexManifest).IsFile() && log.Part().Loads() {
		if overlay := in.reader.JSON(CodexManifest); log.CheckJSON(rule.ManifestJSON, overlay) {
			checkLegacyFields(log, overlay, overlay.Root)
		}
	}
	return nil
}
