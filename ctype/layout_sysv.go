package ctype

import "slices"

// placeSystemV places a field as the System V ABIs do: a bit-field takes the
// next free bit, unless it would then cross a boundary of its own type.
func (b *builder) placeSystemV(f measured) {
	if !f.BitField {
		if b.model.Records == EpiphanyRecords && f.Type.kind == KindArray && f.align == 4 {
			f.align = 8
		}
		b.putWhole(f, b.gnuAlign(f))
		return
	}
	align := b.gnuAlign(f)
	switch {
	case f.Bits == 0: // ends the unit, however the record is packed
		align = max(f.align, f.Align)
		b.alignNext(align)
	case b.Pack != 0: // overrides the packed attribute
		align = b.capped(max(f.align, f.Align))
		b.alignDeclared(f)
	default:
		b.alignDeclared(f)
		if !b.isPacked(f) && b.next%(8*f.align)+int64(f.Bits) > 8*f.size {
			b.alignNext(f.align)
		}
	}
	if f.Name != "" || b.model.Records == ArmRecords {
		b.alignRecord(align)
	}
	b.put(f, b.next, align)
	b.next += int64(f.Bits)
}

// alignDeclared honours an aligned attribute on a bit-field.
func (b *builder) alignDeclared(f measured) {
	if f.Align != 0 {
		b.alignNext(b.capped(f.Align))
	}
}

// actsAsScalar reports whether GCC for i386 takes an 8-aligned record for a
// long long, a double or a complex double, and so aligns it to 4 as it does those.
func (m *Model) actsAsScalar(l *Layout) bool {
	if m.Align64 != 4 || m.Clang || l.Align != 8 || l.RequiredAlign != 0 {
		return false
	}
	for _, member := range l.Members {
		if t := member.Type.innermost(); !l.Union && m.Size(t) == l.Size {
			if t.record != nil {
				inner, _ := m.Layout(t) // measured already
				return inner.lowered || inner.Align < 8 && l.Size == 8 && m.isLoadable(t)
			}
			return t.kind != KindVector
		}
	}
	return l.Size == 8 && bool(allLoadable(m, l))
}

type loadable bool

// isLoadable reports whether t and all that is in it have the sizes of integers.
func (m *Model) isLoadable(t *Type) bool {
	switch size := m.Size(t); {
	case size&(size-1) != 0 || t.kind == KindArray && t.length == Flexible:
		return false
	case t.kind == KindVector: // only 3DNow! loads two floats
		return t.elem.kind.IsInteger()
	case t.kind == KindArray:
		return size == 0 || m.isLoadable(t.elem)
	case t.record == nil:
		return true
	}
	layout, _ := m.Layout(t) // measured already
	return bool(*Derive(m, layout, allLoadable))
}

func allLoadable(m *Model, l *Layout) loadable {
	return loadable(!slices.ContainsFunc(l.Members, func(member Member) bool { return !m.isLoadable(member.Type) }))
}
