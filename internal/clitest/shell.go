// Package clitest runs the project's built binaries, and other programs, as a new user would.
//
// A Shell has a scratch home and data folder and takes nothing from the real environment but PATH.
// Its git configuration always sends every forge's URLs to a gittest.Host. It has no user bus, so
// systemctl --user cannot reach the real user's units. Whatever it starts ends with the test.
package clitest

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// Shell is one user's environment.
type Shell struct {
	Host    *gittest.Host
	Home    string
	DataDir string        // IVA_DATA_DIR; it does not exist at first
	Dir     string        // where commands run; Home at first
	Timeout time.Duration // how long a wait may last before the test fails; it only catches hangs

	t     testenv.TB
	env   map[string]string
	input string
}

// New makes a shell with a git host of its own.
func New(t testenv.TB, options ...gittest.Option) *Shell {
	t.Helper()
	return On(t, gittest.NewHost(t, options...))
}

// On makes a shell on a git host that others may share.
func On(t testenv.TB, host *gittest.Host) *Shell {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	testenv.Must(t, err)
	s := &Shell{Host: host, Home: home, DataDir: filepath.Join(home, "data"), Dir: home, Timeout: 3 * time.Minute, t: t}
	s.env = map[string]string{
		"PATH":   os.Getenv("PATH"),
		"HOME":   home,
		"TMPDIR": t.TempDir(),
		"LANG":   "C.UTF-8",
		// A binary built with -race would sleep for a second at each exit.
		"GORACE":              "atexit_sleep_ms=0",
		"IVA_DATA_DIR":        s.DataDir,
		"npm_config_registry": host.URL + "/npm",
	}
	for _, setting := range host.Env() {
		key, value, _ := strings.Cut(setting, "=")
		s.env[key] = value
	}
	return s
}

// Setenv sets a variable for later commands.
func (s *Shell) Setenv(key, value string) { s.env[key] = value }

// Unsetenv hides a variable from later commands.
func (s *Shell) Unsetenv(key string) { delete(s.env, key) }

// Env is the whole environment of a command.
func (s *Shell) Env() []string {
	var env []string
	for _, key := range slices.Sorted(maps.Keys(s.env)) {
		env = append(env, key+"="+s.env[key])
	}
	return env
}

// WithInput is the same shell with text on its commands' standard input.
func (s *Shell) WithInput(text string) *Shell {
	piped := *s
	piped.input = text
	return &piped
}

// Iva runs iva to its end.
func (s *Shell) Iva(args ...string) Result {
	s.t.Helper()
	return s.Run(Iva, args...)
}

// Index runs marketplace-index to its end.
func (s *Shell) Index(args ...string) Result {
	s.t.Helper()
	return s.Run(Index, args...)
}

// Run runs Iva, Index or any other program to its end.
func (s *Shell) Run(program string, args ...string) Result {
	s.t.Helper()
	return s.Start(program, args...).Wait()
}

// Command prepares a command for a test that needs its own pipes. If it is still running when
// the test ends, it is killed with its children.
func (s *Shell) Command(program string, args ...string) *exec.Cmd {
	s.t.Helper()
	if program == Iva || program == Index {
		program = Binary(s.t, program)
	}
	ctx, cancel := context.WithCancel(context.Background())
	s.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = s.Dir, s.Env()
	// A session of its own also keeps the command from prompting on the developer's terminal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	if s.input != "" {
		cmd.Stdin = strings.NewReader(s.input)
	}
	return cmd
}
