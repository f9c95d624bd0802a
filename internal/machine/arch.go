package machine

import (
	"encoding/binary"
	"slices"
	"strconv"
)

// CPU is an instruction set that a machine can run.
type CPU uint8

// The CPUs.
const (
	AMD64 CPU = iota
	I386
	PowerPC
	ARM64
	Epiphany
)

// Arch describes a CPU's registers. Names are full-width and lower-case, as in
// package abi. The general registers come first in Words, each at the number
// that encodes it in an instruction.
type Arch struct {
	CPU        CPU
	WordSize   int
	Order      binary.ByteOrder
	Words      []string
	Vectors    []string
	VectorSize int
	SP, FP     int // indexes in Words; FP is the register that compilers use when they need one
	Link       int // index of the link register, or -1 where a call pushes its return address
	Flags      int // index of eflags, cr, nzcv or status
}

// Arch returns the description of the CPU.
func (c CPU) Arch() *Arch {
	a := &Arch{CPU: c, WordSize: 4, Order: binary.LittleEndian, Link: -1}
	switch c {
	case AMD64:
		a.WordSize, a.SP, a.FP, a.Flags = 8, 4, 5, 16
		a.Words = []string{
			"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
			"r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "eflags",
		}
		a.Vectors, a.VectorSize = numbered("xmm", 16), 16
	case I386:
		a.SP, a.FP, a.Flags = 4, 5, 8
		a.Words = []string{"eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi", "eflags"}
		a.Vectors, a.VectorSize = numbered("xmm", 8), 16
	case PowerPC:
		a.Order, a.SP, a.FP, a.Flags, a.Link = binary.BigEndian, 1, 31, 32, 33
		a.Words = append(numbered("r", 32), "cr", "lr", "ctr", "xer")
		a.Vectors, a.VectorSize = numbered("f", 32), 8
	case ARM64:
		a.WordSize, a.SP, a.FP, a.Link, a.Flags = 8, 31, 29, 30, 32
		a.Words = append(numbered("x", 31), "sp", "nzcv")
		a.Vectors, a.VectorSize = numbered("v", 32), 16
	case Epiphany:
		a.SP, a.FP, a.Link, a.Flags = 13, 11, 14, 64
		a.Words = append(numbered("r", 64), "status")
	}
	return a
}

// WordIndex returns the index in Words of the named register, or -1.
func (a *Arch) WordIndex(name string) int { return slices.Index(a.Words, name) }

// VectorIndex returns the index in Vectors of the named register, or -1.
func (a *Arch) VectorIndex(name string) int { return slices.Index(a.Vectors, name) }

// Uint decodes an unsigned integer of up to 8 bytes.
func (a *Arch) Uint(b []byte) uint64 {
	var n uint64
	for i := range b {
		if a.Order == binary.BigEndian {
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
