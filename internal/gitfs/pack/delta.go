package pack

import (
	"bufio"
	"io"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
)

const (
	// MaxDeltaDepth is the longest chain of deltas, and the longest that git writes.
	MaxDeltaDepth = 4095
	// maxDeltaWork bounds one pack's scripts. A byte counts one, and an
	// instruction, which may be a read from disk, counts stepCost.
	maxDeltaWork = MaxBytes
	stepCost     = 128
)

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
	script  *bufio.Reader
	known   map[baseRef]resolved
	waiting map[baseRef][]delta
}

func newDeltas(store *Store, quota *Quota) deltas {
	return deltas{store: store, quota: quota, script: bufio.NewReader(nil), known: map[baseRef]resolved{}, waiting: map[baseRef][]delta{}}
}

func (ds *deltas) spend(work int64) error {
	if ds.work += work; ds.work > maxDeltaWork {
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
	id, err := ds.patch(from, d.script)
	if err != nil {
		return err
	}
	return ds.settle(d.offset, resolved{id, base.depth + 1})
}

func (ds *deltas) patch(base, script Object) (ID, error) {
	if base.content == nil || script.content == nil {
		return ID{}, errObjectSize()
	}
	ds.script.Reset(io.NewSectionReader(script.content, 0, script.Size))
	p := &patch{base: base, script: ds.script, step: func() error { return ds.spend(stepCost) }}
	if err := p.start(); err != nil {
		return ID{}, err
	}
	if err := ds.quota.Charge(base.Type, p.size); err != nil {
		return ID{}, err
	}
	id, err := ds.store.Add(base.Type, p.size, p)
	if err == nil && !p.spent() {
		err = errDamaged
	}
	return id, err
}
