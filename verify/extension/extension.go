// Package extension checks an OpenChamber extension: all that the host's installer
// checks, and what it lets through only to show a blank panel.
//
// A check runs in stages, each of which names its files first, so that many
// extensions in one git tree share their fetches.
package extension

import (
	"path"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify/extension/manifest"
	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// Summary is what users are told of an extension.
type Summary struct {
	Title string `json:"title,omitempty"`
	// MinHost is the oldest OpenChamber that may install it.
	MinHost string `json:"min_host,omitempty"`
	// Commands are its slash commands.
	Commands []string `json:"commands,omitempty"`
	// Permissions is nil unless the host's parser accepts the manifest.
	Permissions []manifest.Permission `json:"permissions,omitzero"`
}

// Extension is what a folder's files say. Its findings name files relative to that folder.
type Extension struct {
	Summary
	ID          string         `json:"id,omitempty"`
	Version     string         `json:"version,omitempty"`
	Description string         `json:"description,omitempty"`
	Keywords    []string       `json:"keywords,omitempty"`
	Findings    []rule.Finding `json:"findings,omitempty"`
	// TooOld is the finding for a host below MinHost.
	TooOld *rule.Finding `json:"-"`
}

// The installer's codes.
const (
	invalidManifest = "invalid-manifest"
	missingBuild    = "missing-build"
)

const (
	reservedPrefix = "openchamber-builtin-"
	dependencies   = "node_modules"
	maxLogoBytes   = 1 << 20
)

// Check is the check of one extension, as it passes through the stages.
type Check struct {
	files    part.Reader
	log      rule.Log
	json     *rule.File
	manifest *manifest.Manifest
	// pages and scripts are those that exist, by the names that the host serves them under.
	pages, scripts []string
	logos          []manifest.Need
}

// Recognise starts the check of a folder. It returns nil if package.json declares no extension, unless forced.
func Recognise(files part.Reader, forced bool) *Check {
	c := &Check{files: files, log: rule.NewLog(rule.OpenChamber), json: rule.ParseJSON(manifest.File, nil), manifest: &manifest.Manifest{}}
	node := files.Resolve(manifest.File)
	if node.IsFile() {
		c.json = rule.ParseJSON(node.Path, files.Start(node.Path, part.MaxFileBytes+1))
	}
	switch {
	case !forced && !manifest.Declares(c.json):
		return nil
	case !node.IsFile():
		c.missing(rule.Path("."), invalidManifest, manifest.File, "file")
	case len(c.json.Data) > part.MaxFileBytes:
		c.unchecked(node.Path, part.MaxFileBytes)
	default:
		c.manifest = manifest.Parse(c.log, c.json)
		c.checkInstaller()
	}
	return c
}

// Result ends the check.
func (c *Check) Result() *Extension {
	const mostKeywords = 100
	m, root := c.manifest, c.json.Root
	x := &Extension{
		Summary: Summary{Title: part.Prose(m.Title), MinHost: part.Prose(m.MinHost), Commands: m.Commands, Permissions: m.Permissions},
		ID:      rule.Clip(m.ID, 2*tree.MaxFileName), Version: m.Version, Description: part.Prose(root.Get("description").Text()),
		Findings: c.log.Findings(),
	}
	keywords := root.Get("keywords").Strings()
	for _, keyword := range keywords[:min(len(keywords), mostKeywords)] {
		x.Keywords = append(x.Keywords, part.Prose(keyword))
	}
	if m.MinHost != "" {
		x.TooOld = rule.NewLog(rule.OpenChamber).Add(rule.ExtensionEngine, m.MinHostAt, "the extension needs OpenChamber %s or later", m.MinHost)
		x.TooOld.Code = "host-too-old"
	}
	return x
}

func (c *Check) checkInstaller() {
	m, root := c.manifest, c.json.Root
	switch {
	case m.Version != "":
	case root.Get("version") == nil && root.Get("openchamber") != nil:
		c.log.Add(rule.ExtensionVersion, m.VersionAt, `"version" is missing`).Code = invalidManifest
	case m.Parses:
		c.log.Add(rule.ExtensionVersion, m.VersionAt, `the host reads no version from a manifest outside an "openchamber" block`).Code = invalidManifest
	}
	if strings.HasPrefix(m.ID, reservedPrefix) {
		c.log.Add(rule.ExtensionReserved, m.IDAt, "an id cannot start with %q", reservedPrefix).Code = "reserved-id"
	}
	for _, need := range m.Needs {
		c.checkNeed(need)
	}
	for _, node := range c.files.Nodes {
		if dir, base := path.Split(node.Path); base == dependencies && !strings.Contains("/"+dir, "/"+dependencies+"/") {
			c.log.Add(rule.ExtensionNodeModules, rule.Path(node.Path), "%q is shipped with the extension", node.Path)
		}
	}
}

func (c *Check) checkNeed(need manifest.Need) {
	switch need.Role {
	case manifest.Page:
		if c.requireFile(need.At, invalidManifest, need.Path) && !slices.Contains(c.pages, need.Path) {
			c.pages = append(c.pages, need.Path)
			if !strings.EqualFold(path.Ext(need.Path), ".html") {
				c.log.Add(rule.ExtensionAsset, need.At, "%q is not served as a page, since its name does not end in .html", need.Path)
			}
		}
	case manifest.Icon:
		c.requireFile(need.At, invalidManifest, need.Path)
	case manifest.Logo:
		if c.requireFile(need.At, invalidManifest, need.Path) {
			c.logos = append(c.logos, need)
		}
	case manifest.ExtraIcon:
		c.checkAsset(need.At, need.Path)
	case manifest.ServiceEntry:
		c.requireFile(need.At, missingBuild, need.Path)
	case manifest.SkillsFolder:
		if !c.files.Resolve(need.Path).IsFolder() {
			c.missing(need.At, invalidManifest, need.Path, "folder")
		}
	case manifest.PluginFolder:
		c.requireFile(need.At, "invalid-opencode-plugin", path.Join(need.Path, manifest.File))
	}
}

func (c *Check) requireFile(at rule.Spot, code, name string) bool {
	found := c.files.Resolve(name).IsFile()
	if !found {
		c.missing(at, code, name, "file")
	}
	return found
}

// prose is our own text, which needs no masking.
type prose string

func (c *Check) missing(at rule.Spot, code, name string, kind prose) {
	var finding *rule.Finding
	switch source := strings.TrimSuffix(name, ".js") + ".ts"; {
	case c.files.Linked(name):
		finding = c.log.Add(rule.ExtensionFile, at, "%q is behind a symlink that leads to no %s inside the package", name, kind)
	case c.files.OtherCase(name) != "":
		finding = c.log.Add(rule.ExtensionFile, at, "there is no %s %q, only %q", kind, name, c.files.OtherCase(name))
	case c.files.At(source).IsFile():
		finding = c.log.Add(rule.ExtensionFile, at, "there is no %s %q; build it from %q", kind, name, source)
	default:
		finding = c.log.Add(rule.ExtensionFile, at, "there is no %s %q", kind, name)
	}
	finding.Code = code
}

func (c *Check) unchecked(name string, limit int) {
	c.log.Add(rule.TreeUnchecked, rule.Path(name), "%q is over %d MiB", name, limit>>20)
}

func (c *Check) checkLogo(logo manifest.Need) {
	if size := len(c.files.Start(c.files.Resolve(logo.Path).Path, maxLogoBytes+1)); size == 0 || size > maxLogoBytes {
		c.log.Add(rule.ExtensionFile, logo.At, "the logo %q is empty or over %d MiB", logo.Path, maxLogoBytes>>20).Code = invalidManifest
	}
}
