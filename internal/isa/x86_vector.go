package isa

import (
	"slices"
	"strings"
)

// A vectorOp is an MMX, SSE or AVX instruction with its encodings made alike:
// the name has no "v", and a two-operand form reads its destination as first.
type vectorOp struct {
	*x86
	name               string
	dst, first, second Loc
}

func (x *x86) vector() bool {
	operands := present(x.args)
	isVector := func(l Loc) bool { return startsWith(l.Reg, "xmm mm k") }
	if !slices.ContainsFunc(operands, isVector) && !startsWith(x.Op, "cvt vcvt") {
		return false
	}
	v := vectorOp{x86: x, name: strings.TrimPrefix(x.Op, "v"), dst: operands[0], first: operands[0]}
	v.second = operands[min(len(operands)-1, 2)]
	if x.vex && len(operands) > 2 {
		v.first = operands[1]
	}
	if x.writeMask.Size > 0 || x.raw.Broadcast || x.Op[0] == 'k' {
		// Which lanes count depends on values, so only the write is described.
		v.masked()
		return true
	}
	return v.moves() || v.insertOrExtract() || v.conversion() || v.scalar() || v.logic() ||
		v.shuffle() || v.laneByLane() || v.whole()
}

func (v vectorOp) masked() {
	switch {
	case startsWith(v.name, "kortest ktest"):
		v.define(x86Flags())
	case startsWith(v.name, "kmov"):
		size := elementSize(v.name[4])
		v.extend(v.dst, v.second.low(size), false)
	default:
		v.define(v.dst)
	}
}

// merge makes the low 16 bytes of the result those of the first source, for
// later flows to replace in part.
func (v vectorOp) merge() {
	if v.first != v.dst {
		v.copy(v.dst, v.first)
	}
}

func (v vectorOp) moves() bool {
	name, dst, src := v.name, v.dst, v.second
	inMemory := dst.Mem != nil || src.Mem != nil
	switch {
	case startsWith(name, "movap movup movdqa movdqu movntdq movntp movntq lddqu"):
		v.copy(dst, src.part(0, dst.Size))
	case oneOf(name, "movd movq movq2dq movdq2q"), oneOf(name, "movss movsd") && inMemory:
		size := 8
		if name == "movd" || name == "movss" {
			size = 4
		}
		v.extend(dst, src.low(size), false)
	case name == "movss", name == "movsd":
		v.merge()
		v.copy(dst.low(floatSize(name)), src)
	case startsWith(name, "movlp movhp movlhps movhlps"):
		v.moveHalf()
	case startsWith(name, "pmovzx pmovsx"):
		from, to := 8*elementSize(name[6]), 8*elementSize(name[7])
		v.move(dst, func(bit int) int {
			if bit%to >= from && name[4] == 'z' {
				return -1
			}
			return bit/to*from + min(bit%to, from-1)
		}, src.low(dst.Size*from/to))
	case startsWith(name, "pbroadcast broadcasts movddup") && !strings.Contains(name, "2") && (name != "movddup" || dst.Size == 16):
		size := max(elementSize(name[len(name)-1]), 1)
		if name[0] != 'p' {
			size = floatSize(name)
		}
		v.move(dst, func(bit int) int { return bit % (8 * size) }, src.low(size))
	default:
		return false
	}
	return true
}

func (v vectorOp) moveHalf() {
	to, from := 0, 0
	switch {
	case v.name == "movhlps", v.name[3] == 'h' && v.dst.Mem != nil:
		from = 8
	case v.name == "movlhps", v.name[3] == 'h':
		to = 8
	}
	v.merge()
	v.copy(v.dst.part(to, 8), v.second.part(from, 8))
}

// floatSize gives the size of an element from a mnemonic's ending: ss, pd.
func floatSize(name string) int {
	if strings.HasSuffix(name, "s") {
		return 4
	}
	return 8
}

func (v vectorOp) insertOrExtract() bool {
	name, index := v.name, int(v.imm&0xff)
	element := func(of Loc, size int) Loc { return of.part(index*size%max(of.Size, size), size) }
	switch {
	case startsWith(name, "pinsr"):
		v.merge()
		v.copy(element(v.dst, elementSize(name[5])), v.second)
	case startsWith(name, "pextr"):
		v.extend(v.dst, element(v.second, elementSize(name[5])), false)
	case name == "extractps":
		v.extend(v.dst, element(v.second, 4), false)
	case startsWith(name, "inserti insertf"):
		v.merge()
		v.copy(element(v.dst, v.second.Size), v.second)
	case startsWith(name, "extracti extractf"):
		v.copy(v.dst, element(v.second, v.dst.Size))
	default:
		return false
	}
	return true
}

func (v vectorOp) conversion() bool {
	from, to, ok := strings.Cut(strings.TrimLeft(strings.TrimPrefix(v.name, "cvt"), "t"), "2")
	if !ok || !strings.HasPrefix(v.name, "cvt") {
		return false
	}
	src := v.second
	if from == "ss" || from == "sd" {
		src = src.low(floatSize(from))
	}
	switch to {
	case "ss", "sd":
		v.merge()
		v.compute(v.dst.low(floatSize(to)), src)
	case "si", "usi":
		v.compute(v.dst, src)
	default:
		v.flow(Shuffle, v.dst, src)
	}
	return true
}

const (
	unaryFloat  = "sqrt rsqrt rcp round rndscale"
	binaryFloat = "add sub mul div min max cmp"
	fusedFloat  = "fmadd fmsub fnmadd fnmsub"
)

