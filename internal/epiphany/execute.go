package epiphany

import (
	"encoding/binary"
	"math/bits"
)

// The flags, in the order that STATUS has them.
const (
	flagZ = 1 << iota
	flagN
	flagC
	flagV
	flagBZ
	flagBN

	floatFlags = flagBZ | flagBN
	allFlags   = 1<<6 - 1
)

// Bit i of each of these is that flag's value when the flags are i.
const (
	whenZ  uint64 = 0xaaaaaaaaaaaaaaaa
	whenN  uint64 = 0xcccccccccccccccc
	whenC  uint64 = 0xf0f0f0f0f0f0f0f0
	whenV  uint64 = 0xff00ff00ff00ff00
	whenBZ uint64 = 0xffff0000ffff0000
	whenBN uint64 = 0xffffffff00000000
)

// truth has a truth table for each condition, in the order of condNames.
var truth = [16]uint64{
	whenZ, ^whenZ, whenC &^ whenZ, whenC, ^whenC | whenZ, ^whenC,
	^(whenN ^ whenV) &^ whenZ, ^(whenN ^ whenV), whenN ^ whenV, (whenN ^ whenV) | whenZ,
	whenBZ, ^whenBZ, whenBN &^ whenBZ, whenBN | whenBZ, ^uint64(0),
}

func (c *CPU) holds(cond Cond) bool { return truth[cond&15]>>(c.flags&allFlags)&1 != 0 }

// logic sets the flags from a result that has no carry or overflow.
func (c *CPU) logic(result uint32) uint32 {
	c.flags = c.flags&floatFlags | bit(result == 0)*flagZ | result>>31*flagN
	return result
}

// add sets the flags from a + b + carry. A subtraction adds the complement and 1.
func (c *CPU) add(a, b uint32, carry uint64) uint32 {
	wide := uint64(a) + uint64(b) + carry
	sum := uint32(wide)
	c.flags = c.flags&floatFlags | bit(sum == 0)*flagZ | sum>>31*flagN |
		uint32(wide>>32)*flagC | (a^sum)&(b^sum)>>31*flagV
	return sum
}

// execute runs at most limit instructions from code, which describes the
// halfwords from base on. It pauses at one that is outside code or not decoded.
func (c *CPU) execute(code []Inst, base uint32, limit uint64) (Stop, error) {
	left := limit
	for {
		left = c.common(code, base, left)
		index := bits.RotateLeft32(c.PC-base, -1)
		if left == 0 || index >= uint32(len(code)) || code[index].Op == 0 {
			c.Steps += limit - left
			return Paused, nil
		}
		in := code[index] // a copy, as a store may overwrite itself
		if fault := c.uncommon(&in); fault != nil {
			c.Steps += limit - left
			return Faulted, fault
		}
		c.PC += uint32(in.Len)
		left--
		if c.exited {
			c.Steps += limit - left
			return Exited, nil
		}
	}
}

// common runs the instructions that need no function call, which lets the Go
// compiler keep this loop's variables in registers. It returns what is left of limit.
func (c *CPU) common(code []Inst, base uint32, limit uint64) uint64 {
	pc, r := c.PC, &c.R
loop:
	for ; limit > 0; limit-- {
		index := bits.RotateLeft32(pc-base, -1) // an odd address becomes a huge index
		if uint(index) >= uint(len(code)) {
			break
		}
		in := &code[index]
		d, n := &r[in.Rd&63], r[in.Rn&63]
		switch in.Op {
		case Branch:
			if c.holds(in.Cond) {
				pc += uint32(in.Imm)
				continue
			}
		case Bl:
			r[LR], pc = pc+uint32(in.Len), pc+uint32(in.Imm)
			continue
		case Jalr:
			r[LR], pc = pc+uint32(in.Len), n
			continue
		case Jr:
			pc = n
			continue
		case Ldr:
			word := c.stackWord(in, n)
			if word == nil {
				break loop
			}
			*d = binary.LittleEndian.Uint32(word)
		case Str:
			word := c.stackWord(in, n)
			if word == nil {
				break loop
			}
			binary.LittleEndian.PutUint32(word, *d)
		case Mov:
			if c.holds(in.Cond) {
				*d = n
			}
		case MovImm:
			*d = uint32(in.Imm)
		case Movt:
			*d = *d&0xffff | uint32(in.Imm)<<16
		case Add:
			*d = c.add(n, r[in.Rm&63], 0)
		case Sub:
			*d = c.add(n, ^r[in.Rm&63], 1)
		case AddImm:
			*d = c.add(n, uint32(in.Imm), 0)
		case SubImm:
			*d = c.add(n, ^uint32(in.Imm), 1)
		case And:
			*d = c.logic(n & r[in.Rm&63])
		case Orr:
			*d = c.logic(n | r[in.Rm&63])
		case Eor:
			*d = c.logic(n ^ r[in.Rm&63])
		case Lsl:
			*d = c.logic(n << (r[in.Rm&63] & 31))
		case Lsr:
			*d = c.logic(n >> (r[in.Rm&63] & 31))
		case Asr:
			*d = c.logic(uint32(int32(n) >> (r[in.Rm&63] & 31)))
		case LslImm:
			*d = c.logic(n << (in.Imm & 31))
		case LsrImm:
			*d = c.logic(n >> (in.Imm & 31))
		case AsrImm:
			*d = c.logic(uint32(int32(n) >> (in.Imm & 31)))
		case Nop, Gie, Gid:
		default:
			break loop
		}
		// A branch, which the host predicts, so that the next fetch need not wait for this one.
		if in.Len == 2 {
			pc += 2
			continue
		}
		pc += 4
	}
	c.PC = pc
	return limit
}

