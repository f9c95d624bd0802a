package isa

import (
	"slices"
	"strings"

	"golang.org/x/arch/x86/x86asm"
)

// Each method that returns a bool describes one family, and reports whether
// the instruction is of it.

// x86Condition gives the flags that a condition such as "ne" reads.
func x86Condition(name string) Loc {
	switch name {
	case "b", "ae":
		return carryFlag()
	case "a", "be":
		return x86Flags()
	}
	return otherFlags()
}

func (x *x86) control() bool {
	count := x.gpr(cx, x.raw.AddrSize/8)
	switch op := x.Op; {
	case op == "call":
		x.transfer(Call)
		x.constant(x.push(x.word), int64(x.Next()))
	case op == "jmp":
		x.transfer(Jump)
	case op == "ret":
		x.Pops = int(uint16(x.imm))
		x.indirect(Return, x.top(0, x.word))
		x.moveSP(x.word + x.Pops)
	case strings.HasPrefix(op, "loop"):
		x.Kind = Jump
		x.offset(count, count, -1)
		x.branchOn(count)
		if op != "loop" {
			x.branchOn(otherFlags())
		}
	case strings.HasSuffix(op, "cxz"):
		x.Kind = Jump
		x.branchOn(count)
	case op[0] == 'j':
		x.Kind = Jump
		x.branchOn(x86Condition(op[1:]))
	case oneOf(op, "ud0 ud1 ud2 hlt icebp"), op == "int" && x.imm&0xff != 0x80:
		x.Kind = Trap
	case oneOf(op, "syscall sysenter int"):
		x.Kind = Syscall
		x.define(x.gpr(ax, x.word))
		if op == "syscall" && x.word == 8 {
			x.define(x.gpr(cx, 8))
			x.define(x.gpr(11, 8))
		}
	default:
		return false
	}
	return true
}

func (x *x86) transfer(kind Kind) {
	x.Kind = kind
	if len(x.args) > 0 {
		x.indirect(kind, x.args[0].part(0, x.word))
	}
}

func (x *x86) top(offset, size int) Loc { return x.memory(x.gpr(sp, x.word), int64(offset), size) }

func (x *x86) moveSP(by int) { x.offset(x.gpr(sp, x.word), x.gpr(sp, x.word), int64(by)) }

// push lowers SP and returns the new slot.
func (x *x86) push(size int) Loc {
	x.moveSP(-size)
	return x.top(-size, size)
}

func (x *x86) stack() bool {
	size := x.word
	if x.raw.DataSize == 16 {
		size = 2
	}
	stack, frame := x.gpr(sp, x.word), x.gpr(bp, x.word)
	switch x.Op {
	case "push":
		x.assign(x.push(size), x.arg(0).part(0, size))
	case "pop":
		dst := x.arg(0).part(0, size)
		if dst.Mem != nil && dst.Mem.Base == stack {
			dst.Mem.Disp += int64(size) // the address is taken after SP has moved
		}
		x.moveSP(size)
		x.copy(dst, x.top(0, size))
	case "pushf", "pushfd", "pushfq":
		// The carry is bit 0; the zero flag, bit 6, stands for the others.
		x.move(x.push(size), func(bit int) int { return map[int]int{0: 1, 6: 9}[bit] - 1 }, x86Flags())
	case "popf", "popfd", "popfq":
		x.State = LoadFlags
		x.moveSP(size)
		x.testBits(carryFlag(), x.top(0, 1), 1)
		x.testBits(otherFlags(), x.top(0, 1), 1<<6)
	case "pusha", "pushad":
		x.moveSP(-8 * size)
		for n := range 8 {
			x.copy(x.top(-(n+1)*size, size), x.gpr(n, size))
		}
	case "popa", "popad":
		for n := range 8 {
			if n != sp {
				x.copy(x.gpr(n, size), x.top((7-n)*size, size))
			}
		}
		x.moveSP(8 * size)
	case "leave":
		x.offset(stack, frame, int64(x.word))
		x.copy(frame, x.memory(frame, 0, x.word))
	case "enter":
		locals, _ := x.raw.Args[0].(x86asm.Imm)
		x.copy(x.top(-x.word, x.word), frame)
		x.offset(frame, stack, int64(-x.word))
		x.moveSP(-x.word*(1+int(x.imm&31)) - int(uint16(locals)))
	default:
		return false
	}
	return true
}

