package gitfs

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/gittest"
)

var servers = map[string][]gittest.Option{
	"v2":         nil,
	"https":      {gittest.WithTLS()},
	"no filters": {gittest.WithoutFilters()},
	"v0":         {gittest.WithOldServer()},
	"v0 tips":    {gittest.WithOldServer(), gittest.WithTipsOnly()},
}

// checkRefs builds a history, and reads each of its refs through url.
func checkRefs(t *testing.T, repo *gittest.Repo, url string) {
	t.Helper()
	buried := repo.Commit(gittest.Files{"at": "buried"})
	tagged := repo.Commit(gittest.Files{"at": "tagged"})
	repo.AnnotatedTag("v1")
	repo.Tag("both")
	repo.Git("pack-refs", "--all")
	branch := repo.Branch("both").Commit(gittest.Files{"at": "branch"})
	slashed := repo.Branch("a/b").Commit(gittest.Files{"at": "slashed"})
	head := repo.Commit(gittest.Files{"at": "head"})
	repo.Tag("v1.1")
	repo.Git("update-ref", "refs/heads/"+buried, head)
	content := map[string]string{buried: "buried", tagged: "tagged", branch: "branch", slashed: "slashed", head: "head"}

	s, remote := newSession(t, Options{}), Remote{URL: url}
	for ref, want := range map[string]string{
		"": head, "HEAD": head, "main": head, "origin/HEAD": head, "v1": tagged, "refs/tags/v1": tagged,
		"both": tagged, "heads/both": branch, "refs/heads/both": branch, "origin/both": branch, "a/b": slashed,
		buried: buried, strings.ToUpper(buried): buried,
	} {
		if got, err := s.Resolve(t.Context(), remote, ref); err != nil || got.Commit != want {
			t.Errorf("%q resolves to %v, %v; want %s", ref, got, err, content[want])
		}
	}
	for commit, want := range content {
		opened := open(t, s, remote, commit)
		wantFile(t, opened, "at", want)
		must(t, opened.Close())
	}
	for ref, words := range map[string]string{
		"v": "no branch or tag", "a": "no branch or tag", "a/b/c": "no branch or tag", "config": "no branch or tag",
		head[:12]: "40 digits", "../x": "not the name", "a\nb": "not the name", absent: "no commit",
	} {
		_, err := tryOpen(t, s, remote, ref)
		wantKind(t, err, ErrNotFound, words)
	}
}

func TestRefsResolveAsInGit(t *testing.T) {
	for name, options := range servers {
		t.Run(name, func(t *testing.T) {
			repo := newHost(t, options...).Repo("github.com/o/r")
			checkRefs(t, repo, repo.URL)
		})
	}
	t.Run("disk", func(t *testing.T) {
		repo := newHost(t).Repo("github.com/o/r")
		checkRefs(t, repo, "file://"+repo.Dir)
	})
}

func TestEmptyAndMissingRepositories(t *testing.T) {
	for name, options := range servers {
		t.Run(name, func(t *testing.T) {
			host, s := newHost(t, options...), newSession(t, Options{})
			empty := host.Repo("github.com/o/empty")
			for url, words := range map[string]string{empty.URL: "empty", empty.Dir: "empty", "o/gone": "404", "https://forge.test/o/gone": "404", host.Root: "not a git"} {
				_, err := s.Resolve(t.Context(), Remote{URL: url}, "")
				wantKind(t, err, ErrNotFound, words)
			}
		})
	}
}