// stackWord returns the memory of a load or store if it is an aligned word of the stack.
func (c *CPU) stackWord(in *Inst, base uint32) []byte {
	offset := uint64(base + uint32(in.Imm)*4 - c.stack.base)
	if in.Size != 4 || offset%4 != 0 || offset+4 > uint64(len(c.stack.data)) {
		return nil
	}
	return c.stack.data[offset : offset+4 : offset+4]
}

// uncommon runs an instruction that common leaves. None of them jumps.
func (c *CPU) uncommon(in *Inst) *Fault {
	switch in.Op {
	case Ldr, LdrPost, LdrIndex, LdrIndexPost, Str, StrPost, StrIndex, StrIndexPost:
		return c.access(in)
	case Bitr:
		c.R[in.Rd] = c.logic(bits.Reverse32(c.R[in.Rn]))
	case Movts:
		c.special[in.Rn] = c.R[in.Rd]
		if in.Rn == Status {
			c.flags = c.R[in.Rd] >> 4 & allFlags
		}
	case Movfs:
		const programCounter = 2
		c.special[Status], c.special[programCounter] = c.Status(), c.PC
		c.R[in.Rd] = c.special[in.Rn]
	case Trap:
		return c.trap(in.Imm)
	case Bkpt:
		return c.fault(Break, "the program stopped at a bkpt instruction")
	default:
		c.floatingPoint(in)
	}
	return nil
}

// IsStore reports whether the operation writes memory.
func (op Op) IsStore() bool { return Str <= op && op <= StrIndexPost }

// IsIndexed reports whether a load or store takes its offset from Rm.
func (op Op) IsIndexed() bool {
	return op == LdrIndex || op == LdrIndexPost || op == StrIndex || op == StrIndexPost
}

// IsPostModify reports whether a load or store uses Rn as it is, and then adds the offset to it.
func (op Op) IsPostModify() bool {
	return op == LdrPost || op == LdrIndexPost || op == StrPost || op == StrIndexPost
}

func (c *CPU) access(in *Inst) *Fault {
	size, offset := uint32(in.Size), uint32(in.Imm)*uint32(in.Size)
	if in.Op.IsIndexed() {
		offset = c.R[in.Rm]
		if in.Subtract {
			offset = -offset
		}
	}
	sum := c.R[in.Rn] + offset
	address := sum
	if in.Op.IsPostModify() {
		address = c.R[in.Rn]
	}
	mem := c.stack.from(address)
	if mem == nil {
		mem = c.memory(address, int(size), in.Op.IsStore())
	}
	if mem == nil || address&(size-1) != 0 {
		return c.badAccess(in, address)
	}
	low, high := &c.R[in.Rd], &c.R[(in.Rd+1)&63]
	if in.Op.IsStore() {
		store(mem[:size], *low, *high)
	} else {
		load(mem[:size], low, high)
	}
	if in.Op.IsPostModify() {
		c.R[in.Rn] = sum
	}
	return nil
}

func store(mem []byte, low, high uint32) {
	switch len(mem) {
	case 1:
		mem[0] = byte(low)
	case 2:
		binary.LittleEndian.PutUint16(mem, uint16(low))
	case 4:
		binary.LittleEndian.PutUint32(mem, low)
	default:
		binary.LittleEndian.PutUint64(mem, uint64(high)<<32|uint64(low))
	}
}

func load(mem []byte, low, high *uint32) {
	switch len(mem) {
	case 1:
		*low = uint32(mem[0])
	case 2:
		*low = uint32(binary.LittleEndian.Uint16(mem))
	case 4:
		*low = binary.LittleEndian.Uint32(mem)
	default:
		*low, *high = binary.LittleEndian.Uint32(mem), binary.LittleEndian.Uint32(mem[4:])
	}
}

func (c *CPU) badAccess(in *Inst, address uint32) *Fault {
	const bottom, guard = StackTop - MaxStack, 1 << 20
	text := in.Text(c.PC)
	switch {
	case address%uint32(in.Size) != 0:
		return c.fault(Misaligned, "%s: misaligned access: %#x is not a multiple of %d", text, address, in.Size)
	case bottom-guard <= address && address < bottom:
		return c.fault(StackOverflow, "%s: stack overflow: the stack holds %d MiB", text, MaxStack>>20)
	}
	return c.fault(WildAddress, "%s: wild address: %#x is not mapped", text, address)
}
