package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/marketplace-index/marketplace-index/internal/durable"
)

// TokenFile holds the bearer token of the proxy in front of a plugin's server.
func (d Dir) TokenFile(name, server string) string {
	return filepath.Join(d.PluginData(name), "mcp-"+server+".token")
}

var assignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|` + "`([^`]*)`" + `|([^#\n]*))`)
})

// ReadEnv reads a plugin's variables as Node.js does, since the agent reads the same file. Go's
// libraries would expand a $ in a password, from our own environment. A missing file is empty.
func (d Dir) ReadEnv(name string) (map[string]string, error) {
	text, err := durable.ReadText(d.EnvFile(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if strings.ContainsRune(string(text), 0) {
		return nil, fmt.Errorf("%s holds a NUL byte; save it as UTF-8", d.EnvFile(name))
	}
	variables := map[string]string{}
	for _, match := range assignment().FindAllStringSubmatch(strings.ReplaceAll(string(text), "\r", ""), -1) {
		variables[match[1]] = strings.ReplaceAll(match[2], `\n`, "\n") + match[3] + match[4] + strings.TrimSpace(match[5])
	}
	return variables, nil
}
