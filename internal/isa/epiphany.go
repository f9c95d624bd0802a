package isa

import (
	"strings"

	"github.com/callframe-abi/callframe/internal/epiphany"
)

func epiphanyRegister(n uint8) Loc { return numbered("r", int(n&63), 4) }

// epiphanyFlags gives the integer flags, or those of the floating-point unit.
func epiphanyFlags(floating bool) Loc {
	if floating {
		return Loc{Reg: "flags", Off: 1, Size: 1}
	}
	return register("flags", 1)
}

func decodeEpiphany(b *builder, code []byte) bool {
	in, ok := epiphany.Decode(code)
	if !ok {
		return false
	}
	b.Len, b.Text = int(in.Len), in.Text(uint32(b.Addr))
	b.Op, _, _ = strings.Cut(b.Text, " ")
	switch {
	case in.Op <= epiphany.Jalr:
		b.epiphanyBranch(in)
	case in.Op <= epiphany.StrIndexPost:
		b.epiphanyAccess(in)
	case in.Op >= epiphany.Add && in.Op <= epiphany.Fabs:
		b.epiphanyArithmetic(in)
	default:
		b.epiphanyMove(in)
	}
	return true
}

func epiphanyCondition(in epiphany.Inst) Loc {
	const firstFloating = 10
	return epiphanyFlags(in.Cond >= firstFloating)
}

func (b *builder) epiphanyBranch(in epiphany.Inst) {
	b.Kind = Jump
	if in.Op == epiphany.Bl || in.Op == epiphany.Jalr {
		b.Kind = Call
		b.constant(epiphanyRegister(epiphany.LR), int64(b.Next()))
	}
	switch {
	case in.Op == epiphany.Jr && in.Rn == epiphany.LR:
		b.indirect(Return, epiphanyRegister(in.Rn))
	case in.Op == epiphany.Jr, in.Op == epiphany.Jalr:
		b.indirect(b.Kind, epiphanyRegister(in.Rn))
	default:
		b.Target = uint64(uint32(b.Addr) + uint32(in.Imm))
	}
	if in.Op == epiphany.Branch && in.Cond != epiphany.Always {
		b.branchOn(epiphanyCondition(in))
	}
}

func (b *builder) epiphanyAccess(in epiphany.Inst) {
	base, index, size := epiphanyRegister(in.Rn), epiphanyRegister(in.Rm), int(in.Size)
	slot, distance := b.memory(base, 0, size), int64(in.Imm)*int64(size)
	switch in.Op {
	case epiphany.LdrPost, epiphany.StrPost:
		b.offset(base, base, distance)
	case epiphany.LdrIndexPost, epiphany.StrIndexPost:
		b.flow(Carry, base, base, index)
	case epiphany.LdrIndex, epiphany.StrIndex:
		slot.Mem.Index, slot.Mem.Scale = index, 1
		if in.Subtract {
			slot.Mem.Scale = -1
		}
	default:
		slot.Mem.Disp = distance
	}
	for off := 0; off < size; off += 4 {
		reg, word := epiphanyRegister(in.Rd+uint8(off/4)), slot.part(off, min(size, 4))
		if in.Op >= epiphany.Str {
			b.copy(word, reg)
		} else {
			b.extend(reg, word, false)
		}
	}
}

func (b *builder) epiphanyMove(in epiphany.Inst) {
	dst := epiphanyRegister(in.Rd)
	switch in.Op {
	case epiphany.Mov:
		if in.Cond == epiphany.Always {
			b.copy(dst, epiphanyRegister(in.Rn))
		} else {
			b.choose(dst, dst, epiphanyRegister(in.Rn), epiphanyCondition(in))
		}
	case epiphany.MovImm:
		b.constant(dst, int64(in.Imm))
	case epiphany.Movt:
		b.constant(dst.part(2, 2), int64(in.Imm))
	case epiphany.Movfs:
		b.define(dst)
	case epiphany.Movts:
		if in.Rn == epiphany.Status {
			b.define(register("flags", 2))
		}
	case epiphany.Trap:
		b.Kind = Syscall
		b.define(epiphanyRegister(0))
		b.define(epiphanyRegister(3))
	case epiphany.Bkpt:
		b.Kind = Trap
	default:
	}
}

func (b *builder) epiphanyArithmetic(in epiphany.Inst) {
	dst, first := epiphanyRegister(in.Rd), epiphanyRegister(in.Rn)
	sources := []Loc{first, epiphanyRegister(in.Rm)}
	if in.Op >= epiphany.AddImm && in.Op <= epiphany.Bitr || in.Op >= epiphany.Float {
		sources = sources[:1]
	}
	switch op := in.Op; {
	case in.Rn == in.Rm && (op == epiphany.Sub || op == epiphany.Eor):
		sources = nil
		b.constant(dst, 0)
	case op == epiphany.AddImm:
		b.offset(dst, first, int64(in.Imm))
	case op == epiphany.SubImm:
		b.offset(dst, first, -int64(in.Imm))
	case op >= epiphany.LslImm && op <= epiphany.AsrImm:
		b.shift([]shiftKind{shiftLeft, shiftRight, shiftSigned}[op-epiphany.LslImm], dst, first, int(in.Imm&31))
	case op <= epiphany.Eor:
		b.flow([]Op{Carry, Carry, And, Or, Xor}[op-epiphany.Add], dst, sources...)
	case op == epiphany.Fmadd, op == epiphany.Fmsub:
		sources = append(sources, dst)
		fallthrough
	default:
		b.compute(dst, sources...)
	}
	b.compute(epiphanyFlags(in.Op >= epiphany.Fadd), sources...)
}
