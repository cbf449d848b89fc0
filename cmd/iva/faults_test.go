package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// strace counts calls by thread, and Go moves work between threads. So the victim
// is this test's own binary, running the real main on its first thread.
const victimVariable = "TEST_AS_IVA"

var _ = func() bool {
	if os.Getenv(victimVariable) != "" {
		runtime.LockOSThread()
	}
	return true
}()

func TestMain(m *testing.M) {
	if os.Getenv(victimVariable) != "" {
		main()
	}
	m.Run()
}

// scenarios each prepare a data folder, and return a command that changes it.
var scenarios = map[string]func(o owner) string{
	"add": func(o owner) string {
		available(o.Shell).OK()
		o.write(gittest.Files{"plugin-data/hello/notes": "an earlier plugin's"})
		return "add hello --set-aside"
	},
	"update": func(o owner) string {
		o.plugin("add", "hello").OK()
		o.write(gittest.Files{"custom/plugins/hello/notes": "an edit"})
		o.repo("smixs/iva-plugins").Commit(gittest.Manifest("hello", "2.0.0").Under("plugins/hello"))
		available(o.Shell).OK()
		return "update hello --repin --force"
	},
	"remove": func(o owner) string {
		o.plugin("add", "hello").OK()
		return "remove hello"
	},
	"sync restoring": func(o owner) string {
		o.plugin("add", "hello").OK()
		o.erase(o.dir.Plugin("hello"))
		return "sync"
	},
	"sync repairing": func(o owner) string {
		o.write(gittest.Plugin("stray").Under("custom/plugins/stray").With(gittest.Files{"custom/plugins.json": "{damaged"}))
		return "sync"
	},
}

// trial is one scenario, to be run again and again from the same start.
type trial struct {
	owner
	command  []string
	start    string
	old, new gittest.Files
}

func newTrial(t *testing.T, prepare func(owner) string) *trial {
	o := newInstaller(t)
	tr := &trial{owner: o, command: strings.Fields("plugin " + prepare(o) + " --offline"), start: filepath.Join(o.Home, "start")}
	testenv.Must(t, os.CopyFS(tr.start, os.DirFS(o.DataDir)))
	tr.old = tr.state()
	o.Iva(tr.command...).OK()
	if tr.new = tr.state(); maps.Equal(tr.old, tr.new) {
		t.Fatal("the command changes nothing")
	}
	return tr
}

func (tr *trial) rewind() {
	tr.erase(tr.DataDir)
	testenv.Must(tr.t, os.CopyFS(tr.DataDir, os.DirFS(tr.start)))
}

var timestamps = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.-]+Z|\d{8}-\d{6}`)

// state is every file but the caches and the lock, without the time of day.
func (tr *trial) state() gittest.Files {
	files := gittest.Files{}
	for name, text := range filesIn(tr.t, tr.DataDir) {
		if !strings.HasPrefix(name, "marketplace-cache") && !strings.Contains(name, "update.lock") {
			files[timestamps.ReplaceAllString(name, "")] = timestamps.ReplaceAllString(text, "")
		}
	}
	return files
}

// expectOldOrNew lets a command that only reads find the data folder, and then finishes the job.
func (tr *trial) expectOldOrNew(fault string, victim clitest.Result) (isNew bool) {
	tr.plugin("list")
	state := tr.state()
	if isNew = maps.Equal(state, tr.new); isNew {
		tr.plugin("sync", "--offline").OK()
		return true
	}
	if !maps.Equal(state, tr.old) || victim.Code == 0 {
		tr.t.Fatalf("after %s:\n%s\nthe folder holds %q\nold: %q\nnew: %q", fault, victim, state, tr.old, tr.new)
	}
	if tr.Iva(tr.command...).OK(); !maps.Equal(tr.state(), tr.new) {
		tr.t.Fatalf("after %s and another try, the folder holds %q", fault, tr.state())
	}
	return false
}

// inject runs the command with a fault at the nth use of a system call, if it gets that far.
func (tr *trial) inject(strace, call, fault string) (result clitest.Result, hit bool) {
	self, err := os.Executable()
	testenv.Must(tr.t, err)
	log := filepath.Join(tr.Home, "trace")
	tr.rewind()
	result = tr.Run(strace, append([]string{"-o", log, "-E", victimVariable + "=1", "-e", "trace=" + call, "-e", "inject=" + call + ":" + fault, self}, tr.command...)...)
	trace, err := os.ReadFile(log)
	testenv.Must(tr.t, err)
	return result, strings.Contains(string(trace), "(INJECTED)") || strings.Contains(string(trace), "killed by SIGKILL")
}

func TestAFaultAtEveryStepLeavesTheOldStateOrTheNew(t *testing.T) {
	strace := clitest.Program(t, "strace")
	t.Parallel()
	// A kill comes on entering a call. Every file that is created is then written, so creations need no turn of their own.
	faults := map[string][]string{
		"signal=KILL:when=%d":   {"mkdirat", "write", "fsync", "/^renameat", "unlinkat"},
		"error=ENOSPC:when=%d+": {"mkdirat", "write", "fsync", "/^renameat"},
	}
	for name, prepare := range scenarios {
		for fault, calls := range faults {
			t.Run(name+" "+fault, func(t *testing.T) {
				tr, outcomes := newTrial(t, prepare), map[bool]int{}
				for _, call := range calls {
					for n := 1; ; n++ {
						victim, hit := tr.inject(strace, call, fmt.Sprintf(fault, n))
						if !hit {
							victim.OK()
							break
						}
						outcomes[tr.expectOldOrNew(fmt.Sprint(call, " ", n), victim)]++
					}
				}
				if t.Logf("%d left the old state, %d the new", outcomes[false], outcomes[true]); len(outcomes) < 2 {
					t.Fatal("the faults did not fall on both sides of the commit")
				}
			})
		}
	}
}

func TestARealDiskThatIsNearlyFull(t *testing.T) {
	if exec.Command("unshare", "-Urm", "mount", "-t", "tmpfs", "none", t.TempDir()).Run() != nil {
		t.Skip("needs a mount namespace")
	}
	t.Parallel()
	// The data folder becomes a small disk with so many free pages, and is copied out afterwards.
	const script = `data=$1 free=$2; shift 2
		mount -t tmpfs -o size=2m none "$data" && cp -r start/. "$data" || exit 99
		cat /dev/zero >"$data/filler" 2>/dev/null; truncate -s "-$((free * 4096))" "$data/filler"
		"$@"; code=$?
		rm "$data/filler"; cp -r "$data" after; exit $code`
	for name, prepare := range scenarios {
		t.Run(name, func(t *testing.T) {
			tr := newTrial(t, prepare)
			for free := 0; ; free++ {
				victim := tr.Run("unshare", append([]string{"-Urm", "sh", "-c", script, "sh", tr.DataDir, fmt.Sprint(free), clitest.Binary(t, clitest.Iva)}, tr.command...)...)
				tr.erase(tr.DataDir)
				testenv.Must(t, os.Rename(filepath.Join(tr.Home, "after"), tr.DataDir))
				if tr.expectOldOrNew(fmt.Sprint(free, " free pages"), victim) {
					expect(t, "the first try refused", free > 0, true)
					return
				}
				if free > 64 {
					t.Fatalf("there is room, yet:\n%s", victim)
				}
			}
		})
	}
}
