package gitfs

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/pack"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
)

func noise(seed byte, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return "#" + string(data[1:])
}

func TestTreeIsAFileSystem(t *testing.T) {
	repo := newHost(t).Repo("github.com/o/r")
	repo.Commit(sample.With(gittest.Files{"dir.md": "", "run": gittest.Executable("x")}))
	for _, url := range []string{repo.URL, repo.Dir} {
		opened := open(t, newSession(t, Options{}), Remote{URL: url}, "")
		_, err := opened.Fill([]string{"."}, 1<<20)
		must(t, err)
		must(t, fstest.TestFS(opened, "a.txt", "dir.md", "dir/sub/c.txt", "run"))
		if hash, err := opened.Hash("dir"); err != nil || hash != repo.Git("rev-parse", "HEAD:dir") {
			t.Errorf("hash %s, %v", hash, err)
		}
	}
}

func TestModesAndLinks(t *testing.T) {
	repo := newHost(t).Repo("github.com/o/r")
	repo.Commit(sample.With(gittest.Files{"run": gittest.Executable("x"), "link": gittest.Symlink("dir"), "module": gittest.Submodule(absent)}))
	opened := open(t, newSession(t, Options{}), Remote{URL: repo.URL}, "")
	for name, want := range map[string]fs.FileMode{"a.txt": 0o644, "run": 0o755, "dir": fs.ModeDir | 0o755, "link": fs.ModeSymlink | 0o777, "module": fs.ModeIrregular} {
		if info, err := opened.Stat(name); err != nil || info.Mode() != want || info.Size() != 0 {
			t.Errorf("%s: %v, %v; want %v", name, info, err, want)
		}
	}
	if target, err := opened.ReadLink("link"); target != "dir" {
		t.Errorf("link to %q, %v", target, err)
	}
	if _, err := opened.ReadFile("link/b.txt"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("read through a link: %v", err)
	}
	_, err := opened.ReadFile("module")
	wantKind(t, err, nil, "submodule")
	sub, err := opened.Sub("dir")
	must(t, err)
	must(t, sub.(*Tree).Close())
	wantFile(t, sub, "sub/c.txt", "three")
}

func TestFillSplitsOnlyAtTheLimit(t *testing.T) {
	const limit = 100_000
	host := newHost(t)
	repo := host.Repo("github.com/o/r")
	repo.Commit(gittest.Files{
		"small/a": "a", "tiny/a": "b", "exact/a": noise(1, limit-1), "exact/b": "c", "over/a": noise(2, limit), "over/b": "d",
		"copies/a": noise(3, limit/2+1), "copies/b": noise(3, limit/2+1), "huge/a": noise(4, 30*limit),
	})
	for _, url := range []string{repo.Dir, repo.URL} {
		opened := open(t, newSession(t, Options{}), Remote{URL: url}, "")
		host.Reset()
		if over, err := opened.Fill([]string{"small", "tiny"}, limit); err != nil || over != nil {
			t.Errorf("%v, %v", over, err)
		}
		if url == repo.URL {
			wantRequests(t, host, "fetch")
		}
		over, err := opened.Fill([]string{"huge", "small", "exact", "over", "copies"}, limit)
		if err != nil || !slices.Equal(over, []string{"huge", "over", "copies"}) {
			t.Errorf("too large: %v, %v", over, err)
		}
		if info, _ := opened.Stat("exact/a"); info.Size() != limit-1 {
			t.Errorf("size %d", info.Size())
		}
	}
}

func TestDeltasAndLargeFilesReadBack(t *testing.T) {
	files := gittest.Files{"large/a": noise(1, 2<<20), "large/b": noise(1, 2<<20) + "more"}
	for i := range 40 {
		files[fmt.Sprint("small/", i)] = noise(2, 3000) + strings.Repeat("x", i)
	}
	host := newHost(t)
	repo := host.Repo("github.com/o/r")
	repo.Commit(files)
	repo.Git("repack", "-adfq")
	for _, url := range []string{repo.URL, repo.Dir} {
		opened := open(t, newSession(t, Options{}), Remote{URL: url}, "")
		_, err := opened.Fill([]string{"."}, 50<<20)
		must(t, err)
		for name, want := range files {
			wantFile(t, opened, name, want)
		}
	}
	if sent := host.Stats().Bytes; sent > 3<<20 {
		t.Errorf("%d bytes sent, so no deltas were", sent)
	}
}

func TestAHugeFileCostsOnlyItself(t *testing.T) {
	repo := newHost(t).Repo("github.com/o/r")
	repo.Commit(sample.With(gittest.Files{"huge.json": strings.Repeat(" ", pack.MaxObject+1)}))
	for _, url := range []string{repo.URL, repo.Dir} {
		opened := open(t, newSession(t, Options{}), Remote{URL: url}, "")
		must(t, opened.Prefetch([]string{"a.txt", "huge.json"}))
		wantFile(t, opened, "a.txt", "one")
		_, err := opened.ReadFile("huge.json")
		wantKind(t, err, ErrTooLarge, "larger than 64 MiB")
	}
}
