package datadir

import (
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

const typedEnv = "# note\nA=pa$HOME${HOME}ss\nexport B = two words # why\n  C=\"x#y\\nz\"\nD='a\\n\"b\"'\nE=\nF=\"one\nG=two\"\nA2=b=c==\n\nH=1\nH=2"

func envOf(t *testing.T, text string) map[string]string {
	dir := Dir(t.TempDir())
	testenv.Must(t, os.MkdirAll(dir.Plugins(), 0o700))
	testenv.Must(t, os.WriteFile(dir.EnvFile("p"), []byte(text), 0o600))
	variables, err := dir.ReadEnv("p")
	testenv.Must(t, err)
	return variables
}

func TestEnvIsReadLiterallyFromAnyEditor(t *testing.T) {
	want := map[string]string{"A": "pa$HOME${HOME}ss", "B": "two words", "C": "x#y\nz", "D": `a\n"b"`, "E": "", "F": "one\nG=two", "A2": "b=c==", "H": "2"}
	wide := []byte{0xff, 0xfe}
	for _, c := range []byte(typedEnv) {
		wide = append(wide, c, 0)
	}
	for _, text := range []string{typedEnv, "\ufeff" + strings.ReplaceAll(typedEnv, "\n", "\r\n"), string(wide)} {
		if got := envOf(t, text); !maps.Equal(got, want) {
			t.Errorf("read %q from %q", got, text)
		}
	}
}

func TestEnvIsReadAsNodeReadsIt(t *testing.T) {
	output, err := exec.Command(clitest.Node(t, 24), "-p", "JSON.stringify(util.parseEnv(process.argv[1]))", typedEnv).Output()
	testenv.Must(t, err)
	var want map[string]string
	testenv.Must(t, json.Unmarshal(output, &want))
	if got := envOf(t, typedEnv); !maps.Equal(got, want) {
		t.Errorf("read %q, and Node.js %q", got, want)
	}
}
