package machine

import "github.com/callframe-abi/callframe/abi"

// stride returns the addresses at which one step from pc can end, for the
// instructions that qemu cannot step, and nil for all others. It runs one
// instruction too many after a system call, reports a trap as a finished step,
// and forgets a reservation at every stop, so that a loop around a
// store-conditional would never end.
func (q *emulated) stride(pc uint64) []uint64 {
	ends, known := q.strides[pc]
	if !known {
		ends = q.findStride(pc)
		q.strides[pc] = ends
	}
	return ends
}

// An encoding matches the instructions whose bits under mask are bits.
type encoding struct{ mask, bits uint32 }

func (e encoding) matches(word uint32) bool { return word&e.mask == e.bits }

func (q *emulated) findStride(pc uint64) []uint64 {
	var code [4]byte
	if q.Read(pc, code[:]) != nil {
		return nil // stepping will fault
	}
	word := q.arch.Order.Uint32(code[:])
	switch q.arch.CPU {
	case abi.PowerPC:
		sc, trap, lwarx := encoding{0xfc000003, 0x44000002}, encoding{0xffffffff, 0x7fe00008}, encoding{0xfc0007fe, 0x7c000028}
		if sc.matches(word) || trap.matches(word) {
			return []uint64{pc + 4}
		}
		if lwarx.matches(word) {
			return q.reservationEnds(pc, encoding{0xfc0007ff, 0x7c00012d}, func(word uint32) (int64, bool) {
				return int64(int16(word &^ 3)), word>>26 == 16 // bc
			})
		}
	case abi.AArch64:
		exception, loadExclusive := encoding{0xff000000, 0xd4000000}, encoding{0x3fc00000, 0x08400000}
		if exception.matches(word) {
			return []uint64{pc + 4}
		}
		if loadExclusive.matches(word) {
			return q.reservationEnds(pc, encoding{0x3fc00000, 0x08000000}, func(word uint32) (int64, bool) {
				return int64(int32(word<<8) >> 13 << 2), word>>24 == 0x54 || word>>25&0x3f == 0x1a // b.cond, cbz, cbnz
			})
		}
	default:
		switch {
		case code[0] == 0xcc: // int3
			return []uint64{pc + 2} // never reached: the trap comes first
		case code[0] == 0x0f && code[1] == 0x05, code[0] == 0xcd: // syscall, int
			return []uint64{pc + 2}
		}
	}
	return nil
}

// reservationEnds returns the ways out of the code from a load-reserved at pc to its store.
func (q *emulated) reservationEnds(pc uint64, store encoding, branch func(uint32) (int64, bool)) []uint64 {
	const longest = 16 * 4
	var ends []uint64
	var code [4]byte
	for at := pc + 4; at < pc+longest && q.Read(at, code[:]) == nil; at += 4 {
		word := q.arch.Order.Uint32(code[:])
		if store.matches(word) {
			return append(ends, at+4)
		}
		if distance, ok := branch(word); ok {
			ends = append(ends, at+uint64(distance))
		}
	}
	return nil
}
