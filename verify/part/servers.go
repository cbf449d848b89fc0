package part

import (
	"net/netip"
	"net/url"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/verify/internal/secret"
	"github.com/marketplace-index/marketplace-index/verify/rule"
	"github.com/marketplace-index/marketplace-index/verify/schema"
)

func (r Reader) servers(l Layout) []ServerSpec {
	var servers []ServerSpec
	for _, source := range l.Servers {
		r.Log = r.Log.Part()
		switch file, root := r.open(source, rule.MCPFile); {
		case root == nil:
		case l.Portable:
			servers = append(servers, r.portableServers(file, l.Name)...)
		default:
			servers = append(servers, r.legacyServers(file, root)...)
		}
	}
	return servers
}

func (r Reader) portableServers(file *rule.File, pluginName string) []ServerSpec {
	if schema.MCPFile.Report(r.Log, rule.MCPFile, file, file.Root); !r.Log.Loads() {
		return nil
	}
	r = r.For(r.Log.Spared()...)
	r.WarnOfBOM(file)
	r.Log.CheckRepeats(rule.MCPFile, file, file.Root.Get("mcpServers"))
	var servers []ServerSpec
	connections := map[string]string{}
	for _, server := range file.Root.Get("mcpServers").Members() {
		if r.portableServer(file, server) {
			servers = append(servers, specOf(server))
			r.checkConnection(file, server, ConnectionName(pluginName, server.Key), connections)
		}
	}
	return servers
}

// WarnOfBOM notes a byte order mark, which our installer reads past and Iva's own CLI does not.
func (r Reader) WarnOfBOM(file *rule.File) {
	if len(file.Faults) > 0 && file.Faults[0].Cause == jsondoc.BOM && r.Log.For(rule.Iva).Part().Loads() {
		r.Log.Add(rule.IvaCLI, file.At(0), "Iva's own CLI does not read a file with a byte order mark").Replace(file.Faults[0].Span, "")
	}
}

func (r Reader) portableServer(file *rule.File, server *jsondoc.Value) bool {
	r.Log = r.Log.Part()
	r.checkSecrets(file, server)
	if !schema.MCPServer.Report(r.Log, rule.MCPServer, file, server) {
		return false
	}
	switch transport := server.Get("type"); transport.Text() {
	case Stdio:
		r.checkStdio(file, server)
	case SSE:
		r.Log.Add(rule.MCPSSE, file.Value(transport), "Codex drops the sse server %q", server.Key)
		fallthrough
	default:
		r.checkURL(file, server.Get("url"))
		r.checkHeaders(file, server.Get("headers"))
	}
	return r.Log.Loads()
}

func (r Reader) checkStdio(file *rule.File, server *jsondoc.Value) {
	if !IsIvaName(server.Key) {
		r.Log.For(rule.Iva).Add(rule.MCPServer, file.Key(server), "Iva cannot name a systemd unit after the server %q", server.Key)
	}
	cwd := server.Get("cwd")
	if _, below, _ := strings.Cut(cwd.Text(), "/"); !filepath.IsLocal("./" + below) {
		r.Log.Add(rule.MCPServer, file.Value(cwd), `"cwd" leaves the folder that it starts in`)
	}
	if r.checkCommand(rule.MCPServer, file, server.Get("command")) {
		r.checkProgram(file, server.Get("command"), server.Get("command").Text(), ".")
		r.checkScript(file, server.Get("args"), workingFolder(cwd, "."))
	}
}

