// Package units keeps plugins' processes running as systemd user units.
//
// It touches only units that name its data folder, whether we or Iva's own CLI
// wrote them. A changed unit is stopped before its file is replaced, so after a
// kill no process runs from a file that no longer describes it, and the next
// [Set.Reconcile] finishes the work.
package units

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/marketplace-index/marketplace-index/internal/process"
)

// Unit is one process to keep running.
type Unit struct {
	Name string
	// Process must have IVA_DATA_DIR in its environment: that is how a unit names its data folder.
	Process process.Spec
	// Revision changes when the process must start afresh though its command is the same.
	Revision string
}

// ProxyName names the unit of a plugin's stdio server.
func ProxyName(plugin, server string) string { return "iva-mcp-" + plugin + "-" + server + ".service" }

// ServiceName names the unit of a plugin's service.
func ServiceName(plugin, service string) string {
	return "iva-plugin-" + plugin + "-" + service + ".service"
}

// The start limit is off, or a few commands in a row would leave a unit refusing to start.
const template = `# Written by iva, which replaces it. Put your own settings in a drop-in.
[Unit]
Description=Iva plugin process %%N
After=network-online.target
StartLimitIntervalSec=0
X-Revision=%s

[Service]
UMask=0077
ExecStart=/usr/bin/env %s
Restart=on-failure
RestartSec=5

[Install]
WantedBy=default.target
`

// Text is the unit's file. The process starts through env, because Environment= can only add to
// systemd's own variables, and neither WorkingDirectory= nor the program's path can be escaped.
func (u Unit) Text() string {
	words := slices.Concat([]string{"-i", "--chdir=" + u.Process.Dir}, u.Process.Env)
	if strings.Contains(u.Process.Command, "=") {
		// env would take the command for one more variable.
		words = append(words, "/usr/bin/nice", "-n", "0")
	}
	words = append(append(words, u.Process.Command), u.Process.Args...)
	for i, word := range words {
		words[i] = quote(word)
	}
	return fmt.Sprintf(template, strconv.Quote(u.Revision), strings.Join(words, " "))
}

// quote makes text one word of ExecStart=. Go's escapes are all among those of systemd.syntax(7).
func quote(word string) string {
	return strings.NewReplacer("%", "%%", "$", "$$").Replace(strconv.Quote(word))
}

const quotedRest = `((?:[^"\\]|\\.)*)"`

var (
	pathWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^(ExecStart=.*?) "PATH=` + quotedRest) })
	// Iva's own CLI names the folder in Environment= for a service, and in ExecStart= for a proxy.
	dataWord = sync.OnceValue(func() *regexp.Regexp {
		const name = `(?:IVA|ASSISTANT)_DATA_DIR=`
		return regexp.MustCompile(`(?m)^(Environment|ExecStart)=(?:.*? )??(?:"` + name + quotedRest + `|` + name + `(\S+))`)
	})
)

// sameButForPath keeps a command typed in another shell from restarting everything.
func sameButForPath(a, b string) bool {
	return pathWord().ReplaceAllString(a, "$1") == pathWord().ReplaceAllString(b, "$1")
}

// dataFolderOf returns the data folder that a unit names, or "".
func dataFolderOf(text string) (folder string) {
	for _, match := range dataWord().FindAllStringSubmatch(text, -1) {
		folder, _ = strconv.Unquote(`"` + match[2] + match[3] + `"`) // empty if it is not ours to read
		folder = strings.ReplaceAll(folder, "%%", "%")
		if match[1] == "Environment" {
			return folder
		}
		folder = strings.ReplaceAll(folder, "$$", "$")
	}
	return folder
}
