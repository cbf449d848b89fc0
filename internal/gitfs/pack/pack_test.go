package pack

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v6/plumbing"
	"github.com/go-git/go-git/v6/plumbing/format/packfile"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
)

var deflater = zlib.NewWriter(nil)

func entry(kind plumbing.ObjectType, size int, base []byte, content string) []byte {
	out := bytes.NewBuffer([]byte{0x80 | byte(kind)<<4 | byte(size&15)})
	out.Write(binary.AppendUvarint(nil, uint64(size>>4)))
	out.Write(base)
	deflater.Reset(out)
	_, _ = deflater.Write([]byte(content))
	deflater.Close()
	return out.Bytes()
}

func blob(content string) []byte { return entry(plumbing.BlobObject, len(content), nil, content) }

func idOf(kind plumbing.ObjectType, content string) ID {
	return sha1.Sum(fmt.Appendf(nil, "%s %d\x00%s", kind, len(content), content))
}

// replace is a delta from one blob to another, which claims to make size bytes.
func replace(from, to string, size int) []byte {
	return deltaOf(from, size, string(rune(len(to)))+to)
}

func scriptOf(from string, size int, steps string) string {
	return string(binary.AppendUvarint(binary.AppendUvarint(nil, uint64(len(from))), uint64(size))) + steps
}

func deltaOf(from string, size int, steps string) []byte {
	script := scriptOf(from, size, steps)
	base := idOf(plumbing.BlobObject, from)
	return entry(plumbing.REFDeltaObject, len(script), base[:], script)
}

func packOf(entries ...[]byte) []byte {
	header := binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(entries)))
	return slices.Concat(header, slices.Concat(entries...), make([]byte, len(ID{})))
}

func chain(depth int) []byte {
	entries := [][]byte{blob("0")}
	for i := range depth {
		to := fmt.Sprint(i + 1)
		entries = append(entries, replace(fmt.Sprint(i), to, len(to)))
	}
	return packOf(entries...)
}

func newStore(t *testing.T) *Store {
	t.Helper()
	store := NewStore(new(Budget))
	t.Cleanup(func() { store.Close() })
	return store
}

func TestDeltasMayPrecedeTheirBase(t *testing.T) {
	store := newStore(t)
	if err := Read(bytes.NewReader(packOf(replace("b", "c", 1), replace("a", "b", 1), blob("a"), blob(""))), store, 3); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"a", "b", "c", ""} {
		object, _ := store.Get(idOf(plumbing.BlobObject, want))
		if got, err := object.Bytes(); err != nil || string(got) != want {
			t.Errorf("%q, %v; want %q", got, err, want)
		}
	}
}

func TestBadPacks(t *testing.T) {
	const steps = maxDeltaWork / stepCost
	costly := [][]byte{blob("a"), deltaOf("a", steps, strings.Repeat("\x90\x01", steps))}
	for name, c := range map[string]struct {
		pack  []byte
		limit int64
		want  error
	}{
		"at the limit":       {packOf(blob("ab"), blob("c")), 3, nil},
		"past the limit":     {packOf(blob("ab"), blob("cd")), 3, fault.ErrTooLarge},
		"declared huge":      {packOf(entry(plumbing.BlobObject, 1<<40, nil, "")), 1 << 50, fault.ErrTooLarge},
		"huge tree":          {packOf(entry(plumbing.TreeObject, maxStructure+1, nil, "")), MaxBytes, fault.ErrTooLarge},
		"more than said":     {packOf(entry(plumbing.BlobObject, 1, nil, strings.Repeat("0", 1<<20))), MaxBytes, errDamaged},
		"too many":           {[]byte("PACK\x00\x00\x00\x02\xff\xff\xff\xff"), MaxBytes, fault.ErrTooLarge},
		"huge delta":         {packOf(blob("a"), replace("a", "b", MaxBytes)), MaxBytes, fault.ErrTooLarge},
		"lying delta":        {packOf(blob("a"), replace("a", "b", 2)), MaxBytes, errDamaged},
		"copy past the base": {packOf(blob("a"), deltaOf("a", 2, "\x90\x02")), MaxBytes, errDamaged},
		"spare steps":        {packOf(blob("a"), deltaOf("a", 1, "\x01b\x01c")), MaxBytes, errDamaged},
		"costly deltas":      {packOf(costly...), MaxBytes, fault.ErrTooLarge},
		"deepest chain":      {chain(MaxDeltaDepth), MaxBytes, nil},
		"too deep a chain":   {chain(MaxDeltaDepth + 1), MaxBytes, fault.ErrTooLarge},
		"delta cycle":        {packOf(replace("a", "b", 1), replace("b", "a", 1)), MaxBytes, errDamaged},
		"trailing bytes":     {append(packOf(), 0), MaxBytes, errDamaged},
		"no pack":            {[]byte("<html><body>Sign in"), MaxBytes, errDamaged},
	} {
		store := newStore(t)
		if err := Read(bytes.NewReader(c.pack), store, c.limit); !errors.Is(err, c.want) || store.budget.Used() > 1<<20 {
			t.Errorf("%s: %v, holding %d bytes; want %v", name, err, store.budget.Used(), c.want)
		}
	}
}

