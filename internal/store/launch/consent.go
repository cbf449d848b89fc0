package launch

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/internal/units"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/part"
)

// Demands lists, a line each, what trusting a plugin allows. Trust covers a line only while it reads the same.
func Demands(definition *verify.Definition) (lines []string) {
	for _, server := range definition.Servers {
		if server.Transport == part.Stdio {
			lines = append(lines, fmt.Sprintf("mcp %s: %s", server.Name, commandOf(server)))
		} else {
			lines = append(lines, fmt.Sprintf("mcp %s: %s", term.Quote(server.Name), connectionOf(server)))
		}
	}
	for _, service := range definition.Services {
		lines = append(lines, fmt.Sprintf("service %s: %s", service.Name, words(service.Command, service.Args)))
	}
	return lines
}

// NewDemands lists those that the old definition did not make.
func NewDemands(old, now *verify.Definition) []string {
	agreed := Demands(old)
	return slices.DeleteFunc(Demands(now), func(line string) bool { return slices.Contains(agreed, line) })
}

func commandOf(server verify.ServerSpec) (line string) {
	if server.Cwd != "" {
		line = "cd " + term.Quote(server.Cwd) + " && "
	}
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(server.Env)) {
		variables = append(variables, term.Quote(name)+"="+term.Quote(server.Env[name]))
	}
	return line + strings.Join(append(variables, words(server.Command, server.Args)), " ")
}

func words(command string, args []string) string {
	quoted := []string{term.Quote(command)}
	for _, arg := range args {
		quoted = append(quoted, term.Quote(arg))
	}
	return strings.Join(quoted, " ")
}

func connectionOf(server verify.ServerSpec) string {
	host := server.URL
	if address, err := url.Parse(server.URL); err == nil {
		host = address.Scheme + "://" + strings.ToLower(address.Host)
	}
	if variables := HeaderVariables(server); len(variables) > 0 {
		return fmt.Sprintf("connects to %s, sending %s", host, strings.Join(variables, ", "))
	}
	return "connects to " + host
}

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{([A-Za-z_]\w*)\}`) })

// HeaderVariables names the variables of the plugin's .env that a remote server is sent.
func HeaderVariables(server verify.ServerSpec) (names []string) {
	for _, value := range server.Headers {
		for _, match := range placeholder().FindAllStringSubmatch(value, -1) {
			names = append(names, match[1])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// UnitNames names a plugin's units.
func UnitNames(definition *verify.Definition) (names []string) {
	for _, server := range stdioServers(definition) {
		names = append(names, units.ProxyName(definition.Name, server.Name))
	}
	for _, service := range definition.Services {
		names = append(names, units.ServiceName(definition.Name, service.Name))
	}
	return names
}

// Clash names a unit or connection that two plugins both want, or returns "".
func Clash(a, b *verify.Definition) string {
	theirs := claims(b)
	for _, claim := range claims(a) {
		if slices.Contains(theirs, claim) {
			return claim
		}
	}
	return ""
}

func claims(definition *verify.Definition) (all []string) {
	for _, name := range UnitNames(definition) {
		all = append(all, "the unit "+name)
	}
	for _, server := range definition.Servers {
		all = append(all, "the connection "+part.ConnectionName(definition.Name, server.Name))
	}
	return all
}
