package agentbuild

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/process"
)

const (
	eveProgram   = "node_modules/eve/bin/eve.js"
	stepTimeout  = 10 * time.Minute
	probeTimeout = 2 * time.Minute
)

// passedOn is all that npm and eve get of our environment, which may hold the agent's keys.
var passedOn = []string{
	"PATH", "HOME", "TMPDIR", "LANG", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE",
	"NPM_CONFIG_REGISTRY", "NPM_CONFIG_CACHE", "NPM_CONFIG_CAFILE",
}

func environment() []string {
	return append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !slices.Contains(passedOn, strings.ToUpper(name))
	}), "CI=true", "NO_COLOR=1")
}

// excerpt keeps both ends of a program's output: npm says first what went wrong, and eve last.
type excerpt []byte

func (e *excerpt) Write(p []byte) (int, error) {
	const end, gap = 1500, "\n…\n"
	if *e = append(*e, p...); len(*e) > 2*end+len(gap) {
		*e = slices.Concat((*e)[:end], []byte(gap), (*e)[len(*e)-end:])
	}
	return len(p), nil
}

func (e *excerpt) explain(err error) error {
	return fmt.Errorf("%w\n%s", err, strings.TrimSpace(strings.ToValidUTF8(string(*e), "")))
}

func (b *build) eve(ctx context.Context, dir string, args ...string) error {
	return b.run(ctx, dir, "node", append([]string{filepath.Join(b.folder, eveProgram)}, args...)...)
}

func (b *build) run(ctx context.Context, dir, command string, args ...string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, stepTimeout, fmt.Errorf("%s did not finish in %s", command, stepTimeout))
	defer cancel()
	var output excerpt
	env := append(environment(), withheldVariable+"="+strings.Join(b.withheld, " "))
	err := process.Run(ctx, process.Spec{Command: command, Args: args, Dir: dir, Env: env}, process.Streams{Out: &output, Err: &output})
	if err == nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return output.explain(err)
	}
	return nil
}

var errHealthy = errors.New("healthy")

// probe starts the version on a spare port, and stops it once it answers.
func (b *build) probe(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	address := listener.Addr().String()
	if err := listener.Close(); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() { stop(awaitHealth(ctx, "http://"+address+"/eve/v1/health")) }()
	host, port, _ := net.SplitHostPort(address)
	switch err := b.eve(ctx, b.folder, "start", "--host", host, "--port", port); {
	case errors.Is(err, errHealthy):
		return nil
	case err == nil:
		return errors.New("the new version stopped as soon as it started")
	default:
		return fmt.Errorf("the new version does not start: %w", err)
	}
}

func awaitHealth(ctx context.Context, url string) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		if isHealthy(ctx, url) {
			return errHealthy
		}
	}
	return fmt.Errorf("no healthy answer in %s", probeTimeout)
}

func isHealthy(ctx context.Context, url string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return false
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer reply.Body.Close()
	var health struct{ OK bool }
	return json.NewDecoder(reply.Body).Decode(&health) == nil && health.OK
}

// restart runs the owner's own command, which may leave the agent running behind it.
// Its output goes to a file: the agent would hold a pipe open, and die with it.
func restart(ctx context.Context, command, dir string) error {
	ctx, cancel := context.WithTimeout(ctx, restartTimeout)
	defer cancel()
	log, err := os.Create(filepath.Join(filepath.Dir(dir), "restart.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	shell := exec.CommandContext(ctx, "sh", "-c", command)
	shell.Dir, shell.Stdout, shell.Stderr = dir, log, log
	if err := shell.Run(); err != nil {
		return fmt.Errorf("%w; its output is in %s", err, log.Name())
	}
	return nil
}
