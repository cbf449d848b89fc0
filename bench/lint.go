package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/corpustest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/verify"
)

var _ = suite("lint", func(b *bench) {
	const entries = 180
	shell, checkout := clitest.New(b), corpustest.Checkout(b, "openai/plugins")
	once := linting("marketplace-index", shell, checkout, entries)
	b.quick().compare("Lint a checkout of openai/plugins", once,
		contender{"find and cat of its JSON and SKILL.md files", func(s *scope) cost {
			return measure(s, shell, func(m *meter) {
				m.run("sh", "-c", `exec find "$0" \( -name '*.json' -o -name SKILL.md \) -exec cat {} + >/dev/null`, checkout)
			})
		}},
		withinTimes(2), memoryUnder(60*megabyte))
	b.compare("Lint a list ten times that size", linting("marketplace-index", shell, multiplied(b, 10), 10*entries),
		contender{"marketplace-index on the original", once.run}, withinTimes(12))
})

func withinTimes(times float64) target {
	return func(ours, peer cost) outcome {
		ratio := float64(ours.wall) / float64(peer.wall)
		return outcome{fmt.Sprintf("at most %g× the time", times), fmt.Sprintf("%.2f×", ratio), ratio <= times}
	}
}

func linting(name string, shell *clitest.Shell, folder string, entries int) contender {
	return contender{name, func(s *scope) cost {
		return measure(s, shell, func(m *meter) {
			m.run(clitest.Index, "lint", "--offline", folder).Says(fmt.Sprintf("\n%d entries, 0 errors", entries))
		})
	}}
}

// multiplied is a checkout of openai/plugins in which each plugin has numbered copies, all listed and tracked.
func multiplied(t testenv.TB, copies int) string {
	folder := corpustest.Checkout(t, "openai/plugins")
	listFile := filepath.Join(folder, verify.ListFile)
	var list struct {
		Name    string            `json:"name"`
		Plugins []json.RawMessage `json:"plugins"`
	}
	text, err := os.ReadFile(listFile)
	testenv.Must(t, err)
	testenv.Must(t, json.Unmarshal(text, &list))
	for _, original := range list.Plugins {
		for n := 1; n < copies; n++ {
			list.Plugins = append(list.Plugins, copyEntry(t, folder, original, n))
		}
	}
	testenv.Must(t, os.WriteFile(listFile, []byte(gittest.JSON(list)), 0o600))
	// Lint asks git only for names, so the contents need not be stored.
	gittest.Git(t, folder, "add", "--all", "--force", "--intent-to-add")
	return folder
}

func copyEntry(t testenv.TB, folder string, original json.RawMessage, n int) json.RawMessage {
	var entry gittest.Entry
	testenv.Must(t, json.Unmarshal(original, &entry))
	name, dir := fmt.Sprint(entry.Name, "-", n), fmt.Sprint(entry.Source.Path, "-", n)
	rename := strings.NewReplacer(`"name": "`+entry.Name+`"`, `"name": "`+name+`"`, `"`+entry.Source.Path+`"`, `"`+dir+`"`)
	testenv.Must(t, os.CopyFS(filepath.Join(folder, dir), os.DirFS(filepath.Join(folder, entry.Source.Path))))
	manifests, err := filepath.Glob(filepath.Join(folder, dir, ".*-plugin", "plugin.json"))
	testenv.Must(t, err)
	for _, manifest := range manifests {
		text, err := os.ReadFile(manifest)
		testenv.Must(t, err)
		testenv.Must(t, os.WriteFile(manifest, []byte(rename.Replace(string(text))), 0o600))
	}
	return json.RawMessage(rename.Replace(string(original)))
}
