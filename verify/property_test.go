package verify_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify"
)

// respeller writes a JSON value again with other spacing, line ends, key order and escapes.
type respeller struct {
	*rand.Rand
	strings.Builder
}

func (r *respeller) space() {
	r.WriteString([]string{"", " ", "\t", "\n", "\r\n", "\r\n    "}[r.IntN(6)])
}

func (r *respeller) text(text string) {
	r.WriteByte('"')
	for _, c := range text {
		if c < ' ' || c == '"' || c == '\\' || r.IntN(8) == 0 {
			fmt.Fprintf(r, `\u%04x`, c)
		} else {
			r.WriteRune(c)
		}
	}
	r.WriteByte('"')
}

func (r *respeller) value(v *jsondoc.Value) {
	r.space()
	switch v.Kind() {
	case jsondoc.Object:
		members := slices.Clone(v.Children())
		r.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		r.children("{}", members)
	case jsondoc.Array:
		r.children("[]", v.Children())
	case jsondoc.String:
		if v.Key == "description" {
			r.text([]string{"Описание", "説明", "وصف"}[r.IntN(3)])
		} else {
			r.text(v.Text())
		}
	case jsondoc.Null:
		r.WriteString("null")
	default:
		r.WriteString(v.Literal())
	}
	r.space()
}

func (r *respeller) children(brackets string, children []*jsondoc.Value) {
	r.WriteByte(brackets[0])
	for i, child := range children {
		if i > 0 {
			r.WriteByte(',')
		}
		if brackets == "{}" {
			r.text(child.Key)
			r.WriteByte(':')
		}
		r.value(child)
	}
	r.WriteByte(brackets[1])
}

func respell(random *rand.Rand, files fstest.MapFS) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file := files[name]
		if doc := jsondoc.Parse(file.Data); path.Ext(name) == ".json" && len(doc.Faults) == 0 {
			r := respeller{Rand: random}
			r.value(doc.Root)
			file.Data = []byte(r.String())
		} else if file.Mode.IsRegular() {
			file.Data = []byte(strings.NewReplacer("\n", "\r\n", "Does it.", "Делает это — 😀").Replace(string(file.Data)))
		}
	}
}

func gist(o outcome) string {
	rules := strings.Fields(rulesOf(o.findings))
	slices.Sort(rules)
	return fmt.Sprint(o.verdicts(), rules)
}

func smallFixtures() []fixture {
	all := fixtures()
	for _, name := range slices.Sorted(maps.Keys(healthy())) {
		all = append(all, fixture{rule: name, files: healthy()[name]})
	}
	return slices.DeleteFunc(all, func(f fixture) bool { return len(f.files) > 100 })
}

func TestSpellingChangesNoVerdict(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, fix := range smallFixtures() {
		want := gist(lint(t, fix.files.fs(), fix.remoteProblem()))
		for range 5 {
			files := fix.files.fs()
			respell(random, files)
			if got := gist(lint(t, files, fix.remoteProblem())); got != want {
				t.Errorf("%s: %s became %s", fix.rule, want, got)
			}
		}
	}
}

func TestAFolderAndItsZipGiveEqualReports(t *testing.T) {
	for _, fix := range smallFixtures() {
		if fix.rule == "source-submodule" {
			continue // only git can hold one
		}
		want := string(encode(t, lint(t, fix.files.fs(), fix.remoteProblem()).findings))
		folder, err := tree.OpenFolder(onDisk(t, fix.files))
		testenv.Must(t, err)
		for _, other := range []fs.FS{folder, zipped(t, fix.files)} {
			if got := string(encode(t, lint(t, other, fix.remoteProblem()).findings)); got != want {
				t.Errorf("%T gives %s, want %s", other, got, want)
			}
		}
		testenv.Must(t, folder.Close())
	}
}

func onDisk(t testing.TB, f files) string {
	t.Helper()
	dir := t.TempDir()
	testenv.Must(t, os.CopyFS(dir, f.fs()))
	return dir
}

func zipped(t *testing.T, f files) fs.FS {
	t.Helper()
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for name, file := range f.fs() {
		header := &zip.FileHeader{Name: name}
		header.SetMode(file.Mode)
		w, err := writer.CreateHeader(header)
		testenv.Must(t, err)
		_, err = w.Write(file.Data)
		testenv.Must(t, err)
	}
	testenv.Must(t, writer.Close())
	opened, err := tree.OpenZip(bytes.NewReader(archive.Bytes()), int64(archive.Len()), tree.Limits{Entries: 1000, Depth: 100, Bytes: 1 << 20})
	testenv.Must(t, err)
	return opened
}

// FuzzFile puts any bytes in place of one file that the verifier parses.
func FuzzFile(f *testing.F) {
	bases := []files{healthy()["everything"], healthy()["legacy"], listOf(`{"name": "a", "source": "./a", "x": 1}`).with(files{"a/f": ""})}
	names := []string{
		listFile, claudeList, "a/plugin.json", "a/.codex-plugin/plugin.json", "a/.claude-plugin/plugin.json", "a/mcp.json", "a/.mcp.json",
		"a/hooks/hooks.json", "a/skills/s/SKILL.md", "a/commands/c.md", "a/sh.iva/services/web/service.json",
	}
	for i, fix := range smallFixtures() {
		for name, file := range fix.files.fs() {
			if which := slices.Index(names, name); which >= 0 && strings.Contains(fix.files[name], caret) {
				f.Add(uint(i), uint(which), file.Data)
			}
		}
	}
	f.Fuzz(func(t *testing.T, base, which uint, data []byte) {
		files := bases[base%uint(len(bases))].fs()
		files[names[which%uint(len(names))]] = &fstest.MapFile{Data: data}
		out := lint(t, files, nil)
		for _, r := range out.results {
			if r.Name == "" || r.Target.Kind != verify.TargetNone && !fs.ValidPath(r.Target.Path) {
				t.Errorf("got %+v", r)
			}
			if r.Target.Kind == verify.TargetNone && (r.Clients[verify.Iva] == verify.Yes || r.Clients[verify.Codex] == verify.Yes) {
				t.Errorf("an entry that leads nowhere passes: %+v", r)
			}
		}
		for _, finding := range out.findings {
			if finding.Fix != nil {
				repair(files, finding) // panics on a range outside the file
				break
			}
		}
	})
}

func BenchmarkLint(b *testing.B) {
	for _, size := range []int{200, 2000} {
		all, entries := files{}, make([]string, size)
		for i := range entries {
			name := fmt.Sprint("p", i)
			entries[i] = fmt.Sprintf(`{"name": %q, "source": "./plugins/%[1]s", "policy": {"installation": "AVAILABLE"}}`, name)
			all["plugins/"+name+"/.codex-plugin/plugin.json"] = object(fmt.Sprintf(`"name": %q`, name))
			for _, skill := range []string{"a", "b", "c"} {
				all["plugins/"+name+"/skills/"+skill+"/SKILL.md"] = goodSkill
			}
		}
		dir := b.TempDir()
		for name, content := range all.with(listOf(entries...)) {
			testenv.Must(b, os.MkdirAll(path.Join(dir, path.Dir(name)), 0o755))
			testenv.Must(b, os.WriteFile(path.Join(dir, name), []byte(content), 0o644))
		}
		folder, err := tree.OpenFolder(dir)
		testenv.Must(b, err)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				lint(b, folder, nil)
			}
		})
		testenv.Must(b, folder.Close())
	}
}
