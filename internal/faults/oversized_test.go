package faults

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

const (
	mebibyte  = 1 << 20
	memoryCap = 400_000_000
	// cpuCap only catches work that has no bound.
	cpuCap = 20 * time.Second
)

// oversized is a list that costs far more to read than to publish.
type oversized struct {
	publish func(*world, *gittest.Repo)
	// refusal is in the crawl's complaint about the list or, if that is read, in `info big`.
	refusal string
	// costly is set when making it takes seconds.
	costly bool
}

func commit(files func() gittest.Files) func(*world, *gittest.Repo) {
	return func(_ *world, repo *gittest.Repo) { repo.Commit(files()) }
}

// bigPlugin is a list of the plugin "big" with these files.
func bigPlugin(files gittest.Files) gittest.Files {
	return gittest.Marketplace("oversized", "big").With(files.Under("plugins/big"))
}

var oversizedLists = map[string]oversized{
	"a pack that inflates": {commit(func() gittest.Files {
		return bigPlugin(gittest.Files{"zeros": strings.Repeat("\x00", 600*mebibyte)})
	}), "50 MiB", true},
	"a manifest that inflates": {commit(func() gittest.Files {
		return bigPlugin(gittest.Files{"plugin.json": strings.Repeat(" ", 60*mebibyte)})
	}), "1 MiB", true},
	"trees that nest": {commit(func() gittest.Files {
		return bigPlugin(gittest.Files{strings.Repeat("d/", 1000) + "file": ""})
	}), "256", false},
	"trees that repeat": {repeatTrees, "files and folders", false},
	"a huge list": {commit(func() gittest.Files {
		return gittest.Files{gittest.ListPath: `{"name": "oversized", "plugins": [` + strings.Repeat("{},", 3*mebibyte) + "{}]}"}
	}), "too large", false},
	"JSON that nests": {commit(func() gittest.Files {
		return gittest.Files{gittest.ListPath: strings.Repeat("[", mebibyte)}
	}), "100", false},
	"YAML aliases": {commit(func() gittest.Files {
		text := "---\nname: big\na0: &a0 [x]\n"
		for level := range 30 {
			text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", level+1, strings.Repeat(fmt.Sprintf("*a%d, ", level), 9))
		}
		return bigPlugin(gittest.Files{"skills/big/SKILL.md": text + "description: *a30\n---\n"})
	}), "description", false},
	"many findings": {commit(func() gittest.Files { return manyInvalid(10_000, 1000, "mcp.json") }), "mcp.json", true},
	"many invalid servers": {commit(func() gittest.Files {
		return manyInvalid(200, mebibyte-1000, "mcp.json")
	}), "mcp.json", true},
	"many invalid legacy servers": {commit(func() gittest.Files { return manyInvalid(200, mebibyte-1000, ".mcp.json") }), "mcp.json", true},
}

// repeatTrees publishes a thousand million files in a dozen objects.
func repeatTrees(w *world, repo *gittest.Repo) {
	repo.Commit(bigPlugin(nil))
	tree := repo.Git("rev-parse", "HEAD^{tree}")
	for range 9 {
		var listing strings.Builder
		for i := range 10 {
			fmt.Fprintf(&listing, "040000 tree %s\td%d\n", tree, i)
		}
		tree = strings.TrimSpace(w.WithInput(listing.String()).Run("git", "-C", repo.Dir, "mktree").OK().Stdout)
	}
	repo.Git("update-ref", "HEAD", repo.Git("commit-tree", "-m", "repeat", tree))
}

// manyInvalid is distinct plugins, each with a file of this size full of servers that no client accepts.
func manyInvalid(plugins, size int, file string) gittest.Files {
	var servers strings.Builder
	for i := 0; servers.Len() < size; i++ {
		fmt.Fprintf(&servers, `"%x":{"command":1},`, i)
	}
	text := `{"$schema": "` + gittest.MCPSchema + `", "mcpServers": {` + servers.String() + `"last": {}}}`
	format := map[string]func(string) gittest.Files{"mcp.json": gittest.Plugin, ".mcp.json": gittest.LegacyPlugin}[file]
	var entries []gittest.Entry
	files := gittest.Files{}
	for i := range plugins {
		name := strings.TrimSuffix(fmt.Sprint("big-", i), "-0")
		entries = append(entries, gittest.Local(name, "./"+name))
		maps.Copy(files, format(name).With(gittest.Files{file: text}).Under(name))
	}
	return files.With(gittest.List("oversized", entries...))
}

func TestOversizedListsAreRefusedWhileOthersCarryOn(t *testing.T) {
	t.Parallel()
	for _, name := range slices.Sorted(maps.Keys(oversizedLists)) {
		c := oversizedLists[name]
		if c.costly && !full() {
			continue
		}
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			c.publish(w, w.repo("o/oversized"))
			result := w.crawlUnderCaps("o/oversized")
			got := w.cached()
			maps.DeleteFunc(got, func(name, _ string) bool { return strings.HasPrefix(name, "big") })
			w.expect("the other lists", got, everything("1.0.0"))
			if result.Code != 0 {
				result.Exits(1).Says(c.refusal)
				return
			}
			gittest.Files{"custom/plugins.json": `{"marketplaces": ["o/oversized"]}`}.WriteInto(t, w.DataDir)
			w.Iva("plugin", "info", "big", "--offline").OK().Says(c.refusal)
		})
	}
}

func (w *world) crawlUnderCaps(sources ...string) clitest.Result {
	record := filepath.Join(w.Home, "usage")
	result := w.Run(clitest.Build(w.t, "./bench/timed"), append([]string{record, clitest.Binary(w.t, clitest.Index)}, w.crawlArgs(sources...)...)...)
	text, err := os.ReadFile(record)
	testenv.Must(w.t, err)
	var wall, cpu time.Duration
	var memory int64
	_, err = fmt.Sscan(string(text), &wall, &cpu, &memory)
	testenv.Must(w.t, err)
	w.t.Logf("%v of CPU, %d MB", cpu.Round(time.Millisecond), memory/1e6)
	if memory > memoryCap || cpu > cpuCap {
		w.t.Errorf("past %d MB or %v", memoryCap/1_000_000, cpuCap)
	}
	return result
}
