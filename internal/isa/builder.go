package isa

import (
	"slices"
	"strconv"
	"strings"
)

// A builder collects an instruction's flows. A zero Loc stands for an
// immediate or the zero register: as a source it adds nothing, and as a
// destination it discards the result.
type builder struct {
	Inst
	word int
}

func register(name string, size int) Loc { return Loc{Reg: name, Size: size} }

// part is size bytes of l, from its byte off.
func (l Loc) part(off, size int) Loc {
	if l.Size == 0 {
		return l
	}
	l.Off += off
	l.Size = size
	return l
}

// low is at most size bytes from the start of l.
func (l Loc) low(size int) Loc { return l.part(0, min(size, l.Size)) }

func present(locs []Loc) []Loc {
	var kept []Loc
	for _, l := range locs {
		if l.Size > 0 {
			kept = append(kept, l)
		}
	}
	return kept
}

func (b *builder) add(f Flow) {
	if f.Dst.Size <= 0 {
		return
	}
	f.Src = present(f.Src)
	if len(f.Src) == 0 {
		f.Op = Const
	}
	b.Flows = append(b.Flows, f)
}

func (b *builder) flow(op Op, dst Loc, src ...Loc) { b.add(Flow{Op: op, Dst: dst, Src: src}) }

func (b *builder) compute(dst Loc, src ...Loc) { b.flow(Compute, dst, src...) }

func (b *builder) define(dst Loc) { b.flow(Const, dst) }

func (b *builder) constant(dst Loc, value int64) {
	b.add(Flow{Op: Const, Dst: dst, Value: value, Exact: true})
}

func (b *builder) copy(dst, src Loc) {
	if src.Size == 0 {
		b.constant(dst, 0)
		return
	}
	b.flow(Copy, dst, src.low(dst.Size))
}

func (b *builder) offset(dst, src Loc, delta int64) {
	switch {
	case src.Size == 0:
		b.constant(dst, delta)
	case delta == 0:
		b.copy(dst, src)
	default:
		b.add(Flow{Op: Offset, Dst: dst, Src: []Loc{src}, Value: delta})
	}
}

func (b *builder) lanes(lane int, dst Loc, src ...Loc) {
	b.add(Flow{Op: Lanes, Dst: dst, Src: src, Lane: lane})
}

// choose describes a conditional move.
func (b *builder) choose(dst, first, second Loc, condition ...Loc) {
	op := Select
	if first.Size == 0 || second.Size == 0 {
		op = Compute
	}
	b.flow(op, dst, append([]Loc{first, second}, condition...)...)
}

// extend copies src into the low end of a wider dst.
func (b *builder) extend(dst, src Loc, signed bool) {
	if src.Size == 0 || src.Size >= dst.Size {
		b.copy(dst, src)
		return
	}
	b.copy(dst.low(src.Size), src)
	rest := dst.part(src.Size, dst.Size-src.Size)
	if !signed {
		b.constant(rest, 0)
		return
	}
	b.move(rest, func(int) int { return 8*src.Size - 1 }, src)
}

// move sets bit i of dst to bit from(i) of the sources, or to a constant where that is negative.
func (b *builder) move(dst Loc, from func(bit int) int, src ...Loc) {
	bits := make([]int16, 8*dst.Size)
	for i := range bits {
		bits[i] = int16(max(from(i), -1))
	}
	b.add(Flow{Op: Move, Dst: dst, Src: src, Bits: bits})
}

type shiftKind uint8

const (
	shiftLeft shiftKind = iota
	shiftRight
	shiftSigned
	rotateRight
)

// shifted maps each bit of a shifted value to the bit that it came from.
func shifted(kind shiftKind, count, width int) func(int) int {
	return func(bit int) int {
		switch {
		case kind == shiftLeft:
			return bit - count
		case kind == rotateRight:
			return (bit + count) % width
		case bit+count < width:
			return bit + count
		case kind == shiftSigned:
			return width - 1
		}
		return -1
	}
}

func (b *builder) shift(kind shiftKind, dst, src Loc, count int) {
	b.move(dst, shifted(kind, count, 8*src.Size), src)
}

// mask passes the bits of src that are set in keep, and makes the others constant.
func (b *builder) mask(dst, src Loc, keep uint64) {
	b.move(dst, func(bit int) int {
		if keep>>bit&1 == 0 {
			return -1
		}
		return bit
	}, src)
}

// testBits makes a flag depend on the bits of src that are set in keep.
func (b *builder) testBits(flag, src Loc, keep uint64) {
	b.add(Flow{Op: Test, Dst: flag, Src: []Loc{src}, Value: int64(keep)})
}

// unknown describes an instruction of no known family.
func (b *builder) unknown(dst Loc) {
	b.Unknown = true
	b.define(dst)
}

// ones is a mask of the low n bits.
func ones(n int) uint64 { return 1<<n - 1 }

// oneOf reports whether word is among those of a list that spaces separate.
func oneOf(word, list string) bool {
	return slices.Contains(strings.Fields(list), word)
}

// startsWith reports whether word has one of a list of prefixes that spaces separate.
func startsWith(word, prefixes string) bool {
	return slices.ContainsFunc(strings.Fields(prefixes), func(p string) bool { return strings.HasPrefix(word, p) })
}

func numbered(prefix string, n, size int) Loc { return register(prefix+strconv.Itoa(n), size) }

// swapBytes reverses the bytes within each group of src.
func (b *builder) swapBytes(dst, src Loc, group int) {
	b.move(dst, func(bit int) int { return (bit/8^(group-1))*8 + bit%8 }, src)
}

func (b *builder) memory(base Loc, disp int64, size int) Loc {
	return Loc{Mem: &Address{Base: base, Disp: disp, Size: b.word}, Size: size}
}

func (b *builder) indirect(kind Kind, via Loc) {
	b.Kind = kind
	b.Via = &via
}

func (b *builder) branchOn(tests ...Loc) {
	b.Conditional = true
	b.Tests = append(b.Tests, present(tests)...)
}