// assign copies an operand that may be the immediate.
func (x *x86) assign(dst, src Loc) {
	if src.Size == 0 {
		x.constant(dst, x.imm)
		return
	}
	x.copy(dst, src)
}

func (x *x86) moves() bool {
	dst, src := x.arg(0), x.arg(1)
	size := x.raw.DataSize / 8
	switch op := x.Op; {
	case op == "mov", op == "movnti":
		x.assign(dst, src)
	case oneOf(op, "movzx movsx movsxd"):
		x.extend(dst, src, op != "movzx")
	case oneOf(op, "cbw cwde cdqe"):
		x.extend(x.gpr(ax, size), x.gpr(ax, size/2), true)
	case oneOf(op, "cwd cdq cqo"):
		x.shift(shiftSigned, x.gpr(dx, size), x.gpr(ax, size), 8*size)
	case op == "lea":
		x.loadAddress(dst, src.Mem)
	case op == "xchg":
		x.copy(dst, src)
		x.copy(src, dst)
	case op == "bswap":
		x.swapBytes(dst, dst, dst.Size)
	case op == "movbe":
		x.swapBytes(dst, src, dst.Size)
	case op == "xlatb":
		x.copy(x.gpr(ax, 1), Loc{Mem: &Address{Base: x.gpr(bx, x.word), Index: x.gpr(ax, 1), Scale: 1, Size: x.word}, Size: 1})
	case strings.HasPrefix(op, "cmov"):
		x.choose(dst, dst, src, x86Condition(op[4:]))
	case strings.HasPrefix(op, "set"):
		x.constant(dst, 0)
		x.move(dst, func(bit int) int { return -bit }, x86Condition(op[3:]))
	default:
		return false
	}
	return true
}

func (x *x86) loadAddress(dst Loc, a *Address) {
	switch {
	case a == nil:
		x.define(dst)
	case a.Index.Size == 0 && (a.Base.Size == 0 || a.Base.Size >= dst.Size):
		x.offset(dst, a.Base.low(dst.Size), a.Disp)
	default:
		x.flow(Carry, dst, a.Base.low(dst.Size), a.Index.low(dst.Size))
	}
}

func (x *x86) arithmetic() bool {
	dst, src := x.arg(0), x.arg(1)
	low, high := x.gpr(ax, dst.Size), x.gpr(dx, dst.Size)
	if dst.Size == 1 {
		high = x.gpr(ax, 2).part(1, 1)
	}
	switch op := x.Op; op {
	case "add", "sub", "cmp":
		x.addOrSubtract(dst, src)
	case "adc", "sbb", "adcx", "adox":
		in, out := carryFlag(), x86Flags()
		switch op {
		case "adcx":
			out = in
		case "adox":
			in, out = otherFlags(), otherFlags()
		}
		sources := []Loc{dst, src, in}
		if op == "sbb" && dst == src {
			sources = sources[2:]
		}
		x.flow(Carry, dst, sources...)
		x.compute(out, sources...)
	case "inc", "dec":
		x.offset(dst, dst, map[string]int64{"inc": 1, "dec": -1}[op])
		x.compute(otherFlags(), dst)
	case "neg":
		x.flow(Carry, dst, dst)
		x.compute(x86Flags(), dst)
	case "xadd":
		x.copy(src, dst)
		x.flow(Carry, dst, dst, src)
		x.compute(x86Flags(), dst, src)
	case "mul", "imul":
		factors := x.args[max(len(x.args)-2, 0):]
		if len(x.args) == 1 {
			factors, dst = []Loc{low, dst}, low
			x.compute(high, factors...)
		}
		x.flow(Carry, dst, factors...)
		x.compute(x86Flags(), factors...)
	case "mulx":
		x.flow(Carry, src, high, x.arg(2))
		x.compute(dst, high, x.arg(2))
	case "div", "idiv":
		x.compute(low, low, high, dst)
		x.compute(high, low, high, dst)
		x.define(x86Flags())
	case "cmpxchg":
		x.compute(x86Flags(), low, dst)
		x.choose(dst, dst, src, low)
		x.choose(low, low, dst)
	case "cmpxchg8b", "cmpxchg16b":
		x.define(dst)
		x.define(x.gpr(ax, dst.Size/2))
		x.define(x.gpr(dx, dst.Size/2))
		x.define(otherFlags())
	case "crc32":
		x.compute(dst, dst.low(4), src)
	case "aaa", "aas", "aad", "aam", "daa", "das":
		x.compute(x.gpr(ax, 2), x.gpr(ax, 1))
		x.define(x86Flags())
	default:
		return false
	}
	return true
}

