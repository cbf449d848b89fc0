// Package child starts git and ssh so that they can neither prompt nor outlive
// their context.
package child

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Command is like [exec.CommandContext]. The process has no terminal, sees no
// repository around the working folder, and is killed with all its descendants.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), locatesRepository),
		// The working folder may be an untrusted list, and a repository's
		// configuration can name commands.
		"GIT_DIR="+os.DevNull,
		"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	// A daemon that it leaves behind, such as ssh's master, may hold its output open.
	cmd.WaitDelay = 250 * time.Millisecond
	return cmd
}

// locatesRepository matches what git sets for a hook, which may be running us.
func locatesRepository(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	switch name {
	case "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE", "GIT_CONFIG":
		return true
	}
	return false
}
