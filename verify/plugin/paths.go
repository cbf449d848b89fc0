package plugin

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// pathReader follows the keys of a manifest that tell Codex where parts are. A
// valid path replaces the usual place; with none, the usual place applies.
type pathReader struct {
	folder   *part.Folder
	log      rule.Log
	file     *rule.File
	manifest *jsondoc.Value
}

// single reads a key that takes one path.
func (p pathReader) single(key, usual string) []string {
	value := p.manifest.Get(key)
	if value.Is(jsondoc.String) {
		return p.follow(key, usual, value)
	}
	if !value.Unset() {
		items := value.Strings()
		harmless := value.Is(jsondoc.Array) && len(items) == len(value.Items()) &&
			!slices.ContainsFunc(items, func(item string) bool { return path.Clean(item) != usual })
		p.log.Add(ignored(harmless), p.file.Value(value), "Codex ignores %q: it is %s that Codex cannot use here", key, value.Kind())
	}
	return []string{usual}
}

// several reads a key that takes a path or an array of paths.
func (p pathReader) several(key, usual string) []string {
	if value := p.manifest.Get(key); value.Is(jsondoc.Array) && len(value.Strings()) == len(value.Items()) {
		return p.follow(key, usual, value.Items()...)
	}
	return p.single(key, usual)
}

func ignored(harmless bool) *rule.Rule {
	if harmless {
		return rule.PartPathUnused
	}
	return rule.PartPath
}

func isValidPath(text string) bool {
	rest, ok := strings.CutPrefix(text, "./")
	return ok && !path.IsAbs(rest) && path.Clean(rest) != "." && !slices.Contains(strings.Split(rest, "/"), "..")
}

func (p pathReader) follow(key, usual string, values ...*jsondoc.Value) []string {
	var names []string
	seen := map[string]bool{}
	for _, value := range values {
		if name := path.Clean(value.Text()); isValidPath(value.Text()) && !seen[name] {
			seen[name] = true
			names = append(names, name)
			p.checkTarget(key, value, name, usual)
		}
	}
	if len(names) == 0 {
		names, seen[usual] = []string{usual}, true
	}
	for _, value := range values {
		if !isValidPath(value.Text()) {
			p.reportInvalid(key, value, seen)
		}
	}
	return names
}

func (p pathReader) reportInvalid(key string, value *jsondoc.Value, used map[string]bool) {
	name := path.Clean(strings.ReplaceAll(value.Text(), `\`, "/"))
	rootWithSkills := name == "." && used[part.SkillsFolder] && p.folder.At(part.SkillsFolder).IsFolder()
	finding := p.log.Add(ignored(used[name] || rootWithSkills || value.Text() == ""), p.file.Value(value),
		"Codex ignores the path %q in %q: it must start with ./ and name something inside the plugin", value.Text(), key)
	if fs.ValidPath(name) && p.folder.At(name).Exists() {
		finding.Rewrite(value.Span, "./"+name)
	}
}

func (p pathReader) checkTarget(key string, value *jsondoc.Value, name, usual string) {
	node, at := p.folder.At(name), p.file.Value(value)
	switch {
	case p.folder.Linked(name) && key != "apps": // reported as a symlink
	case !node.Exists() && p.folder.OtherCase(name) != "":
		actual := p.folder.OtherCase(name)
		p.log.Add(rule.PartMissing, at, "%q names %q, but the plugin has %q", key, name, actual).Rewrite(value.Span, "./"+actual)
	case !node.Exists() && name == usual:
		p.log.Add(rule.PartPathUnused, at, "%q names the usual place, %q, and the plugin has nothing there", key, value.Text())
	case !node.Exists():
		p.log.Add(rule.PartMissing, at, "%q names %q, which the plugin does not have", key, value.Text())
	case key == "skills" && !node.IsFolder():
		p.log.Add(rule.PartMissing, at, "%q must name a folder, and %q is not one", key, value.Text())
	case key != "skills" && key != "commands" && !node.IsFile():
		p.log.Add(rule.PartMissing, at, "%q must name a file, and %q is not one", key, value.Text())
	}
}

func (p pathReader) servers() []part.Source {
	if inline := p.manifest.Get("mcpServers"); inline.Is(jsondoc.Object) {
		return []part.Source{{File: p.file, Inline: inline}}
	}
	return fileSources(p.single("mcpServers", part.LegacyMCP))
}

// hooks takes "" for usual where there is no usual place.
func (p pathReader) hooks(usual string) []part.Source {
	value := p.manifest.Get("hooks")
	inline := value.Items()
	if value.Is(jsondoc.Object) {
		inline = []*jsondoc.Value{value}
	}
	if len(inline) == 0 || slices.ContainsFunc(inline, func(v *jsondoc.Value) bool { return !v.Is(jsondoc.Object) }) {
		return fileSources(p.several("hooks", usual))
	}
	var sources []part.Source
	for _, object := range inline {
		if !part.CheckHooks(p.log, p.file, object) {
			return fileSources([]string{usual})
		}
		sources = append(sources, part.Source{File: p.file, Inline: object})
	}
	return sources
}

func fileSources(names []string) []part.Source {
	var sources []part.Source
	for _, name := range names {
		if name != "" {
			sources = append(sources, part.Source{Path: name})
		}
	}
	return sources
}
