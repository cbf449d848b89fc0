package export_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/marketplace-index/marketplace-index/cache"
	ct "github.com/marketplace-index/marketplace-index/cache/cachetest"
	"github.com/marketplace-index/marketplace-index/httpapi/export"
	"github.com/marketplace-index/marketplace-index/httpapi/protocol"
	"github.com/marketplace-index/marketplace-index/internal/durable"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

const manifest = ".marketplace-index/manifest.json"

func list(name string, plugins ...string) *cache.Snapshot {
	s := ct.List("acme/"+name, name)
	for _, plugin := range plugins {
		s.Entries = append(s.Entries, ct.Plugin(plugin))
	}
	return s
}

func write(t *testing.T, db *cache.DB, dir string, published ...string) export.Summary {
	t.Helper()
	summary, err := export.Write(t.Context(), db, dir, export.Options{Published: published})
	testenv.Must(t, err)
	return summary
}

// contents holds every file, symlink and folder under dir.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	testenv.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			files[name] = ""
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	}))
	return files
}

func wantSame(t *testing.T, got, want map[string]string) {
	t.Helper()
	for _, name := range slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want))) {
		a, inGot := got[name]
		if b, inWant := want[name]; a != b || inGot != inWant {
			t.Fatalf("%s differs (present: %t, wanted: %t)", name, inGot, inWant)
		}
	}
}

func mentioning(files map[string]string, text string) (names []string) {
	for name, content := range files {
		if strings.Contains(name+content, text) {
			names = append(names, name)
		}
	}
	return names
}

func shardsOf(t *testing.T, files map[string]string) []string {
	t.Helper()
	var root protocol.Root
	testenv.Must(t, json.Unmarshal([]byte(files[protocol.RootPath]), &root))
	paths := []string{protocol.ShardPath(root.Catalog.Hash)}
	for _, l := range root.Lists {
		paths = append(paths, protocol.ShardPath(l.Shard.Hash))
	}
	return paths
}

func pageOf(t *testing.T, dir, plugin string) string {
	t.Helper()
	found, err := fs.Glob(os.DirFS(dir), "lists/*/"+plugin+"-*.html")
	if len(found) != 1 {
		t.Fatalf("pages of %s: %q (%v)", plugin, found, err)
	}
	return found[0]
}

func TestTheSameListsGiveTheSameBytes(t *testing.T) {
	lists := func() []*cache.Snapshot {
		return []*cache.Snapshot{ct.Generate(1, 70), ct.Generate(2, 30), list("a", "x"), list("b", "x")}
	}
	reversed, first, second := lists(), t.TempDir(), t.TempDir()
	slices.Reverse(reversed)
	write(t, ct.Open(t, lists()...), first)
	write(t, ct.Open(t, reversed...), second)
	wantSame(t, contents(t, first), contents(t, second))
	if _, ok := contents(t, first)[".nojekyll"]; !ok {
		t.Error("no .nojekyll")
	}
}

func TestOnlyWhatChangedIsWritten(t *testing.T) {
	db, dir := ct.Open(t, list("a", "one"), list("b", "two")), t.TempDir()
	write(t, db, dir)
	stat := func(name string) fs.FileInfo {
		info, err := os.Stat(filepath.Join(dir, name))
		testenv.Must(t, err)
		return info
	}
	page, root, claims := stat(pageOf(t, dir, "one")), stat(protocol.RootPath), stat(manifest)
	if s := write(t, db, dir); s.Written+s.Removed > 0 || !os.SameFile(root, stat(protocol.RootPath)) || !os.SameFile(claims, stat(manifest)) {
		t.Errorf("an unchanged cache gave %+v", s)
	}
	later := list("a", "one")
	later.CheckedAt = later.CheckedAt.Add(time.Hour)
	ct.Store(t, db, later)
	// The root, the home page, the page of lists and this list's.
	if s := write(t, db, dir); s.Written != 4 || !os.SameFile(page, stat(pageOf(t, dir, "one"))) {
		t.Errorf("a later check gave %+v", s)
	}
	if now := stat(protocol.RootPath); now.Size() != root.Size() || now.ModTime().Unix() <= root.ModTime().Unix() {
		t.Errorf("a web server cannot tell the roots of %v and %v apart", root.ModTime(), now.ModTime())
	}
}

