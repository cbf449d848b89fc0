package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

func TestAFaultLeavesTheOldExtensionOrTheNew(t *testing.T) {
	strace := clitest.Program(t, "strace")
	for name, command := range map[string]string{"namesake": "add stranger.zip", "renewal": "add x.zip", "removal": "remove demo"} {
		t.Run(name, func(t *testing.T) {
			u := newChamberUser(t)
			u.extension("add", u.saveZip(zipped(t, panelOf("demo", "1.0.0", readsFiles)))).OK()
			u.approve("demo", "files")
			u.saveZip(zipped(t, panelOf("demo", "2.0.0", readsFiles)))
			gittest.Files{"stranger.zip": string(zipped(t, panelOf("demo", "6.6.6", readsFiles)))}.WriteInto(t, u.Home)

			tr := &trial{owner: u.owner, command: strings.Fields("extension " + command), start: filepath.Join(u.Home, "start")}
			testenv.Must(t, os.CopyFS(tr.start, os.DirFS(u.DataDir)))
			tr.old = settled(u, tr)
			u.Iva(tr.command...).OK()
			tr.new = settled(u, tr)
			outcomes := map[bool]int{}
			for _, fault := range []string{"signal=KILL:when=%d", "error=ENOSPC:when=%d+"} {
				for _, call := range []string{"write", "/^renameat", "unlinkat"} {
					for n := 1; ; n++ {
						victim, hit := tr.inject(strace, call, fmt.Sprintf(fault, n))
						if !hit {
							break
						}
						outcomes[expectOldOrNewExtension(u, tr, victim)]++
					}
				}
			}
			if t.Logf("%d left the old state, %d the new", outcomes[false], outcomes[true]); len(outcomes) < 2 {
				t.Fatal("the faults did not fall on both sides of the commit")
			}
		})
	}
}

// settled is the folder as the next command leaves it, without the spare copies of the state.
func settled(u chamberUser, tr *trial) gittest.Files {
	u.extension("list").OK()
	state := tr.state()
	maps.DeleteFunc(state, func(name, _ string) bool { return strings.Contains(name, "extensions.json.bak") })
	return state
}

func expectOldOrNewExtension(u chamberUser, tr *trial, victim clitest.Result) (isNew bool) {
	// The host may look before any command of ours does.
	if strings.Contains(u.text("extensions/demo/package.json"), "6.6.6") {
		u.expectApproval("demo", false)
	}
	state := settled(u, tr)
	if isNew = maps.Equal(state, tr.new); !isNew && (!maps.Equal(state, tr.old) || victim.Code == 0) {
		u.t.Fatalf("after\n%s\nthe folder holds %q\nold: %q\nnew: %q", victim, state, tr.old, tr.new)
	}
	return isNew
}
