package clitest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

const installHint = " (see scripts/install-tools)"

// Program finds an optional program on PATH. Without it the test skips, or fails under REQUIRE_TEST_TOOLS=1.
func Program(t testenv.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		testenv.Absent(t, name+" on PATH"+installHint)
	}
	return path
}

// Node is Program for a Node.js of at least this major version.
func Node(t testenv.TB, major int) string {
	t.Helper()
	node := Program(t, "node")
	version, err := exec.Command(node, "--version").Output()
	testenv.Must(t, err)
	var found int
	_, err = fmt.Sscanf(string(version), "v%d", &found)
	testenv.Must(t, err)
	if found < major {
		testenv.Absent(t, fmt.Sprintf("Node.js %d on PATH%s", major, installHint))
	}
	return node
}

// NodePackage is Program for the folder of an npm package, such as "axe-core", in TEST_NODE_MODULES.
func NodePackage(t testenv.TB, name string) string {
	t.Helper()
	modules := os.Getenv("TEST_NODE_MODULES")
	folder := filepath.Join(modules, filepath.FromSlash(name))
	if _, err := os.Stat(filepath.Join(folder, "package.json")); modules == "" || err != nil {
		testenv.Absent(t, name+" in TEST_NODE_MODULES"+installHint)
	}
	return folder
}

// Codex runs the real Codex CLI to its end, signed out. It is an optional Program.
func (s *Shell) Codex(args ...string) Result {
	s.t.Helper()
	return s.Run(Program(s.t, "codex"), args...)
}