func (x *x86) addOrSubtract(dst, src Loc) {
	if x.Op != "add" && dst == src {
		if x.Op == "sub" {
			x.constant(dst, 0)
		}
		x.define(x86Flags())
		return
	}
	x.compute(x86Flags(), dst, src)
	switch {
	case x.Op == "cmp":
	case src.Size > 0:
		x.flow(Carry, dst, dst, src)
	case x.Op == "add":
		x.offset(dst, dst, x.imm)
	default:
		x.offset(dst, dst, -x.imm)
	}
}

func (x *x86) bitwise() bool {
	dst, src := x.arg(0), x.arg(1)
	switch op := x.Op; op {
	case "and", "or", "xor", "test":
		x.logic(dst, src)
	case "not":
		x.flow(Xor, dst, dst)
	case "andn":
		x.flow(Xor, dst, x.arg(2))
		x.define(x86Flags())
	case "shl", "shr", "sar", "rol", "ror":
		x.shiftBy(op, dst, dst, src)
		x.shiftFlags(dst, src)
	case "shlx", "shrx", "sarx", "rorx":
		x.shiftBy(op[:3], dst, src, x.arg(2))
	case "shld", "shrd":
		x.doubleShift(dst, src, x.arg(2))
	case "rcl", "rcr":
		x.compute(dst, dst, src, carryFlag())
		x.compute(carryFlag(), dst, src)
	case "bt", "bts", "btr", "btc":
		x.bitTest(dst, src)
	case "bsf", "tzcnt":
		// Bits above the lowest one that is set do not matter.
		x.compute(dst, src.low(1))
		x.compute(x86Flags(), src.low(1))
	case "bsr", "lzcnt", "popcnt":
		x.compute(dst, src)
		x.compute(x86Flags(), src)
	case "blsi", "blsr", "blsmsk":
		x.flow(Carry, dst, src)
		x.compute(x86Flags(), src)
	case "bzhi", "bextr", "pdep", "pext":
		// Which bits of the value count depends on the control operand.
		x.compute(dst, x.arg(2).low(1))
		if op[0] == 'b' {
			x.define(x86Flags())
		}
	default:
		return false
	}
	return true
}

func (x *x86) logic(dst, src Loc) {
	op, keep := x.Op, uint64(x.imm)
	result := dst
	if op == "test" {
		op, result = "and", Loc{}
	}
	x.define(carryFlag())
	switch {
	case dst == src && op == "xor":
		x.constant(result, 0)
		x.define(otherFlags())
	case dst == src:
		x.copy(result, dst)
		x.compute(otherFlags(), dst)
	case src.Size == 0 && op != "xor":
		if op == "or" {
			keep = ^keep
		}
		x.mask(result, dst, keep)
		x.testBits(otherFlags(), dst, keep)
	case op == "and":
		x.flow(And, result, dst, src)
		x.flow(Test, otherFlags(), dst, src)
	default:
		x.flow(map[string]Op{"or": Or, "xor": Xor}[op], dst, dst, src)
		x.compute(otherFlags(), dst, src)
	}
}

func (x *x86) shiftCount(value Loc) int { return int(x.imm) & (8*max(value.Size, 4) - 1) }

func (x *x86) shiftBy(op string, dst, src, count Loc) {
	n, width := x.shiftCount(dst), 8*dst.Size
	switch {
	case count.Size > 0 && op == "shl":
		x.flow(Carry, dst, src, count.low(1))
	case count.Size > 0:
		x.compute(dst, src, count.low(1))
	case op == "rol":
		x.shift(rotateRight, dst, src, width-n%width)
	default:
		kinds := map[string]shiftKind{"shl": shiftLeft, "shr": shiftRight, "sar": shiftSigned, "ror": rotateRight}
		x.shift(kinds[op], dst, src, n)
	}
}

func (x *x86) shiftFlags(value, count Loc) {
	n, width := x.shiftCount(value), 8*value.Size
	if count.Size > 0 {
		x.compute(x86Flags(), count)
		return
	}
	if n == 0 {
		return
	}
	last, kept := n-1, ^ones(n)
	if x.Op[2] == 'l' {
		last, kept = max(width-n, 0), ones(width)>>n
	}
	x.testBits(carryFlag(), value, 1<<last)
	if x.Op[0] == 's' {
		x.testBits(otherFlags(), value, kept)
	}
}

