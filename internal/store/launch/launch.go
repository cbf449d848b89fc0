// Package launch turns a trusted plugin into processes: what the owner agrees to, which ports
// and tokens they get, and their exact commands and environments. systemd and the foreground
// supervisor run the same plan.
package launch

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/process"
	"github.com/marketplace-index/marketplace-index/internal/units"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/part"
)

// Plugin is an installed plugin and what its folder defines.
type Plugin struct {
	Dir        datadir.Dir
	Record     datadir.Plugin
	Definition *verify.Definition
}

// MayRun reports whether a plugin may have processes and connections.
func MayRun(record datadir.Plugin) bool { return record.IsEnabled() && record.Trusted }

// Process is a proxy or a service.
type Process struct {
	units.Unit
	Plugin, Part string
	// Port is zero until one has been given out.
	Port    int
	IsProxy bool
	// Program is what the plugin runs: for a proxy, the server behind it.
	Program process.Spec
}

// Label is PLUGIN/PART.
func (p Process) Label() string { return p.Plugin + "/" + p.Part }

// Processes lists what the plugin runs once it may.
func (p Plugin) Processes() ([]Process, error) {
	var all []Process
	for _, server := range stdioServers(p.Definition) {
		proxy, err := p.proxy(server)
		if err != nil {
			return nil, err
		}
		all = append(all, proxy)
	}
	for _, service := range p.Definition.Services {
		all = append(all, p.service(service))
	}
	return all, nil
}

func stdioServers(definition *verify.Definition) []verify.ServerSpec {
	return slices.DeleteFunc(slices.Clone(definition.Servers), func(s verify.ServerSpec) bool { return s.Transport != part.Stdio })
}

func (p Plugin) proxy(server verify.ServerSpec) (Process, error) {
	name := p.Record.Name
	self, errSelf := os.Executable()
	settings, errSettings := p.Dir.ReadEnv(name)
	token, _ := os.ReadFile(p.Dir.TokenFile(name, server.Name)) // absent until it is first needed
	port := p.Record.MCP[server.Name].Port
	env := inherited()
	env["IVA_DATA_DIR"] = string(p.Dir)
	return Process{
		Plugin: name, Part: server.Name, Port: port, IsProxy: true, Program: p.server(server, settings),
		Unit: units.Unit{
			Name:    units.ProxyName(name, server.Name),
			Process: process.Spec{Command: self, Args: []string{"plugin", "proxy", name, server.Name}, Dir: "/", Env: environment(env)},
			// The token salts the hash, which covers secrets.
			Revision: fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(token, p.Record.Digest, port, server, settings))),
		},
	}, errors.Join(errSelf, errSettings)
}

func (p Plugin) server(server verify.ServerSpec, settings map[string]string) process.Spec {
	root, env := p.Dir.Plugin(p.Record.Name), inherited()
	maps.Copy(env, settings)
	for name, value := range server.Env {
		env[name] = p.expand(value)
	}
	maps.Copy(env, p.folders())
	return process.Spec{
		Command: commandIn(root, server.Command), Args: p.expandAll(server.Args), Dir: from(root, p.expand(server.Cwd)), Env: environment(env),
	}
}

func (p Plugin) service(service verify.Service) Process {
	name, port := p.Record.Name, p.Record.Services[service.Name].Port
	folder := filepath.Join(p.Dir.Plugin(name), part.IvaFolder, "services", service.Name)
	env := p.folders()
	env["PATH"], env["IVA_DATA_DIR"], env["IVA_SERVICE_PORT"] = searchPath(), string(p.Dir), strconv.Itoa(port)
	program := process.Spec{Command: commandIn(folder, service.Command), Args: p.expandAll(service.Args), Dir: folder, Env: environment(env)}
	return Process{
		Plugin: name, Part: service.Name, Port: port, Program: program,
		Unit: units.Unit{Name: units.ServiceName(name, service.Name), Process: program, Revision: p.Record.Digest},
	}
}

func (p Plugin) folders() map[string]string {
	return map[string]string{"PLUGIN_ROOT": p.Dir.Plugin(p.Record.Name), "PLUGIN_DATA": p.Dir.PluginData(p.Record.Name)}
}

// expand makes one pass, and leaves unknown placeholders as they are.
func (p Plugin) expand(text string) string {
	return strings.NewReplacer("${PLUGIN_ROOT}", p.Dir.Plugin(p.Record.Name), "${PLUGIN_DATA}", p.Dir.PluginData(p.Record.Name)).Replace(text)
}

func (p Plugin) expandAll(texts []string) (expanded []string) {
	for _, text := range texts {
		expanded = append(expanded, p.expand(text))
	}
	return expanded
}

func commandIn(folder, command string) string {
	if strings.HasPrefix(command, "./") {
		return from(folder, command)
	}
	return command
}

func from(folder, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(folder, path)
}

func inherited() map[string]string {
	return map[string]string{"PATH": searchPath(), "HOME": os.Getenv("HOME")}
}

// searchPath is our PATH without its relative entries, which would let a plugin's own file pass for node.
func searchPath() string {
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool { return !filepath.IsAbs(folder) })
	if len(folders) == 0 {
		return "/usr/local/bin:/usr/bin:/bin"
	}
	return strings.Join(folders, string(filepath.ListSeparator))
}

func environment(variables map[string]string) (env []string) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		env = append(env, name+"="+variables[name])
	}
	return env
}
