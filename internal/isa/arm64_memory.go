package isa

func (a arm64) loadOrStore() {
	switch {
	case a.is("0.00110"):
		a.structures()
	case a.is("..001000"):
		a.exclusive()
	case a.is("..011.00"):
		size := 4 << a.field(30, 2)
		if !a.bit(26) {
			size = 4 << a.field(30, 1)
		}
		if a.field(30, 2) != 3 { // not prfm
			a.load(a.transferred(rd, size, 8), a.memory(Loc{}, int64(a.Addr)+4*a.signed(5, 19), size), a.bit(31))
		}
	case a.is("..101"):
		a.pair()
	case a.is("..111000..1") && a.field(10, 2) == 0: // atomic operations
		slot := a.memory(a.gprOrSP(rn, 8), 0, 1<<a.field(30, 2))
		a.load(a.gpr(rd, 8), slot, false)
		a.compute(slot, a.gpr(rm, slot.Size))
	case a.is("..111"):
		a.single()
	default:
		a.unknown(a.gpr(rd, 8))
	}
}

// transferred is the register that is loaded or stored.
func (a arm64) transferred(low, size, gprSize int) Loc {
	if a.bit(26) {
		return numbered("v", a.field(low, 5), max(size, 16))
	}
	return a.gpr(low, gprSize)
}

func (a arm64) load(reg, slot Loc, signed bool) { a.extend(reg, slot, signed && !a.bit(26)) }

// indexed is the slot of an access that may also move its base by offset.
func (a arm64) indexed(offset int64, size int, before, after bool) Loc {
	base := a.gprOrSP(rn, 8)
	if before || after {
		a.offset(base, base, offset)
	}
	if after {
		offset = 0
	}
	return a.memory(base, offset, size)
}

func (a arm64) pair() {
	size, mode := 4<<a.field(31, 1), a.field(23, 2)
	if a.bit(26) {
		size = 4 << a.field(30, 2)
	}
	slot := a.indexed(a.signed(15, 7)*int64(size), size, mode == 3, mode == 1)
	for i, low := range []int{rd, ra} {
		if a.bit(22) {
			a.load(a.transferred(low, size, 8), slot.part(i*size, size), a.bit(30))
		} else {
			a.copy(slot.part(i*size, size), a.transferred(low, size, 8))
		}
	}
}

func (a arm64) single() {
	scale, op := a.field(30, 2), a.field(22, 2)
	if a.bit(26) && op >= 2 {
		scale, op = 4, op-2
	}
	size := 1 << scale
	if size == 8 && op == 2 { // prfm
		return
	}
	var slot Loc
	switch {
	case a.bit(24):
		slot = a.indexed(int64(a.field(10, 12)*size), size, false, false)
	case a.bit(21):
		slot = a.indexed(0, size, false, false)
		slot.Mem.Index, slot.Mem.SignedIndex = a.gpr(rm, 4<<a.field(13, 1)), a.bit(15)
		slot.Mem.Scale = 1 << (scale * a.field(12, 1))
	default:
		slot = a.indexed(a.signed(12, 9), size, a.field(10, 2) == 3, a.field(10, 2) == 1)
	}
	const store, signedTo32 = 0, 3
	switch op {
	case store:
		a.copy(slot, a.transferred(rd, size, 8))
	case signedTo32:
		a.load(a.gpr(rd, 4), slot, true)
	default:
		a.load(a.transferred(rd, size, 8), slot, op > 1)
	}
}

// exclusive describes the ordered and exclusive accesses, and cas.
func (a arm64) exclusive() {
	slot := a.memory(a.gprOrSP(rn, 8), 0, 1<<a.field(30, 2))
	switch {
	case a.bit(21) && (a.bit(23) || !a.bit(31)):
		a.load(a.gpr(rm, 8), slot, false)
		a.define(slot)
	case a.bit(22):
		a.load(a.gpr(rd, 8), slot, false)
		if a.bit(21) {
			a.define(a.gpr(ra, 8))
		}
	default:
		a.copy(slot, a.gpr(rd, 8))
		if !a.bit(23) {
			a.define(a.gpr(rm, 8))
		}
	}
}

// structures describes ld1 to ld4 and st1 to st4.
func (a arm64) structures() {
	base, loads := a.gprOrSP(rn, 8), a.bit(22)
	count := map[int]int{0: 4, 2: 4, 4: 3, 6: 3, 7: 1, 8: 2, 10: 2}[a.field(12, 4)]
	size, lane, replicates := 8<<a.field(30, 1), 0, false
	if a.bit(24) {
		count = a.field(13, 1)<<1 | a.field(21, 1) + 1
		scale := a.field(14, 2)
		replicates = scale == 3
		switch {
		case replicates:
			scale = a.field(10, 2)
		case scale == 2:
			scale += a.field(10, 1)
		}
		size = 1 << scale
		lane = (a.field(30, 1)<<3 | a.field(10, 3)) &^ (size - 1)
	}
	for i := range count {
		reg, slot := numbered("v", (a.field(rd, 5)+i)%32, 16), a.memory(base, int64(i*size), size)
		switch {
		case replicates:
			a.compute(reg, slot)
		case !loads:
			a.copy(slot, reg.part(lane, size))
		case a.bit(24):
			a.copy(reg.part(lane, size), slot)
		default:
			a.extend(reg, slot, false)
		}
	}
	switch step := a.gpr(rm, 8); {
	case !a.bit(23):
	case step.Size == 0:
		a.offset(base, base, int64(count*size))
	default:
		a.flow(Carry, base, base, step)
	}
}