func (x *x86) doubleShift(dst, src, count Loc) {
	n, width := x.shiftCount(dst), 8*dst.Size
	switch {
	case count.Size > 0 || n > width:
		x.compute(dst, dst, src, count)
	case x.Op == "shld":
		x.move(dst, func(bit int) int { return width + bit - n }, src, dst)
	default:
		x.move(dst, func(bit int) int { return bit + n }, dst, src)
	}
	x.compute(x86Flags(), count)
}

func (x *x86) bitTest(value, index Loc) {
	if index.Size == 0 {
		x.testBits(carryFlag(), value, 1<<x.shiftCount(value))
	} else {
		x.compute(carryFlag(), index.low(1))
	}
	if x.Op != "bt" && (value.Mem == nil || index.Size == 0) {
		x.flow(Xor, value, value)
	}
}

func (x *x86) stringOp() bool {
	if len(x.Op) != 5 || !oneOf(x.Op[:4], "movs stos lods scas cmps") ||
		slices.Contains([]x86asm.Op{x86asm.MOVSD_XMM, x86asm.CMPSD_XMM}, x.raw.Op) {
		return false
	}
	size := elementSize(x.Op[4])
	if size == 0 {
		return false
	}
	from, to := x.gpr(si, x.word), x.gpr(di, x.word)
	source, target, value := x.memory(from, 0, size), x.memory(to, 0, size), x.gpr(ax, size)
	switch x.Op[:4] {
	case "movs":
		x.copy(target, source)
	case "stos":
		x.copy(target, value)
		from = Loc{}
	case "lods":
		x.copy(value, source)
		to = Loc{}
	case "scas":
		x.compute(x86Flags(), value, target)
		from = Loc{}
	case "cmps":
		x.compute(x86Flags(), source, target)
	}
	x.flow(Carry, from, from)
	x.flow(Carry, to, to)
	if slices.ContainsFunc(x.raw.Prefix[:], func(p x86asm.Prefix) bool { return p&0xfe == x86asm.PrefixREPN }) {
		count := x.gpr(cx, x.word)
		x.Repeat = count.Reg
		x.offset(count, count, -1)
	}
	return true
}

// elementSize gives the bytes that a mnemonic's b, w, d or q stands for.
func elementSize(letter byte) int { return 1 << (strings.IndexByte("bwdq", letter) + 1) >> 1 }

func (x *x86) system() bool {
	outputs := map[string][]int{"cpuid": {ax, bx, cx, dx}, "rdtsc": {ax, dx}, "rdtscp": {ax, cx, dx}, "xgetbv": {ax, dx}}
	switch op := x.Op; {
	case oneOf(op, "nop pause lfence mfence sfence clflush fwait ldmxcsr vldmxcsr"), strings.HasPrefix(op, "prefetch"):
	case op == "std":
		x.State = SetDirection
	case op == "cld":
		x.State = ClearDirection
	case op == "clc", op == "stc":
		x.define(carryFlag())
	case op == "cmc":
		x.flow(Xor, carryFlag(), carryFlag())
	case op == "lahf":
		x.compute(x.gpr(ax, 2).part(1, 1), otherFlags())
	case op == "sahf":
		x.compute(x86Flags(), x.gpr(ax, 2).part(1, 1))
	case op == "rdrand":
		x.define(x.arg(0))
		x.define(x86Flags())
	case op == "stmxcsr", op == "vstmxcsr":
		x.define(x.arg(0))
	case startsWith(op, "fxsave xsave fxrstor xrstor"):
		x.saveOrRestoreVectors(strings.Contains(op, "save"))
	case outputs[op] != nil:
		for _, n := range outputs[op] {
			x.define(x.gpr(n, 4))
		}
	default:
		return false
	}
	return true
}

func (x *x86) saveOrRestoreVectors(save bool) {
	const firstXMM = 160 // in the area that fxsave and xsave write
	for n := range 2 * x.word {
		reg, slot := numbered("xmm", n, 16), x.arg(0).part(firstXMM+16*n, 16)
		if save {
			x.copy(slot, reg)
			continue
		}
		x.State = LoadX87
		x.define(reg.part(16, vectorSize-16))
		x.copy(reg, slot)
	}
}
