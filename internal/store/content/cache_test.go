package content

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
)

func put(t *testing.T, c Cache, files fs.FS) string {
	t.Helper()
	hash, err := tree.Hash(files, ".")
	testenv.Must(t, errors.Join(err, c.Put(hash, files)))
	return hash
}

func TestAnyTreeComesBackAsItWent(t *testing.T) {
	c, random := Cache(t.TempDir()), rand.New(rand.NewPCG(1, 2))
	modes := []fs.FileMode{0o644, 0o755, fs.ModeSymlink, fs.ModeIrregular}
	for range 50 {
		files := fstest.MapFS{}
		for i := range random.IntN(20) {
			file := &fstest.MapFile{Mode: modes[random.IntN(len(modes))], Data: []byte{}}
			if file.Mode != fs.ModeIrregular {
				file.Data = bytes.Repeat([]byte("é"), 1+random.IntN(300))
			}
			files[fmt.Sprint(strings.Repeat("длинное имя/", random.IntN(12)), i)] = file
		}
		if got, err := c.Get(put(t, c, files)); err != nil || !reflect.DeepEqual(got, files) {
			t.Fatalf("got %v, %v; want %v", got, err, files)
		}
	}
}

func TestNoDamageGoesUnnoticed(t *testing.T) {
	c, files := Cache(t.TempDir()), gittest.Plugin("a").FS()
	hash, other := put(t, c, files), put(t, c, gittest.Plugin("b").FS())
	want, _ := tree.Digest(files)
	whole, err := os.ReadFile(c.path(hash, archiveSuffix))
	testenv.Must(t, err)
	for at := range whole {
		flipped := bytes.Clone(whole)
		flipped[at] ^= 0x41
		for _, damaged := range [][]byte{flipped, whole[:at]} {
			testenv.Must(t, os.WriteFile(c.path(hash, archiveSuffix), damaged, 0o600))
			got, err := c.Get(hash)
			if digest, _ := tree.Digest(got); !errors.Is(err, ErrDamaged) && digest != want {
				t.Fatalf("damage at byte %d gave %v, %v", at, got, err)
			}
		}
	}
	testenv.Must(t, os.Rename(c.path(other, archiveSuffix), c.path(hash, archiveSuffix)))
	if _, err := c.Get(hash); !errors.Is(err, ErrDamaged) {
		t.Errorf("another tree's archive gave %v", err)
	}
}

func TestPointersGoWithTheirArchive(t *testing.T) {
	c, key := Cache(t.TempDir()), strings.Repeat("1", 40)
	hash := put(t, c, gittest.Plugin("a").FS())
	put(t, c, gittest.Plugin("b").FS())
	testenv.Must(t, errors.Join(c.Link(key, hash), c.Link("../escape", hash), c.Retain([]string{hash})))
	if entries, _ := c.entries(); !c.Has(key) || c.Has("../escape") || len(entries) != 2 {
		t.Fatalf("the cache holds %v", entries)
	}
	testenv.Must(t, c.Retain(nil))
	if entries, _ := c.entries(); len(entries) != 0 {
		t.Fatalf("the cache holds %v", entries)
	}
}

func TestLoadStopsAtIvasSize(t *testing.T) {
	data := make([]byte, plugin.MaxBytes)
	for extra, want := range map[string]error{"": nil, "x": tree.ErrLimit} {
		files := struct{ fs.FS }{fstest.MapFS{"a": {Data: data}, "b": {Data: []byte(extra)}}}
		if _, err := Load(files); !errors.Is(err, want) {
			t.Errorf("%d bytes past the limit gave %v", len(extra), err)
		}
	}
}

func FuzzUnpack(f *testing.F) {
	var seed bytes.Buffer
	testenv.Must(f, pack(&seed, gittest.Plugin("a").With(gittest.Files{"l": gittest.Symlink("skills")}).FS()))
	f.Add(seed.Bytes())
	f.Fuzz(func(t *testing.T, archive []byte) {
		files, _ := unpack(bytes.NewReader(archive))
		for name := range files {
			if !fs.ValidPath(name) {
				t.Errorf("unpacked %q", name)
			}
		}
	})
}
