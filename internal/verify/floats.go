package verify

import (
	"encoding/binary"
	"math"
)

// Some registers hold a float or double converted. Such a register is searched
// as it is, and again as each narrower type.
const (
	asFloat  = " as float"
	asDouble = " as double"
)

// prepareRegisters makes each register's junk a value that the register can hold and convert.
func (b *block) prepareRegisters() {
	for _, r := range b.cpu.registers {
		for run := range b.runs {
			switch cell := b.at(run, r.address, r.size); r.class {
			case extended:
				// The leading bit is explicit, and the exponent must suit a float.
				cell[7] |= 0x80
				binary.LittleEndian.PutUint16(cell[8:], uint16(cell[9]&0x80)<<8|(16383-64+uint16(cell[8]&0x7f)))
			case widened:
				// Rounding to a float and cutting short must give the same.
				bits := b.number(run, r.address, 8) &^ (1 << 28)
				exponent := 1023 - 64 + bits>>52&0x7f
				b.cpu.order().PutUint64(cell, bits&^(0x7ff<<52)|exponent<<52)
			case condition:
				b.cpu.order().PutUint32(cell, math.MaxUint32) // a variadic callee saves its floating registers
			}
		}
	}
}

// boxLike marks as holding a float or a half each register that held one in the writer's block.
func (b *block) boxLike(writer *block) {
	for _, r := range b.cpu.registers {
		for size := 2; r.class == boxed && size <= 4; size *= 2 {
			box := true
			for i := size; i < r.size; i++ {
				box = box && writer.tag(r.address+i) == constant(0xff)
			}
			if box {
				b.fill(r.address+size, r.size-size, 0xff)
			}
		}
	}
}

// narrowed returns the tags of the float or double, by its size, that a register holds converted.
func (b *block) narrowed(r register, size int) []tag {
	tags := make([]tag, size)
	var bytes [8]byte
	for run := range b.runs {
		var value float64
		if r.class == extended {
			value = fromExtended(b.at(run, r.address, r.size))
		} else {
			value = math.Float64frombits(b.number(run, r.address, 8))
		}
		if size == 4 {
			b.cpu.order().PutUint32(bytes[:], math.Float32bits(float32(value)))
		} else {
			b.cpu.order().PutUint64(bytes[:], math.Float64bits(value))
		}
		for i := range tags {
			tags[i][run/8] |= uint64(bytes[i]) << (run % 8 * 8)
		}
	}
	return tags
}

func fromExtended(cell []byte) float64 {
	top := binary.LittleEndian.Uint16(cell[8:])
	value := math.Ldexp(float64(binary.LittleEndian.Uint64(cell)), int(top&0x7fff)-16383-63)
	if top&0x8000 != 0 {
		return -value
	}
	return value
}
