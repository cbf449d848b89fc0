// Package upstream finds Iva's own CLI and hands commands over to it.
//
// It never leads back to this program for ever: copies of it are recognised by their build
// information, and a script that turns out to call it is passed over the second time round.
package upstream

import (
	"context"
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
)

// triedVariable lists, a line each, the commands that have been handed over and to which program.
const triedVariable = "IVA_HANDED_OVER"

// Call is one command for Iva's own CLI.
type Call struct {
	argv, env []string
}

// Find prepares to hand over args, which begin with the command's name. It is nil if there is no such CLI.
// Installation is the folder of Iva's that the data folder belongs to, if any.
func Find(installation string, args []string) *Call {
	tried := os.Getenv(triedVariable)
	for _, argv := range candidates(installation) {
		attempt := args[0] + " " + argv[len(argv)-1]
		if slices.Contains(strings.Split(tried, "\n"), attempt) {
			continue
		}
		env := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, triedVariable+"=") })
		return &Call{append(argv, args...), append(env, triedVariable+"="+tried+"\n"+attempt)}
	}
	return nil
}

func candidates(installation string) (all [][]string) {
	for _, folder := range append([]string{filepath.Join(os.Getenv("HOME"), ".local", "bin")}, filepath.SplitList(os.Getenv("PATH"))...) {
		if program, err := exec.LookPath(filepath.Join(folder, "iva")); err == nil && filepath.IsAbs(folder) && !isOurs(program) {
			all = append(all, []string{program})
		}
	}
	// This program may have been installed over Iva's launcher.
	if node, err := exec.LookPath("node"); err == nil && installation != "" {
		for _, script := range []string{"current/bin/iva.mjs", "bin/iva.mjs"} {
			if _, err := os.Stat(filepath.Join(installation, script)); err == nil {
				all = append(all, []string{node, filepath.Join(installation, script)})
			}
		}
	}
	return all
}

func isOurs(program string) bool {
	theirs, err := buildinfo.ReadFile(program)
	ours, known := debug.ReadBuildInfo()
	return err == nil && known && theirs.Path == ours.Path
}

// Exec replaces this process, so that the terminal, signals and exit code are the other CLI's. It returns only on failure.
func (c *Call) Exec() error {
	return &os.PathError{Op: "run", Path: c.argv[0], Err: syscall.Exec(c.argv[0], c.argv, c.env)}
}

// Run runs the command to its end, on our standard streams.
func (c *Call) Run(ctx context.Context) error {
	command := exec.CommandContext(ctx, c.argv[0], c.argv[1:]...)
	command.Env, command.Stdin, command.Stdout, command.Stderr = c.env, os.Stdin, os.Stdout, os.Stderr
	return command.Run()
}