func TestRequestsAreFew(t *testing.T) {
	host := newHost(t)
	repo := sampleRepo(host)
	s := newSession(t, Options{})
	var wg sync.WaitGroup
	for _, url := range []string{"o/r", repo.URL, "https://github.com/O/R/", "o/r"} {
		wg.Go(func() {
			opened, err := tryOpen(t, s, Remote{URL: url, NamedBy: "o/list"}, "")
			if err == nil {
				err = opened.Prefetch([]string{"a.txt", "dir/b.txt", "dir", "nothing"})
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if wants := host.Requests()[2].Wants(); len(wants) != 2 {
		t.Errorf("asked for %v", wants)
	}
	wantRequests(t, host, "ls-refs fetch fetch")

	_, err := s.Resolve(t.Context(), Remote{URL: "o/gone"}, "")
	wantKind(t, err, ErrNotFound, "404")
	wantRequests(t, host, "ls-refs")
}

func TestOneConnectionServesARun(t *testing.T) {
	var peers sync.Map
	host := newHost(t, intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if first, _ := peers.LoadOrStore("first", r.RemoteAddr); first != r.RemoteAddr {
			t.Errorf("%s came over a new connection", r.URL)
		}
		next.ServeHTTP(w, r)
	}))
	s := newSession(t, Options{})
	_, err := tryOpen(t, s, Remote{URL: "o/gone"}, "")
	wantKind(t, err, ErrNotFound, "404")
	wantFile(t, open(t, s, Remote{URL: sampleRepo(host).URL}, ""), "a.txt", "one")
}

func TestAListSharesItsFetchWithEntriesThatNameIt(t *testing.T) {
	host := newHost(t)
	repo, s := sampleRepo(host), newSession(t, Options{})
	open(t, s, Remote{URL: repo.URL}, "")
	open(t, s, Remote{URL: "https://github.com/o/r", NamedBy: repo.URL}, "")
	wantRequests(t, host, "ls-refs fetch")
}

func TestAnOldServerIsGuessedAtOnce(t *testing.T) {
	host := newHost(t, gittest.WithOldServer())
	other := host.Repo("github.com/o/other")
	other.Commit(sample)
	s := newSession(t, Options{})
	wantFile(t, open(t, s, Remote{URL: sampleRepo(host).URL}, ""), "a.txt", "one")
	wantRequests(t, host, "ls-refs advertise fetch")
	wantFile(t, open(t, s, Remote{URL: other.URL}, ""), "a.txt", "one")
	wantRequests(t, host, "advertise fetch")
}

func TestOneCallersCancellationIsNotAnothers(t *testing.T) {
	remote := Remote{URL: sampleRepo(newHost(t)).URL}
	s := newSession(t, Options{})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for range 10 {
		_, err := s.Resolve(cancelled, remote, "")
		wantKind(t, err, nil, "canceled")
	}
	first, second := open(t, s, remote, ""), open(t, s, remote, "")
	must(t, first.Close())
	_, err := first.ReadFile("a.txt")
	wantKind(t, err, nil, "canceled")
	wantFile(t, second, "a.txt", "one")
	held := s.client.budget.Used()
	must(t, second.Close())
	if left := s.client.budget.Used(); held == 0 || left != 0 {
		t.Errorf("%d bytes held, %d left after closing", held, left)
	}
}

func TestRepositoriesOnDisk(t *testing.T) {
	repo := sampleRepo(newHost(t))
	work, linked, shared := repo.Checkout(), filepath.Join(t.TempDir(), "a b"), t.TempDir()
	gittest.Git(t, work, "worktree", "add", "-b", "side", linked)
	gittest.Files{"a.txt": "side"}.WriteInto(t, linked)
	gittest.Git(t, linked, "commit", "-am", "side")
	gittest.Git(t, work, "clone", "--shared", ".", shared)
	gittest.Git(t, work, "gc", "-q")
	gittest.Files{"a.txt": "not committed"}.WriteInto(t, work)

	s := newSession(t, Options{Offline: true})
	wantFile(t, open(t, s, Remote{URL: shared}, ""), "a.txt", "one")
	t.Setenv("PATH", "")
	for url, want := range map[string]string{
		work: "one", work + "/.git": "one", repo.Dir: "one", strings.TrimSuffix(repo.Dir, ".git"): "one",
		linked: "side", "file://" + strings.ReplaceAll(linked, " ", "%20"): "side",
	} {
		wantFile(t, open(t, s, Remote{URL: url}, ""), "a.txt", want)
	}
	for folder, want := range map[string]bool{work: true, linked: true, repo.Dir: true, work + "/dir": false, work + "/none": false} {
		if IsRepositoryRoot(folder) != want {
			t.Errorf("IsRepositoryRoot(%s) is not %v", folder, want)
		}
	}
}

func TestOfflineOpensNothing(t *testing.T) {
	host := newHost(t)
	repo, ran := sampleRepo(host), filepath.Join(t.TempDir(), "ran")
	t.Setenv("GIT_SSH_COMMAND", script(t, "wrapper", "touch "+ran))
	s := newSession(t, Options{Offline: true})
	withoutRewrites(t, host)
	for _, url := range []string{repo.DirectURL, strings.Replace(repo.DirectURL, "http", "ssh", 1), strings.Replace(repo.DirectURL, "http", "git", 1)} {
		for _, ref := range []string{"", repo.Head()} {
			_, err := tryOpen(t, s, Remote{URL: url}, ref)
			wantKind(t, err, ErrOffline, "offline")
		}
	}
	_, err := download(t, s, Remote{URL: host.URL}, nil)
	wantKind(t, err, ErrOffline, "offline")
	wantRequests(t, host, "")
	if _, err := os.Stat(ran); err == nil {
		t.Error("ssh was started")
	}
}

func TestSHA256IsNamedAsTheCause(t *testing.T) {
	host := newHost(t)
	work := sample.Write(t)
	gittest.Git(t, work, "init", "--object-format=sha256")
	gittest.Git(t, work, "add", ".")
	gittest.Git(t, work, "commit", "-m", "first")
	gittest.Git(t, work, "clone", "--bare", ".", filepath.Join(host.Root, "github.com/o/new.git"))
	for _, url := range []string{work, "o/new"} {
		_, err := tryOpen(t, newSession(t, Options{}), Remote{URL: url}, "")
		wantKind(t, err, nil, "SHA-256")
	}
}
