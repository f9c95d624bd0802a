package isa

import (
	"encoding/binary"
	"strings"

	"golang.org/x/arch/ppc64/ppc64asm"
)

// A ppc is a 32-bit PowerPC instruction being described.
type ppc struct {
	*builder
	code uint32
	name string // the basic mnemonic, without its record dot
	args []ppc64asm.Arg
}

func decodePPC(b *builder, code []byte) bool {
	if len(code) < 4 {
		return false
	}
	raw, err := ppc64asm.Decode(code[:4], binary.BigEndian)
	if err != nil || raw.Op == 0 {
		return false
	}
	b.Len, b.Text = 4, ppc64asm.GNUSyntax(raw, b.Addr)
	b.Op, _, _ = strings.Cut(b.Text, " ")
	if raw.Op == ppc64asm.OR && raw.Args[1] == raw.Args[2] { // as people and objdump write it
		b.Text = "mr" + strings.TrimPrefix(b.Text[:strings.LastIndexByte(b.Text, ',')], b.Op)
	}
	name, records := strings.CutSuffix(raw.Op.String(), ".")
	p := ppc{builder: b, code: raw.Enc, name: name, args: raw.Args[:]}
	if !p.control() && !p.loadOrStore() && !p.special() && !p.compare() && !p.bitwise() && !p.arithmetic() && !p.floating() {
		p.unknown(p.operand(0))
	}
	if records {
		p.record()
	}
	return true
}

// field is n bits of the instruction, from a bit numbered as the architecture
// does: 0 is the most significant.
func (p ppc) field(from, n int) int { return int(p.code>>(32-from-n)) & (1<<n - 1) }

func (p ppc) gpr(from int) Loc { return numbered("r", p.field(from, 5), 4) }

// base is RA where 0 means zero.
func (p ppc) base() Loc {
	if p.field(11, 5) == 0 {
		return Loc{}
	}
	return p.gpr(11)
}

func (p ppc) immediate() int64 { return int64(int16(p.code)) }

// operand gives the zero Loc for one that is no general, floating or vector register.
func (p ppc) operand(i int) Loc {
	r, _ := p.args[i].(ppc64asm.Reg)
	switch {
	case r >= ppc64asm.R0 && r <= ppc64asm.R31:
		return numbered("r", int(r-ppc64asm.R0), 4)
	case r >= ppc64asm.F0 && r <= ppc64asm.F31:
		return numbered("f", int(r-ppc64asm.F0), 8)
	case r >= ppc64asm.V0 && r <= ppc64asm.V31:
		return numbered("v", int(r-ppc64asm.V0), 16)
	}
	return Loc{}
}

func (p ppc) sources() []Loc { return []Loc{p.operand(1), p.operand(2), p.operand(3)} }

func crField(n int) Loc { return numbered("cr", n, 4) }
func crBit(n int) Loc   { return crField(n/4).part(n%4, 1) }
func ppcCarry() Loc     { return register("xer", 1) }

// record adds the condition that an instruction with a dot sets. Flows cannot
// read a result, so the condition depends on what the result does.
func (p ppc) record() {
	target := crField(map[byte]int{'f': 1, 'v': 6}[p.name[0]])
	if len(p.Flows) == 0 || p.Flows[0].Dst.Mem != nil {
		p.define(target)
		return
	}
	switch result := p.Flows[0]; {
	case result.Op == And:
		p.flow(Test, target, result.Src...)
	case result.Op == Move && len(result.Src) == 1:
		var used uint64
		for _, from := range result.Bits {
			if from >= 0 {
				used |= 1 << from
			}
		}
		p.testBits(target, result.Src[0], used)
	default:
		p.compute(target, result.Src...)
	}
}

