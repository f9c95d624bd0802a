package abi

import (
	"slices"

	"github.com/callframe-abi/callframe/ctype"
)

// This file has the corners where Clang's code departs from Clang's own classification.

const (
	sysvWindowsX87Result Rule = "On Windows, Clang returns nothing on the x87 stack, so the caller passes an address in rdi."
	sysvMiscounted       Rule = "Clang forgets the register that the result's address took, so what it meant for that register goes on the stack."
)

// asClangMoves corrects a record's classes for the type that Clang loads it as.
func (c classifier) asClangMoves(t *ctype.Type, e eightbytes) eightbytes {
	switch {
	case e[0] == sse && c.widensHalves(t):
		e[0] = integer
	case e[0] == integer && c.isOneWideUnit(t):
		e[1] = integer
	}
	return e
}

// isOneWideUnit reports whether Clang keeps t as the 16-byte storage unit of a bit-field in Microsoft's layout.
func (c classifier) isOneWideUnit(t *ctype.Type) bool {
	if t.Kind() == ctype.KindArray {
		return c.isOneWideUnit(t.Elem())
	}
	if !t.Kind().IsRecord() {
		return false
	}
	microsoft := t.Record().MSStruct || c.Records != ctype.SystemVRecords
	// A union is kept as the first of its most aligned members.
	for _, member := range layoutOf(c.Model, t).Members {
		switch {
		case c.Size(member.Type) != 16:
		case member.BitField && microsoft && member.Size > 0:
			return true
		case member.BitField:
		case c.isOneWideUnit(member.Type):
			return true
		case c.OwnAlign(member.Type) == 16:
			return false
		}
	}
	return false
}

// widensHalves reports whether Clang moves t's first eightbyte as an integer. It does if that holds
// two _Float16 and then padding, and the second eightbyte is no more than one 4-byte value.
func (c classifier) widensHalves(t *ctype.Type) bool {
	var starts []int64
	for leaf := range c.Leaves(t) {
		low := leaf.Offset < 8
		if low && (leaf.Type.Kind() != ctype.KindFloat16 || leaf.Offset > 2) || leaf.Offset+leaf.Size > 12 || len(starts) == 64 {
			return false
		}
		starts = append(starts, leaf.Offset)
	}
	size := c.Size(t)
	return slices.Contains(starts, 0) && slices.Contains(starts, 2) && slices.Contains(starts, 8) && (size <= 12 || size == 16 && slices.Max(starts) == 8)
}

// sysvMiscountedRecord places a record after a long double result has become a hidden pointer. Clang
// still decides by a count that leaves that pointer out, and then gives each eightbyte what is really left.
func sysvMiscountedRecord(p *Plan, v *Value, facts *sysvFacts) {
	c := p.Convention
	if v.Size > 8 && p.intsClangCounts(v)+facts.ints > len(c.IntArgs) || p.used.Floats+facts.floats > len(c.FloatArgs) {
		v.Rule = sysvNoRoom
		p.push(v, 0, v.Size, facts.stackAlign, 8)
		return
	}
	v.Rule = sysvRule(v.Type, facts.ints, facts.floats)
	for i, class := range facts.classes[:2] {
		offset := int64(8 * i)
		size := min(8, v.Size-offset)
		switch {
		case class == sse:
			p.add(v, offset, size, c.FloatArgs[p.used.Floats])
			p.used.Floats++
		case class == integer && p.used.Ints < len(c.IntArgs):
			p.add(v, offset, size, c.IntArgs[p.used.Ints])
			p.used.Ints++
		case class == integer:
			if v.Rule = sysvMiscounted; v.Size <= 8 {
				v.Rule = sysvNoIntegers
			}
			p.push(v, offset, offset+size, 8, 8)
		}
	}
}

// intsClangCounts returns how many integer registers Clang believes are taken before v.
func (p *Plan) intsClangCounts(v *Value) int {
	if p.Result.Rule != sysvWindowsX87Result {
		return p.used.Ints
	}
	taken, all := 0, len(p.Convention.IntArgs)
	for i := 0; &p.Params[i] != v; i++ {
		earlier := &p.Params[i]
		ints := factsOf(p.Convention.Target, earlier.Type).ints
		if taken+ints <= all && (earlier.Rule != sysvNoRoom || earlier.Type.Kind().IsInteger()) {
			taken += ints
		}
	}
	return taken
}

// wasteSlot is what Clang does for a struct that has a flexible array and no size.
func (p *Plan) wasteSlot(v *Value, align, word int64) {
	p.push(v, 0, word, align, word)
	v.Pass, v.Pieces, v.Rule = None, nil, "It holds no data, but Clang gives it a stack slot because of its flexible array."
}
