package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// managed is an owner of an installation of Iva's, with our binary first on PATH.
func managed(t *testing.T, files gittest.Files) owner {
	o := newInstaller(t)
	files.With(gittest.Files{"iva/active.json": "{}"}).WriteInto(t, o.Home)
	o.Unsetenv("IVA_DATA_DIR")
	o.DataDir = filepath.Join(o.Home, "iva", "data")
	o.Setenv("PATH", filepath.Dir(clitest.Binary(t, clitest.Iva))+":"+filepath.Join(o.Home, "bin")+":"+os.Getenv("PATH"))
	return ownerOf(t, o.Shell)
}

var ivasOwn = gittest.Executable("#!/bin/sh\nprintf 'theirs'; printf ' [%s]' \"$@\"; echo; exit 7\n")

func TestWhatWeLackGoesToIvasOwnCLI(t *testing.T) {
	o := managed(t, gittest.Files{".local/bin/iva": ivasOwn})
	o.Iva("logs", "-f", "two words", "--help").Exits(7).Says("theirs [logs] [-f] [two words] [--help]")
	o.Iva("--data-dir", o.DataDir, "update", "--force").Exits(7).Says("theirs [update] [--force]")
	o.Iva("update", "--agent-dir", filepath.Join(o.Home, "iva", "current")).Exits(7).Says("theirs [update]\n")
	o.plugin("publish").Exits(7).Says("theirs [plugin] [publish]")
	o.Iva("doctor").Exits(1).Says("0 plugins", "theirs [doctor]")

	o.Iva("doctor", "--json").OK().Omits("theirs")
	o.plugin("lsit").Exits(2).Says(`did you mean "list"`)
	o.plugin("update").OK().Omits("theirs")
	o.Iva("help").OK().Omits("theirs")
	o.Iva("update", "--data-dir", t.TempDir()).Omits("theirs")
}

func TestHandingOverNeverLoops(t *testing.T) {
	wrapper := gittest.Executable("#!/bin/sh\nexec " + clitest.Binary(t, clitest.Iva) + " --offline \"$@\"\n")
	o := managed(t, gittest.Files{".local/bin/iva": wrapper})
	o.Iva("status").Exits(2).Says(`unknown command "status"`)
	o.Iva("update").Exits(1).Says("Iva's own CLI")

	gittest.Files{"bin/iva": ivasOwn}.WriteInto(t, o.Home)
	o.Iva("status").Exits(7).Says("theirs [status]")
}

func TestIvasCLIIsFoundAfterOursReplacedItsLauncher(t *testing.T) {
	clitest.Node(t, 20)
	o := managed(t, gittest.Files{"iva/current/bin/iva.mjs": `console.log("theirs", process.argv[2])`})
	testenv.Must(t, os.MkdirAll(filepath.Join(o.Home, ".local/bin"), 0o755))
	testenv.Must(t, os.Symlink(clitest.Binary(t, clitest.Iva), filepath.Join(o.Home, ".local/bin/iva")))
	o.Iva("update").OK().Says("theirs update")
}
