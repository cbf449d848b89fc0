package main

import (
	"archive/zip"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

var storeAs = flag.String("store-as", "", "write what this version stores to testdata/stored-NAME.zip")

// TestWhatReleasesStoredStillOpens reads the data folder, cache and export that each release left.
// Those files are never made again: a version that cannot read one needs a migration.
func TestWhatReleasesStoredStillOpens(t *testing.T) {
	if *storeAs != "" {
		storeFixture(t, "testdata/stored-"+*storeAs+".zip")
	}
	fixtures, _ := filepath.Glob("testdata/stored-*.zip")
	if len(fixtures) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			t.Parallel()
			shell := clitest.New(t)
			archive, err := zip.OpenReader(fixture)
			testenv.Must(t, err)
			defer archive.Close()
			testenv.Must(t, os.CopyFS(shell.Home, archive))
			shell.Host.Stop()

			expectOffers(t, available(shell, "--offline"), "alpha stale", "legacy stale", "gone stale", "hello stale")
			shell.Iva("--offline", "plugin", "info", "gone").OK().Says("source-missing")
			shell.Iva("--offline", "plugin", "search", "alph").OK().Says("alpha")
			testenv.Must(t, os.RemoveAll(datadir.Dir(shell.DataDir).Plugin("legacy")))
			shell.Iva("--offline", "plugin", "sync").OK()
			shell.Iva("--offline", "plugin", "add", "alpha").OK()
			shell.Iva("plugin", "list").OK().Says("alpha", "legacy", "converted").Omits("edited")

			shell.Setenv("IVA_DATA_DIR", t.TempDir())
			shell.Iva("--offline", "--index-url", "./site", "plugin", "marketplace", "add", "o/acme").OK()
			expectOffers(t, available(shell, "--offline", "--index-url", "./site"), "alpha", "legacy", "gone", "hello")
			shell.Index("export", "site", "--db", datadir.Dir(shell.DataDir).Database()).OK()
		})
	}
}

func storeFixture(t *testing.T, path string) {
	shell := clitest.New(t)
	shell.Host.Repo("github.com/" + datadir.DefaultMarketplace).Commit(gittest.Marketplace("iva-plugins", "hello"))
	shell.Host.Repo("github.com/o/acme").Commit(gittest.List("acme", gittest.Local("alpha", "./a"), gittest.Local("legacy", "./l"), gittest.Local("gone", "./g")).
		With(gittest.Plugin("alpha").Under("a"), gittest.LegacyPlugin("legacy").Under("l")))
	shell.Iva("plugin", "marketplace", "add", "o/acme").OK()
	shell.Iva("plugin", "add", "legacy", "--convert").OK()
	shell.Index("export", "site", "--db", datadir.Dir(shell.DataDir).Database()).OK()

	testenv.Must(t, os.MkdirAll(filepath.Dir(path), fs.ModePerm))
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
	testenv.Must(t, err)
	defer file.Close()
	archive := zip.NewWriter(file)
	testenv.Must(t, archive.AddFS(os.DirFS(shell.Home)))
	testenv.Must(t, archive.Close())
}
