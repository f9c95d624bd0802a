package check

import (
	"slices"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/internal/isa"
)

// syscallOperands returns what a Linux system call depends on: its number and,
// for the read, write and exit that assembly programs mostly make, its arguments.
func (s step) syscallOperands() []isa.Loc {
	linux, ok := map[abi.Arch]struct {
		number, first, buffer, length string
		transfers, exits              []uint64
	}{
		abi.AMD64:   {"rax", "rdi", "rsi", "rdx", []uint64{0, 1}, []uint64{60, 231}},
		abi.I386:    {"eax", "ebx", "ecx", "edx", []uint64{3, 4}, []uint64{1, 252}},
		abi.PowerPC: {"r0", "r3", "r4", "r5", []uint64{3, 4}, []uint64{1, 234}},
		abi.AArch64: {"x8", "x0", "x1", "x2", []uint64{63, 64}, []uint64{93, 94}},
	}[s.arch.CPU]
	if !ok || s.arch.CPU == abi.AMD64 && s.Inst.Op != "syscall" {
		return nil
	}
	const intSize = 4
	operands := []isa.Loc{
		{Reg: linux.number, Size: intSize}, {Reg: linux.first, Size: intSize},
		{Reg: linux.buffer, Size: s.arch.WordSize}, {Reg: linux.length, Size: s.arch.WordSize},
	}
	switch number := s.wordBefore(linux.number); {
	case slices.Contains(linux.transfers, number):
		return operands
	case slices.Contains(linux.exits, number):
		return operands[:2]
	}
	return operands[:1]
}
