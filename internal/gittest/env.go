package gittest

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// No prefix matches user@host:path for every user, so those that remain get an ssh that fails.
const rewriteEverything = `[url "%[1]s/"]
	insteadOf = https://
	insteadOf = ssh://
	insteadOf = git://
	insteadOf = git@
[url "%[1]s/github.com/"]
	insteadOf = http://github.com/
[core]
	sshCommand = false
`

// Env is the environment under which git, and whatever reads git's configuration, finds every
// https, ssh, git and git@host: URL at this host. Add it to a command's own environment.
func (h *Host) Env() []string {
	return []string{
		"GIT_CONFIG_GLOBAL=" + h.GitConfig,
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_TERMINAL_PROMPT=0",
	}
}

// Setenv applies Env to the test's own process.
func (h *Host) Setenv(t interface{ Setenv(key, value string) }) {
	for _, setting := range h.Env() {
		key, value, _ := strings.Cut(setting, "=")
		t.Setenv(key, value)
	}
}

// Configure adds a setting, such as a credential helper, to the configuration that Env names.
func (h *Host) Configure(key, value string) {
	h.t.Helper()
	git(h.t, h.Root, "", "config", "--file", h.GitConfig, "--add", key, value)
}

func (h *Host) writeGitConfig() {
	h.t.Helper()
	folder := h.t.TempDir()
	config := fmt.Sprintf(rewriteEverything, h.URL)
	if h.tls {
		h.CAFile = filepath.Join(folder, "ca.pem")
		certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: h.server.Certificate().Raw})
		testenv.Must(h.t, os.WriteFile(h.CAFile, certificate, 0o600))
		config += fmt.Sprintf("[http]\n\tsslCAInfo = %q\n[url %[2]q]\n\tinsteadOf = %[2]s\n", h.CAFile, h.URL+"/")
	}
	h.GitConfig = filepath.Join(folder, "gitconfig")
	testenv.Must(h.t, os.WriteFile(h.GitConfig, []byte(config), 0o600))
}

// cleanGitEnv keeps the user's git set-up away from the host's own git commands.
func cleanGitEnv() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"),
		"GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_CONFIG_NOSYSTEM=1",
		"MALLOC_TRIM_THRESHOLD_=16777216", // or fast-import grows and shrinks its heap for every object
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
}

// Git runs git in a folder, under no configuration but a made-up identity, and returns its trimmed output.
func Git(t testenv.TB, folder string, args ...string) string {
	t.Helper()
	return git(t, folder, "", args...)
}

func git(t testenv.TB, folder, input string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = folder, cleanGitEnv(), strings.NewReader(input), &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(output))
}
