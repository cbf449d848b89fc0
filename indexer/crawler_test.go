package indexer_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/indexer"
	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/verify"
)

// rig is a crawler with a real cache, on a real git host.
type rig struct {
	*testing.T
	*gittest.Host
	crawler *indexer.Crawler
	// down names a repository that answers 403.
	down atomic.Value
}

func newRig(t *testing.T, options ...gittest.Option) *rig {
	r := &rig{T: t}
	r.Host = gittest.NewHost(t, append(options, gittest.WithMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if gittest.RepoOf(request) == r.down.Load() {
				http.Error(w, "down", http.StatusForbidden)
				return
			}
			next.ServeHTTP(w, request)
		})
	}))...)
	r.Host.Setenv(t)
	db, err := cache.Open(filepath.Join(t.TempDir(), "index.db"))
	if err != nil {
		t.Fatal(err)
	}
	r.crawler = &indexer.Crawler{Git: gitfs.New(gitfs.Options{}), DB: db}
	t.Cleanup(func() { db.Close(); r.crawler.Git.Close() })
	return r
}

// crawl refreshes one list, counting requests from zero.
func (r *rig) crawl(text string) (indexer.Outcome, *cache.Snapshot) {
	r.Helper()
	r.Reset()
	sources, err := indexer.ParseSources([]string{text}, "")
	if err != nil {
		r.Fatal(err)
	}
	outcomes, err := r.crawler.Refresh(r.Context(), sources)
	if err != nil {
		r.Fatal(err)
	}
	copies, err := r.crawler.DB.Copies(r.Context(), indexer.Keys(sources))
	if err != nil {
		r.Fatal(err)
	}
	snapshot, err := r.crawler.DB.Snapshot(r.Context(), copies[0].ID)
	if err != nil {
		r.Fatal(err)
	}
	return outcomes[0], snapshot
}

// expect crawls a list and compares "name version verdict" of each entry, for Iva.
func (r *rig) expect(text string, want ...string) *cache.Snapshot {
	r.Helper()
	_, snapshot := r.crawl(text)
	var got []string
	for _, e := range snapshot.Entries {
		line := strings.Join(strings.Fields(fmt.Sprint(e.Name, " ", e.Version, " ", e.Clients[verify.Iva])), " ")
		if e.Stale {
			line += " stale"
		}
		got = append(got, line)
	}
	if !slices.Equal(got, want) {
		r.Fatalf("got %q, want %q\n%+v", got, want, snapshot)
	}
	return snapshot
}

func (r *rig) fetched() (repos []string) {
	for _, request := range r.Requests() {
		if request.Command() == "fetch" {
			repos = append(repos, request.Repo)
		}
	}
	slices.Sort(repos)
	return slices.Compact(repos)
}

func TestEveryKindOfSource(t *testing.T) {
	r := newRig(t)
	other := r.Repo("github.com/o/other")
	old := other.Commit(gittest.Plugin("root").With(gittest.Plugin("sub").Under("sub"), gittest.Plugin("pinned").Under("pinned")))
	other.AnnotatedTag("v1")
	other.Commit(gittest.Manifest("root", "2.0.0").With(gittest.Manifest("sub", "2.0.0").Under("sub"), gittest.Manifest("pinned", "2.0.0").Under("pinned")))
	r.Repo("github.com/o/list").Commit(gittest.Plugin("here").With(gittest.Plugin("local").Under("p"), gittest.List("acme",
		gittest.Local("here", "./"), gittest.Local("local", "./p"), gittest.Local("gone", "./gone"),
		gittest.Entry{Name: "root", Source: gittest.Source{Kind: "github", Repo: "o/other"}},
		gittest.Remote("sub", other.URL, "sub").At("v1"),
		gittest.Remote("pinned", other.URL, "pinned").At("main").Pinned(old),
		gittest.Remote("no-ref", other.URL, "").At("nope"), gittest.Remote("no-repo", "https://github.com/o/nope", ""),
	)).Under("dir"))
	snapshot := r.expect("o/list/dir", "here 1.0.0 yes", "local 1.0.0 yes", "gone no", "root 2.0.0 yes", "sub 1.0.0 yes", "pinned 1.0.0 yes", "no-ref no", "no-repo no")
	if got := snapshot.Entries[4].Commit; got != old {
		t.Errorf("the tag resolved to %s, want the commit %s", got, old)
	}
}

