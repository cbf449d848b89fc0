package repository

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

var (
	claudeInternalNames = []string{"inline", "builtin", "skills-dir", "synced", "claude-plugin-test"}
	claudeToolNames     = []string{"npm", "pip", "uv", "cargo", "github", "gh"}
	anthropicNames      = []string{
		"claude-code-marketplace", "claude-code-plugins", "claude-plugins-official", "anthropic-marketplace", "anthropic-plugins",
		"agent-skills", "anthropic-agent-skills", "life-sciences", "knowledge-work-plugins", "claude-for-legal",
		"claude-for-financial-services", "financial-services-plugins", "first-party-plugins", "claude-tag-plugins",
		"claude-community", "claude-plugins-community", "healthcare", "anthropic-plugin-directory", "claude-plugin-directory",
	}
	// claudeSources holds the fields that each type of source requires.
	claudeSources = map[string][]string{
		"github": {"repo"}, "url": {"url"}, "git-subdir": {"url", "path"}, "npm": {"package"}, "archive": {"url"}, "command": {"command"},
	}
	claudeComponents = []string{"commands", "agents", "skills", "hooks", "outputStyles", "themes"}
)

func (c *checker) claudeEntry(name string) *jsondoc.Value {
	if file := c.json(verify.ClaudeListFile); file != nil && c.claudeEntries == nil {
		c.claudeEntries = map[string]*jsondoc.Value{}
		for _, entry := range slices.Backward(file.Root.Get("plugins").Items()) {
			c.claudeEntries[entry.Get("name").Text()] = entry
		}
	}
	return c.claudeEntries[name]
}

// checkClaudeList leaves to the verifier what it has already said of a list that is also the main one.
func (c *checker) checkClaudeList(list *verify.List) {
	file := c.json(verify.ClaudeListFile)
	if file == nil {
		return
	}
	root, second := file.Root, file.Name != c.main.Name
	if fault, broken := file.Fault(jsondoc.BOM, jsondoc.BadUTF8, jsondoc.RepeatedKey); broken && second {
		c.log.Add(rule.ClaudeList, file.At(fault.Start), "%s", fault.Message)
	}
	if !root.Complete() {
		return
	}
	if second && c.log.Want(rule.ClaudeList, file, root, "name", jsondoc.String) {
		c.checkClaudeName(rule.ClaudeList, file, root.Get("name"))
		c.log.Want(rule.ClaudeList, file, root, "plugins", jsondoc.Array)
	}
	if name := root.Get("name"); isReservedByClaude(name.Text(), list.Origin) {
		c.log.Add(rule.ClaudeList, file.Value(name), "Claude Code reserves the name %q", name.Text())
	}
	if c.log.Want(rule.ClaudeList, file, root, "owner", jsondoc.Object) {
		c.log.Want(rule.ClaudeList, file, root.Get("owner"), "name", jsondoc.String)
	}
	for _, entry := range root.Get("plugins").Items() {
		c.checkClaudeEntry(file, entry, second)
	}
}

func isReservedByClaude(name string, origin verify.Origin) bool {
	return slices.Contains(claudeInternalNames, name) || slices.Contains(claudeToolNames, strings.ToLower(name)) ||
		strings.HasPrefix(name, "claudeai-") || slices.Contains(anthropicNames, name) && !origin.IsUnder("anthropics")
}

func (c *checker) checkClaudeName(r *rule.Rule, file *rule.File, name *jsondoc.Value) {
	if !part.IsIvaName(name.Text()) { // both allow the same characters
		c.log.Add(r, file.Value(name), "Claude Code does not allow the name %q", name.Text())
	}
}

func (c *checker) checkClaudeEntry(file *rule.File, entry *jsondoc.Value, second bool) {
	if second && c.log.Want(rule.ClaudeEntry, file, entry, "name", jsondoc.String) {
		name := entry.Get("name")
		c.checkClaudeName(rule.ClaudeEntry, file, name)
		if c.claudeEntry(name.Text()) != entry {
			c.log.Add(rule.ClaudeEntry, file.Value(name), "an earlier entry is also named %q", name.Text())
		}
	}
	if from := entry.Get("source"); from.Is(jsondoc.Object) {
		c.checkClaudeRemote(file, from)
	} else if second && c.log.Want(rule.ClaudeEntry, file, entry, "source", jsondoc.String) {
		c.checkClaudePath(file, from)
	}
	if hooks := entry.Get("hooks"); !hooks.Is(jsondoc.Object, jsondoc.Absent) {
		c.log.Add(rule.ClaudeEntry, file.Value(hooks), `Claude Code runs an entry's "hooks" only when they are written inline`)
	}
	hasComponents := slices.ContainsFunc(claudeComponents, func(key string) bool { return entry.Get(key) != nil })
	if strict, dir := entry.Get("strict"), localPath(entry); strict.Literal() == "false" && hasComponents && dir != "" && c.exists(dir, plugin.ClaudeManifest) {
		c.log.Add(rule.ClaudeEntry, file.Value(strict), `with "strict": false, the entry's components conflict with the plugin's manifest`)
	}
}

