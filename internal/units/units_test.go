package units

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/process"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

const a, b = "iva-plugin-p-a.service", "iva-mcp-p-b.service"

var awkward = []string{
	"two words", `"double"`, "'single'", "%h %% 100%", "$HOME ${HOME} $$", "one\nExecStartPre=/bin/false", `back\slash\`, ";",
	"", "\t\r\x1b\x7f", "привет ✓ \u202e", "#;-@", "IVA_DATA_DIR=/elsewhere", ` "IVA_DATA_DIR=/elsewhere"`,
}

func setUp(t *testing.T) (Set, *clitest.Systemctl) {
	fake := clitest.NewSystemctl(t)
	t.Setenv("PATH", fake.Folder+":"+os.Getenv("PATH"))
	return Set{Folder: filepath.Join(t.TempDir(), "user"), DataDir: t.TempDir()}, fake
}

func unitOf(s Set, name string, args ...string) Unit {
	return Unit{Name: name, Revision: "1", Process: process.Spec{
		Command: "node", Args: args, Dir: s.DataDir, Env: []string{"IVA_DATA_DIR=" + s.DataDir, "PATH=/bin"},
	}}
}

func reconcile(t *testing.T, s Set, want Changes, units ...Unit) {
	t.Helper()
	if got, err := s.Reconcile(t.Context(), units); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v; want %+v", got, err, want)
	}
}

func put(t *testing.T, s Set, name, text string) {
	testenv.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(s.Folder, name)), 0o755))
	testenv.Must(t, os.WriteFile(filepath.Join(s.Folder, name), []byte(text), 0o644))
}

func TestLifeOfAUnit(t *testing.T) {
	s, fake := setUp(t)
	reconcile(t, s, Changes{})
	fake.Expect()
	first, second := unitOf(s, a), unitOf(s, b)
	reconcile(t, s, Changes{Started: []string{a, b}}, first, second)
	fake.Expect("daemon-reload", "enable "+a, "restart "+a, "enable "+b, "restart "+b)

	first.Process.Env[1] = "PATH=/another/shell"
	reconcile(t, s, Changes{}, first, second)
	fake.Expect()

	first.Revision = "2"
	reconcile(t, s, Changes{Restarted: []string{a}}, first, second)
	fake.Expect("stop "+a, "daemon-reload", "enable "+a, "restart "+a)

	fake.Crash(b)
	reconcile(t, s, Changes{Restarted: []string{b}}, first, second)
	fake.Calls()

	reconcile(t, s, Changes{Removed: []string{a}}, second)
	fake.Expect("disable --now "+a, "reset-failed "+a, "daemon-reload")
	if left, _ := s.Installed(); len(left) != 1 || left[b] != second.Text() {
		t.Errorf("left %q", left)
	}
}

func TestAnInterruptedChangeIsFinished(t *testing.T) {
	for _, step := range []string{"stop", "daemon-reload", "enable", "restart"} {
		s, fake := setUp(t)
		reconcile(t, s, Changes{Started: []string{a}}, unitOf(s, a))
		allow := fake.Refuse(step)
		if _, err := s.Reconcile(t.Context(), []Unit{unitOf(s, a, "new")}); err == nil {
			t.Fatalf("a failed %s went unnoticed", step)
		}
		allow()
		reconcile(t, s, Changes{Restarted: []string{a}}, unitOf(s, a, "new"))
	}
}

func TestOneFailureStopsNoOtherUnit(t *testing.T) {
	s, fake := setUp(t)
	fake.Refuse("restart " + a)
	got, err := s.Reconcile(t.Context(), []Unit{unitOf(s, a), unitOf(s, b)})
	if err == nil || !strings.Contains(err.Error(), a) || !slices.Equal(got.Started, []string{b}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestWithoutSystemdNothingIsWrittenAndNothingLeftToStart(t *testing.T) {
	s, fake := setUp(t)
	put(t, s, b, unitOf(s, b).Text())
	put(t, s, "default.target.wants/"+b, "")
	fake.Refuse("show")
	reconcile(t, s, Changes{NoSystemd: true, Removed: []string{b}}, unitOf(s, a))
	fake.Expect()
	for _, pattern := range []string{"*.service", "*/*.service"} {
		if left, _ := filepath.Glob(filepath.Join(s.Folder, pattern)); len(left) > 0 {
			t.Errorf("left %q", left)
		}
	}
}

func TestOthersUnitsAreLeftAlone(t *testing.T) {
	s, fake := setUp(t)
	other := unitOf(Set{DataDir: s.DataDir + "-2"}, a, "IVA_DATA_DIR="+s.DataDir).Text()
	put(t, s, a, other)
	put(t, s, b, "[Service]\nExecStart=/bin/true\n")
	put(t, s, "iva.service", unitOf(s, a).Text())
	reconcile(t, s, Changes{})
	_, err := s.Reconcile(t.Context(), []Unit{unitOf(s, a), unitOf(s, b)})
	if err == nil || !strings.Contains(err.Error(), "belongs to the data folder "+s.DataDir+"-2") || !strings.Contains(err.Error(), b+" is masked") {
		t.Errorf("got %v", err)
	}
	fake.Expect()
	if text, _ := os.ReadFile(filepath.Join(s.Folder, a)); string(text) != other {
		t.Error("the other folder's unit was rewritten")
	}
}

func TestUnitsOfIvasOwnCLIAreTakenOver(t *testing.T) {
	s, _ := setUp(t)
	link := filepath.Join(t.TempDir(), "my 5% $data")
	testenv.Must(t, os.Symlink(s.DataDir, link))
	escaped := strings.ReplaceAll(link, "%", "%%")
	put(t, s, a, "[Service]\nExecStart=/usr/bin/env \"node\" \"IVA_DATA_DIR=/x\"\nEnvironment=\"IVA_DATA_DIR="+escaped+"\"\n")
	put(t, s, b, "[Service]\nExecStart=/usr/bin/env \"ASSISTANT_DATA_DIR="+strings.ReplaceAll(escaped, "$", "$$")+"\" \"node\"\n")
	reconcile(t, s, Changes{Restarted: []string{a}, Removed: []string{b}}, unitOf(s, a))
}

func FuzzAUnitNamesItsDataFolder(f *testing.F) {
	for _, text := range awkward {
		f.Add(text, text)
	}
	f.Fuzz(func(t *testing.T, folder, argument string) {
		folder = "/" + folder
		text := unitOf(Set{DataDir: folder}, a, argument).Text()
		if got := dataFolderOf(text); got != folder || strings.Count(text, "\n") != strings.Count(template, "\n") {
			t.Errorf("read %q from\n%s", got, text)
		}
	})
}

// systemd parses the unit and prints its command for a shell, which then runs it.
func TestSystemdReadsEveryWordAsText(t *testing.T) {
	analyze, bash := clitest.Program(t, "systemd-analyze"), clitest.Program(t, "bash")
	s := Set{Folder: t.TempDir(), DataDir: filepath.Join(t.TempDir(), "a b=\"c\" %h $d\ne")}
	put(t, Set{Folder: s.DataDir}, "show", "#!/bin/sh\nprintf '%s\\0' \"$PWD\" \"$IVA_DATA_DIR\" \"$HOME\" \"$@\"\n")
	unit := unitOf(s, a, awkward...)
	unit.Process.Command = filepath.Join(s.DataDir, "show")
	testenv.Must(t, os.Chmod(unit.Process.Command, 0o755))
	put(t, s, a, unit.Text())

	verify := func(level string) string {
		command := exec.Command(analyze, "--user", "--man=no", "verify", filepath.Join(s.Folder, a))
		command.Env = []string{"HOME=" + t.TempDir(), "XDG_RUNTIME_DIR=" + t.TempDir(), "SYSTEMD_LOG_LEVEL=" + level}
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return string(output)
	}
	if complaints := verify("warning"); strings.Contains(complaints, a) {
		t.Errorf("systemd-analyze says: %s", complaints)
	}
	_, line, _ := strings.Cut(verify("debug"), "Command Line: /usr/bin/env")
	line, _, _ = strings.Cut(line, "\n")
	// The words are in double quotes, with C escapes. systemd undoes $$ only as it starts the process.
	const run = `eval "set -- $1"; for w; do w=${w//\$\$/\$}; words+=("$w"); done; exec env "${words[@]}"`
	output, err := exec.Command(bash, "-c", run, "-", asBashWords(line)).Output()
	testenv.Must(t, err)
	got, want := strings.Split(string(output), "\x00"), slices.Concat([]string{s.DataDir, s.DataDir, ""}, awkward, []string{""})
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q\nfrom %s", got, want, line)
	}
}

// asBashWords turns "…" into $'…', in which bash reads C escapes.
func asBashWords(line string) string {
	var out strings.Builder
	open := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && strings.ContainsRune("$`", rune(line[i+1])):
		case c == '\\':
			i++
			out.WriteString(line[i-1 : i+1])
		case c == '\'':
			out.WriteString(`\'`)
		case c == '"':
			out.WriteString(map[bool]string{false: "$'", true: "'"}[open])
			open = !open
		default:
			out.WriteByte(c)
		}
	}
	return out.String()
}
