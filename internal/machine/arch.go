package machine

import (
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/callframe-abi/callframe/abi"
)

// Arch describes a CPU's registers. Names are full-width and lower-case, as in
// package abi. The general registers come first in Words, each at the number
// that encodes it in an instruction.
type Arch struct {
	CPU        abi.Arch
	WordSize   int
	Order      binary.ByteOrder
	Words      []string
	Vectors    []string
	VectorSize int
	SP, FP     int // indexes in Words; FP is the register that compilers use when they need one
	Link       int // index of the link register, or -1 where a call pushes its return address
	Flags      int // index of eflags, cr, nzcv or status
}

// Describe returns the registers of a CPU that a machine can run.
func Describe(cpu abi.Arch) *Arch {
	a := &Arch{CPU: cpu, WordSize: 4, Order: binary.LittleEndian}
	flags := "eflags"
	switch cpu {
	case abi.AMD64:
		a.WordSize = 8
		a.Words = []string{
			"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
			"r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", flags,
		}
		a.Vectors, a.VectorSize = numbered("xmm", 16), 16
	case abi.I386:
		a.Words = []string{"eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi", flags}
		a.Vectors, a.VectorSize = numbered("xmm", 8), 16
	case abi.PowerPC:
		a.Order, flags = binary.BigEndian, "cr"
		a.Words = append(numbered("r", 32), flags, "lr", "ctr", "xer")
		a.Vectors, a.VectorSize = numbered("f", 32), 8
	case abi.AArch64:
		a.WordSize, flags = 8, "nzcv"
		a.Words = append(numbered("x", 31), "sp", flags)
		a.Vectors, a.VectorSize = numbered("v", 32), 16
	case abi.Epiphany:
		flags = "status"
		a.Words = append(numbered("r", 64), flags)
	}
	a.SP, a.FP = a.WordIndex(cpu.SP().String()), a.WordIndex(cpu.FP().String())
	a.Link, a.Flags = a.WordIndex(cpu.LR().String()), a.WordIndex(flags)
	return a
}

// IsX86 reports whether the CPU is either x86.
func (a *Arch) IsX86() bool { return a.CPU == abi.AMD64 || a.CPU == abi.I386 }

// BigEndian reports whether the most significant byte of a value comes first in memory.
func (a *Arch) BigEndian() bool { return a.Order == binary.BigEndian }

// SPName names the stack pointer.
func (a *Arch) SPName() string { return a.Words[a.SP] }

// LinkName names the link register. It is empty where a call pushes its return address.
func (a *Arch) LinkName() string {
	if a.Link < 0 {
		return ""
	}
	return a.Words[a.Link]
}

// WordIndex returns the index in Words of the named register, or -1.
func (a *Arch) WordIndex(name string) int { return slices.Index(a.Words, name) }

// VectorIndex returns the index in Vectors of the named register, or -1.
func (a *Arch) VectorIndex(name string) int { return slices.Index(a.Vectors, name) }

// Uint decodes an unsigned integer of up to 8 bytes.
func (a *Arch) Uint(b []byte) uint64 {
	var n uint64
	for i := range b {
		if a.BigEndian() {
			n = n<<8 | uint64(b[i])
		} else {
			n |= uint64(b[i]) << (8 * i)
		}
	}
	return n
}

// ReadWord reads one word of the program's memory.
func ReadWord(m Machine, address uint64) (uint64, error) {
	var buf [8]byte
	word := buf[:m.Arch().WordSize]
	err := m.Read(address, word)
	return m.Arch().Uint(word), err
}

func numbered(prefix string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = prefix + strconv.Itoa(i)
	}
	return names
}
