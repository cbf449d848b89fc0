package plugin

import (
	"path"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

func (in *inspection) checkTree() {
	log := in.log
	if in.plugin.Format != FormatPortable {
		log = log.For(rule.Codex) // Iva has stopped at the manifest
	}
	if n := len(in.reader.Nodes); n > MaxEntries {
		log.Add(rule.TreeLimit, rule.Path("."), "the plugin has %d files and folders; Iva takes %d", n, MaxEntries)
	}
	if i := slices.IndexFunc(in.reader.Nodes, func(n part.Node) bool { return strings.Count(n.Path, "/") >= MaxDepth }); i >= 0 {
		log.Add(rule.TreeLimit, rule.Path(in.reader.Nodes[i].Path), "the plugin is more than %d levels deep", MaxDepth)
	}
	if name := in.reader.Unnameable; name != "" {
		log.Add(rule.TreeLimit, rule.Path("."), "the name %q is not UTF-8", name)
	}
	var places places
	for _, node := range in.reader.Nodes {
		if node.IsFile() || node.IsFolder() || tree.IsSubmodule(node.Type()) {
			continue
		}
		if places == nil {
			places = in.codexPlaces()
		}
		in.reportOddity(log, node, places)
	}
}

func (in *inspection) reportOddity(log rule.Log, node part.Node, places places) {
	switch at := rule.Path(node.Path); {
	case !node.IsLink():
		log.For(rule.Iva).Add(rule.Symlink, at, "%q is a special file", node.Path)
	case places.touch(node.Path):
		log.Add(rule.Symlink, at, "%q is a symlink", node.Path)
	case in.plugin.Format == FormatPortable:
		log.For(rule.Iva).Add(rule.Symlink, at, "%q is a symlink", node.Path)
	default:
		log.Add(rule.SymlinkDropped, at, "Codex leaves out the symlink %q", node.Path)
	}
}

// places holds the paths that Codex reads parts from (true) and the folders above them (false).
type places map[string]bool

func (in *inspection) codexPlaces() places {
	all := places{}
	for _, v := range in.views {
		if !slices.Contains(v.clients, rule.Codex) {
			continue
		}
		names := slices.Concat(v.layout.Skills, v.layout.Commands)
		for _, source := range slices.Concat(v.layout.Servers, v.layout.Hooks) {
			names = append(names, source.Path)
		}
		for _, name := range names {
			all.add(name)
		}
	}
	return all
}

func (p places) add(name string) {
	p[name] = true
	steps := strings.SplitN(name, "/", tree.MaxDepth)
	for n := 1; n < len(steps); n++ {
		if above := strings.Join(steps[:n], "/"); !p[above] {
			p[above] = false
		}
	}
}

// touch reports whether name is a place, above one or inside one.
func (p places) touch(name string) bool {
	_, found := p[name]
	for ; !found && name != "."; name = path.Dir(name) {
		found = p[name]
	}
	return found
}

func (in *inspection) checkSize(knownHeavy bool) error {
	if !knownHeavy {
		if size, err := in.reader.Size(); err != nil || size <= MaxBytes {
			return err
		}
	}
	in.log.Add(rule.TreeLimit, rule.Path("."), "the plugin is larger than %d MiB", MaxBytes>>20)
	return nil
}

// checkUnread looks for what an author would expect to load, in places where no client looks.
func (in *inspection) checkUnread() {
	folder, layout := in.reader.Folder, in.views[0].layout
	unread := func(applies bool, name, message string) {
		if applies && folder.At(name).Exists() {
			in.log.Add(rule.PartUnread, rule.Path(name), "%s", message)
		}
	}
	portable := layout.Portable && len(in.views) == 1
	unread(len(in.parts.Skills) == 0, part.SkillFile, "a SKILL.md at the plugin's root is no skill; skills go in skills/NAME/")
	unread(portable && !folder.At(part.PortableMCP).Exists(), part.LegacyMCP, "with an Agent Plugins manifest, servers are read only from mcp.json")
	unread(!layout.Portable && len(in.parts.Servers) == 0 && !in.codexPlaces()[part.PortableMCP] && !folder.At(part.LegacyMCP).Exists(),
		part.PortableMCP, "without an Agent Plugins manifest, Codex reads servers from .mcp.json")
	unread(portable && len(layout.Hooks) == 0, part.DefaultHooks, `with an Agent Plugins manifest, Codex reads only the hooks that extensions["com.openai"].hooks names`)
	unread(portable, part.CommandsFolder, "with an Agent Plugins manifest, commands are not read; they go in skills/NAME/")
	if slices.ContainsFunc(slices.Collect(folder.Below("agents")), func(n part.Node) bool { return path.Ext(n.Path) == ".md" }) {
		in.log.Add(rule.AgentsUnread, rule.Path("agents"), "neither Iva nor Codex loads agents/")
	}
	if in.plugin.Format == FormatEntry {
		in.reportStandIn()
	}
}

func (in *inspection) reportStandIn() {
	at := in.Entry.File.Value(in.Entry.Value.Get("source"))
	if contents := in.parts.Contents(); contents.Summary() == "" && !in.reader.At(".app.json").Exists() {
		in.entryLog.Add(rule.PluginEmpty, at, "the folder has no manifest and nothing that loads, so Codex installs an empty plugin")
	} else {
		in.entryLog.Add(rule.ManifestFromEntry, at, "the folder has no manifest that Codex reads, so the entry stands in")
	}
}
