package convert

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing/fstest"

	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
)

const (
	mcpSchema  = "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json"
	pluginRoot = "${PLUGIN_ROOT}"
)

type mcpFile struct {
	Schema  string            `json:"$schema"`
	Servers map[string]server `json:"mcpServers"`
}

type server struct {
	Type    string            `json:"type"`
	Command string            `json:"command,omitzero"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Cwd     string            `json:"cwd,omitzero"`
	URL     string            `json:"url,omitzero"`
	Headers map[string]string `json:"headers,omitempty"`
}

// servers are a plugin's MCP servers in the portable form.
type servers struct {
	loading map[string]server
	// droppedSettings names the keys that the form has no place for.
	droppedSettings []string
	// variables names those that used to come from the user's shell.
	variables []string
}

// cosmeticKeys change nothing about how a server runs.
var cosmeticKeys = []string{"description", "title", "note", "name", "icons", "_comment", "_meta", "enabled"}

var placeholders = strings.NewReplacer(
	"${CLAUDE_PLUGIN_ROOT}", pluginRoot, "${CODEX_PLUGIN_ROOT}", pluginRoot, "${CURSOR_PLUGIN_ROOT}", pluginRoot,
	"${CLAUDE_PLUGIN_DATA}", "${PLUGIN_DATA}",
)

var shellVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\$\{(?:env:|user_config\.)?(\w+)(?::-([^}]*))?\}$`) })

// portableServers writes a bearer variable as a header only for Iva alone: Codex would send it unexpanded.
func (old *legacy) portableServers(ivaAlone bool) *servers {
	all := &servers{loading: map[string]server{}}
	for _, spec := range old.Servers {
		if spec.Disabled {
			continue
		}
		if ivaAlone && spec.BearerVariable != "" {
			spec = withBearerHeader(spec)
		}
		all.loading[spec.Name] = all.portable(spec, old.Name)
		for _, key := range spec.OtherKeys {
			if !slices.Contains(cosmeticKeys, key) {
				all.droppedSettings = append(all.droppedSettings, fmt.Sprintf("the setting %s of the MCP server %s", key, spec.Name))
			}
		}
	}
	all.keepLoading(old)
	return all
}

func withBearerHeader(spec verify.ServerSpec) verify.ServerSpec {
	headers := map[string]string{"Authorization": "Bearer ${" + spec.BearerVariable + "}"}
	maps.Copy(headers, spec.Headers)
	spec.Headers = headers
	spec.OtherKeys = slices.DeleteFunc(slices.Clone(spec.OtherKeys), func(key string) bool { return key == "bearer_token_env_var" })
	return spec
}

func (all *servers) portable(spec verify.ServerSpec, pluginName string) server {
	if spec.Transport != part.Stdio {
		return server{Type: spec.Transport, URL: spec.URL, Headers: spec.Headers}
	}
	s := server{Type: part.Stdio, Command: placeholders.Replace(spec.Command), Cwd: folderOf(placeholders.Replace(spec.Cwd)), Env: map[string]string{}}
	if below, rooted := strings.CutPrefix(s.Command, pluginRoot+"/"); rooted {
		s.Command = "./" + below
	} else if strings.Contains(s.Command, "/") && !path.IsAbs(s.Command) && !strings.Contains(s.Command+spec.Cwd, "$") {
		// It counted from the working folder, and now counts from the plugin's.
		s.Command = "./" + path.Join(spec.Cwd, s.Command)
	}
	for _, arg := range spec.Args {
		s.Args = append(s.Args, placeholders.Replace(arg))
	}
	for _, key := range slices.Sorted(maps.Keys(spec.Env)) {
		value := placeholders.Replace(spec.Env[key])
		switch match := shellVariable().FindStringSubmatch(value); {
		case key == "PLUGIN_ROOT" || key == "PLUGIN_DATA": // the client sets these
		case match == nil || strings.HasPrefix(match[1], "PLUGIN_"):
			s.Env[key] = value
		case match[2] != "":
			s.Env[key] = match[2]
		default:
			// Left in, the unexpanded text would hide the owner's value.
			all.variables = append(all.variables, fmt.Sprintf("the variable %s of the MCP server %s (set it in %s.env)", key, spec.Name, pluginName))
		}
	}
	return s
}

func folderOf(cwd string) string {
	switch {
	case path.Clean(cwd) == "." || path.Clean(cwd) == pluginRoot:
		return ""
	case strings.HasPrefix(cwd, "$") || path.IsAbs(cwd):
		return cwd
	default:
		return "./" + path.Clean(cwd)
	}
}

// keepLoading drops the servers that no client would load in their new form.
func (all *servers) keepLoading(old *legacy) {
	if len(all.loading) == 0 {
		return
	}
	trial := fstest.MapFS{plugin.PortableManifest: {Data: old.portableManifest(nil)}, part.PortableMCP: {Data: all.file()}}
	inIva, ivaErr := load(trial, verify.Iva)
	inCodex, codexErr := load(trial, verify.Codex)
	maps.DeleteFunc(all.loading, func(name string, _ server) bool {
		return (ivaErr != nil || !hasServer(inIva, name)) && (codexErr != nil || !hasServer(inCodex, name))
	})
}

func (all *servers) file() []byte { return render(mcpFile{Schema: mcpSchema, Servers: all.loading}) }

// displaced names the servers that an mcp.json which is already there defines another way.
func (all *servers) displaced(old *legacy, now *verify.Definition) (losses []string) {
	if !old.has(part.PortableMCP) {
		return nil
	}
	for _, spec := range now.Servers {
		theirs := new(servers).portable(spec, old.Name)
		if ours, known := all.loading[spec.Name]; known && !bytes.Equal(render(ours), render(theirs)) {
			losses = append(losses, fmt.Sprintf("the MCP server %s as it is today: %s defines it differently", spec.Name, part.PortableMCP))
		}
	}
	return losses
}

// movedServers names the servers that set no working folder, for which the new form has no way to keep the user's.
// One whose arguments count from that folder would go astray, which is a loss.
func (old *legacy) movedServers(now *verify.Definition) (moved, losses []string) {
	inProject := func(arg string) bool {
		name := path.Clean(arg)
		return arg == "." || strings.HasPrefix(arg, "./") && (name == "." || !old.has(name))
	}
	for _, spec := range old.Servers {
		if spec.Transport != part.Stdio || spec.Cwd != "" || !hasServer(now, spec.Name) {
			continue
		}
		moved = append(moved, spec.Name)
		if i := slices.IndexFunc(spec.Args, inProject); i >= 0 {
			losses = append(losses, fmt.Sprintf("the user's folder, which the MCP server %s is given as %q", spec.Name, spec.Args[i]))
		}
	}
	return moved, losses
}
