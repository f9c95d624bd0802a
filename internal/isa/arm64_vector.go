package isa

import (
	"strconv"
	"strings"

	"golang.org/x/arch/arm64/arm64asm"
)

// vector describes floating-point and Advanced SIMD instructions from the
// spelling of their operands, which gives each one's size.
func (a arm64) vector(raw arm64asm.Inst) {
	var operands []Loc
	for _, arg := range raw.Args {
		if arg != nil {
			operands = append(operands, parseARM64Operand(strings.ToLower(arg.String())))
		}
	}
	name, dst, sources := a.Op, operands[0], present(operands[1:])
	if startsWith(name, "fcmp fccmp") {
		a.compute(nzcv(), operands...)
		return
	}
	oneLane := strings.HasSuffix(raw.Args[0].String(), "]")
	if startsWith(name, "xtn2 uqxtn2 sqxtn2 sqxtun2 shrn2 rshrn2 fcvtn2") {
		dst, oneLane = dst.part(8, 8), true
	}
	if strings.HasPrefix(dst.Reg, "v") && !oneLane {
		a.constant(register(dst.Reg, 16).part(dst.Size, 16-dst.Size), 0)
	}
	a.vectorResult(dst, sources, raw)
}

func (a arm64) vectorResult(dst Loc, sources []Loc, raw arm64asm.Inst) {
	_, arrangement, _ := strings.Cut(strings.ToLower(raw.Args[0].String()), ".")
	sameShape := len(sources) == 2 && sources[0].Size == dst.Size && sources[1].Size == dst.Size
	switch name := a.Op; {
	case oneOf(name, "mov fmov ins umov smov dup") && len(sources) == 1 && (name != "dup" || arrangement == ""):
		a.extend(dst, sources[0], name == "smov")
	case name == "dup":
		a.compute(dst, sources[0].low(armElementSize(arrangement[len(arrangement)-1])))
	case name == "fcsel":
		a.choose(dst, sources[0], sources[1], nzcv())
	case oneOf(name, "eor sub bic cmeq") && sameShape && sources[0] == sources[1]:
		a.define(dst)
	case oneOf(name, "orr bic") && len(sources) == 0:
		a.flow(Xor, dst, dst)
	case oneOf(name, "and orr eor") && sameShape:
		a.flow(map[string]Op{"and": And, "orr": Or, "eor": Xor}[name], dst, sources...)
	case oneOf(name, "add sub mul fadd fsub fmul fdiv fmin fmax") && sameShape && arrangement != "":
		a.lanes(armElementSize(arrangement[len(arrangement)-1]), dst, sources...)
	case arrangement == "" && len(sources) == 1 && strings.Contains(raw.Args[1].String(), ".") && !strings.Contains(raw.Args[1].String(), "["): // a reduction, which reads every lane
		text := strings.ToLower(raw.Args[1].String())
		var lanes []Loc
		for at, size := 0, armElementSize(text[len(text)-1]); at < sources[0].Size; at += size {
			lanes = append(lanes, sources[0].part(at, size))
		}
		a.compute(dst, lanes...)
	case arrangement == "":
		a.compute(dst, sources...)
	case startsWith(name, "bsl bit bif sli sri tbx"):
		a.flow(Shuffle, dst, append(sources, dst)...)
	default:
		a.flow(Shuffle, dst, sources...)
	}
}

func armElementSize(letter byte) int { return 1 << (strings.IndexByte("bhsdq", letter) + 1) >> 1 }

// parseARM64Operand reads w1, d2, v3.4s or v4.d[1]. Anything else is the zero Loc.
func parseARM64Operand(text string) Loc {
	name, arrangement, _ := strings.Cut(text, ".")
	if name == "" {
		return Loc{}
	}
	n, err := strconv.Atoi(name[1:])
	switch {
	case err != nil:
		return Loc{}
	case name[0] == 'w':
		return numbered("x", n, 4)
	case name[0] == 'x':
		return numbered("x", n, 8)
	case name[0] != 'v':
		return numbered("v", n, armElementSize(name[0]))
	}
	if _, lane, ok := strings.Cut(strings.TrimSuffix(arrangement, "]"), "["); ok {
		index, _ := strconv.Atoi(lane)
		size := armElementSize(arrangement[0])
		return numbered("v", n, 16).part(index*size, size)
	}
	if oneOf(arrangement, "8b 4h 2s 1d") {
		return numbered("v", n, 8)
	}
	return numbered("v", n, 16)
}
