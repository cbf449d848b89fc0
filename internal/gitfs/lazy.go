package gitfs

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/pack"
)

// maxBatch is the most bytes that one request for named files may bring.
const maxBatch = 2 * pack.MaxObject

// Prefetch gets the named files, symlinks included, in one request. Names that
// are missing or already at hand cost nothing. A file past the size limit fails
// only its own reads.
func (t *Tree) Prefetch(names []string) error {
	var ids []pack.ID
	for _, name := range names {
		if entry, err := t.find("prefetch", name); err == nil && hasBlob(entry) {
			ids = append(ids, entry.ID)
		}
	}
	return t.load(ids)
}

func hasBlob(e *pack.Entry) bool { return e.Mode&(fs.ModeDir|fs.ModeIrregular) == 0 }

// load halves a batch that is too large, until the file to blame stands alone.
func (h *handle) load(ids []pack.ID) error {
	err := h.objects.ensure(h.ctx, h.commit, ids, maxBatch)
	if !errors.Is(err, ErrTooLarge) {
		return err
	}
	rest := h.objects.missing(ids)
	switch {
	case len(ids) == 1 && len(rest) == 1:
		h.objects.store.AddOversize(ids[0], pack.MaxObject+1)
		return nil
	case h.splits.Add(1) > maxSplits:
		return err
	}
	if err := h.load(rest[:len(rest)/2]); err != nil {
		return err
	}
	return h.load(rest[len(rest)/2:])
}

// maxSplits bounds the requests that a repository full of huge files can cause.
const maxSplits = 32

// Fill gets every file below each folder, so that sizes are true. It gives up on
// a folder once it is past limit bytes, and returns those folders.
func (t *Tree) Fill(dirs []string, limit int64) (tooLarge []string, err error) {
	var folders []*filling
	for _, dir := range dirs {
		entry, err := t.find("fill", dir)
		if err != nil {
			return nil, err
		}
		folders = append(folders, &filling{dir: dir, files: appendBlobs(nil, entry)})
	}
	if err := t.fill(folders, limit); err != nil {
		return nil, err
	}
	for _, f := range folders {
		if f.tooLarge || t.sizeOf(f.files) > limit {
			tooLarge = append(tooLarge, f.dir)
		}
	}
	return tooLarge, nil
}

type filling struct {
	dir      string
	files    []pack.ID // with repeats, since each copy takes room
	tooLarge bool
}

func appendBlobs(ids []pack.ID, e *pack.Entry) []pack.ID {
	if hasBlob(e) {
		return append(ids, e.ID)
	}
	if e.Folder != nil {
		for i := range e.Folder.Entries {
			ids = appendBlobs(ids, &e.Folder.Entries[i])
		}
	}
	return ids
}

// fill tries the folders together, and splits them only when the limit is hit.
// What came before it was hit is kept.
func (h *handle) fill(folders []*filling, limit int64) error {
	folders = slices.DeleteFunc(slices.Clone(folders), func(f *filling) bool { return h.sizeOf(f.files) > limit })
	var ids []pack.ID
	for _, f := range folders {
		ids = append(ids, f.files...)
	}
	err := h.objects.ensure(h.ctx, h.commit, ids, limit)
	if !errors.Is(err, ErrTooLarge) {
		return err
	}
	if len(folders) == 1 {
		folders[0].tooLarge = true
		return nil
	}
	if err := h.fill(folders[:len(folders)/2], limit); err != nil {
		return err
	}
	return h.fill(folders[len(folders)/2:], limit)
}

// sizeOf adds up the files that are at hand.
func (h *handle) sizeOf(ids []pack.ID) (size int64) {
	for _, id := range ids {
		object, _ := h.objects.store.Get(id)
		size += object.Size
	}
	return size
}
