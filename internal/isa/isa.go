// Package isa says what a machine instruction does: which bytes of which
// registers and memory it reads and writes, how each result depends on its
// sources, and where control goes next.
//
// Registers go by their full-width lower-case names:
//
//	x86-64    rax … r15, xmm0 … xmm31 (64 bytes: ymm and zmm too), mm0, k0, flags
//	i386      eax … edi, xmm0 … xmm7, mm0, k0, flags
//	PowerPC   r0 … r31, f0 … f31, v0 … v31, cr0 … cr7, lr, ctr, xer
//	AArch64   x0 … x30, sp, v0 … v31, flags
//	Epiphany  r0 … r63 (r13 is SP, r14 the link register), flags
//
// The x87 registers are st0 … st7, counted from the top of that stack before
// the instruction for a source, and after it for a destination.
package isa

import (
	"errors"
	"fmt"

	"github.com/callframe-abi/callframe/abi"
)

// MaxLen is the length in bytes of the longest instruction that can be decoded.
const MaxLen = 15

// A Kind says where control goes after an instruction.
type Kind uint8

// The kinds of instruction.
const (
	Plain   Kind = iota // to the next instruction
	Jump                // elsewhere, leaving no return address
	Call                // elsewhere, leaving a return address; call/pop and bcl are calls to the next instruction
	Return              // ret, blr, rts
	Syscall             // into the kernel or simulator, and back
	Trap                // nowhere: ud2, int3, hlt, brk
)

// An Inst is one decoded instruction.
type Inst struct {
	Addr uint64
	Len  int
	Op   string // the mnemonic in lower case, with no size suffix or prefix: "push", "stwu"
	Text string // in GNU assembler syntax

	Kind        Kind
	Conditional bool   // control may go to the next instruction instead
	Target      uint64 // of a direct jump or call
	Via         *Loc   // where an indirect jump or call, or a return, finds its target
	Pops        int    // N of x86's ret N

	// Flows are the writes. They happen at once: each reads the state before
	// the instruction. Where two destinations overlap, the later one wins.
	Flows []Flow
	// Tests are what decides whether a conditional branch is taken.
	Tests []Loc

	// Repeat names the count register of an x86 rep instruction. Flows describe
	// one round, and no round runs when the count is zero.
	Repeat string
	// X87 is the number of values pushed on the x87 stack, less those popped.
	X87   int
	State State
	// Unknown marks an instruction of no known family. Its flows set the
	// likely destination to a constant, and it reads nothing.
	Unknown bool
}

// Next is the address of the instruction that follows in memory.
func (in *Inst) Next() uint64 { return in.Addr + uint64(in.Len) }

// A State is a change to x86 state that the conventions have a rule about.
type State uint8

// The changes of state.
const (
	NoChange       State = iota
	SetDirection         // std
	ClearDirection       // cld
	LoadFlags            // popf, which may do either
	UseMMX               // fills the x87 stack
	EmptyX87             // emms, fninit, fnsave
	FreeX87              // ffree: one register is emptied without a pop
	LoadX87              // frstor, fldenv, fxrstor: any depth may follow
)

// A Loc is Size bytes of a register or of memory.
//
// In a register, Off counts from the least significant byte: ah is
// {Reg: "rax", Off: 1, Size: 1}. A register of flags has a byte for each flag
// that is followed apart: x86 has the carry (0) and the others (1), and a
// PowerPC cr field has lt, gt, eq and so.
type Loc struct {
	Reg  string   // empty for memory
	Mem  *Address // nil for a register
	Off  int      // for memory, added to the address
	Size int
}

// An Address is Base + Index*Scale + Disp. One relative to the program
// counter is given as a plain Disp.
type Address struct {
	Base, Index Loc // Size is 0 where there is none
	SignedIndex bool
	Scale       int64 // negative where the index is subtracted
	Disp        int64
	// Opaque marks an address that these fields do not determine: one in the fs
	// or gs segment, or a vector of addresses.
	Opaque bool
	Size   int // of the address itself, in bytes
}

// Eval computes the address from the registers before the instruction.
func (a *Address) Eval(reg func(name string) uint64) uint64 {
	sum := uint64(a.Disp)
	if a.Base.Size > 0 {
		sum += reg(a.Base.Reg)
	}
	if a.Index.Size > 0 {
		spare := 64 - 8*a.Index.Size
		index := reg(a.Index.Reg) << spare
		if a.SignedIndex {
			index = uint64(int64(index) >> spare)
		} else {
			index >>= spare
		}
		sum += index * uint64(a.Scale)
	}
	if a.Size == 4 {
		return uint64(uint32(sum))
	}
	return sum
}

// A Flow is one write, and what it depends on.
type Flow struct {
	Op  Op
	Dst Loc
	Src []Loc

	Value int64   // for Const, the value if Exact; for Offset, what is added; for Test, a mask
	Exact bool    // Const only
	Shift int     // for And, Or, Xor and Carry: how many bits left the last source is first shifted
	Lane  int     // for Lanes, the size of one
	Bits  []int16 // for Move: the source of each bit of Dst
}

// An Op says how a flow's destination depends on its sources. Bytes and bits
// are counted from the least significant.
type Op uint8

// The ways of depending.
const (
	Const   Op = iota // on nothing: an immediate, a zeroing idiom, a cleared upper half
	Copy              // equal to Src[0], which has the same size
	Offset            // Src[0] + Value: how SP and frame pointers move
	Move              // bit i is bit Bits[i] of the sources end to end, or constant if that is negative
	And               // bit by bit, but a zero in one source decides
	Or                // bit by bit, but a one in one source decides
	Xor               // bit by bit
	Carry             // each bit on those at or below it: add, subtract, multiply
	Lanes             // each lane on the same lane of each source
	Select            // one of Src[0] and Src[1], chosen by the rest
	Test              // on the bits that are set in both sources, or in the only one and in Value
	Shuffle           // each byte is some byte of a source, or constant
	Compute           // all of it on all of the sources
)

// ErrUndecodable is wrapped by the error for bytes that are no instruction.
var ErrUndecodable = errors.New("not an instruction")

// Decode describes the instruction at the start of code, which lies at addr.
// Give it MaxLen bytes where memory has that many. It allocates freely, so
// keep the result for the next visit to addr.
func Decode(arch abi.Arch, code []byte, addr uint64) (*Inst, error) {
	b := builder{Inst: Inst{Addr: addr}, word: 4}
	if arch == abi.AMD64 || arch == abi.AArch64 {
		b.word = 8
	}
	ok := false
	switch arch {
	case abi.AMD64, abi.I386:
		ok = decodeX86(&b, code)
	case abi.PowerPC:
		ok = decodePPC(&b, code)
	case abi.AArch64:
		ok = decodeARM64(&b, code)
	case abi.Epiphany:
		ok = decodeEpiphany(&b, code)
	}
	if !ok {
		return nil, fmt.Errorf("%#x: % x: %w", addr, code[:min(len(code), 8)], ErrUndecodable)
	}
	return &b.Inst, nil
}
