// Package corpustest gives tests and benchmarks the corpus of real marketplaces in ../shared/corpus.
//
// The corpus is optional, as testenv describes. Its repositories are rebuilt once, in the user's
// cache, and named here as lower-case "owner/name", which is also their source string.
package corpustest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// Ten names the lists on which the peers are compared.
func Ten() []string {
	return []string{
		"hashgraph-online/awesome-codex-plugins",
		"wshobson/agents",
		"agents-store/codex-plugins",
		"fcakyon/claude-codex-settings",
		"pedropaulovc/agent-plugins",
		"google/skills",
		"hiai-gg/agent-plugins",
		"aws/agent-toolkit-for-aws",
		"obra/superpowers",
		"smixs/iva-plugins",
	}
}

// Installs says which of the real clients installed an entry.
type Installs struct {
	Iva   bool `json:"iva"`
	Codex bool `json:"codex"`
}

// Expected is what the real clients did, by list and then by entry name.
func Expected(t testenv.TB) map[string]map[string]Installs {
	t.Helper()
	text, err := os.ReadFile(testenv.Shared(t, "corpus/expected.json"))
	testenv.Must(t, err)
	var expected map[string]map[string]Installs
	testenv.Must(t, json.Unmarshal(text, &expected))
	return expected
}

// ListsFile is a file that names, one a line, every repository that holds a list.
func ListsFile(t testenv.TB) string {
	t.Helper()
	return filepath.Join(forged(t), "lists.txt")
}

// Lists names every repository that holds a list.
func Lists(t testenv.TB) []string {
	t.Helper()
	text, err := os.ReadFile(ListsFile(t))
	testenv.Must(t, err)
	return strings.Fields(string(text))
}

// NewHost serves the corpus as github.com. Commits and new repositories stay with this host.
func NewHost(t testenv.TB, options ...gittest.Option) *gittest.Host {
	t.Helper()
	corpus := forged(t)
	host := gittest.NewHost(t, options...)
	testenv.Must(t, borrow(host.Root, corpus))
	return host
}

// Checkout clones one repository into a new folder and returns that.
func Checkout(t testenv.TB, repo string) string {
	t.Helper()
	origin := filepath.Join(forged(t), "github.com", strings.ToLower(repo)+".git")
	folder := filepath.Join(t.TempDir(), filepath.Base(repo))
	gittest.Git(t, origin, "clone", "--quiet", "--shared", origin, folder)
	gittest.Git(t, folder, "remote", "set-url", "origin", "https://github.com/"+repo+".git")
	return folder
}
