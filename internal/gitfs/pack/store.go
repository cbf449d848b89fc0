// Package pack reads git packs as they stream in, and stores their objects.
//
// An object's name is computed from its content and never taken from the server,
// so whatever is found under a hash has that hash. Sizes are checked against the
// limits before any room is made for them. Memory is bounded by a Budget that all
// stores share; what does not fit goes to a temporary file that has no name.
package pack

import (
	"bytes"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"

	"github.com/go-git/go-git/v6/plumbing"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
)

const (
	// MaxObject is the largest object that can be read. Of a larger file only the size is kept.
	MaxObject = 64 << 20
	// MaxObjects is the most objects in one pack.
	MaxObjects = 500_000
	// MaxBytes is the most that one pack may carry, packed or inflated.
	MaxBytes = 512 << 20
	// maxStructure is the most bytes of commits and trees in one pack.
	maxStructure = 32 << 20
	// maxSpill is the most that one repository may keep on disk.
	maxSpill = 2 << 30

	maxInMemory  = 1 << 20
	memoryBudget = 32 << 20
)

// ID is an object's name.
type ID [sha1.Size]byte

// ParseID reads a full hash in either case.
func ParseID(text string) (id ID, ok bool) {
	if len(text) != hex.EncodedLen(len(id)) {
		return id, false
	}
	_, err := hex.Decode(id[:], []byte(text))
	return id, err == nil
}

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// Hash is id as go-git has it.
func (id ID) Hash() plumbing.Hash {
	hash, _ := plumbing.FromBytes(id[:])
	return hash
}

// Budget is the memory that a set of stores share. The zero value is ready.
type Budget struct{ used atomic.Int64 }

// Used is the number of bytes held in memory.
func (b *Budget) Used() int64 { return b.used.Load() }

// Object is a stored object, readable until its store closes.
type Object struct {
	Type plumbing.ObjectType
	Size int64

	content io.ReaderAt // nil when past MaxObject
}

// Reader reads the content.
func (o Object) Reader() (*io.SectionReader, error) {
	if o.content == nil {
		return nil, errObjectSize()
	}
	return io.NewSectionReader(o.content, 0, o.Size), nil
}

// Bytes is a copy of the content.
func (o Object) Bytes() ([]byte, error) {
	r, err := o.Reader()
	if err != nil {
		return nil, err
	}
	data := make([]byte, o.Size)
	_, err = io.ReadFull(r, data)
	return data, err
}

func errObjectSize() error {
	return fault.New(fault.ErrTooLarge, "a file is larger than %d MiB", MaxObject>>20)
}

// Store holds one repository's objects. It is safe for concurrent use.
type Store struct {
	budget *Budget

	mu      sync.RWMutex
	objects map[ID]Object // nil once closed
	held    int64
	spill   *os.File
	spilled int64
}

// NewStore draws on budget until it is closed.
func NewStore(budget *Budget) *Store { return &Store{budget: budget, objects: map[ID]Object{}} }

// Get finds an object.
func (s *Store) Get(id ID) (Object, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	object, ok := s.objects[id]
	return object, ok
}

// Add stores the size bytes that r must yield, and returns their name.
func (s *Store) Add(kind plumbing.ObjectType, size int64, r io.Reader) (id ID, err error) {
	hash := sha1.New()
	_, _ = fmt.Fprintf(hash, "%s %d\x00", kind, size)
	object, err := s.keep(size, io.TeeReader(r, hash))
	if err != nil {
		return id, err
	}
	object.Type = kind
	hash.Sum(id[:0])
	s.put(id, object)
	return id, nil
}

// AddOversize notes a file that was too large to fetch, and is at least size bytes.
func (s *Store) AddOversize(id ID, size int64) {
	s.put(id, Object{Type: plumbing.BlobObject, Size: size})
}

func (s *Store) put(id ID, object Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.objects != nil {
		s.objects[id] = object
	}
}

// keep copies content to memory, to disk or, past MaxObject, nowhere.
func (s *Store) keep(size int64, r io.Reader) (Object, error) {
	if size > MaxObject {
		_, err := io.CopyN(io.Discard, r, size)
		return Object{Size: size}, err
	}
	file, offset, err := s.reserve(size)
	if err != nil {
		return Object{}, err
	}
	if file == nil {
		data := make([]byte, size)
		_, err = io.ReadFull(r, data)
		return Object{Size: size, content: bytes.NewReader(data)}, err
	}
	_, err = io.CopyN(io.NewOffsetWriter(file, offset), r, size)
	return Object{Size: size, content: io.NewSectionReader(file, offset, size)}, err
}

// reserve finds room for size bytes: in a file, or with none in memory.
func (s *Store) reserve(size int64) (file *os.File, offset int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.objects == nil:
		return nil, 0, fs.ErrClosed
	case size <= maxInMemory && s.budget.Used()+size <= memoryBudget:
		s.budget.used.Add(size)
		s.held += size
		return nil, 0, nil
	case s.spilled+size > maxSpill:
		return nil, 0, fault.New(fault.ErrTooLarge, "more than %d GiB were read from one repository", maxSpill>>30)
	case s.spill == nil:
		if s.spill, err = unnamedFile(); err != nil {
			// Not wrapped: a missing TMPDIR must not read as a missing file of the tree.
			return nil, 0, errors.New("no temporary file for large objects: " + err.Error())
		}
	}
	s.spilled += size
	return s.spill, s.spilled - size, nil
}

func unnamedFile() (*os.File, error) {
	file, err := os.CreateTemp("", "gitfs-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

// Close frees the store's memory and disk.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.budget.used.Add(-s.held)
	spill := s.spill
	s.objects, s.held, s.spill = nil, 0, nil
	if spill == nil {
		return nil
	}
	return spill.Close()
}
