package plugin_test

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

const skill = "---\nname: s\ndescription: d\n---\n"

func manifest(name string) string {
	return fmt.Sprintf(`{"$schema": %q, "name": %q}`, plugin.PortableSchema, name)
}

func treeOf(files map[string]string) fstest.MapFS {
	tree := fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return tree
}

// lazy records what a tree that fetches on demand would have had to ask for.
type lazy struct {
	fstest.MapFS
	heavy []string
	err   error

	mu       sync.Mutex
	requests [][]string
	filled   []string
	atHand   map[string]bool
}

func (l *lazy) Prefetch(names []string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var request []string
	for _, name := range names {
		if l.MapFS[name] != nil && !l.atHand[name] {
			l.atHand[name], request = true, append(request, name)
		}
	}
	if slices.Sort(request); len(request) > 0 {
		l.requests = append(l.requests, request)
	}
	return l.err
}

func (l *lazy) Fill(dirs []string, _ int64) ([]string, error) {
	l.filled = append(l.filled, dirs...)
	return l.heavy, nil
}

func (l *lazy) Open(name string) (fs.File, error) {
	if err := l.Prefetch([]string{name}); err != nil {
		return nil, err
	}
	return l.MapFS.Open(name)
}

func inspect(t *testing.T, tree fs.FS, dirs ...string) []*plugin.Plugin {
	t.Helper()
	var requests []plugin.Request
	for _, dir := range dirs {
		requests = append(requests, plugin.Request{Dir: dir})
	}
	plugins, err := plugin.Inspect(tree, requests)
	testenv.Must(t, err)
	return plugins
}

func has(p *plugin.Plugin, r *rule.Rule) bool {
	return slices.ContainsFunc(p.Findings, func(f rule.Finding) bool { return f.Rule == r.ID })
}

func TestOnlyWhatARuleNeedsIsFetched(t *testing.T) {
	tree := &lazy{atHand: map[string]bool{}, heavy: []string{"heavy"}, MapFS: treeOf(map[string]string{
		"a/plugin.json": manifest("a"), "a/skills/s/SKILL.md": skill, "a/skills/s/notes.md": "", "a/mcp.json": "{}", "a/README.md": "",
		"b/.codex-plugin/plugin.json": `{"name": "b", "skills": "./own"}`, "b/.claude-plugin/plugin.json": "{}", "b/own/s/SKILL.md": skill,
		"b/.app.json": "{}", "bad/plugin.json": manifest("Bad"), "heavy/plugin.json": manifest("heavy"),
	})}
	plugins := inspect(t, tree, "a", "b", "bad", "heavy")
	want := "[[a/mcp.json a/plugin.json a/skills/s/SKILL.md b/.codex-plugin/plugin.json bad/plugin.json heavy/plugin.json] [b/own/s/SKILL.md]]"
	if got := fmt.Sprint(tree.requests); got != want || fmt.Sprint(tree.filled) != "[a heavy]" {
		t.Errorf("fetched %s and filled %v", got, tree.filled)
	}
	if has(plugins[0], rule.TreeLimit) || !has(plugins[3], rule.TreeLimit) {
		t.Errorf("got %+v and %+v", plugins[0], plugins[3])
	}
	for name := range tree.MapFS {
		if tree.atHand[name] && !plugin.IsMetadata(name) || plugin.IsMetadata(name) && strings.HasSuffix(name, "notes.md") {
			t.Errorf("IsMetadata is wrong about %s", name)
		}
	}
}

func TestAFailedFetchIsAnErrorNotAVerdict(t *testing.T) {
	outage := errors.New("outage")
	tree := &lazy{atHand: map[string]bool{}, err: outage, MapFS: treeOf(map[string]string{"plugin.json": manifest("a")})}
	if _, err := plugin.Inspect(tree, []plugin.Request{{Dir: "."}}); !errors.Is(err, outage) {
		t.Errorf("got %v", err)
	}
}

func TestLimitsHoldAtTheBoundary(t *testing.T) {
	for over := range 2 {
		for name, c := range map[string]struct {
			file string
			size int
			rule *rule.Rule
		}{
			"bytes": {"data", plugin.MaxBytes - len(manifest("a")) + over, rule.TreeLimit},
			"depth": {strings.Repeat("d/", plugin.MaxDepth-1+over) + "f", 0, rule.TreeLimit},
		} {
			tree := treeOf(map[string]string{"plugin.json": manifest("a"), ".git/ignored": "x"})
			tree[c.file] = &fstest.MapFile{Data: make([]byte, c.size)}
			if got := has(inspect(t, tree, ".")[0], c.rule); got != (over == 1) {
				t.Errorf("%s, %d over: refused is %t", name, over, got)
			}
		}
		padded := manifest("a") + strings.Repeat(" ", part.MaxFileBytes-len(manifest("a"))+over)
		if got := has(inspect(t, treeOf(map[string]string{"plugin.json": padded}), ".")[0], rule.TreeUnchecked); got != (over == 1) {
			t.Errorf("a manifest %d over: unchecked is %t", over, got)
		}
	}
}