// checkCommand applies the form that Agent Plugins and Iva's services demand of a command.
func (r Reader) checkCommand(broken *rule.Rule, file *rule.File, value *jsondoc.Value) bool {
	command, at, iva := value.Text(), file.Value(value), r.Log.For(rule.Iva)
	switch below, rooted := strings.CutPrefix(command, "${PLUGIN_ROOT}/"); {
	case rooted:
		finding := r.Log.Add(broken, at, `placeholders are not expanded in "command"; write %q`, "./"+below)
		if broken == rule.MCPServer {
			finding.Rewrite(value.Span, "./"+below)
		}
	case strings.ContainsAny(command, `/\`) && (!strings.HasPrefix(command, "./") || !filepath.IsLocal(command)):
		r.Log.Add(broken, at, "the command %q is neither a bare name nor a ./ path that stays inside the folder", command)
	case strings.ContainsFunc(command, func(c rune) bool { return unicode.IsSpace(c) || unicode.IsControl(c) }):
		iva.Add(broken, at, `the command %q is not one word; put its arguments in "args"`, command)
	case strings.HasPrefix(command, "-") || strings.Contains(command, "${"):
		iva.Add(broken, at, "the command %q starts with a hyphen or holds a placeholder", command)
	default:
		return true
	}
	return false
}

func (r Reader) checkURL(file *rule.File, value *jsondoc.Value) {
	problem := ""
	switch address, err := url.Parse(value.Text()); {
	case err != nil || address.Hostname() == "":
		problem = "is not an absolute URL"
	case address.User != nil || strings.Contains(value.Text(), "#"):
		problem = "has a user name, a password or a fragment"
	case address.Scheme != "https" && (address.Scheme != "http" || !isLoopback(address.Hostname())):
		problem = "is neither https nor http on loopback"
	default:
		return
	}
	r.Log.Add(rule.MCPServer, file.Value(value), "%q %s", value.Text(), problem)
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

func (r Reader) checkHeaders(file *rule.File, headers *jsondoc.Value) {
	seen := map[string]bool{}
	for _, header := range headers.Members() {
		switch {
		case !IsMadeOf(header.Key, "!#$%&'*+-.^_`|~"):
			r.Log.Add(rule.MCPServer, file.Key(header), "%q is not the name of an HTTP header", header.Key)
		case seen[strings.ToLower(header.Key)]:
			r.Log.Add(rule.MCPServer, file.Key(header), "the header %q is given twice", header.Key)
		case strings.ContainsFunc(header.Text(), func(c rune) bool { return c < ' ' && c != '\t' || c == 0x7f }):
			r.Log.Add(rule.MCPServer, file.Value(header), "the header %q holds a control character", header.Key)
		}
		seen[strings.ToLower(header.Key)] = true
	}
}

func (r Reader) checkConnection(file *rule.File, server *jsondoc.Value, name string, taken map[string]string) {
	const longest = 64
	if other, clash := taken[name]; clash {
		r.Log.Add(rule.ConnectionName, file.Key(server), "the servers %q and %q both become the connection %q", other, server.Key, name)
	} else if len(name) > longest {
		r.Log.Add(rule.ConnectionName, file.Key(server), "the connection %q is longer than %d characters", name, longest)
	}
	taken[name] = server.Key
}

func (r Reader) checkSecrets(file *rule.File, server *jsondoc.Value) {
	for _, key := range []string{"env", "headers", "http_headers"} {
		for _, member := range server.Get(key).Members() {
			if secret.IsLiteral(member.Key, member.Text()) {
				r.Log.Add(rule.LiteralSecret, file.Value(member), "%q of the server %q looks like a real secret", member.Key, server.Key)
			}
		}
	}
}

func specOf(server *jsondoc.Value) ServerSpec {
	return ServerSpec{
		Name: server.Key, Transport: server.Get("type").Text(),
		Command: server.Get("command").Text(), Args: server.Get("args").Strings(), Cwd: server.Get("cwd").Text(),
		Env: textsOf(server.Get("env")), URL: server.Get("url").Text(),
		Headers: textsOf(server.Get("headers"), server.Get("http_headers")),
	}
}

func textsOf(objects ...*jsondoc.Value) map[string]string {
	var texts map[string]string
	for _, object := range objects {
		for _, member := range object.Members() {
			if texts == nil {
				texts = map[string]string{}
			}
			texts[member.Key] = member.Text()
		}
	}
	return texts
}
