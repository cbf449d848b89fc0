// Package manifest parses the package.json of an OpenChamber extension as the host does.
//
// The host stops at its first fault; this package reports them all, each with the
// host's code. It is no JSON Schema because the host trims strings, counts UTF-16
// units and gives each field a code of its own.
package manifest

import (
	"bytes"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// File is the manifest's name.
const File = "package.json"

const blockKey = "openchamber"

// Manifest is what package.json declares. A field that is faulty is empty.
type Manifest struct {
	// Parses tells whether the host's parser accepts the file.
	Parses bool

	ID, Title, Version string
	// MinHost is the oldest host that may install the extension.
	MinHost  string
	Commands []string
	// Permissions is in the host's order, and nil unless the manifest parses.
	Permissions []Permission
	Needs       []Need

	// Where findings about these fields point.
	IDAt, VersionAt, MinHostAt rule.Spot
}

// Role is what a declared path is for.
type Role int

// The installer checks all but ExtraIcon, which is that of an action or a tool.
const (
	Page Role = iota
	Icon
	ExtraIcon
	Logo
	ServiceEntry
	SkillsFolder
	PluginFolder
)

// Need is a path that the manifest declares.
type Need struct {
	Path string
	Role Role
	At   rule.Spot
}

type parser struct {
	log    rule.Log
	file   *rule.File
	faults int
	needs  []Need
	// hasService tells whether `contributes` declares one.
	hasService bool
}

func (p *parser) fail(r *rule.Rule, at rule.Spot, code, format string, args ...any) *rule.Finding {
	p.faults++
	finding := p.log.Add(r, at, format, args...)
	finding.Code = code
	return finding
}

// Declares reports whether a package.json is meant as an extension's, however faulty.
func Declares(file *rule.File) bool {
	root := file.Root
	if !root.Complete() {
		// In UTF-16 a zero byte stands beside each letter.
		data := bytes.ReplaceAll(file.Data, []byte{0}, nil)
		return bytes.Contains(data, []byte(`"`+blockKey+`"`)) && bytes.Contains(data, []byte(`"apiVersion"`))
	}
	isBlock := func(member *jsondoc.Value) bool { return rule.Nearest(member.Key, []string{blockKey}) != "" }
	return slices.ContainsFunc(root.Members(), isBlock) || root.Get("apiVersion") != nil && root.Get("contributes") != nil
}

// Parse reads a package.json and records its faults.
func Parse(log rule.Log, file *rule.File) *Manifest {
	p := &parser{log: log, file: file}
	m := &Manifest{VersionAt: file.Value(file.Root.Get("version"))}
	if block, found := p.findBlock(m); found {
		m.read(block)
	}
	m.Needs = p.needs
	return m
}

// findBlock checks what surrounds the manifest proper.
func (p *parser) findBlock(m *Manifest) (node, bool) {
	root := node{p.file.Root, p, "", "not-object"}
	p.checkJSON()
	if !root.Complete() {
		return root, false
	}
	if root.path = File; !root.is(jsondoc.Object) {
		return root, false
	}
	root.path = ""
	if misplaced := root.Get("engines").Get(blockKey); misplaced != nil && root.Get(blockKey).Get("engines") == nil {
		p.log.Add(rule.ExtensionKey, p.file.Key(misplaced), `the host ignores this key; it reads "engines" inside the "openchamber" block`)
	}
	block := root.get(blockKey).coded("missing-openchamber")
	if !block.Is(jsondoc.Object, jsondoc.Null) {
		return root, p.isBare(root)
	}
	before := p.faults
	may("version", version.upTo(64)).as("invalid-version").check(root)
	if p.faults == before {
		m.Version = root.get("version").trimmed()
	}
	ok := block.is(jsondoc.Object)
	block.path = ""
	return block, ok
}

func (p *parser) checkJSON() {
	for _, fault := range p.file.Faults {
		if fault.Cause == jsondoc.RepeatedKey || fault.Cause == jsondoc.BadUTF8 {
			continue
		}
		finding := p.fail(rule.ExtensionManifest, p.file.At(fault.Start), "not-object", "%s", fault.Message)
		if fault.Cause == jsondoc.BOM || fault.Cause == jsondoc.TrailingComma {
			finding.Replace(fault.Span, "")
		}
	}
}

// isBare reports whether a file without the block is itself a manifest, which is how the host reads it.
func (p *parser) isBare(root node) bool {
	if root.Get("apiVersion") != nil {
		return true
	}
	const code = "unsupported-api-version"
	for _, member := range root.Members() {
		if member.Key == blockKey {
			root.get(blockKey).coded(code).is(jsondoc.Object)
			return false
		}
		if meantFor(root.Value, member.Key, []string{blockKey}) != "" {
			p.fail(rule.ExtensionManifest, p.file.Key(member), code, "%q is missing; did you mean it by %q?", blockKey, member.Key).Rewrite(member.KeySpan, blockKey)
			return false
		}
	}
	p.fail(rule.ExtensionManifest, p.file.Value(root.Value), code, "there is no %q block", blockKey)
	return false
}

func (m *Manifest) read(block node) {
	block.hasService = block.Get("contributes").Get("service") != nil
	loose(
		must("apiVersion", integer(1, 1)).as("unsupported-api-version"),
		may("engines", strict(must(blockKey, engine.check))).as("invalid-engines"),
		may("contributes", contributions()).as("missing-panel"),
		may("id", anything), may("name", anything), may("icon", anything),
	)(block)
	contributes := block.get("contributes")
	m.readIdentity(block, contributes.get("panel"))
	checkRelations(contributes, m.ID)

	if minimum := block.get("engines").get(blockKey); engine.holds(minimum.trimmed()) {
		m.MinHost, m.MinHostAt = strings.TrimPrefix(minimum.trimmed(), ">="), block.file.Value(minimum.Value)
	}
	if m.Parses = block.faults == 0; m.Parses {
		m.Permissions = permissionsOf(contributes)
		for _, command := range contributes.get("commands").items() {
			m.Commands = append(m.Commands, command.get("name").trimmed())
		}
	}
}

// readIdentity takes each of id, name and icon from beside `contributes`, or else from the panel.
func (m *Manifest) readIdentity(block, panel node) {
	outer := hasOuterIdentity(block)
	if !outer && !panel.Is(jsondoc.Object) {
		if contributes := block.Get("contributes"); !panel.present() && contributes.Is(jsondoc.Object, jsondoc.Absent) {
			block.fail(rule.ExtensionManifest, block.file.Value(block.Value), "missing-panel", "the extension needs an id, a name and an icon, in contributes.panel or beside contributes")
		}
		return
	}
	read := func(key string, s shape) node {
		holder := panel
		if outer && (block.Get(key) != nil || panel.Get(key) == nil) {
			holder = block
		}
		must(key, s).as("invalid-panel-" + key).check(holder)
		return holder.get(key)
	}
	if value := read("id", id.check); IsID(value.trimmed()) {
		m.ID, m.IDAt = value.trimmed(), block.file.Value(value.Value)
	}
	m.Title = read("name", text(1, unbounded)).trimmed()
	read("icon", iconFile(Icon))
}

// hasOuterIdentity follows the host, which drops all three keys if one of them is not a string.
func hasOuterIdentity(block node) bool {
	found := false
	for _, key := range []string{"id", "name", "icon"} {
		switch value := block.Get(key); {
		case value.Is(jsondoc.String):
			found = true
		case value != nil:
			block.log.Add(rule.ExtensionKey, block.file.Value(value), "%q is not a string, so the id, name and icon beside contributes are dropped", key)
			return false
		}
	}
	return found
}

// needed is the shape of a path to something that the package must hold.
func needed(f form, role Role) shape {
	return both(f.check, func(n node) { n.needs = append(n.needs, Need{n.trimmed(), role, n.file.Value(n.Value)}) })
}

func iconFile(role Role) shape {
	return func(n node) {
		if svgPath.holds(n.trimmed()) {
			needed(svgPath, role)(n)
		} else {
			icon.check(n)
		}
	}
}
