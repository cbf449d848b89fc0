package worktree

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/internal/tree"
)

func viewOf(t *testing.T, folder string) *View {
	t.Helper()
	disk, err := tree.OpenFolder(folder)
	testenv.Must(t, err)
	view, err := Find(folder).View(t.Context(), disk)
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, errors.Join(view.Close(), disk.Close())) })
	return view
}

func randomFiles(random *rand.Rand, n int) gittest.Files {
	folders := []string{"", "a", "b", "dist", ":(x)", "é *"}
	names := []string{"f", "x.log", "keep.log", ":!y", "[z]", "-new\nline"}
	files := gittest.Files{}
	for range n {
		pick := func(from []string) string { return from[random.IntN(len(from))] }
		files[path.Join("list", pick(folders), pick(folders), pick(names))] = pick([]string{"text", gittest.Executable("x"), gittest.Symlink("..")})
	}
	return files
}

func TestAViewIsWhatGitWouldCommit(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 8 {
		root := randomFiles(random, 8).Write(t)
		gittest.Git(t, root, "init", "--quiet")
		gittest.Git(t, root, "add", "--all")
		randomFiles(random, 25).With(gittest.Files{".gitignore": "dist/\n*.log\n", "list/a/.gitignore": "!keep.log\n/b\n"}).WriteInto(t, root)
		testenv.Must(t, os.MkdirAll(filepath.Join(root, "list/empty/too"), 0o750))

		view := viewOf(t, filepath.Join(root, "list"))
		got, err := tree.Hash(view, ".")
		testenv.Must(t, err)
		untracked := slices.DeleteFunc(view.Untracked(), func(name string) bool {
			info, _ := view.Lstat(name)
			return info.IsDir() && name != "empty"
		})
		if want := gittest.Git(t, filepath.Join(root, "list"), "ls-files", "-z", "--others", "--exclude-standard"); strings.Join(untracked, "\x00")+"\x00" != want {
			t.Errorf("got untracked %q, want %q", untracked, want)
		}
		gittest.Git(t, root, "add", "--all")
		if want := gittest.Git(t, root, "write-tree", "--prefix=list/"); got != want {
			t.Errorf("the view hashes to %s, git's tree to %s", got, want)
		}
	}
}

func TestAViewEndsAtSymlinksAndOtherRepositories(t *testing.T) {
	root := gittest.Files{"real/f": "", "link": gittest.Symlink("real"), "nested/f": ""}.Write(t)
	gittest.Git(t, root, "init", "--quiet")
	gittest.Git(t, filepath.Join(root, "nested"), "init", "--quiet")
	view := viewOf(t, root)
	for _, name := range []string{"link/f", "nested/f", ".git", ".git/HEAD"} {
		if _, err := view.Open(name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if info, err := view.Lstat("nested"); err != nil || !tree.IsSubmodule(info.Mode()) {
		t.Errorf("got %v, %v", info, err)
	}
}
