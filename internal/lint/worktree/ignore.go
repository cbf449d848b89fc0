package worktree

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"
)

// ignores asks one git process about one name at a time, which spares git a walk of the
// whole folder. The process starts with the first question. It is not safe for concurrent use.
type ignores struct {
	cmd       *exec.Cmd
	questions io.WriteCloser
	answers   *bufio.Reader
}

func (r *Repository) ignores(ctx context.Context) *ignores {
	cmd := r.command(ctx, "check-ignore", "--no-index", "--stdin", "-z", "--verbose", "--non-matching")
	cmd.Env = append(cmd.Env, "GIT_FLUSH=1")
	return &ignores{cmd: cmd}
}

func (i *ignores) start() (err error) {
	if i.questions, err = i.cmd.StdinPipe(); err != nil {
		return err
	}
	answers, err := i.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	i.answers = bufio.NewReader(answers)
	return i.cmd.Start()
}

// match reports whether git ignores a name that is not tracked.
func (i *ignores) match(name string) (_ bool, err error) {
	if i.cmd.Process == nil {
		err = i.start()
	}
	if err == nil {
		_, err = io.WriteString(i.questions, "./"+name+"\x00") // a bare name could start with pathspec magic
	}
	// An answer is the deciding file, its line, the pattern and the name.
	var fields [4]string
	for n := 0; n < len(fields) && err == nil; n++ {
		fields[n], err = i.answers.ReadString(0)
	}
	if err != nil {
		return false, fmt.Errorf("git check-ignore gave no answer for %q: %w", name, err)
	}
	return fields[2] != "\x00" && !strings.HasPrefix(fields[2], "!"), nil
}

func (i *ignores) close() error {
	if i.cmd.Process == nil {
		return nil
	}
	err := i.questions.Close()
	_ = i.cmd.Wait() // its answers are in, and it exits 1 when nothing was ignored
	return err
}