func (p ppc) control() bool {
	link, count := register("lr", 4), register("ctr", 4)
	origin := int64(p.Addr)
	if p.field(30, 1) == 1 {
		origin = 0
	}
	switch {
	case p.name == "sc":
		p.Kind = Syscall
		p.define(numbered("r", 3, 4))
		p.define(crField(0))
		return true
	case p.name == "tw" && p.field(6, 5) == 31:
		p.Kind = Trap
		return true
	case p.field(0, 6) == 18:
		p.Kind, p.Target = Jump, uint64(uint32(origin+int64(int32(p.code&^3<<6)>>6)))
	case p.field(0, 6) == 16:
		p.Kind, p.Target = Jump, uint64(uint32(origin+p.immediate()&^3))
	case startsWith(p.name, "bclr"):
		p.indirect(Return, link)
	case startsWith(p.name, "bcctr"):
		p.indirect(Jump, count)
	default:
		return false
	}
	const ignoresCondition, ignoresCount = 16, 4 // bits of BO
	if options := p.field(6, 5); p.field(0, 6) != 18 {
		if options&ignoresCondition == 0 {
			p.branchOn(crBit(p.field(11, 5)))
		}
		if options&ignoresCount == 0 {
			p.branchOn(count)
			p.offset(count, count, -1)
		}
	}
	if p.field(31, 1) == 1 {
		p.Kind = Call
		p.constant(link, int64(p.Next()))
	}
	return true
}

func (p ppc) loadOrStore() bool {
	form, store := strings.CutPrefix(p.name, "st")
	if !store {
		form = strings.TrimPrefix(form, "l")
	}
	if form == p.name || oneOf(form, "i is") {
		return false
	}
	address := &Address{Base: p.base(), Disp: p.immediate(), Size: 4}
	if p.field(0, 6) == 31 {
		address = &Address{Base: p.base(), Index: p.gpr(16), Scale: 1, Size: 4}
	}
	reg := p.operand(0)
	transfer := func(reg, slot Loc) {
		switch {
		case store && form[0] == 'f' && form[1] == 's':
			p.compute(slot, reg)
		case store:
			p.copy(slot, reg)
		case startsWith(form, "fs"):
			p.compute(reg, slot)
		default:
			p.extend(reg, slot, startsWith(form, "ha"))
		}
	}
	size := map[byte]int{'b': 1, 'h': 2, 'w': 4, 'f': 4}[form[0]]
	switch {
	case form == "mw":
		for n := p.field(6, 5); n < 32; n++ {
			transfer(numbered("r", n, 4), Loc{Mem: address, Off: 4 * (n - p.field(6, 5)), Size: 4})
		}
		return true
	case form == "vx", form == "vxl":
		size = 16
	case startsWith(form, "fd"):
		size = 8
	case size == 0:
		p.Unknown = true
		if !store {
			p.define(reg)
		}
		return true
	}
	transfer(reg, Loc{Mem: address, Size: size})
	if strings.HasSuffix(form, "brx") {
		p.Flows[0].Op = Shuffle
	}
	switch {
	case strings.HasSuffix(form, "u"):
		p.offset(address.Base, address.Base, address.Disp)
	case strings.HasSuffix(form, "ux"):
		p.flow(Carry, address.Base, address.Base, address.Index)
	}
	return true
}

// special describes the link, count and condition registers' own instructions.
func (p ppc) special() bool {
	reg := p.gpr(6)
	spr := register(map[int]string{1: "xer", 8: "lr", 9: "ctr"}[p.field(11, 5)|p.field(16, 5)<<5], 4)
	if spr.Reg == "" {
		spr = Loc{}
	}
	switch name := p.name; {
	case name == "mtspr":
		p.copy(spr, reg)
	case name == "mfspr" && spr.Size > 0:
		p.copy(reg, spr)
	case oneOf(name, "mfspr mftb mffs"):
		p.define(p.operand(0))
	case name == "mfcr", name == "mfocrf":
		var fields []Loc
		for n := range 8 {
			fields = append(fields, crField(n))
		}
		p.move(reg, func(bit int) int { return 8 * (31 - bit) }, fields...)
	case name == "mtcrf", name == "mtocrf":
		for n := range 8 {
			if p.field(12+n, 1) == 1 {
				p.move(crField(n), func(bit int) int { return 31 - 4*n - bit/8 }, reg)
			}
		}
	case name == "mcrf":
		p.copy(crField(p.field(6, 3)), crField(p.field(11, 3)))
	case oneOf(name, "crxor creqv") && p.field(11, 5) == p.field(16, 5):
		p.define(crBit(p.field(6, 5)))
	case strings.HasPrefix(name, "cr"):
		p.compute(crBit(p.field(6, 5)), crBit(p.field(11, 5)), crBit(p.field(16, 5)))
	case name == "isel":
		p.choose(reg, p.base(), p.gpr(16), crBit(p.field(21, 5)))
	case startsWith(name, "sync isync eieio dcb icbi mtfs tw nop"):
	default:
		return false
	}
	return true
}

