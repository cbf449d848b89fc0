// Package convert turns a Codex, Claude or Cursor plugin into an Agent Plugins one.
//
// It starts from what Codex loads, and learns what is lost by having the verifier
// load the result, so it holds no second opinion of either format. The same files
// always convert to the same bytes.
package convert

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// ErrPortable means that the plugin needs no conversion.
var ErrPortable = errors.New("it already has an Agent Plugins manifest")

// legacy is a plugin as Codex loads it today.
type legacy struct {
	*verify.Definition
	files    fs.FS
	manifest *jsondoc.Value
}

func readLegacy(files fs.FS, entry *verify.Entry) (*legacy, error) {
	if file, err := verify.ReadJSON(files, plugin.PortableManifest, part.MaxFileBytes); err == nil && plugin.IsPortable(file) {
		return nil, ErrPortable
	}
	definition, err := verify.Load(files, verify.Request{Dir: ".", Entry: entry}, verify.Codex)
	if err != nil {
		return nil, err
	}
	old := &legacy{Definition: definition, files: files}
	if definition.Manifest == "" {
		old.manifest = entry.JSON
	} else {
		file, err := verify.ReadJSON(files, definition.Manifest, part.MaxFileBytes)
		if err != nil {
			return nil, err
		}
		old.manifest = file.Root
	}
	if old.Name == "" && entry != nil {
		old.Name = entry.Name
	}
	return old, checkName(old.Name)
}

func (old *legacy) has(name string) bool {
	_, err := fs.Lstat(old.files, name)
	return err == nil
}

// Cures reports whether converting would get a refused entry into Iva, limits on size aside.
func Cures(r verify.Result) bool {
	lacksManifest := false
	for _, finding := range r.Findings {
		switch {
		case finding.Rule == rule.ManifestNotPortable.ID:
			lacksManifest = true
		case finding.Effects[verify.Iva].Blocks():
			return false
		case finding.Effects[verify.Codex] == verify.FailsToAdd && finding.Rule != rule.PolicyUnavailable.ID:
			return false
		}
	}
	return lacksManifest && checkName(r.Name) == nil
}

// unsupported names the parts that Agent Plugins has no place for.
func (old *legacy) unsupported() []string {
	var parts []string
	if len(old.Hooks) > 0 {
		parts = append(parts, "hooks")
	}
	for _, command := range old.Commands {
		parts = append(parts, "the command "+command)
	}
	if len(old.Commands) == 0 && old.has(part.CommandsFolder) {
		parts = append(parts, "the commands in "+part.CommandsFolder+"/")
	}
	for _, other := range [][2]string{{"agents", "the agents in agents/"}, {".lsp.json", "the language servers in .lsp.json"}, {".app.json", "the apps in .app.json"}} {
		if old.has(other[0]) {
			parts = append(parts, other[1])
		}
	}
	return parts
}

// missingFrom names the skills and servers that do not load after the conversion.
func (old *legacy) missingFrom(now *verify.Definition, placeOf func(verify.Skill) string) []string {
	var missing []string
	for _, skill := range old.Skills {
		if !slices.ContainsFunc(now.Skills, func(s verify.Skill) bool { return s.Path == placeOf(skill) }) {
			missing = append(missing, "the skill in "+skill.Path)
		}
	}
	for _, server := range old.Servers {
		if !hasServer(now, server.Name) {
			missing = append(missing, "the MCP server "+server.Name)
		}
	}
	return missing
}

func hasServer(definition *verify.Definition, name string) bool {
	return slices.ContainsFunc(definition.Servers, func(s verify.ServerSpec) bool { return s.Name == name })
}

func load(files fs.FS, client verify.Client) (*verify.Definition, error) {
	return verify.Load(files, verify.Request{Dir: "."}, client)
}