func (v vectorOp) scalar() bool {
	name := v.name
	if !strings.HasSuffix(name, "ss") && !strings.HasSuffix(name, "sd") {
		return false
	}
	size := floatSize(name)
	dst, first, second := v.dst.low(size), v.first.low(size), v.second.low(size)
	switch {
	case startsWith(name, "comi ucomi"):
		v.compute(x86Flags(), first, second)
	case startsWith(name, fusedFloat):
		v.compute(dst, dst, first, second)
	case startsWith(name, unaryFloat):
		v.merge()
		v.compute(dst, second)
	case startsWith(name, binaryFloat) && v.dst.Size == 16:
		v.merge()
		v.compute(dst, first, second)
	default:
		return false
	}
	return true
}

func (v vectorOp) logic() bool {
	same := v.first == v.second
	switch name := v.name; {
	case same && startsWith(name, "pxor xorp pandn andnp psub pcmpgt pcmpeq"):
		v.define(v.dst)
	case startsWith(name, "pxor xorp"):
		v.flow(Xor, v.dst, v.first, v.second)
	case startsWith(name, "pandn andnp"):
		v.flow(Shuffle, v.dst, v.first, v.second)
	case same && startsWith(name, "pand andp por orp"):
		v.copy(v.dst, v.first)
	case startsWith(name, "pand andp"):
		v.flow(And, v.dst, v.first, v.second)
	case startsWith(name, "por orp"):
		v.flow(Or, v.dst, v.first, v.second)
	case startsWith(name, "ptest testp") && !startsWith(name, "ptestm ptestnm"):
		v.compute(x86Flags(), v.first, v.second)
	case startsWith(name, "pternlog"):
		v.define(v.dst) // its table may ignore any of the operands
	default:
		return false
	}
	return true
}

func (v vectorOp) shuffle() bool {
	switch name := v.name; {
	case startsWith(name, "punpck unpck"):
		v.interleave()
	case startsWith(name, "pshufd pshufw pshufhw pshuflw movddup movshdup movsldup broadcast pbroadcast pmov pslldq psrldq"),
		startsWith(name, "perm") && len(present(v.args)) == 2:
		v.flow(Shuffle, v.dst, v.second)
	case startsWith(name, "shuf pshufb palignr align perm blend pblend insertps pack hadd hsub phadd phsub dpp pclmul mpsadbw"):
		v.flow(Shuffle, v.dst, v.first, v.second)
	case startsWith(name, "maskmovq maskmovdqu"):
	case startsWith(name, "maskmov pmaskmov gather pgather"):
		v.define(v.dst)
		if strings.Contains(name, "gather") {
			v.define(v.second) // the mask is cleared
		}
	default:
		return false
	}
	return true
}

// interleave describes the unpack family, which works on each 16 bytes apart.
func (v vectorOp) interleave() {
	_, kind, _ := strings.Cut(v.name, "unpck")
	element := 8 * elementSize(kind[1])
	if kind[1] == 'p' {
		element = 8 * floatSize(kind)
	}
	width, group := 8*v.dst.Size, 8*min(v.dst.Size, 16)
	v.move(v.dst, func(bit int) int {
		n := bit % group / element
		from := n%2*width + bit/group*group + n/2*element + bit%element
		if kind[0] == 'h' {
			from += group / 2
		}
		return from
	}, v.first, v.second.part(0, v.dst.Size))
}

func (v vectorOp) laneByLane() bool {
	name := v.name
	if v.dst.Reg == "" || v.dst.Reg[0] == 'k' {
		return false
	}
	lane := elementSize(name[len(name)-1])
	if name[0] != 'p' {
		lane = floatSize(name)
	}
	sources := []Loc{v.first, v.second}
	switch {
	case startsWith(name, "psll psrl psra prol pror"):
		v.laneShift(lane)
		return true
	case name == "pmuludq", name == "pmuldq":
		for off := 0; off < v.dst.Size; off += 8 {
			v.compute(v.dst.part(off, 8), v.first.part(off, 4), v.second.part(off, 4))
		}
		return true
	case startsWith(name, unaryFloat+" pabs popcnt plzcnt"):
		sources = sources[1:]
	case startsWith(name, fusedFloat+" pmadd52"):
		sources = append(sources, v.dst)
	case !startsWith(name, binaryFloat+" padd psub pmul pmadd pmin pmax pavg pcmpeq pcmpgt psign psadbw"):
		return false
	}
	v.lanes(lane, v.dst, sources...)
	return true
}

func (v vectorOp) laneShift(lane int) {
	if v.arg(len(v.args)-1).Size > 0 {
		v.flow(Shuffle, v.dst, v.first)
		return
	}
	width, count := 8*lane, int(v.imm&0xff)
	kind := map[string]shiftKind{"psll": shiftLeft, "psrl": shiftRight, "psra": shiftSigned, "pror": rotateRight, "prol": rotateRight}[v.name[:4]]
	if v.name[:4] == "prol" {
		count = width - count%width
	}
	inLane := shifted(kind, count, width)
	v.move(v.dst, func(bit int) int {
		if from := inLane(bit % width); from >= 0 {
			return bit/width*width + from
		}
		return -1
	}, v.second)
}

// whole describes instructions that mix all the bits of their sources.
func (v vectorOp) whole() bool {
	switch name := v.name; {
	case startsWith(name, "aesimc aeskeygenassist phminposuw movmsk"):
		v.compute(v.dst, v.second)
	case startsWith(name, "aes sha gf2p8"):
		v.compute(v.dst, v.first, v.second)
	case startsWith(name, "pcmpestr pcmpistr"):
		v.define(x86Flags())
		if name[8] == 'i' {
			v.define(v.gpr(cx, 4))
		} else {
			v.define(register("xmm0", 16))
		}
	case startsWith(name, "pcmp cmp ptestm ptestnm"):
		v.define(v.dst)
	default:
		return false
	}
	return true
}
