package pack

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/go-git/go-git/v6/plumbing"
	packutil "github.com/go-git/go-git/v6/plumbing/format/packfile/util"
	gitbinary "github.com/go-git/go-git/v6/utils/binary"
	"github.com/klauspost/compress/zlib"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
)

var errDamaged = errors.New("the server sent a damaged pack")

// stream is a pack's bytes, with their position and an inflater to reuse.
type stream struct {
	from     io.Reader
	consumed int64
	err      error // from's first, which is never read again
	buffer   *bufio.Reader
	inflater io.ReadCloser
}

var streams = sync.Pool{New: func() any { return &stream{buffer: bufio.NewReaderSize(nil, 64<<10)} }}

func (s *stream) Read(p []byte) (n int, _ error) {
	if s.err == nil {
		n, s.err = s.from.Read(p)
		s.consumed += int64(n)
	}
	return n, s.err
}

func (s *stream) offset() int64 { return s.consumed - int64(s.buffer.Buffered()) }

// inflate gives use the next zlib stream, and checks that use read all of it.
func (s *stream) inflate(use func(io.Reader) error) (err error) {
	if resetter, ok := s.inflater.(zlib.Resetter); ok {
		err = resetter.Reset(s.buffer, nil)
	} else {
		s.inflater, err = zlib.NewReader(s.buffer)
	}
	if err == nil {
		err = use(s.inflater)
	}
	if err != nil {
		return err
	}
	var extra [1]byte
	if n, err := s.inflater.Read(extra[:]); n > 0 || !errors.Is(err, io.EOF) {
		return errDamaged
	}
	return nil
}

// parser reads one pack.
type parser struct {
	*stream
	deltas
}

// Read stores the objects of the pack in r, up to limit bytes of content, and
// reads r to its end. Objects that came before an error stay in the store.
func Read(r io.Reader, store *Store, limit int64) error {
	s := streams.Get().(*stream)
	defer func() {
		s.from = nil
		streams.Put(s)
	}()
	s.from, s.consumed, s.err = r, 0, nil
	s.buffer.Reset(s)
	p := parser{s, newDeltas(store, NewQuota(limit))}
	err := p.read()
	switch {
	case err == nil || errors.Is(err, fault.ErrTooLarge):
		return err
	case s.err != nil && !errors.Is(s.err, io.EOF):
		return s.err
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return fault.ErrInterrupted
	}
	return err
}

func (p *parser) read() error {
	var header [12]byte
	if _, err := io.ReadFull(p.buffer, header[:]); err != nil {
		return err
	}
	if signature := string(header[:8]); signature != "PACK\x00\x00\x00\x02" && signature != "PACK\x00\x00\x00\x03" {
		return errDamaged
	}
	count := binary.BigEndian.Uint32(header[8:])
	if count > MaxObjects {
		return errObjectCount()
	}
	for range count {
		if err := p.entry(); err != nil {
			return err
		}
	}
	// The checksum adds nothing to objects that are named by their content.
	if _, err := p.buffer.Discard(len(ID{})); err != nil {
		return err
	}
	if _, err := p.buffer.ReadByte(); !errors.Is(err, io.EOF) || len(p.waiting) > 0 {
		return errDamaged
	}
	return nil
}

func (p *parser) entry() error {
	offset := p.offset()
	first, err := p.buffer.ReadByte()
	if err != nil {
		return err
	}
	declared, err := packutil.VariableLengthSize(first, p.buffer)
	if err != nil {
		return err
	}
	size := int64(min(declared, MaxBytes+1))
	switch kind := packutil.ObjectType(first); kind {
	case plumbing.CommitObject, plumbing.TreeObject, plumbing.BlobObject, plumbing.TagObject:
		return p.whole(offset, kind, size)
	case plumbing.OFSDeltaObject:
		distance, err := gitbinary.ReadVariableWidthInt(p.buffer)
		if err != nil {
			return err
		}
		return p.delta(offset, baseRef{offset: offset - distance}, size)
	case plumbing.REFDeltaObject:
		var base baseRef
		if _, err := io.ReadFull(p.buffer, base.id[:]); err != nil {
			return err
		}
		return p.delta(offset, base, size)
	default:
		return errDamaged
	}
}

func (p *parser) whole(offset int64, kind plumbing.ObjectType, size int64) error {
	if err := p.quota.Charge(kind, size); err != nil {
		return err
	}
	var id ID
	err := p.inflate(func(r io.Reader) (err error) {
		id, err = p.store.Add(kind, size, r)
		return err
	})
	if err != nil {
		return err
	}
	return p.settle(offset, resolved{id: id})
}

func (p *parser) delta(offset int64, base baseRef, size int64) error {
	if err := p.spend(size); err != nil {
		return err
	}
	d := delta{offset: offset}
	err := p.inflate(func(r io.Reader) (err error) {
		d.script, err = p.store.keep(size, r)
		return err
	})
	if err != nil {
		return err
	}
	return p.add(base, d)
}
