package lint_test

import (
	"io"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/corpustest"
	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/lint"
	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

func BenchmarkCheckout(b *testing.B) {
	folder, git := corpustest.Checkout(b, "openai/plugins"), gitfs.New(gitfs.Options{Offline: true})
	defer git.Close()
	b.ReportAllocs()
	for b.Loop() {
		linter, err := lint.Open(b.Context(), git, folder, lint.Options{Offline: true})
		testenv.Must(b, err)
		r, err := linter.Report(b.Context())
		testenv.Must(b, err)
		r.PrintText(term.NewPrinter(io.Discard), false)
		testenv.Must(b, linter.Close())
	}
}
