package verify_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/marketplace-index/marketplace-index/verify"
)

// TestVerdictsAgreeWithCodex installs each fixture whose plugin is local with the real client.
func TestVerdictsAgreeWithCodex(t *testing.T) {
	codex, err := exec.LookPath("codex")
	if err != nil || testing.Short() {
		t.Skip("needs codex on PATH, and no -short")
	}
	nowhere := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(nowhere.Close)
	for i, fix := range slices.DeleteFunc(smallFixtures(), needsMoreThanAFolder) {
		out := lint(t, fix.files.fs(), nil)
		if len(out.results) != 1 || out.results[0].Target.URL != "" || out.results[0].Clients[verify.Codex] == verify.Unknown {
			continue
		}
		// A repeated name would gain a "#", which Codex takes for a ref in the temporary folder's path.
		t.Run(fmt.Sprint(fix.rule, "-", i), func(t *testing.T) {
			t.Parallel()
			home, folder := t.TempDir(), onDisk(t, fix.files)
			run := func(args ...string) ([]byte, error) {
				command := exec.CommandContext(t.Context(), codex, append([]string{"plugin"}, args...)...)
				command.Dir = home
				command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "CODEX_HOME=" + home, "https_proxy=" + nowhere.URL, "http_proxy=" + nowhere.URL}
				return command.CombinedOutput()
			}
			said, err := run("marketplace", "add", folder)
			if (err != nil) != out.list.Sunk(verify.Codex) {
				t.Fatalf("we say that the list is refused: %t; Codex said %s", out.list.Sunk(verify.Codex), said)
			}
			if err == nil {
				said, err = run("add", out.results[0].Name+"@"+out.list.Name)
			}
			if ours := out.results[0].Clients[verify.Codex]; (err == nil) != (ours == verify.Yes) {
				t.Errorf("we say %s; Codex said %s", ours, said)
			}
		})
	}
}

func needsMoreThanAFolder(f fixture) bool {
	return f.rule == "source-submodule" || f.rule == "source-npm"
}