// bomb is a tree in which every folder below "bomb" holds the same ten folders, as a few git objects can.
type bomb struct{ fstest.MapFS }

var tenFolders = sync.OnceValue(func() []fs.DirEntry {
	ten := fstest.MapFS{}
	for i := range 10 {
		ten[fmt.Sprint(i)] = &fstest.MapFile{Mode: fs.ModeDir}
	}
	entries, _ := ten.ReadDir(".")
	return entries
})

func (b bomb) ReadDir(name string) ([]fs.DirEntry, error) {
	switch {
	case !strings.HasPrefix(name, "bomb"):
		return b.MapFS.ReadDir(name)
	case strings.Count(name, "/") < 9:
		return tenFolders(), nil
	}
	return nil, nil
}

func TestAHugeTreeCostsOnlyItself(t *testing.T) {
	plugins := inspect(t, bomb{treeOf(map[string]string{"a/plugin.json": manifest("a")})}, "bomb", "a")
	if !has(plugins[0], rule.TreeUnchecked) || !plugins[0].Shareable() || len(plugins[1].Findings) > 0 {
		t.Errorf("got %+v and %+v", plugins[0], plugins[1])
	}
}

func TestManyHugeTreesShareOneBudget(t *testing.T) {
	var dirs []string
	for i := range 1000 {
		dirs = append(dirs, fmt.Sprint("bomb", i))
	}
	plugins := inspect(t, bomb{}, dirs...)
	if last := plugins[len(plugins)-1]; !has(last, rule.TreeUnchecked) || last.Shareable() {
		t.Errorf("got %+v", last)
	}
}

func TestEntriesThatShareAFolderShareItsWalk(t *testing.T) {
	tree := treeOf(map[string]string{"a/plugin.json": manifest("a"), "bare/x/SKILL.md": skill, "bare/y/SKILL.md": skill})
	var requests []plugin.Request
	for _, name := range []string{"x", "y"} {
		file := rule.ParseJSON("list", []byte(`{"skills": "./`+name+`"}`))
		requests = append(requests, plugin.Request{Dir: "bare", Entry: plugin.Entry{File: file, Value: file.Root}}, plugin.Request{Dir: "a"})
	}
	plugins, err := plugin.Inspect(tree, requests)
	testenv.Must(t, err)
	if plugins[1] != plugins[3] || plugins[0].Contents.Skills[0].Path != "x" || plugins[2].Contents.Skills[0].Path != "y" {
		t.Errorf("got %+v and %+v", plugins[0], plugins[2])
	}
	// Walked once for each, these would spend the whole budget.
	if last := inspect(t, bomb{}, slices.Repeat([]string{"bomb"}, 1000)...)[999]; !last.Shareable() {
		t.Errorf("got %+v", last)
	}
}

func TestANameThatIsNotUTF8StopsOnlyIva(t *testing.T) {
	p := inspect(t, treeOf(map[string]string{"plugin.json": manifest("a"), "caf\xe9/x": "", "skills/s/SKILL.md": skill}), ".")[0]
	if !has(p, rule.TreeLimit) || len(p.Findings) != 1 || len(p.Contents.Skills) != 1 {
		t.Errorf("got %+v", p)
	}
}

func TestValuesAndFindingsShareOneBudget(t *testing.T) {
	for name, c := range map[string]struct {
		plugins int
		servers string
	}{
		"values":   {12, `{"a": [` + strings.Repeat("0,", part.MaxRunValues/8) + "0]}"},
		"findings": {part.MaxRunFindings/rule.MaxRepeats + 200, "{" + strings.Repeat(`"a": {},`, rule.MaxRepeats) + `"b": {}}`},
	} {
		t.Run(name, func(t *testing.T) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // so that the plugins are read in order
			dirs := make([]string, c.plugins)
			files := repeated{treeOf(map[string]string{"p/.codex-plugin/plugin.json": `{"name": "p"}`, "p/.mcp.json": c.servers})}
			for i := range dirs {
				dirs[i] = fmt.Sprint("p", i)
			}
			plugins := inspect(t, files, dirs...)
			if first, last := plugins[0], plugins[len(plugins)-1]; has(first, rule.TreeUnchecked) || !has(last, rule.TreeUnchecked) || last.Shareable() {
				t.Errorf("the first has %d findings, and the last %d", len(first.Findings), len(last.Findings))
			}
		})
	}
}

// repeated shows the folder p under every name.
type repeated struct{ files fs.FS }

func (r repeated) Open(name string) (fs.File, error) {
	_, below, _ := strings.Cut(name, "/")
	return r.files.Open(path.Join("p", below))
}
