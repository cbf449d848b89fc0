package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/child"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/network"
)

// exitGrace is how long a process gets to end by itself and say why.
const exitGrace = 200 * time.Millisecond

// process is upload-pack behind a command's standard input and output.
type process struct {
	io.ReadCloser
	stdin  io.WriteCloser
	name   string
	stderr tail
	kill   context.CancelFunc
	wait   func() error
}

// start runs a command that outlives ctx, since it may serve later requests.
func start(ctx context.Context, name string, command []string) (duplex, error) {
	ctx, kill := context.WithCancel(context.WithoutCancel(ctx))
	cmd := child.Command(ctx, command[0], command[1:]...)
	// A partial clone must not run its own fetch, which the repository configures.
	cmd.Env = append(cmd.Env, "GIT_PROTOCOL=version=2", "GIT_NO_LAZY_FETCH=1")
	p := &process{name: name, kill: kill, wait: cmd.Wait}
	cmd.Stderr = &p.stderr
	var inErr, outErr error
	p.stdin, inErr = cmd.StdinPipe()
	p.ReadCloser, outErr = cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		kill()
		return nil, fmt.Errorf("%s cannot be started: %s", name, fault.Quote(err.Error()))
	}
	return p, nil
}

func (p *process) Write(data []byte) (int, error) { return p.stdin.Write(data) }

func (p *process) abort() {
	p.kill()
	_ = p.stdin.Close()
	_ = p.Close()
}

func (p *process) finish() error {
	defer p.kill()
	defer time.AfterFunc(exitGrace, p.kill).Stop()
	_ = p.stdin.Close()
	_ = p.Close()
	if p.wait() == nil || len(p.stderr) == 0 {
		return nil
	}
	said := string(p.stderr)
	// The words of git, GitHub, and GitLab.
	for _, missing := range []string{"does not appear to be a git repository", "Repository not found", "project you were looking for could not be found"} {
		if strings.Contains(said, missing) {
			return fault.New(fault.ErrNotFound, "%s found no such repository", p.name)
		}
	}
	return fmt.Errorf("%s failed: %s", p.name, fault.Quote(lastLines(said)))
}

// lastLines skips the banners and warnings that come before a reason.
func lastLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(len(lines)-2, 0):], " ")
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(len(*t)-2048, 0):]
	return len(p), nil
}

// NewUploadPack reads a repository on disk through the installed git.
func NewUploadPack(gitDir string, session *network.Session, idle *Idle) *Pipe {
	return &Pipe{
		idle:  idle,
		begin: func(ctx context.Context) (*network.Watch, error) { return session.Watch(ctx, "git") },
		connect: func(ctx context.Context) (duplex, error) {
			return start(ctx, "git", []string{"git", "-c", "uploadpack.allowFilter=true", "upload-pack", "--strict", "--", gitDir})
		},
	}
}
