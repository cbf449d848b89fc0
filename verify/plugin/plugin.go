// Package plugin inspects a plugin's folder as each client would: which manifest
// it chooses, whether that is valid, and which parts then load.
//
// What it finds depends only on the folder's files, so it can be cached by tree
// hash, except where an entry has to stand in for the manifest.
package plugin

import (
	"cmp"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify/extension"
	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// Format names the manifest that describes a plugin.
type Format string

// FormatEntry means that the plugin has no manifest and its entry stands in.
const (
	FormatPortable Format = "agent-plugins"
	FormatCodex    Format = "codex"
	FormatClaude   Format = "claude"
	FormatCursor   Format = "cursor"
	FormatEntry    Format = "entry"
)

// Iva's limits on one plugin. Folders count as entries.
const (
	MaxEntries = 2000
	MaxBytes   = 50 << 20
	MaxDepth   = 16
)

// Limits holds Iva's limits, for [tree.Copy].
var Limits = tree.Limits{Entries: MaxEntries, Depth: MaxDepth, Bytes: MaxBytes}

// Plugin is what a folder's files say. Its findings name files relative to that folder.
type Plugin struct {
	// Format is empty when there is no manifest and nothing stands in.
	Format Format `json:"format,omitempty"`
	About
	// Manifests holds the manifest that each client compares with the entry.
	Manifests map[rule.Client]Manifest `json:"manifests,omitempty"`
	Contents  part.Contents            `json:"contents"`
	Findings  []rule.Finding           `json:"findings,omitempty"`
	// EntryFindings point into the list, at keys of an entry that stands in for the manifest.
	EntryFindings []rule.Finding `json:"entry_findings,omitempty"`
	// Extension is set when package.json declares one. Without a Format, the folder is nothing else.
	Extension *extension.Extension `json:"extension,omitempty"`
	// Circumstantial is set when more than the folder's own files shaped the result.
	Circumstantial bool `json:"circumstantial,omitempty"`
}

// About is what a manifest tells users.
type About struct {
	Name        string   `json:"name,omitempty"`
	Version     string   `json:"version,omitempty"`
	Description string   `json:"description,omitempty"`
	Keywords    []string `json:"keywords,omitempty"`
}

// Manifest names a manifest and the plugin in it. Name is empty where the folder's name counts.
type Manifest struct {
	File string `json:"file"`
	Name string `json:"name,omitempty"`
}

// Shareable reports whether the result holds for every entry that names an equal tree.
func (p *Plugin) Shareable() bool { return !p.Circumstantial }

// Entry is an entry's JSON object, which Codex reads as the manifest of a folder that has none.
type Entry struct {
	File  *rule.File
	Value *jsondoc.Value
}

// StandsIn reports whether the entry has a key that makes Codex build a manifest from it.
func (e Entry) StandsIn() bool {
	for _, member := range e.Value.Children() {
		switch member.Key {
		case "name", "source", "policy":
		default:
			if member.Key != "category" || !member.Unset() {
				return true
			}
		}
	}
	return false
}

// AboutOf reads the descriptive keys of a manifest or an entry.
func AboutOf(object *jsondoc.Value) About {
	const mostKeywords = 100
	about := About{
		Name:        part.NameIn(object),
		Version:     part.Prose(strings.TrimSpace(object.Get("version").Text())),
		Description: part.Prose(cmp.Or(object.Get("description").Text(), object.Get("interface").Get("shortDescription").Text())),
	}
	keywords := object.Get("keywords").Strings()
	for _, keyword := range keywords[:min(len(keywords), mostKeywords)] {
		about.Keywords = append(about.Keywords, part.Prose(keyword))
	}
	return about
}
