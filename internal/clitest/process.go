package clitest

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// Process is a running command.
type Process struct {
	shell          *Shell
	cmd            *exec.Cmd
	line           string
	stdout, stderr output
	ended          chan struct{}
}

// Start starts Iva, Index or any other program. The end of the test kills it.
func (s *Shell) Start(program string, args ...string) *Process {
	s.t.Helper()
	p := &Process{shell: s, cmd: s.Command(program, args...), line: program + " " + strings.Join(args, " "), ended: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	testenv.Must(s.t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // ProcessState tells how it ended
		close(p.ended)
	}()
	s.t.Cleanup(func() { p.Kill() })
	return p
}

// Pid is the process's id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// WaitFor waits for a whole line of either output to match a regular expression, and returns the
// first match's last group, or the match itself if there is no group.
func (p *Process) WaitFor(pattern string) string {
	p.shell.t.Helper()
	wanted := regexp.MustCompile("(?m)" + pattern)
	for deadline := time.Now().Add(p.shell.Timeout); ; time.Sleep(5 * time.Millisecond) {
		lastChance := p.hasEnded() || time.Now().After(deadline)
		if match := wanted.FindStringSubmatch(p.stdout.lines() + p.stderr.lines()); match != nil {
			return match[len(match)-1]
		}
		if lastChance {
			p.shell.t.Fatalf("never printed %q: %s", pattern, p.Kill())
			return ""
		}
	}
}

// Wait waits for the process to end by itself.
func (p *Process) Wait() Result {
	p.shell.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(p.shell.Timeout):
		p.shell.t.Fatalf("still running after %v: %s", p.shell.Timeout, p.Kill())
	}
	return p.result()
}

// Signal sends a signal to the process alone, if it is still running.
func (p *Process) Signal(signal os.Signal) {
	_ = p.cmd.Process.Signal(signal) // fails only when it has ended
}

// Stop sends SIGTERM and waits for the process to end.
func (p *Process) Stop() Result {
	p.shell.t.Helper()
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}

// Kill ends the process and its children at once.
func (p *Process) Kill() Result {
	if !p.hasEnded() {
		_ = p.cmd.Cancel() // fails only when they have ended
	}
	<-p.ended
	return p.result()
}

func (p *Process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func (p *Process) result() Result {
	state := p.cmd.ProcessState
	return Result{Stdout: p.stdout.String(), Stderr: p.stderr.String(), Code: state.ExitCode(), State: state, t: p.shell.t, line: p.line}
}

// output is a buffer that a test may read while the process writes.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// lines leaves out a line that is still being written.
func (o *output) lines() string {
	text := o.String()
	return text[:strings.LastIndex(text, "\n")+1]
}
