package main

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/corpustest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
)

func replay(name string, seconds ...int) contender {
	return contender{name, func(*scope) cost {
		wall := time.Duration(seconds[0]) * time.Second
		seconds = seconds[1:]
		return cost{wall: wall, memory: 5 * megabyte, disk: int64(wall / time.Millisecond)}
	}}
}

func TestCompareReportsMediansAndMisses(t *testing.T) {
	b := &bench{scope: &scope{}, runs: 3, report: &report{}}
	b.compare("Work", replay("ours", 9, 1, 2), replay("peer", 7, 90, 8), faster(4), faster(5), lessDisk(30), memoryUnder(6*megabyte))
	for _, want := range []string{
		"| Work | ours | 2.00 s | 0.0 ms | 5.0 MB | 0 | 0 KB | 2 KB |",
		"| Work | peer | 8.00 s |",
		"| Work | 4× faster | 4.00× | yes |",
		"| Work | 5× faster | 4.00× | **no** |",
		"| Work | 1/30 of the disk | 1/4.0 | **no** |",
		"| Work | under 6.0 MB of memory | 5.0 MB | yes |",
	} {
		if !strings.Contains(b.report.String(), want) {
			t.Errorf("want %s in\n%s", want, b.report)
		}
	}
}

func TestMeasureSumsItsOwnCommands(t *testing.T) {
	shell := clitest.New(t)
	repo := shell.Host.Repo("github.com/acme/plugins")
	repo.Commit(gittest.Files{"large": strings.Repeat("x", megabyte)})
	spent := measure(t, shell, func(m *meter) {
		m.run("git", "clone", repo.URL)
		shell.Run("git", "ls-remote", repo.URL).OK()
		m.run("git", "ls-remote", repo.URL)
		m.run("sleep", "0.05")
	})
	if spent.requests != 5 || spent.downloaded == 0 || spent.disk < megabyte || spent.memory < megabyte || spent.wall < 50*time.Millisecond {
		t.Errorf("%+v", spent)
	}
}

func TestAFailedCommandEndsItsSuiteAndLeavesNothing(t *testing.T) {
	var home string
	err := new(scope).attempt(func(s *scope) {
		shell := clitest.New(s)
		home = shell.Home
		measure(s, shell, func(m *meter) { m.run("sh", "-c", "exit 3") })
	})
	if _, gone := os.Stat(home); err == nil || !strings.Contains(err.Error(), "exit 3") || gone == nil {
		t.Errorf("error %v, and of the home %v", err, gone)
	}
}

func TestAWrongListingIsRefused(t *testing.T) {
	const list = "obra/superpowers"
	corpustest.Expected(t)
	right := listed{Name: "superpowers", Source: list}
	right.Clients.Iva, right.Clients.Codex = "no", "yes"
	unverified := right
	unverified.Clients.Codex = "unknown"
	checkVerdicts(t, []listed{right}, []string{list})
	for want, plugins := range map[string][]listed{"is not listed": nil, "but the clients gave": {unverified}} {
		err := new(scope).attempt(func(s *scope) { checkVerdicts(s, plugins, []string{list}) })
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestStrayObjectsAreCounted(t *testing.T) {
	repo := gittest.NewHost(t).Repo("github.com/" + changedList)
	repo.Commit(gittest.Marketplace("acme", "other"))
	release(repo, 1)
	want := func(name string) string { return "want " + repo.Git("rev-parse", name) + "\n" }
	for body, strays := range map[string]int{
		want("HEAD") + "filter blob:none": 0,
		want("HEAD"):                      1,
		want("HEAD:"+gittest.ListPath) + want("HEAD:"+changedFolder+"/.codex-plugin/plugin.json"): 0,
		want("HEAD:plugins/other/plugin.json"):                                                    1,
	} {
		if got := strayObjects(repo, []gittest.Request{{Body: body}}); got != strays {
			t.Errorf("%d strays in %q", got, body)
		}
	}
}
