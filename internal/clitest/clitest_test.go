package clitest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// spy stands in for a test that is expected to end early.
type spy struct {
	testenv.TB
	ending chan string
}

func (s spy) Fatalf(format string, args ...any) { s.end("failed: " + fmt.Sprintf(format, args...)) }
func (s spy) Skipf(format string, args ...any)  { s.end("skipped: " + fmt.Sprintf(format, args...)) }

func (s spy) end(how string) {
	s.ending <- how
	runtime.Goexit()
}

func wantEnding(t *testing.T, want string, test func(t testenv.TB)) {
	t.Helper()
	s := spy{t, make(chan string)}
	go func() {
		test(s)
		s.end("passed")
	}()
	if got := <-s.ending; !strings.HasPrefix(got, want) {
		t.Errorf("the test %s, want %s", got, want)
	}
}

func TestAShellIsHermetic(t *testing.T) {
	t.Setenv("SECRET", "of the developer")
	shell := clitest.New(t)
	shell.Setenv("EXTRA", "1")
	shell.Unsetenv("LANG")
	shell.Run("env").OK().Says("HOME="+shell.Home+"\n", "IVA_DATA_DIR="+shell.DataDir+"\n", "EXTRA=1").Omits("SECRET", "LANG")

	repo := shell.Host.Repo("forge.invalid/acme/plugins")
	commit := repo.Commit(gittest.Plugin("a"))
	shell.Run("git", "ls-remote", repo.URL).OK().Says(commit)
}

func TestAResultKeepsTheStreamsApart(t *testing.T) {
	result := clitest.New(t).WithInput("[7]").Run("sh", "-c", "cat; echo warning >&2; exit 3")
	var numbers []int
	if result.JSON(&numbers); numbers[0] != 7 || result.Stderr != "warning\n" || result.Code != 3 {
		t.Error(result)
	}
}

func TestChecksCanFail(t *testing.T) {
	for want, check := range map[string]func(*clitest.Shell){
		"want exit 0":       func(s *clitest.Shell) { s.Run("false").OK() },
		`want "b"`:          func(s *clitest.Shell) { s.Run("echo", "a").Says("a", "b") },
		`want no "a"`:       func(s *clitest.Shell) { s.Run("echo", "a").Omits("b", "a") },
		"invalid character": func(s *clitest.Shell) { s.Run("echo", "a").JSON(new(int)) },
		"never printed":     func(s *clitest.Shell) { s.Start("echo", "a").WaitFor("b") },
		"still running": func(s *clitest.Shell) {
			s.Timeout = time.Millisecond
			s.Run("sleep", "60")
		},
	} {
		wantEnding(t, "failed: "+want, func(t testenv.TB) { check(clitest.New(t)) })
	}
}

func TestALongRunningCommand(t *testing.T) {
	const server = `trap 'echo bye; exit' TERM; printf 'port 87' >&2; sleep 0.05; echo 00 >&2; while :; do sleep 0.01; done`
	shell := clitest.New(t)
	process := shell.Start("sh", "-c", server)
	if port := process.WaitFor(`^port (\d+)`); port != "8700" {
		t.Errorf("port = %s", port)
	}
	process.Stop().Says("bye")
	shell.Start("sh", "-c", server).Kill().Exits(-1).Omits("bye")
}

func TestBuildIgnoresTheTestsOwnEnvironment(t *testing.T) {
	t.Setenv("GOCACHE", "off")
	t.Chdir(t.TempDir())
	clitest.New(t).Run(clitest.Build(t, "./internal/clitest/testdata/hello")).OK().Says("hello")
}

func TestOptionalTools(t *testing.T) {
	tools := gittest.Files{"node": gittest.Executable("#!/bin/sh\necho v20.1.0\n"), "@acme/tool/package.json": "{}"}.Write(t)
	t.Setenv("PATH", tools+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("TEST_NODE_MODULES", tools)
	t.Setenv("REQUIRE_TEST_TOOLS", "1")
	if node, tool := clitest.Node(t, 20), clitest.NodePackage(t, "@acme/tool"); filepath.Dir(node) != tools || tool != filepath.Join(tools, "@acme", "tool") {
		t.Errorf("found %s and %s", node, tool)
	}
	for required, want := range map[string]string{"": "skipped", "1": "failed"} {
		t.Setenv("REQUIRE_TEST_TOOLS", required)
		wantEnding(t, want, func(t testenv.TB) { clitest.Program(t, "no-such-program") })
		wantEnding(t, want, func(t testenv.TB) { clitest.Node(t, 24) })
		wantEnding(t, want, func(t testenv.TB) { clitest.NodePackage(t, "no-such-package") })
	}
}
