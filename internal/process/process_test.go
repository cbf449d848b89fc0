package process

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

func TestMain(m *testing.M) {
	KeepIfAsked()
	if script := os.Getenv("TEST_OWNER_SCRIPT"); script != "" {
		_ = Run(context.Background(), shell(script), Streams{Out: os.Stdout, Err: os.Stdout}) // the test kills us first
		return
	}
	m.Run()
}

func shell(script string) Spec {
	return Spec{Command: "sh", Args: []string{"-c", script}, Dir: "/", Env: []string{"PATH=" + os.Getenv("PATH")}}
}

func TestTheEnvironmentIsExact(t *testing.T) {
	t.Setenv("SECRET", "ours")
	var out bytes.Buffer
	env := []string{"PATH=" + os.Getenv("PATH"), "A=two words"}
	testenv.Must(t, Run(t.Context(), Spec{Command: "env", Dir: "/", Env: env}, Streams{Out: &out}))
	if want := strings.Join(env, "\n") + "\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestFailuresAreNamed(t *testing.T) {
	dir := t.TempDir()
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "local"), []byte("#!/bin/sh\nexit 9\n"), 0o755))
	t.Chdir(dir)
	for want, spec := range map[string]Spec{
		"exit status 7":          shell("exit 7"),
		"exit status 137":        shell("kill -9 $$"),
		"exit status 9":          {Command: "./local", Dir: dir},
		`"local" is not on PATH`: {Command: "local", Dir: dir, Env: []string{"PATH=.:"}},
		"/absent: no such file":  {Command: "/bin/sh", Dir: dir + "/absent"},
	} {
		if err := Run(t.Context(), spec, Streams{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// family starts descendants that ignore SIGTERM, one of them a daemon. All hold standard error open.
func family() string {
	script := `(trap '' TERM; exec sleep 100) & `
	if runtime.GOOS == "linux" {
		script += `{ setsid sh -c 'echo; exec sleep 100 >&2' & } | read -r _; `
	}
	return script + "echo ready; "
}

// watch returns a pipe, and two waits: for the family's start, and for the last holder of the pipe to die.
func watch(t *testing.T) (out *os.File, ready, allDead func()) {
	r, w, err := os.Pipe()
	testenv.Must(t, err)
	t.Cleanup(func() { r.Close() })
	testenv.Must(t, r.SetReadDeadline(time.Now().Add(30*time.Second)))
	lines := bufio.NewReader(r)
	return w, func() {
			if line, err := lines.ReadString('\n'); !strings.HasPrefix(line, "ready") {
				t.Fatalf("read %q, %v", line, err)
			}
		}, func() {
			w.Close()
			if _, err := io.ReadAll(lines); err != nil {
				t.Errorf("a descendant lives on: %v", err)
			}
		}
}

func TestDescendantsEndWithTheProgram(t *testing.T) {
	out, ready, allDead := watch(t)
	testenv.Must(t, Run(t.Context(), shell(family()), Streams{Out: out, Err: out}))
	ready()
	allDead()
}

func TestDescendantsEndWhenStoppedThoughTheyIgnoreIt(t *testing.T) {
	t.Parallel()
	out, ready, allDead := watch(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan error)
	go func() { done <- Run(ctx, shell("trap '' TERM; "+family()+"sleep 100"), Streams{Out: out, Err: out}) }()
	ready()
	cancel()
	testenv.Must(t, <-done)
	allDead()
}

func TestDescendantsEndWhenTheOwnerIsKilled(t *testing.T) {
	out, ready, allDead := watch(t)
	owner := exec.Command(os.Args[0])
	owner.Env, owner.Stdout = append(os.Environ(), "TEST_OWNER_SCRIPT="+family()+"sleep 100"), out
	testenv.Must(t, owner.Start())
	ready()
	testenv.Must(t, owner.Process.Signal(syscall.SIGKILL))
	_ = owner.Wait() // killed
	allDead()
}

func TestTheGroupEndsWhenTheKeeperIsKilled(t *testing.T) {
	out, ready, allDead := watch(t)
	if Run(t.Context(), shell("sleep 100 & echo ready; kill -9 $PPID; wait"), Streams{Out: out, Err: out}) == nil {
		t.Error("a killed keeper is no failure")
	}
	ready()
	allDead()
}

func TestSupervisorRestartsOnlyFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var failing, finishing atomic.Int32
		s := &Supervisor{Report: func(string, string) {}}
		s.Set(t.Context(), []Task{
			{Name: "fails", Run: func(context.Context) error { failing.Add(1); return errors.New("no") }},
			{Name: "ends", Run: func(context.Context) error { finishing.Add(1); return nil }},
		})
		time.Sleep(13 * time.Second) // starts at 0, ¼, ¾, 1¾, 3¾, 7¾ and 12¾ seconds
		s.Set(t.Context(), nil)
		if failing.Load() != 7 || finishing.Load() != 1 {
			t.Errorf("started %d and %d times", failing.Load(), finishing.Load())
		}
	})
}

func TestSupervisorReplacesOnlyWhatChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		events := make(chan string, 10)
		wait := func(ctx context.Context) error { <-ctx.Done(); return nil }
		s := &Supervisor{Report: func(task, event string) { events <- task + " " + event }}
		set := func(tasks ...Task) (seen []string) {
			s.Set(t.Context(), tasks)
			for synctest.Wait(); len(events) > 0; {
				seen = append(seen, <-events)
			}
			return seen
		}
		set(Task{"a", "1", wait}, Task{"b", "1", wait})
		if got := set(Task{"a", "1", wait}, Task{"b", "2", wait}); !slices.Equal(got, []string{"b stopped", "b starting"}) {
			t.Errorf("after a change: %q", got)
		}
		if got := set(Task{"b", "2", wait}); !slices.Equal(got, []string{"a stopped"}) {
			t.Errorf("after a removal: %q", got)
		}
	})
}
