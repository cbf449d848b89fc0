package part

import (
	"slices"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/verify/rule"
	"github.com/marketplace-index/marketplace-index/verify/schema"
)

var specKeys = []string{"type", "command", "args", "env", "cwd", "url", "headers", "http_headers"}

func (r Reader) legacyServers(file *rule.File, root *jsondoc.Value) []ServerSpec {
	if !root.Is(jsondoc.Object) {
		r.Log.Add(rule.MCPFile, file.Value(root), "the file must hold an object, not %s", root.Kind())
	}
	if !r.Log.Loads() {
		return nil
	}
	all, wrapped := root, root.Get("mcpServers").Is(jsondoc.Object)
	if wrapped {
		all = root.Get("mcpServers")
	}
	r.Log.CheckRepeats(rule.MCPFile, file, all)
	var servers []ServerSpec
	for _, server := range all.Members() {
		switch {
		case !wrapped && isWrapper(server):
			r.Log.Add(rule.MCPFile, file.Key(server), `Codex takes %q for a server; the wrapper it knows is "mcpServers"`, server.Key).
				Rewrite(server.KeySpan, "mcpServers")
		case server.Is(jsondoc.String): // a $schema or a comment
		case r.legacyServer(file, server):
			servers = append(servers, legacySpecOf(server))
		}
	}
	return servers
}

func isWrapper(member *jsondoc.Value) bool {
	return member.Is(jsondoc.Object) && !isServer(member) && rule.Nearest(member.Key, []string{"mcpServers", "servers"}) != ""
}

func isServer(v *jsondoc.Value) bool { return !v.Get("command").Unset() || !v.Get("url").Unset() }

func (r Reader) legacyServer(file *rule.File, server *jsondoc.Value) bool {
	r.checkSecrets(file, server)
	if !isServer(server) {
		r.Log.Add(rule.MCPServer, file.Key(server), `the server %q has neither "command" nor "url"`, server.Key)
		return false
	}
	if !schema.CodexServer.Report(r.Log, rule.MCPServer, file, server) {
		return false
	}
	r.Log.CheckSpelling(file, server, specKeys)
	// With no cwd, a relative path counts from wherever the user starts Codex.
	folder := workingFolder(server.Get("cwd"), "")
	r.checkProgram(file, server.Get("command"), server.Get("command").Text(), folder)
	r.checkScript(file, server.Get("args"), folder)
	return true
}

func legacySpecOf(server *jsondoc.Value) ServerSpec {
	spec := specOf(server)
	spec.BearerVariable, spec.Disabled = server.Get("bearer_token_env_var").Text(), server.Get("enabled").Literal() == "false"
	switch {
	case server.Get("url").Unset():
		spec.Transport = Stdio
	case spec.Transport != SSE:
		spec.Transport = StreamableHTTP
	}
	for _, member := range server.Members() {
		if !slices.Contains(specKeys, member.Key) {
			spec.OtherKeys = append(spec.OtherKeys, member.Key)
		}
	}
	return spec
}
