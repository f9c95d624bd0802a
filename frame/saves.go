package frame

import (
	"slices"

	"github.com/callframe-abi/callframe/abi"
)

func (b *builder) save(r abi.Reg, offset, size int64) {
	s := Slot{Offset: offset, Size: size, Role: SavedRegister, Name: r.String(), Reg: r}
	switch {
	case r == b.conv.Target.Arch.LR():
		s.Role = ReturnAddress
	case r.Class() == abi.Condition:
		s.Name = "cr"
	}
	b.Saved, b.upper = append(b.Saved, s), append(b.upper, s)
}

func (b *builder) saveNext(r abi.Reg, size int64) { b.save(r, b.take(size, size), size) }

// savesOf returns the registers of one class that are to be saved.
func (b *builder) savesOf(class abi.RegClass) []abi.Reg {
	return slices.DeleteFunc(slices.Clone(b.saves), func(r abi.Reg) bool { return r.Class() != class })
}

// savePushed is x86's order: room for tail calls, the frame pointer, the other pushes, and then vector registers.
func (b *builder) savePushed() {
	for _, callee := range b.Needs.TailCalls {
		if shift, err := TailShift(b.Plan, callee); err == nil {
			b.TailRoom = max(b.TailRoom, -shift)
		}
	}
	if b.at = -b.TailRoom; b.TailRoom > 0 {
		b.upper = append(b.upper, Slot{Offset: b.at, Size: b.word, Role: ReturnAddress, Note: "a copy, for tail calls"})
		b.areas = append(b.areas, Slot{Offset: b.at, Size: b.TailRoom, Role: Reserved, Note: "room for a tail call's arguments"})
	}
	if b.FramePointer != abi.NoReg {
		b.saveNext(b.FramePointer, b.word)
		b.FPOffset = b.at
	}
	for _, r := range b.savesOf(abi.General) {
		if r != b.FramePointer {
			b.saveNext(r, b.word)
		}
	}
	for _, r := range b.savesOf(abi.Vector) {
		b.saveNext(r, b.conv.PreservedBytes)
		b.Align = max(b.Align, b.conv.PreservedBytes)
	}
	b.SaveSize = -b.at
}

// saveBackChained is PowerPC's order: the return address in the caller's frame,
// then floating registers, general ones and cr, with the highest numbers on top.
func (b *builder) saveBackChained() {
	if len(b.Needs.Calls) > 0 {
		b.save(b.conv.Target.Arch.LR(), b.word, b.word)
	}
	for _, r := range slices.Backward(b.savesOf(abi.Floating)) {
		b.saveNext(r, b.conv.PreservedBytes)
	}
	for _, r := range slices.Backward(b.savesOf(abi.General)) {
		b.saveNext(r, b.word)
	}
	if fields := b.savesOf(abi.Condition); len(fields) > 0 {
		b.saveNext(fields[0], b.word)
	}
	b.SaveSize = -b.at
}

// saveEpiphany starts in the caller's 8 bytes. A lone register goes at
// offset 0, where one store can save it and move the stack pointer too.
func (b *builder) saveEpiphany() {
	b.at = b.conv.ArgumentBase - int64(len(b.VarargSaves))*b.word
	regs := b.saves
	if len(b.Needs.Calls) > 0 {
		regs = append(regs, b.conv.Target.Arch.LR())
	}
	if len(regs) == 1 {
		b.at = min(b.at, b.word)
	}
	for _, r := range slices.Backward(regs) {
		b.saveNext(r, b.word)
	}
	b.SaveSize = max(0, -b.at)
}

// saveRecord is AArch64's order, from the bottom up: the frame record, general registers, then vector ones.
func (b *builder) saveRecord() {
	regs := b.saves
	if b.FramePointer != abi.NoReg {
		regs = slices.DeleteFunc(regs, func(r abi.Reg) bool { return r == b.FramePointer })
		regs = append([]abi.Reg{b.FramePointer, b.conv.Target.Arch.LR()}, regs...)
	}
	count := len(regs)
	if b.conv.Varargs == abi.SpilledVarargs {
		count += len(b.VarargSaves)
	}
	b.FPOffset = b.take(int64(count)*b.word, b.conv.StackAlign)
	for i, r := range regs {
		b.save(r, b.at+int64(i)*b.word, b.word)
	}
	b.SaveSize = -b.at
}

// saveLisp puts the link where the markers were, if there were any, so that argument i is always i words below it.
func (b *builder) saveLisp() {
	p, needs := b.Plan, b.Needs
	b.at, b.upper = b.word+p.StackBytes, nil
	b.upper = append(b.upper, Slot{Offset: b.take(b.word, b.word), Size: b.word, Role: ReturnAddress})
	b.saveNext(b.FramePointer, b.word)
	b.FPOffset, b.SaveSize = b.at, -b.at
	home := needs.Home || needs.Optional > 0 || p.Func.Variadic || len(needs.Locals)+len(needs.Calls)+len(needs.TailCalls) > 0
	for i := range p.Params {
		v := &p.Params[i]
		if v.Variadic || v.Pieces[0].Reg != abi.NoReg && !home {
			break
		}
		s := pieceSlot(p, v, v.Pieces[0], Argument, ParamName(p, i))
		s.Offset = b.take(b.word, b.word)
		if i >= len(p.Func.Params)-needs.Optional {
			s.Note = "NIL if missing"
		}
		b.Homes[i], b.upper = s, append(b.upper, s)
	}
	others := slices.DeleteFunc(b.saves, func(r abi.Reg) bool { return r == b.FramePointer })
	b.Saved = append(b.Saved, make([]Slot, len(others))...)
	for i, r := range others {
		b.add(&b.Saved[1+i], Slot{Size: b.word, Role: SavedRegister, Name: r.String(), Reg: r}, b.word)
	}
}

// placeFramePointer settles the styles in which it is set after the frame is allocated.
func (b *builder) placeFramePointer() {
	switch style := b.conv.Frame; {
	case b.FramePointer == abi.NoReg:
		b.FPOffset = 0
	case style == abi.BackChainFrame || style == abi.EpiphanyFrame:
		b.FPOffset = -b.Size
	case style == abi.PushedFrame && b.word == 8 && b.conv.Target.OS == abi.Windows:
		// Unwind data can describe only a multiple of 16, up to 240, above the stack pointer.
		b.FPOffset = min((b.Size-b.word)&^15, 128) - b.Size
	}
}

func (b *builder) countFromFramePointer() {
	for _, slots := range [][]Slot{b.Slots, b.Saved, b.Locals, b.Homes} {
		for i := range slots {
			b.rebaseOnFramePointer(&slots[i])
		}
	}
	b.rebaseOnFramePointer(&b.Copies)
	b.Size, b.SaveSize, b.FPOffset = b.Size+b.FPOffset, 0, 0
}

func (b *builder) rebaseOnFramePointer(s *Slot) {
	if s.Role != "" && s.Base == Entry {
		s.Base, s.Offset = FP, s.Offset-b.FPOffset
	}
}
