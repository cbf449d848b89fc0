package faults

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// killer ends commands at random moments of their run.
type killer struct {
	*world
	random *rand.Rand
	// span follows how long a command takes: it shrinks when a kill comes too late.
	span  time.Duration
	kills int
}

// killRepeatedly calls round with release 1, 2 and so on, until enough kills have met a running process.
func killRepeatedly(t *testing.T, round func(k *killer, old int)) {
	t.Parallel()
	k := &killer{world: newWorld(t), random: seeded(t)}
	k.crawl().OK()
	wanted, old := rounds(3, 50), 1
	for ; k.kills < wanted; old++ {
		if old > 10*wanted {
			t.Fatalf("only %d kills came in time", k.kills)
		}
		round(k, old)
	}
	t.Logf("%d kills in %d rounds", k.kills, old-1)
}

// kill lets the first run finish, to learn how long one takes.
func (k *killer) kill(program string, args ...string) (when string) {
	process, started := k.Start(program, args...), time.Now()
	if k.span == 0 {
		process.Wait().OK()
		k.span = time.Since(started)
		return "without a kill"
	}
	delay := time.Duration(k.random.Int64N(int64(k.span)))
	time.Sleep(delay)
	if result := process.Kill(); result.Code == -1 {
		k.kills++
		k.span += k.span / 20
	} else {
		result.OK()
		k.span -= k.span / 5
	}
	return fmt.Sprint("killed after ", delay)
}

func TestAKilledCrawl(t *testing.T) {
	killRepeatedly(t, func(k *killer, old int) {
		k.publish(old + 1)
		when := k.kill(clitest.Index, k.crawlArgs()...)
		k.expectOldOrNew(when, k.cached(), old)
		k.crawl().OK()
		k.expect(when+" and run again", k.cached(), everything(version(old+1)))
	})
}

func TestAKilledExport(t *testing.T) {
	killRepeatedly(t, func(k *killer, old int) {
		site := filepath.Join(k.Home, "site")
		export := []string{"export", site, "--db", k.db}
		read := func() shown {
			k.Host.Stop()
			defer k.Host.Start()
			return listed(k.available("--index-url", site, "--data-dir", ownerFiles.Write(k.t)))
		}
		if old == 1 {
			k.Index(export...).OK()
		}
		k.publish(old + 1)
		k.crawl().OK()
		when := k.kill(clitest.Index, export...)
		k.expect(when, read(), everything(version(old)), everything(version(old+1)))
		k.Index(export...).OK()
		k.expect(when+" and run again", read(), everything(version(old+1)))
	})
}

// installed requires the record and the files of "far" to agree, and returns its version, if any.
func (w *world) installed(when string) string {
	w.t.Helper()
	var inventory struct{ Plugins []struct{ Version string } }
	w.Iva("plugin", "list", "--json").OK().JSON(&inventory)
	var recorded string
	for _, plugin := range inventory.Plugins {
		recorded += plugin.Version
	}
	news, _ := os.ReadFile(filepath.Join(datadir.Dir(w.DataDir).Plugin("far"), "NEWS"))
	if string(news) != recorded {
		w.t.Fatalf("%s: version %q is listed, and %q is on disk", when, recorded, news)
	}
	return recorded
}

func TestAKilledAdd(t *testing.T) {
	killRepeatedly(t, func(k *killer, old int) {
		k.publish(old + 1)
		when := k.kill(clitest.Iva, "plugin", "add", "far")
		if k.installed(when) == "" {
			k.Iva("plugin", "add", "far").OK()
		}
		if got := k.installed(when); got != version(old+1) {
			k.t.Fatalf("%s: version %q is installed", when, got)
		}
		k.Iva("doctor").OK()
		k.Iva("plugin", "remove", "far").OK()
	})
}

func TestAKilledUpdate(t *testing.T) {
	killRepeatedly(t, func(k *killer, old int) {
		secrets := datadir.Dir(k.DataDir).EnvFile("far")
		if old == 1 {
			k.Iva("plugin", "add", "far").OK()
			testenv.Must(k.t, os.WriteFile(secrets, []byte("KEY=kept\n"), 0o600))
		}
		k.publish(old + 1)
		when := k.kill(clitest.Iva, "plugin", "update")
		if got := k.installed(when); got != version(old) && got != version(old+1) {
			k.t.Fatalf("%s: version %q is installed", when, got)
		}
		k.Iva("plugin", "update").OK()
		if kept, _ := os.ReadFile(secrets); k.installed(when) != version(old+1) || string(kept) != "KEY=kept\n" {
			k.t.Fatalf("%s and run again: not updated, or the secrets are now %q", when, kept)
		}
		k.Iva("doctor").OK()
	})
}
