package pack

import (
	"bytes"
	"io"
	"sync"

	"github.com/go-git/go-git/v6/plumbing/format/packfile"
	packutil "github.com/go-git/go-git/v6/plumbing/format/packfile/util"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
)

const (
	// MaxDeltaDepth is the longest chain of deltas, and the longest that git writes.
	MaxDeltaDepth = 4095
	// maxDeltaWork bounds the bytes of scripts and bases handled for one pack: a
	// tiny delta can make us load a huge base.
	maxDeltaWork = 2 * MaxBytes
	// largePatch is the memory past which patches take turns.
	largePatch = 4 << 20
)

var largePatches sync.Mutex

// baseRef names a delta's base by its position in the pack, or else by its hash.
type baseRef struct {
	offset int64
	id     ID
}

type delta struct {
	offset int64
	script Object
}

type resolved struct {
	id    ID
	depth int
}

// deltas turns each delta of a pack into an object as soon as its base has come.
type deltas struct {
	store   *Store
	quota   *Quota
	work    int64
	known   map[baseRef]resolved
	waiting map[baseRef][]delta
}

func newDeltas(store *Store, quota *Quota) deltas {
	return deltas{store: store, quota: quota, known: map[baseRef]resolved{}, waiting: map[baseRef][]delta{}}
}

func (ds *deltas) spend(work int64) error {
	if ds.work += work; ds.work > maxDeltaWork || work > MaxObject {
		return fault.New(fault.ErrTooLarge, "the pack's deltas are too large")
	}
	return nil
}

func (ds *deltas) add(ref baseRef, d delta) error {
	base, ok := ds.known[ref]
	if !ok {
		ds.waiting[ref] = append(ds.waiting[ref], d)
		return nil
	}
	return ds.apply(base, d)
}

// settle records the object at offset, and applies the deltas that waited for it.
func (ds *deltas) settle(offset int64, object resolved) error {
	for _, ref := range [...]baseRef{{offset: offset}, {id: object.id}} {
		ds.known[ref] = object
		ready := ds.waiting[ref]
		delete(ds.waiting, ref)
		for _, d := range ready {
			if err := ds.apply(object, d); err != nil {
				return err
			}
		}
	}
	return nil
}

func (ds *deltas) apply(base resolved, d delta) error {
	if base.depth == MaxDeltaDepth {
		return fault.New(fault.ErrTooLarge, "the pack chains more than %d deltas", MaxDeltaDepth)
	}
	from, _ := ds.store.Get(base.id)
	size, err := resultSize(d.script)
	if err == nil {
		err = ds.quota.Charge(from.Type, size)
	}
	if err == nil {
		err = ds.spend(from.Size)
	}
	if err != nil {
		return err
	}
	id, err := ds.patch(from, d.script, size)
	if err != nil {
		return err
	}
	return ds.settle(d.offset, resolved{id, base.depth + 1})
}

// resultSize is the second number of a delta's script.
func resultSize(script Object) (int64, error) {
	var head [20]byte
	n, _ := io.NewSectionReader(script.content, 0, script.Size).Read(head[:])
	_, rest, err := packutil.DecodeLEB128(head[:n])
	if err != nil {
		return 0, errDamaged
	}
	size, _, err := packutil.DecodeLEB128(rest)
	if err != nil {
		return 0, errDamaged
	}
	if size > MaxObject {
		return 0, errObjectSize()
	}
	return int64(size), nil
}

func (ds *deltas) patch(base, script Object, size int64) (ID, error) {
	if base.Size+script.Size+size > largePatch {
		largePatches.Lock()
		defer largePatches.Unlock()
	}
	from, err := base.Bytes()
	if err != nil {
		return ID{}, err
	}
	steps, err := script.Bytes()
	if err != nil {
		return ID{}, err
	}
	result, err := packfile.PatchDelta(from, steps)
	if err != nil {
		return ID{}, errDamaged
	}
	return ds.store.Add(base.Type, size, bytes.NewReader(result))
}