func TestShardsOutliveTheirRootByOneExport(t *testing.T) {
	db, dir := ct.Open(t, list("a", "one", "dropped")), t.TempDir()
	write(t, db, dir)
	oldest := shardsOf(t, contents(t, dir))
	kept := func() bool {
		files := contents(t, dir)
		return !slices.ContainsFunc(oldest, func(name string) bool { return files[name] == "" })
	}
	ct.Store(t, db, list("a", "one"))
	write(t, db, dir)
	if write(t, db, dir); !kept() {
		t.Error("a reader of the previous root finds its shards gone")
	}
	ct.Store(t, db, list("a", "one", "two"))
	write(t, db, dir)
	if left := mentioning(contents(t, dir), "dropped"); kept() || len(left) > 0 {
		t.Errorf("still there: %q", left)
	}
}

func TestPrivateThingsStayOutAndLeaveAtOnce(t *testing.T) {
	inner, mixed := list("skunkworks", "zebra", "common"), list("mixed", "common", "quagga")
	inner.Private, mixed.Entries[1].Private = true, true
	db, dir := ct.Open(t, inner, mixed, ct.List("/home/someone/lists", "okapi", ct.Plugin("common"))), t.TempDir()
	wantNone := func(texts ...string) {
		t.Helper()
		for _, text := range append(texts, "someone") {
			if found := mentioning(contents(t, dir), text); len(found) > 0 {
				t.Errorf("%q is in %q", text, found)
			}
		}
	}
	if s := write(t, db, dir); s.Lists != 2 || s.Entries != 2 || s.HiddenLists != 1 || s.HiddenEntries != 1 {
		t.Errorf("summary = %+v", s)
	}
	wantNone("skunkworks", "zebra", "quagga")
	if s := write(t, db, dir, inner.Key, mixed.Key); s.Entries != 5 || len(mentioning(contents(t, dir), "zebra")) == 0 {
		t.Errorf("summary = %+v", s)
	}
	write(t, db, dir, inner.Key)
	wantNone("quagga")
	write(t, db, dir)
	wantNone("skunkworks", "zebra")
	_, err := export.Write(t.Context(), db, dir, export.Options{Only: []string{mixed.Key}})
	testenv.Must(t, err)
	wantNone("okapi")
}

func TestARefusalChangesNothing(t *testing.T) {
	outside := gittest.Files{"keep": "mine"}.Write(t)
	for name, test := range map[string]struct {
		files gittest.Files
		want  string
	}{
		"another site":     {gittest.Files{"index.html": "mine"}, "index.html, which no export wrote"},
		"a file":           {gittest.Files{"lists": "mine"}, "lists, which no export wrote"},
		"a folder":         {gittest.Files{"index.html/a": "mine"}, "index.html, which no export wrote"},
		"a link out":       {gittest.Files{"v1": gittest.Symlink(outside)}, "the symlink v1"},
		"a link within":    {gittest.Files{"assets": gittest.Symlink("mine"), "mine/a": "mine"}, "the symlink assets"},
		"a link to a file": {gittest.Files{"index.html": gittest.Symlink(outside + "/keep")}, "the symlink index.html"},
		"a linked state":   {gittest.Files{".marketplace-index": gittest.Symlink("mine"), "mine/staging/a": "mine"}, "the symlink .marketplace-index"},
		"a newer manifest": {gittest.Files{manifest: `{"version": 2, "files": 7}`, ".marketplace-index/staging/a": "theirs"}, "newer version"},
		"a newer root":     {gittest.Files{protocol.RootPath: `{"version": 2}`}, "newer version"},
		"a cut manifest":   {gittest.Files{manifest: `{"version": 1, "fi`}, "is damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := test.files.Write(t)
			before := contents(t, dir)
			if _, err := export.Write(t.Context(), ct.Open(t, list("a", "one")), dir, export.Options{}); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q", err, test.want)
			}
			wantSame(t, contents(t, dir), before)
			wantSame(t, contents(t, outside), map[string]string{".": "", "keep": "mine"})
		})
	}
}

