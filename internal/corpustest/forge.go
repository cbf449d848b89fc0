package corpustest

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"

	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

var knownForge atomic.Pointer[string]

// forged is the folder of the corpus's bare repositories, which every run shares and none may change.
func forged(t testenv.TB) string {
	t.Helper()
	if folder := knownForge.Load(); folder != nil {
		return *folder
	}
	corpus := testenv.Shared(t, "corpus")
	folder := testenv.Cached(t, "corpus-"+contentKey(t, corpus), func(folder string) {
		if _, err := os.Stat(folder); err != nil {
			forge(t, corpus, folder)
		}
	})
	knownForge.Store(&folder)
	return folder
}

func contentKey(t testenv.TB, corpus string) string {
	t.Helper()
	skeletons, err := filepath.Glob(filepath.Join(corpus, "repos", "*"))
	testenv.Must(t, err)
	sum := sha256.New()
	for _, file := range append(skeletons, filepath.Join(corpus, "forge.py")) {
		content, err := os.ReadFile(file)
		testenv.Must(t, err)
		sum.Write(content)
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

// forge builds beside the folder and renames, so that an interrupted run leaves no half corpus.
func forge(t testenv.TB, corpus, folder string) {
	t.Helper()
	python, err := exec.LookPath("python3")
	if err != nil {
		testenv.Absent(t, "python3 on PATH")
	}
	unfinished := folder + ".unfinished"
	testenv.Must(t, os.RemoveAll(unfinished))
	cmd := exec.Command(python, filepath.Join(corpus, "forge.py"), unfinished)
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("forging the corpus: %v\n%s", err, output)
	}
	testenv.Must(t, os.Rename(unfinished, folder))
}

// borrow copies bare repositories but for their objects, which the copies read as alternates.
func borrow(to, from string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		original, copied := filepath.Join(from, name), filepath.Join(to, name)
		switch {
		case err != nil:
			return err
		case entry.Name() == "objects" && filepath.Ext(filepath.Dir(name)) == ".git":
			if err := writeFile(filepath.Join(copied, "info", "alternates"), []byte(original+"\n")); err != nil {
				return err
			}
			return fs.SkipDir
		case entry.IsDir():
			return nil
		}
		content, err := os.ReadFile(original)
		if err != nil {
			return err
		}
		return writeFile(copied, content)
	})
}

func writeFile(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return os.WriteFile(name, content, 0o644)
}