func TestRefreshFetchesOnlyWhatMoved(t *testing.T) {
	r := newRig(t)
	a, b, list := r.Repo("github.com/o/a"), r.Repo("github.com/o/b"), r.Repo("github.com/o/list")
	a.Commit(gittest.Plugin("a"))
	entries := []gittest.Entry{gittest.Local("c", "./c"), gittest.Remote("a", a.URL, ""), gittest.Remote("b", b.URL, "").Pinned(b.Commit(gittest.Plugin("b")))}
	list.Commit(gittest.List("acme", entries...).With(gittest.Plugin("c").Under("c")))
	r.expect("o/list", "c 1.0.0 yes", "a 1.0.0 yes", "b 1.0.0 yes")

	if outcome, _ := r.crawl("https://github.com/o/list.git/"); outcome.Changed || r.Stats().Requests != 2 {
		t.Errorf("an unchanged refresh: %+v after %+v", outcome, r.Requests())
	}

	a.Commit(gittest.Manifest("a", "1.1.0"))
	r.expect("o/list", "c 1.0.0 yes", "a 1.1.0 yes", "b 1.0.0 yes")
	if got := r.fetched(); !slices.Equal(got, []string{a.Name}) {
		t.Errorf("after a remote moved, fetched %v", got)
	}

	entries[2].Name = "renamed"
	list.Commit(gittest.List("acme", entries...))
	r.expect("o/list", "c 1.0.0 yes", "a 1.1.0 yes", "renamed 1.0.0 no")
	if got := r.fetched(); !slices.Equal(got, []string{list.Name}) {
		t.Errorf("after the list changed, fetched %v", got)
	}
}

func TestOnlyAChangedPluginIsFetchedAgain(t *testing.T) {
	r := newRig(t)
	var kept []string
	has := map[string]bool{}
	r.crawler.Keep = func(hash string, files fs.FS) error {
		if has[hash] {
			return nil
		}
		has[hash] = true
		skills, err := fs.Glob(files, "skills/*")
		kept = append(kept, skills...)
		return err
	}
	list := r.Repo("github.com/o/list")
	list.Commit(gittest.Marketplace("acme", "a", "b"))
	r.expect("o/list", "a 1.0.0 yes", "b 1.0.0 yes")
	list.Commit(gittest.Manifest("b", "2.0.0").Under("plugins/b"))
	r.expect("o/list", "a 1.0.0 yes", "b 2.0.0 yes")
	untouched := list.Git("rev-parse", "main:plugins/a/plugin.json")
	for _, request := range r.Requests() {
		if slices.Contains(request.Wants(), untouched) {
			t.Error("the unchanged plugin was fetched again")
		}
	}
	if want := []string{"skills/a", "skills/b", "skills/b"}; !slices.Equal(kept, want) {
		t.Errorf("kept %v, want %v", kept, want)
	}
}

func TestAnOutageIsNeitherAPassNorAFault(t *testing.T) {
	r := newRig(t)
	a := r.Repo("github.com/o/a")
	a.Commit(gittest.Plugin("a"))
	r.Repo("github.com/o/list").Commit(gittest.List("acme", gittest.Remote("a", a.URL, "")))
	for _, step := range [][2]string{{a.Name, "a unknown"}, {"", "a 1.0.0 yes"}, {a.Name, "a 1.0.0 yes stale"}, {a.Name, "a 1.0.0 yes stale"}, {"", "a 1.0.0 yes"}} {
		r.down.Store(step[0])
		r.expect("o/list", step[1])
	}
	a.Remove()
	r.expect("o/list", "a no")
}

func TestAPinnedCommitThatArrivesLaterIsFound(t *testing.T) {
	r := newRig(t)
	staging, a := r.Repo("github.com/o/staging"), r.Repo("github.com/o/a")
	a.Commit(gittest.Files{"README": ""})
	r.Repo("github.com/o/list").Commit(gittest.List("acme", gittest.Remote("a", a.URL, "").Pinned(staging.Commit(gittest.Plugin("a")))))
	r.expect("o/list", "a no")
	staging.Git("push", "--force", a.Dir, "main")
	r.expect("o/list", "a 1.0.0 yes")
}

