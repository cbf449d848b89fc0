package gittest

import (
	"encoding/json"
	"fmt"
)

// Where a list lives, and the schemas that a plugin's files must name.
const (
	ListPath     = ".agents/plugins/marketplace.json"
	PluginSchema = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"
	MCPSchema    = "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json"
)

// Plugin is a plugin at version 1.0.0 that both clients install, with one skill of its own name.
func Plugin(name string) Files {
	return Manifest(name, "1.0.0").With(Skill(name))
}

// LegacyPlugin is a plugin in Codex's own format, which Iva refuses, with one skill of its own name.
func LegacyPlugin(name string) Files {
	return Skill(name).With(Files{".codex-plugin/plugin.json": JSON(manifest{Name: name, Version: "1.0.0", Description: describe(name)})})
}

type manifest struct {
	Schema      string              `json:"$schema,omitempty"`
	Name        string              `json:"name"`
	Version     string              `json:"version"`
	Description string              `json:"description"`
	Extensions  map[string]struct{} `json:"extensions,omitempty"`
}

func describe(name string) string { return "The " + name + " plugin." }

// Manifest is a valid plugin.json. It declares the given extensions, such as "sh.iva".
func Manifest(name, version string, extensions ...string) Files {
	declared := map[string]struct{}{}
	for _, extension := range extensions {
		declared[extension] = struct{}{}
	}
	return Files{"plugin.json": JSON(manifest{PluginSchema, name, version, describe(name), declared})}
}

// Skill is a valid skill, placed for a plugin's root.
func Skill(name string) Files {
	const text = "---\nname: %[1]s\ndescription: Use when the user asks for %[1]s.\n---\n\nAnswer as %[1]s would.\n"
	return Files{"skills/" + name + "/SKILL.md": fmt.Sprintf(text, name)}
}

// StdioServer is an mcp.json with one server.
func StdioServer(name, command string, args ...string) Files {
	type server struct {
		Type    string   `json:"type"`
		Command string   `json:"command"`
		Args    []string `json:"args,omitempty"`
	}
	return Files{"mcp.json": JSON(struct {
		Schema  string            `json:"$schema"`
		Servers map[string]server `json:"mcpServers"`
	}{MCPSchema, map[string]server{name: {"stdio", command, args}}})}
}

// Service is a service.json. It counts only when the Manifest declares "sh.iva".
func Service(name string, port int, command string, args ...string) Files {
	return Files{"sh.iva/services/" + name + "/service.json": JSON(struct {
		Command string   `json:"command"`
		Args    []string `json:"args,omitempty"`
		Port    int      `json:"port"`
	}{command, args, port})}
}

// Entry is one entry of a list.
type Entry struct {
	Name   string `json:"name"`
	Source Source `json:"source"`
}

// Source is where an entry's plugin lives.
type Source struct {
	Kind string `json:"source"`
	URL  string `json:"url,omitempty"`
	Repo string `json:"repo,omitempty"`
	Path string `json:"path,omitempty"`
	Ref  string `json:"ref,omitempty"`
	SHA  string `json:"sha,omitempty"`
}

// Local is an entry for a folder of the list's own tree, such as "./plugins/a".
func Local(name, folder string) Entry {
	return Entry{name, Source{Kind: "local", Path: folder}}
}

// Remote is an entry for a folder of another repository, or for its root if the folder is empty.
func Remote(name, url, folder string) Entry {
	if folder == "" {
		return Entry{name, Source{Kind: "url", URL: url}}
	}
	return Entry{name, Source{Kind: "git-subdir", URL: url, Path: folder}}
}

// At returns the entry following a branch or tag.
func (e Entry) At(ref string) Entry {
	e.Source.Ref = ref
	return e
}

// Pinned returns the entry pinned to a commit.
func (e Entry) Pinned(sha string) Entry {
	e.Source.SHA = sha
	return e
}

// List is a list's file alone.
func List(name string, entries ...Entry) Files {
	return Files{ListPath: JSON(struct {
		Name    string  `json:"name"`
		Plugins []Entry `json:"plugins"`
	}{name, append([]Entry{}, entries...)})}
}

// Marketplace is a list with a Plugin for each name, under plugins/.
func Marketplace(name string, plugins ...string) Files {
	var entries []Entry
	var trees []Files
	for _, plugin := range plugins {
		entries = append(entries, Local(plugin, "./plugins/"+plugin))
		trees = append(trees, Plugin(plugin).Under("plugins/"+plugin))
	}
	return List(name, entries...).With(trees...)
}

// JSON is a value as an indented file. It panics on a value that JSON cannot hold.
func JSON(value any) string {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		panic(err)
	}
	return string(text) + "\n"
}