func (c *checker) exists(dir, name string) bool {
	_, _, err := tree.Resolve(c.fsys, path.Join(dir, name))
	c.keep(err)
	return err == nil
}

func (c *checker) checkClaudePath(file *rule.File, value *jsondoc.Value) {
	text, base := value.Text(), ""
	if !strings.Contains(text, "/") && text != "." {
		base = file.Root.Get("metadata").Get("pluginRoot").Text()
	}
	if base == "" && !isClaudePath(text) {
		c.log.Add(rule.ClaudeEntry, file.Value(value), `Claude Code wants the path %q to start with ./ and have no ".."`, text)
	} else if !c.exists(base, text) {
		c.log.Add(rule.ClaudeEntry, file.Value(value), "there is no folder %q", path.Join(base, text))
	}
}

func isClaudePath(text string) bool {
	return text == "." || strings.HasPrefix(text, "./") && !slices.Contains(strings.Split(text, "/"), "..") && !strings.Contains(text, `\`)
}

func (c *checker) checkClaudeRemote(file *rule.File, from *jsondoc.Value) {
	kind := from.Get("source")
	required, known := claudeSources[kind.Text()]
	if !known {
		c.log.Add(rule.ClaudeEntry, file.Value(from), "Claude Code has no source of type %q", kind.Text())
	}
	for _, key := range required {
		c.log.Want(rule.ClaudeEntry, file, from, key, jsondoc.String)
	}
	if sha := from.Get("sha"); sha != nil && (!source.IsCommit(sha.Text()) || sha.Text() != strings.ToLower(sha.Text())) {
		c.log.Add(rule.ClaudeEntry, file.Value(sha), `Claude Code wants "sha" as 40 lower-case hex digits`)
	}
	if address := from.Get("url"); kind.Text() == "url" && address.Is(jsondoc.String) && !strings.Contains(address.Text(), ":") {
		c.log.Add(rule.ClaudeEntry, file.Value(address), "Claude Code wants a full URL, not %q", address.Text())
	}
}

// checkClaudeManifest takes verified for a manifest that Codex uses, whose syntax and paths the verifier reports.
func (c *checker) checkClaudeManifest(log rule.Log, file *rule.File, dir string, verified bool) {
	if fault, broken := file.Fault(jsondoc.BOM, jsondoc.BadUTF8, jsondoc.RepeatedKey); broken {
		if !verified {
			log.Add(rule.ClaudeManifest, file.At(fault.Start), "%s", fault.Message)
		}
		return
	}
	root := file.Root
	log.Want(rule.ClaudeManifest, file, root, "author", jsondoc.Object, jsondoc.Absent)
	log.Want(rule.ClaudeManifest, file, root, "repository", jsondoc.String, jsondoc.Absent)
	if homepage := root.Get("homepage"); homepage != nil && !isURL(homepage.Text()) {
		log.Add(rule.ClaudeManifest, file.Value(homepage), `"homepage" must be a URL`)
	}
	for _, agent := range pathsIn(root.Get("agents")) {
		if path.Ext(agent.Text()) != ".md" {
			log.Add(rule.ClaudeManifest, file.Value(agent), `"agents" must name .md files, not %q`, agent.Text())
		}
	}
	if !verified {
		log.Want(rule.ClaudeManifest, file, root, "name", jsondoc.String)
		checkClaudePaths(log, file)
	}
	if root.Get("mcpServers") == nil && c.exists(dir, part.PortableMCP) && !c.exists(dir, part.LegacyMCP) {
		log.Add(rule.ClaudeManifest, file.Value(root), `Claude Code does not read mcp.json; name it in "mcpServers" or add .mcp.json`)
	}
}

func checkClaudePaths(log rule.Log, file *rule.File) {
	for _, key := range []string{"skills", "commands", "agents", "hooks", "mcpServers"} {
		for _, value := range pathsIn(file.Root.Get(key)) {
			if !isClaudePath(value.Text()) {
				log.Add(rule.ClaudeManifest, file.Value(value), `the path %q must start with ./ and have no ".."`, value.Text())
			}
		}
	}
}

func pathsIn(v *jsondoc.Value) []*jsondoc.Value {
	return slices.DeleteFunc(append([]*jsondoc.Value{v}, v.Items()...), func(item *jsondoc.Value) bool { return !item.Is(jsondoc.String) })
}

func isURL(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.IsAbs()
}
