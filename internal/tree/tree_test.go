package tree_test

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/internal/tree"
)

func file(content string, mode fs.FileMode) *fstest.MapFile {
	return &fstest.MapFile{Data: []byte(content), Mode: mode}
}

func link(target string) *fstest.MapFile { return file(target, fs.ModeSymlink) }

// sample has 5 entries, 2 levels and 6 bytes. Git and Iva each sort its names in their own way.
func sample() fstest.MapFS {
	return fstest.MapFS{"a/run": file("abc", 0o755), "a.md": file("d", 0o644), "😀": file("e", 0o600), "～": file("f", 0o644)}
}

func open(t *testing.T, dir string) *tree.Folder {
	t.Helper()
	folder, err := tree.OpenFolder(dir)
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, folder.Close()) })
	return folder
}

func onDisk(t *testing.T, files fs.FS) string {
	t.Helper()
	dir := t.TempDir()
	testenv.Must(t, os.CopyFS(dir, files))
	return dir
}

func TestFolderIsAWellBehavedClosedTree(t *testing.T) {
	testenv.Must(t, fstest.TestFS(open(t, onDisk(t, sample())), "a/run", "a.md"))
	outer := onDisk(t, fstest.MapFS{"secret": file("x", 0o644), "in/up": link(".."), "in/f": file("y", 0o644), "in/near": link("f")})
	testenv.Must(t, os.Symlink(filepath.Join(outer, "secret"), filepath.Join(outer, "in/absolute")))
	folder := open(t, filepath.Join(outer, "in"))
	for _, name := range []string{"../secret", "up/secret", "absolute", filepath.Join(outer, "secret")} {
		if _, err := fs.ReadFile(folder, name); err == nil {
			t.Errorf("read %s", name)
		}
	}
	if _, err := folder.ReadDir("up"); err == nil {
		t.Error("listed the folder above")
	}
	if data, err := fs.ReadFile(folder, "near"); string(data) != "y" {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestResolve(t *testing.T) {
	folder := open(t, onDisk(t, fstest.MapFS{
		"a/b/f": file("", 0o644), "deep": link("a/b/"), "a/root": link(".."), "beside": link("deep/../b"),
		"out": link("a/../../x"), "absolute": link("/"), "loop": link("loop"), "dangling": link("gone"),
	}))
	for name, want := range map[string]string{".": ".", "deep/f": "a/b/f", "a/root": ".", "a/root/a/root/deep": "a/b", "beside": "a/b"} {
		if got, mode, err := tree.Resolve(folder, name); got != want || mode.IsRegular() != strings.HasSuffix(want, "f") {
			t.Errorf("%s: got %s, %v, %v", name, got, mode, err)
		}
	}
	for name, want := range map[string]error{
		"out": tree.ErrOutside, "absolute": tree.ErrOutside, "..": tree.ErrOutside, "/a": tree.ErrOutside, "loop": tree.ErrLinkLoop, "dangling": fs.ErrNotExist,
		"a/b/f/x": fs.ErrNotExist, strings.Repeat("x", 300): fs.ErrNotExist, "a\x00": fs.ErrNotExist, "\xff": fs.ErrNotExist,
	} {
		if _, _, err := tree.Resolve(folder, name); !errors.Is(err, want) {
			t.Errorf("%.20q: got %v, want %v", name, err, want)
		}
	}
}

func TestHashEqualsGits(t *testing.T) {
	files := sample()
	files["link"], files["empty"] = link("a"), file("", fs.ModeDir|0o755)
	dir := onDisk(t, files)
	gittest.Git(t, dir, "init", "-q")
	gittest.Git(t, dir, "add", "-A")
	for sub, flag := range map[string]string{".": "--prefix=", "a": "--prefix=a/"} {
		want := strings.TrimSpace(gittest.Git(t, dir, "write-tree", flag))
		if got, err := tree.Hash(open(t, dir), sub); got != want {
			t.Errorf("%s: got %s, %v; git says %s", sub, got, err, want)
		}
	}
}

func TestDigest(t *testing.T) {
	var lines []byte
	for _, l := range [][3]string{{"a.md", "-", "d"}, {"a/run", "x", "abc"}, {"😀", "-", "e"}, {"～", "-", "f"}} {
		lines = fmt.Appendf(lines, "%s\x00%s\x00%x\n", l[0], l[1], sha256.Sum256([]byte(l[2])))
	}
	files := sample()
	files[".git/HEAD"] = file("ignored", 0o644)
	if got, err := tree.Digest(files); got != fmt.Sprintf("%x", sha256.Sum256(lines)) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestDigestEqualsIvas(t *testing.T) {
	got, err := tree.Digest(open(t, testenv.Shared(t, "formats/iva-demo")))
	if got != "94363f76826b152598b4e428dd21493fcfdfc00d52baa544f7ff9765098b2e19" {
		t.Errorf("got %s, %v", got, err)
	}
}

var (
	exact    = tree.Limits{Entries: 5, Depth: 2, Bytes: 6}
	tooTight = []tree.Limits{{Entries: 4, Depth: 2, Bytes: 6}, {Entries: 5, Depth: 1, Bytes: 6}, {Entries: 5, Depth: 2, Bytes: 5}}
)

func TestCopy(t *testing.T) {
	dest := filepath.Join(t.TempDir(), "new")
	testenv.Must(t, tree.Copy(dest, sample(), exact))
	want, _ := tree.Digest(sample())
	if got, err := tree.Digest(open(t, dest)); got != want {
		t.Errorf("the copy differs: %v", err)
	}
	if err := tree.Copy(dest, fstest.MapFS{"a.md": file("new", 0o644)}, exact); !errors.Is(err, fs.ErrExist) {
		t.Errorf("overwrote a file: %v", err)
	}
	if err := tree.Copy(t.TempDir(), fstest.MapFS{"l": link("x")}, exact); !errors.Is(err, tree.ErrNotRegular) {
		t.Errorf("copied a symlink: %v", err)
	}
	for _, limits := range tooTight {
		if err := tree.Copy(t.TempDir(), sample(), limits); !errors.Is(err, tree.ErrLimit) {
			t.Errorf("%+v: got %v", limits, err)
		}
	}
}

func zipOf(t *testing.T, limits tree.Limits, files fstest.MapFS, names ...string) (*tree.Zip, error) {
	t.Helper()
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for _, name := range names {
		header, content := &zip.FileHeader{Name: name}, []byte(nil)
		if known := files[name]; known != nil {
			header.SetMode(known.Mode)
			content = known.Data
		}
		w, err := writer.CreateHeader(header)
		testenv.Must(t, err)
		_, err = w.Write(content)
		testenv.Must(t, err)
	}
	testenv.Must(t, writer.Close())
	return tree.OpenZip(bytes.NewReader(archive.Bytes()), int64(archive.Len()), limits)
}

func TestZipEqualsItsFolder(t *testing.T) {
	names := []string{"./", "a/", "a/run", "a.md", "😀", "～"}
	archive, err := zipOf(t, exact, sample(), names...)
	testenv.Must(t, err)
	want, _ := tree.Hash(sample(), ".")
	if got, err := tree.Hash(archive, "."); got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	for _, limits := range tooTight {
		if _, err := zipOf(t, limits, sample(), names...); !errors.Is(err, tree.ErrLimit) {
			t.Errorf("%+v: got %v", limits, err)
		}
	}
	archive, err = zipOf(t, exact, fstest.MapFS{"l": link("w")}, "l", `w\f`)
	testenv.Must(t, err)
	if got, _, err := tree.Resolve(archive, "l/f"); got != "w/f" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestZipRefusesUnsafeNames(t *testing.T) {
	for _, names := range [][]string{{"../x"}, {"a/../../x"}, {`..\x`}, {"/x"}, {"C:/x"}, {"a\x00"}, {"x", "x"}, {"x", "./x"}, {"x", "x/y"}, {"x/y", "x"}} {
		if _, err := zipOf(t, tree.Widest, nil, names...); err == nil {
			t.Errorf("accepted %q", names)
		}
	}
}

func TestReadFileHoldsItsLimit(t *testing.T) {
	if data, err := tree.ReadFile(sample(), "a/run", 3); string(data) != "abc" || err != nil {
		t.Errorf("got %q, %v", data, err)
	}
	if _, err := tree.ReadFile(sample(), "a/run", 2); !errors.Is(err, tree.ErrLimit) {
		t.Errorf("got %v", err)
	}
}