func TestEveryCutIsNoticed(t *testing.T) {
	whole := chain(2)
	for end := range whole {
		if err := Read(bytes.NewReader(whole[:end]), newStore(t), MaxBytes); err == nil {
			t.Errorf("%d of %d bytes pass", end, len(whole))
		}
	}
}

func TestADeltaBombTakesLittleMemory(t *testing.T) {
	base := strings.Repeat("0", 1<<16)
	bomb := packOf(append([][]byte{blob(base)}, slices.Repeat([][]byte{deltaOf(base, 32<<20, strings.Repeat("\x80", 512))}, 100)...)...)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := Read(bytes.NewReader(bomb), newStore(t), 100<<20)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, fault.ErrTooLarge) || allocated > 2<<20 {
		t.Errorf("%v, after allocating %d bytes", err, allocated)
	}
}

func FuzzPatchAgreesWithGoGit(f *testing.F) {
	f.Add("base", 5, "\x91\x01\x03\x02ab")
	f.Fuzz(func(t *testing.T, base string, size int, steps string) {
		if base == "" || size <= 0 || size > 1<<16 {
			return
		}
		store := newStore(t)
		err := Read(bytes.NewReader(packOf(blob(base), deltaOf(base, size, steps))), store, MaxBytes)
		want, wantErr := packfile.PatchDelta([]byte(base), []byte(scriptOf(base, size, steps)))
		if _, found := store.Get(idOf(plumbing.BlobObject, string(want))); (err == nil) != (wantErr == nil) || err == nil && !found {
			t.Errorf("%v; go-git gives %q, %v", err, want, wantErr)
		}
	})
}

func TestMemoryStaysWithinTheBudget(t *testing.T) {
	store := newStore(t)
	for i := range 2 * memoryBudget / maxInMemory {
		want := bytes.Repeat([]byte{byte(i)}, maxInMemory)
		id, err := store.Add(plumbing.BlobObject, maxInMemory, bytes.NewReader(want))
		object, _ := store.Get(id)
		if got, _ := object.Bytes(); err != nil || !bytes.Equal(got, want) || store.budget.Used() > memoryBudget {
			t.Fatalf("object %d: %v, with %d bytes held", i, err, store.budget.Used())
		}
	}
}

// rootOfNested wraps a tree in folders, and parses a commit of the result.
func rootOfNested(t *testing.T, tree string, depth int) (*Entry, error) {
	t.Helper()
	store := newStore(t)
	add := func(kind plumbing.ObjectType, content string) ID {
		id, _ := store.Add(kind, int64(len(content)), strings.NewReader(content))
		return id
	}
	id := add(plumbing.TreeObject, tree)
	for range depth {
		id = add(plumbing.TreeObject, "40000 d\x00"+string(id[:]))
	}
	return new(Forest).Root(func(id ID) (Object, error) {
		object, _ := store.Get(id)
		return object, nil
	}, add(plumbing.CommitObject, "tree "+id.String()+"\n"))
}

func TestTreeLimits(t *testing.T) {
	var wide strings.Builder
	for i := range MaxPaths {
		fmt.Fprintf(&wide, "100644 %06d\x00%20s", i, "")
	}
	for _, c := range []struct {
		tree  string
		depth int
		want  error
	}{{"", MaxDepth, nil}, {"", MaxDepth + 1, fault.ErrTooLarge}, {wide.String(), 0, nil}, {wide.String(), 1, fault.ErrTooLarge}} {
		if _, err := rootOfNested(t, c.tree, c.depth); !errors.Is(err, c.want) {
			t.Errorf("%d bytes at depth %d: %v", len(c.tree), c.depth, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(chain(2))
	first := blob("a")
	f.Add(packOf(first, entry(plumbing.OFSDeltaObject, 4, []byte{byte(len(first))}, "\x01\x01\x90\x01")))
	f.Fuzz(func(t *testing.T, data []byte) {
		store := newStore(t)
		_ = Read(bytes.NewReader(data), store, 1<<16)
		for id, object := range store.objects {
			if content, err := object.Bytes(); err != nil || idOf(object.Type, string(content)) != id {
				t.Errorf("%s holds other content, %v", id, err)
			}
		}
	})
}

func FuzzTree(f *testing.F) {
	f.Add(fmt.Sprintf("100644 a\x00%20[1]s120000 b\x00%20[1]s", ""))
	f.Fuzz(func(t *testing.T, tree string) {
		root, err := rootOfNested(t, tree, 0)
		if err != nil {
			return
		}
		for i, e := range root.Folder.Entries {
			if found, _ := root.Folder.Find(e.Name); found != &root.Folder.Entries[i] || strings.Contains(e.Name, "/") || e.Name == ".." {
				t.Errorf("the name %q passed", e.Name)
			}
		}
	})
}
