package ctype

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
