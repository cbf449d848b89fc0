package pack

import (
	"github.com/go-git/go-git/v6/plumbing"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
)

// Quota counts what one fetch may still bring.
type Quota struct {
	limit, bytes, structure int64
	objects                 int
}

// NewQuota allows limit bytes of content, and never more than MaxBytes.
func NewQuota(limit int64) *Quota { return &Quota{limit: min(limit, MaxBytes)} }

// Charge admits one object, by the size that it declares.
func (q *Quota) Charge(kind plumbing.ObjectType, size int64) error {
	if size < 0 || size > q.limit-q.bytes {
		return fault.New(fault.ErrTooLarge, "the files come to more than %d MiB", q.limit>>20)
	}
	q.bytes += size
	if kind != plumbing.BlobObject {
		q.structure += size
	}
	if q.structure > maxStructure {
		return fault.New(fault.ErrTooLarge, "the repository's folder listings come to more than %d MiB", maxStructure>>20)
	}
	if q.objects++; q.objects > MaxObjects {
		return errObjectCount()
	}
	return nil
}

func errObjectCount() error {
	return fault.New(fault.ErrTooLarge, "the repository has more than %d objects", MaxObjects)
}
