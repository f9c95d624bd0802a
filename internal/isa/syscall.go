package isa

import (
	"slices"

	"github.com/callframe-abi/callframe/abi"
)

// A SystemCall is a request to Linux.
type SystemCall struct {
	Name string // empty unless it is one that assembly programs commonly make
	// Operands hold its number and then, if it has a name, its arguments.
	Operands []Loc
}

// linux gives the registers for a call's number and first arguments, and the numbers of commonCalls.
var linux = map[abi.Arch]struct {
	registers []string
	word      int
	numbers   [len(commonCalls)]uint64
}{
	abi.AMD64:   {[]string{"rax", "rdi", "rsi", "rdx"}, 8, [...]uint64{0, 1, 3, 60, 231}},
	abi.I386:    {[]string{"eax", "ebx", "ecx", "edx"}, 4, [...]uint64{3, 4, 6, 1, 252}},
	abi.PowerPC: {[]string{"r0", "r3", "r4", "r5"}, 4, [...]uint64{3, 4, 6, 1, 234}},
	abi.AArch64: {[]string{"x8", "x0", "x1", "x2"}, 8, [...]uint64{63, 64, 57, 93, 94}},
}

// commonCalls each take an int, and then perhaps some words.
var commonCalls = [...]struct {
	name  string
	words int
}{{"read", 2}, {"write", 2}, {"close", 0}, {"exit", 0}, {"exit_group", 0}}

// SystemCall describes what an instruction of the kind [Syscall] asks for, given the
// registers before it. It is the zero value where the kernel's interface is not known.
func (in *Inst) SystemCall(arch abi.Arch, reg func(name string) uint64) SystemCall {
	kernel, known := linux[arch]
	if !known || arch == abi.AMD64 && in.Op != "syscall" {
		return SystemCall{}
	}
	const intSize = 4
	call := SystemCall{Operands: []Loc{register(kernel.registers[0], intSize)}}
	if i := slices.Index(kernel.numbers[:], reg(kernel.registers[0])); i >= 0 {
		call.Name, call.Operands = commonCalls[i].name, append(call.Operands, register(kernel.registers[1], intSize))
		for _, name := range kernel.registers[2:][:commonCalls[i].words] {
			call.Operands = append(call.Operands, register(name, kernel.word))
		}
	}
	return call
}
