package scaffold

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"testing/fstest"

	"github.com/marketplace-index/marketplace-index/internal/lint/target"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
)

const manifestTemplate = `{
  "$schema": %q,
  "name": %q,
  "version": "0.1.0",
  "description": "Say in one line what the plugin does."
}
`

const skillTemplate = `---
name: %s
description: Say what this skill does, and when the agent should use it.
---

Write the steps that the agent should follow.
`

func pluginFiles(existing fs.FS, name string) (files, error) {
	if err := refuseExisting(existing, target.Manifests); err != nil {
		return nil, err
	}
	return newPlugin(".", name), nil
}

func newPlugin(dir, name string) files {
	return files{
		path.Join(dir, plugin.PortableManifest):    fmt.Sprintf(manifestTemplate, plugin.PortableSchema, name),
		path.Join(dir, "skills", name, "SKILL.md"): fmt.Sprintf(skillTemplate, name),
	}
}

type list struct {
	Name    string  `json:"name"`
	Plugins []entry `json:"plugins"`
}

type entry struct {
	Name   string `json:"name"`
	Source string `json:"source"`
}

// marketplaceFiles lists the plugins that are already there, or else makes one.
func marketplaceFiles(existing fs.FS, name string) (files, error) {
	// A new list would hide, from Codex, one in any other place.
	if err := refuseExisting(existing, verify.ListFiles); err != nil {
		return nil, err
	}
	entries, err := pluginsIn(existing)
	if err != nil {
		return nil, err
	}
	made := files{}
	if len(entries) == 0 {
		made, entries = newPlugin("plugins/example", "example"), []entry{{"example", "./plugins/example"}}
	}
	text, err := json.MarshalIndent(list{name, entries}, "", "  ")
	if err != nil {
		return nil, err
	}
	made[verify.ListFile] = string(text) + "\n"
	return made, checkList(text)
}

func pluginsIn(existing fs.FS) (entries []entry, err error) {
	dirs, err := fs.Glob(existing, "plugins/*")
	if err != nil {
		return nil, err
	}
	for _, dir := range append(dirs, ".") {
		if folder, err := fs.Sub(existing, dir); err != nil || !target.Holds(folder, target.Manifests) {
			continue
		}
		found, err := verify.Inspect(existing, []verify.Request{{Dir: dir}})
		if err != nil {
			return nil, err
		}
		if found[0].Name != "" {
			entries = append(entries, entry{found[0].Name, "./" + strings.TrimPrefix(dir, ".")})
		}
	}
	return entries, nil
}

// checkList catches the names that a client keeps for itself.
func checkList(text []byte) error {
	read, err := verify.ReadList(fstest.MapFS{verify.ListFile: {Data: text}}, verify.Origin{})
	if err == nil && len(read.Findings) > 0 {
		return fmt.Errorf("%s; choose another with --name", read.Findings[0].Message)
	}
	return err
}
