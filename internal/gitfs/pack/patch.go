package pack

import (
	"bufio"
	"encoding/binary"
	"io"
)

// patch yields a delta's result as it is read. go-git's would hold the base and
// the result in memory, and a small pack can make both huge.
type patch struct {
	base   Object
	script *bufio.Reader
	size   int64 // of the result
	// step is called before each instruction, and may end the patch.
	step func() error

	left    int64 // of the present instruction
	copying bool
	offset  int64 // in the base, when copying
}

// start reads the script's header, which holds the sizes of the base and the result.
func (p *patch) start() error {
	baseSize, err := binary.ReadUvarint(p.script)
	if err != nil || baseSize != uint64(p.base.Size) {
		return errDamaged
	}
	size, err := binary.ReadUvarint(p.script)
	if err != nil {
		return errDamaged
	}
	p.size = int64(min(size, MaxBytes+1))
	return nil
}

func (p *patch) Read(out []byte) (n int, err error) {
	if p.left == 0 {
		if err := p.next(); err != nil {
			return 0, err
		}
	}
	out = out[:min(int64(len(out)), p.left)]
	if p.copying {
		n, _ = p.base.content.ReadAt(out, p.offset)
	} else {
		n, _ = io.ReadFull(p.script, out)
	}
	if n < len(out) {
		return 0, errDamaged
	}
	p.offset += int64(n)
	p.left -= int64(n)
	return n, nil
}

// next reads an instruction, as gitformat-pack(5) lays them out.
func (p *patch) next() error {
	if err := p.step(); err != nil {
		return err
	}
	code, err := p.script.ReadByte()
	if err != nil || code == 0 {
		return errDamaged
	}
	if p.copying = code&0x80 != 0; !p.copying {
		p.left = int64(code)
		return nil
	}
	// Each low bit says that one byte is present: four of offset, then three of size.
	var fields int64
	for bit := range 7 {
		if code&(1<<bit) != 0 {
			value, err := p.script.ReadByte()
			if err != nil {
				return errDamaged
			}
			fields |= int64(value) << (8 * bit)
		}
	}
	if p.offset, p.left = fields&0xffffffff, fields>>32; p.left == 0 {
		p.left = 0x10000
	}
	return nil
}

// spent reports whether the script ended exactly with the result.
func (p *patch) spent() bool {
	_, err := p.script.ReadByte()
	return p.left == 0 && err != nil
}