// Plan is the conversion of a plugin in its own repository, which only adds files.
type Plan struct {
	// Files are to be written in the plugin's folder.
	Files map[string][]byte
	// CodexLoses names what Codex loads today, and would not once there is a root manifest.
	CodexLoses []string
	// IvaLacks names what does not reach Iva.
	IvaLacks []string
	// Moved names the MCP servers that Codex starts in the user's working folder today, and will start in the plugin's.
	Moved []string
}

// InPlace plans the files that make a plugin portable. The entry may be nil.
func InPlace(files fs.FS, entry *verify.Entry) (*Plan, error) {
	old, err := readLegacy(files, entry)
	if err != nil {
		return nil, err
	}
	if old.has(plugin.PortableManifest) {
		return nil, errors.New("its plugin.json belongs to another tool, and is not ours to replace")
	}
	servers := old.portableServers(false)
	plan := &Plan{Files: map[string][]byte{}}
	if len(servers.loading) > 0 && !old.has(part.PortableMCP) {
		plan.Files[part.PortableMCP] = servers.file()
	}
	inCodex, err := plan.addManifest(old, old.raw("hooks"))
	if err == nil && len(inCodex.Hooks) < len(old.Hooks) {
		// Codex had fallen back on the usual file, which it now reads only if that is named.
		inCodex, err = plan.addManifest(old, render("./"+part.DefaultHooks))
	}
	if err != nil {
		return nil, err
	}
	inPlace := func(skill verify.Skill) string { return skill.Path }
	plan.CodexLoses = slices.Concat(old.missingFrom(inCodex, inPlace), servers.droppedSettings, servers.displaced(old, inCodex))
	var astray []string
	plan.Moved, astray = old.movedServers(inCodex)
	plan.CodexLoses = append(plan.CodexLoses, astray...)
	for _, command := range old.Commands {
		plan.CodexLoses = append(plan.CodexLoses, "the command "+command)
	}
	if len(inCodex.Hooks) < len(old.Hooks) {
		plan.CodexLoses = append(plan.CodexLoses, "hooks")
	}
	inIva, err := load(withRootFiles(files, plan.Files), verify.Iva)
	if err != nil {
		return nil, fmt.Errorf("once converted, %w", err)
	}
	plan.IvaLacks = slices.Concat(old.missingFrom(inIva, inPlace), old.unsupported(), servers.droppedSettings, servers.variables)
	return plan, nil
}

// addManifest plans a manifest with these hooks, and returns what Codex then loads.
func (p *Plan) addManifest(old *legacy, hooks jsontext.Value) (*verify.Definition, error) {
	p.Files[plugin.PortableManifest] = old.portableManifest(old.codexExtension(hooks))
	return load(withRootFiles(old.files, p.Files), verify.Codex)
}

// ForIva returns a converted copy of a plugin, in memory, and names what it leaves
// behind. Unlike [InPlace] it may rearrange files. A portable plugin comes back as it is.
// Every file is read, so a lazy tree should be filled first.
func ForIva(files fs.FS, entry *verify.Entry) (converted fs.FS, leftBehind []string, err error) {
	old, err := readLegacy(files, entry)
	if errors.Is(err, ErrPortable) {
		return files, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	copied, err := copyOf(files)
	if err != nil {
		return nil, nil, err
	}
	servers := old.portableServers(true)
	copied.replace(plugin.PortableManifest, old.portableManifest(nil))
	if len(servers.loading) > 0 {
		copied.replace(part.PortableMCP, servers.file())
	}
	places := copied.gatherSkills(old.Skills)
	now, err := load(copied.MapFS, verify.Iva)
	if err == nil && copied.nameSkills(places, now) {
		now, err = load(copied.MapFS, verify.Iva)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("once converted, %w", err)
	}
	missing := old.missingFrom(now, func(skill verify.Skill) string { return places[skill.Path] })
	return copied.MapFS, slices.Concat(missing, old.unsupported(), servers.droppedSettings, servers.variables, copied.leftBehind), nil
}

func skillFile(folder string) string { return path.Join(folder, part.SkillFile) }
