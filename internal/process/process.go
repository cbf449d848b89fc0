// Package process runs a plugin's programs so that nothing they start outlives them, or us.
//
// Each program runs under a keeper: our own binary, started again. The keeper
// holds one end of a pipe whose other end closes when we stop the program or
// die, by SIGKILL too. It then ends the program's process group and, on Linux,
// every descendant that left the group. So main must call [KeepIfAsked] first.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Spec is a program to run.
type Spec struct {
	// Command is a path, absolute or from Dir, or a bare name to find on Env's PATH.
	Command string
	Args    []string
	Dir     string
	// Env is the whole environment.
	Env []string
}

// Streams are a program's standard streams. A nil one is the null device.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Program finds the file that the command names.
func (s Spec) Program() (string, error) {
	if filepath.IsAbs(s.Command) {
		return exec.LookPath(s.Command)
	}
	if strings.Contains(s.Command, "/") {
		return exec.LookPath(filepath.Join(s.Dir, s.Command))
	}
	for _, folder := range filepath.SplitList(s.getenv("PATH")) {
		if path, err := exec.LookPath(filepath.Join(folder, s.Command)); err == nil && filepath.IsAbs(folder) {
			return path, nil
		}
	}
	return "", fmt.Errorf("the command %q is not on PATH", s.Command)
}

func (s Spec) getenv(name string) (value string) {
	for _, variable := range s.Env {
		if rest, ok := strings.CutPrefix(variable, name+"="); ok {
			value = rest
		}
	}
	return value
}

// Run runs the program until it ends or ctx does, and returns once its descendants are gone too.
// A program that ends because ctx did has not failed.
func Run(ctx context.Context, spec Spec, streams Streams) error {
	keeper, err := keeperOf(ctx, spec)
	if err != nil {
		return err
	}
	theirs, lifeline, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirs.Close()
	defer lifeline.Close()
	keeper.Stdin, keeper.Stdout, keeper.Stderr = streams.In, streams.Out, streams.Err
	keeper.ExtraFiles = []*os.File{theirs}
	keeper.Cancel = func() error { return keeper.Process.Signal(syscall.SIGTERM) }
	if err = keeper.Start(); err == nil {
		err = keeper.Wait()
		// The group is empty by now, unless the keeper was killed or cannot adopt orphans.
		_ = syscall.Kill(-keeper.Process.Pid, syscall.SIGKILL)
	}
	if err == nil || ctx.Err() != nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return fmt.Errorf("%s: %w", spec.Command, err)
}

func keeperOf(ctx context.Context, spec Spec) (*exec.Cmd, error) {
	program, err := spec.Program()
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// A missing folder would otherwise be reported as a missing keeper.
	if _, err := os.Stat(spec.Dir); err != nil {
		return nil, err
	}
	keeper := exec.CommandContext(ctx, self, append([]string{program}, spec.Args...)...)
	keeper.Args[0] = keeperName
	keeper.Dir, keeper.Env = spec.Dir, append([]string{}, spec.Env...)
	keeper.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	keeper.WaitDelay = grace + time.Second
	return keeper, nil
}