func TestAnEmptyCacheDoesNotEmptyTheSite(t *testing.T) {
	dir := t.TempDir()
	write(t, ct.Open(t, list("a", "one")), dir)
	before := contents(t, dir)
	if _, err := export.Write(t.Context(), ct.Open(t), dir, export.Options{}); !errors.Is(err, export.ErrEmpty) {
		t.Errorf("got %v", err)
	}
	wantSame(t, contents(t, dir), before)
}

func TestOthersFilesSurvive(t *testing.T) {
	db, dir := ct.Open(t, list("a", "one", "edited", "plain")), t.TempDir()
	theirs := gittest.Files{"CNAME": "mine", ".nojekyll": "mine", "assets/logo.png": "mine", "v1/shards/" + strings.Repeat("a", 64) + ".json": "mine"}
	theirs.WriteInto(t, dir)
	write(t, db, dir)
	plain := pageOf(t, dir, "plain")
	theirs[pageOf(t, dir, "edited")], theirs[filepath.Dir(plain)+"/notes.txt"] = "mine", "mine"
	theirs.WriteInto(t, dir)
	testenv.Must(t, db.Remove(t.Context(), list("a").Key))
	ct.Store(t, db, list("b", "two"))
	write(t, db, dir)
	files := contents(t, dir)
	for name := range theirs {
		if files[name] != "mine" {
			t.Errorf("%s was touched", name)
		}
	}
	if files[plain] != "" {
		t.Errorf("%s is still there", plain)
	}
	gittest.Files{"index.html": files["index.html"] + "<!-- mine -->"}.WriteInto(t, dir)
	if _, err := export.Write(t.Context(), db, dir, export.Options{}); !errors.Is(err, export.ErrTaken) {
		t.Errorf("over an edited page: %v", err)
	}
}

func TestDamageIsMended(t *testing.T) {
	db, dir := ct.Open(t, list("a", "one")), t.TempDir()
	write(t, db, dir)
	whole := contents(t, dir)
	gittest.Files{shardsOf(t, whole)[1]: "{", "index.html": "", ".marketplace-index/staging/left": "x"}.WriteInto(t, dir)
	testenv.Must(t, os.RemoveAll(filepath.Join(dir, "assets")))
	write(t, db, dir)
	wantSame(t, contents(t, dir), whole)
}

func TestExportsTakeTurns(t *testing.T) {
	dir := t.TempDir()
	held, err := durable.TryLock(dir)
	testenv.Must(t, err)
	db := ct.Open(t, list("a", "one"))
	ctx, giveUp := context.WithCancel(t.Context())
	if _, err := export.Write(ctx, db, dir, export.Options{Waiting: giveUp}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	var waiting, done sync.WaitGroup
	for i := range 3 {
		db := ct.Open(t, list(fmt.Sprint("racer", i), "one"))
		waiting.Add(1)
		done.Go(func() {
			if _, err := export.Write(t.Context(), db, dir, export.Options{Waiting: waiting.Done}); err != nil {
				t.Error(err)
			}
		})
	}
	waiting.Wait()
	testenv.Must(t, held.Close())
	done.Wait()
	files := contents(t, dir)
	present := slices.DeleteFunc([]string{"racer0", "racer1", "racer2"}, func(name string) bool { return len(mentioning(files, name)) == 0 })
	if len(present) != 1 {
		t.Errorf("the folder holds %q", present)
	}
}
