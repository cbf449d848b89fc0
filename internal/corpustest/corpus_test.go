package corpustest_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/corpustest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
)

const small = "smixs/iva-plugins"

func TestNamesAgree(t *testing.T) {
	expected, lists := corpustest.Expected(t), corpustest.Lists(t)
	for list := range expected {
		if !slices.Contains(lists, list) {
			t.Errorf("%s has verdicts but is no list", list)
		}
	}
	for _, list := range corpustest.Ten() {
		if len(expected[list]) == 0 {
			t.Errorf("%s has no verdicts", list)
		}
	}
	if !expected[small]["trace"].Iva {
		t.Errorf("%s: %v", small, expected[small])
	}
}

func TestACommitStaysWithItsHost(t *testing.T) {
	shell := clitest.On(t, corpustest.NewHost(t))
	repo := shell.Host.Repo("github.com/" + small)
	original := repo.Head()
	repo.Commit(gittest.Files{"added": "by this test"})
	shell.Run("git", "clone", repo.URL, "clone").OK()
	shell.Run("cat", "clone/added", "clone/"+gittest.ListPath).OK().Says("by this test", "trace")

	checkout := corpustest.Checkout(t, small)
	if head := gittest.Git(t, checkout, "rev-parse", "HEAD"); head != original {
		t.Errorf("the corpus moved from %s to %s", original, head)
	}
	if _, err := os.Stat(filepath.Join(checkout, gittest.ListPath)); err != nil {
		t.Error(err)
	}
}