func (p ppc) compare() bool {
	target := crField(p.field(6, 3))
	switch {
	case startsWith(p.name, "fcmp"):
		p.compute(target, p.operand(1), p.operand(2))
	case !startsWith(p.name, "cmp") || p.name == "cmpb":
		return false
	case strings.HasSuffix(p.name, "i"):
		p.compute(target, p.gpr(11))
	default:
		p.compute(target, p.gpr(11), p.gpr(16))
	}
	return true
}

func (p ppc) bitwise() bool {
	dst, src, other := p.gpr(11), p.gpr(6), p.gpr(16)
	constant := uint64(uint16(p.code))
	if strings.HasSuffix(p.name, "is") {
		constant <<= 16
	}
	switch name := p.name; {
	case oneOf(name, "or and") && src == other, name == "ori" && constant == 0:
		p.copy(dst, src)
	case oneOf(name, "xor eqv andc") && src == other:
		p.define(dst)
	case name == "and", name == "nand":
		p.flow(And, dst, src, other)
	case name == "or", name == "nor":
		p.flow(Or, dst, src, other)
	case oneOf(name, "xor eqv andc orc"):
		p.flow(Xor, dst, src, other)
	case name == "xori", name == "xoris":
		p.flow(Xor, dst, src)
	case name == "andi", name == "andis":
		p.mask(dst, src, constant)
	case name == "ori", name == "oris":
		p.mask(dst, src, ^constant)
	case name == "extsb", name == "extsh":
		kept := map[string]int{"extsb": 8, "extsh": 16}[name]
		p.move(dst, func(bit int) int { return min(bit, kept-1) }, src)
	case name == "rlwinm", name == "rlwimi":
		p.rotateAndMask(dst, src)
	case name == "srawi":
		p.shift(shiftSigned, dst, src, p.field(16, 5))
		p.compute(ppcCarry(), src)
	case name == "sraw":
		p.compute(dst, src, other.low(1))
		p.compute(ppcCarry(), src, other.low(1))
	case oneOf(name, "slw srw rlwnm"):
		p.compute(dst, src, other.low(1))
	case oneOf(name, "cntlzw popcntb popcntw"):
		p.compute(dst, src)
	default:
		return false
	}
	return true
}

func (p ppc) rotateAndMask(dst, src Loc) {
	count, begin, end := p.field(16, 5), p.field(21, 5), p.field(26, 5)
	sources := []Loc{src}
	if p.name == "rlwimi" {
		sources = append(sources, dst)
	}
	p.move(dst, func(bit int) int {
		switch {
		case (31-bit-begin)&31 <= (end-begin)&31: // the mask may wrap round
			return (bit - count) & 31
		case p.name == "rlwimi":
			return 32 + bit
		}
		return -1
	}, sources...)
}

func (p ppc) arithmetic() bool {
	dst, name := p.gpr(6), strings.TrimSuffix(p.name, "o")
	sources := p.sources()
	switch {
	case name == "addi", name == "li":
		p.offset(dst, p.base(), p.immediate())
	case name == "addis", name == "lis":
		p.offset(dst, p.base(), p.immediate()<<16)
	case oneOf(name, "add subf neg mullw mulli"):
		p.flow(Carry, dst, sources...)
	case startsWith(name, "mulhw divw"):
		p.compute(dst, sources...)
	case startsWith(name, "add subf"):
		if name[0] == 's' && sources[0] == sources[1] {
			sources = nil // subfe r, x, x spreads the carry, whatever x is
		}
		if strings.HasSuffix(name, "e") {
			sources = append(sources, ppcCarry())
		}
		p.flow(Carry, dst, sources...)
		p.compute(ppcCarry(), sources...)
	default:
		return false
	}
	return true
}

func (p ppc) floating() bool {
	dst, first := p.operand(0), p.operand(1)
	switch {
	case p.name == "fmr", p.name == "vor" && first == p.operand(2):
		p.copy(dst, first)
	case p.name[0] == 'f':
		p.compute(dst, p.sources()...)
	case startsWith(p.name, "vxor vsub vandc vcmpequ") && first == p.operand(2):
		p.define(dst)
	case p.name[0] == 'v':
		p.flow(Shuffle, dst, p.sources()...)
	default:
		return false
	}
	return true
}