func TestAFailedRefreshKeepsTheLastSnapshot(t *testing.T) {
	r := newRig(t)
	list := r.Repo("github.com/o/list")
	list.Commit(gittest.Marketplace("acme", "a"))
	good := r.expect("o/list", "a 1.0.0 yes")
	for _, fault := range []struct {
		cause  func()
		broken bool
	}{
		{func() { r.down.Store(list.Name) }, false},
		{func() { r.down.Store(""); list.Commit(gittest.Files{gittest.ListPath: "{"}) }, true},
		{func() { list.Commit(gittest.Files{gittest.ListPath: gittest.Deleted}) }, true},
		{list.Remove, true},
	} {
		fault.cause()
		outcome, now := r.crawl("o/list")
		if outcome.Err == nil || outcome.Broken() != fault.broken || now.Error == "" || len(now.Entries) != 1 || !now.CheckedAt.Equal(good.CheckedAt) {
			t.Errorf("outcome %+v left %+v", outcome, now)
		}
	}
}

func TestALocalRepositoryIsReadAtHeadAndAFolderFromDisk(t *testing.T) {
	r := newRig(t)
	list := r.Repo("github.com/o/list")
	list.Commit(gittest.Marketplace("acme", "a").With(gittest.Marketplace("inner", "a").Under("inner")))
	checkout := list.Checkout()
	edit := gittest.Manifest("a", "2.0.0").Under("plugins/a")
	edit.With(edit.Under("inner")).WriteInto(t, checkout)
	r.expect(checkout, "a 1.0.0 yes")
	r.expect(filepath.Join(checkout, "inner"), "a 2.0.0 yes")
}

func TestAnEntryCannotReadTheDiskOutsideItsList(t *testing.T) {
	r := newRig(t)
	secret := r.Repo("github.com/o/secret")
	secret.Commit(gittest.Plugin("a"))
	files := gittest.List("acme", gittest.Remote("a", secret.Dir, ""), gittest.Remote("a", "file://"+secret.Dir, ""),
		gittest.Local("a", "./link"), gittest.Remote("a", "./link", "")).With(gittest.Files{"link": gittest.Symlink(secret.Checkout())})
	r.Repo("github.com/o/list").Commit(files)
	for _, list := range []string{"o/list", files.Write(t)} {
		_, snapshot := r.crawl(list)
		if len(snapshot.Entries) != 4 || slices.ContainsFunc(snapshot.Entries, func(e cache.Entry) bool { return e.Version != "" || e.Clients[verify.Iva] == verify.Yes }) {
			t.Errorf("%s gave %+v", list, snapshot.Entries)
		}
	}
}

func TestAStalledListHoldsUpNoOther(t *testing.T) {
	release := make(chan struct{})
	r := newRig(t, gittest.WithMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if gittest.RepoOf(request) == "github.com/o/slow" {
				select {
				case <-release:
				case <-time.After(10 * time.Second):
					t.Error("the quick list waited for the slow one")
				}
			}
			next.ServeHTTP(w, request)
		})
	}))
	r.Repo("github.com/o/slow").Commit(gittest.Marketplace("slow", "a"))
	r.Repo("github.com/o/quick").Commit(gittest.Marketplace("quick", "b"))
	r.crawler.Progress = func(p indexer.Progress) {
		if p.Done != 1 {
			return
		}
		if _, err := indexer.Resolve(t.Context(), r.crawler.DB, cache.Scope{}, "b"); err != nil {
			t.Error(err)
		}
		close(release)
	}
	sources, _ := indexer.ParseSources([]string{"o/slow", "o/quick"}, "")
	if outcomes, err := r.crawler.Refresh(t.Context(), sources); err != nil || !outcomes[0].Changed || !outcomes[1].Changed {
		t.Errorf("%+v, %v", outcomes, err)
	}
}

func TestSourcesFile(t *testing.T) {
	folder := gittest.Files{"good": "\ufeff# ours\r\no/a  # first\r\n\r\n\thttps://github.com/o/a.git\r\no/b@v1\r\n", "bad": "o/a\nnot a source\n"}.Write(t)
	sources, err := indexer.ParseSources([]string{"o/c"}, filepath.Join(folder, "good"))
	if got := fmt.Sprint(sources); err != nil || got != "[o/c o/a o/b@v1]" {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := indexer.ParseSources(nil, filepath.Join(folder, "bad")); err == nil || !strings.Contains(err.Error(), "bad:2:") {
		t.Errorf("got %v, want the line", err)
	}
}
