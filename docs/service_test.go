package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

func TestTheExampleUnitIsValidAndItsCommandServes(t *testing.T) {
	const name = "marketplace-index.service"
	analyze, shell := clitest.Program(t, "systemd-analyze"), clitest.New(t)
	example, err := os.ReadFile(filepath.Join("examples", name))
	testenv.Must(t, err)
	shell.Host.Repo("github.com/you/your-plugins").Commit(gittest.Marketplace("your-plugins", "yours"))
	etc := gittest.Files{"config.yaml": "listen: 127.0.0.1:0\nsources: [you/your-plugins]\n"}.Write(t)
	unit := strings.NewReplacer("/usr/local/bin/marketplace-index", clitest.Binary(t, clitest.Index), "/etc/marketplace-index", etc).Replace(string(example))
	gittest.Files{name: unit}.WriteInto(t, etc)

	// A misspelt setting is only a warning, which names the unit.
	shell.Run(analyze, "--man=no", "verify", filepath.Join(etc, name)).OK().Omits(name)

	command := regexp.MustCompile(`(?m)^ExecStart=(.*)`).FindStringSubmatch(unit)[1]
	words := strings.Fields(strings.ReplaceAll(command, "%S", t.TempDir()))
	server := shell.Start(words[0], words[1:]...)
	server.WaitFor("list read")
	server.Stop().OK()
}
