// Package epiphany is an assembler, a disassembler and a simulator for
// Adapteva's Epiphany, all driven by one instruction table.
//
// [Load] reads an executable and [Assemble] makes one from text. [New] readies
// either to run.
package epiphany

// An Op is an operation, apart from its condition, access size and length.
type Op uint8

// The operations. The zero Op is no instruction.
const (
	_ Op = iota

	Branch // to its own address + Imm, if Cond holds
	Bl     // lr = the next instruction; to its own address + Imm
	Jr     // to Rn; rts is jr lr
	Jalr   // lr = the next instruction; to Rn

	// Loads zero-extend. An access of 8 bytes uses Rd and Rd+1.
	Ldr          // Rd = [Rn + Imm*Size]
	LdrPost      // Rd = [Rn]; Rn += Imm*Size
	LdrIndex     // Rd = [Rn ± Rm]
	LdrIndexPost // Rd = [Rn]; Rn = Rn ± Rm
	Str          // as Ldr
	StrPost      // as LdrPost
	StrIndex     // as LdrIndex
	StrIndexPost // as LdrIndexPost

	Mov    // Rd = Rn, if Cond holds
	MovImm // Rd = Imm
	Movt   // the upper half of Rd = Imm
	Movts  // special register Rn = Rd
	Movfs  // Rd = special register Rn

	// These set Z, N, C and V.
	Add // Rd = Rn + Rm
	Sub
	And
	Orr
	Eor
	Lsl
	Lsr
	Asr
	AddImm // Rd = Rn + Imm
	SubImm
	LslImm
	LsrImm
	AsrImm
	Bitr // Rd = the bits of Rn reversed

	// These set BZ and BN. CONFIG can make the first five work on integers.
	Fadd // Rd = Rn + Rm
	Fsub
	Fmul
	Fmadd // Rd += Rn * Rm
	Fmsub
	Float // Rd = Rn converted
	Fix
	Fabs

	Nop
	Gie
	Gid
	Bkpt
	Trap // Imm says which service

	opCount
)

// A Cond is the condition of a branch or a move.
type Cond uint8

// Always is the condition of a plain b or mov.
const Always Cond = 14

var condNames = [Always + 1]string{
	"eq", "ne", "gtu", "gteu", "lteu", "ltu", "gt", "gte", "lt", "lte", "beq", "bne", "blt", "blte", "",
}

// The registers with a fixed use, and the special registers that have an effect.
const (
	FP = 11
	SP = 13
	LR = 14

	Config = 0
	Status = 1
)

var specialNames = [...]string{
	"config", "status", "pc", "debug", "iab", "lc", "ls", "le", "iret",
	"imask", "ilat", "ilatst", "ilatcl", "ipend", "ctimer0", "ctimer1",
}

// An Inst is a decoded instruction. Fields that its Op does not use are zero.
type Inst struct {
	Imm        int32
	Op         Op
	Len        uint8 // 2 or 4
	Rd, Rn, Rm uint8
	Cond       Cond
	Size       uint8 // of a load or store, in bytes
	Subtract   bool  // the index Rm is subtracted
}

// A form is one way to write an operation, and its two encodings. In the
// mnemonic and the operands a capital letter stands for a field.
type form struct {
	op                 Op
	mnemonic, operands string
	short, long        uint32 // the bits outside the fields, or none
}

const none = ^uint32(0)

// forms is the instruction set. The decoder takes the first row that matches,
// so a later row with the same bits is a spelling that only the assembler knows.
var forms = [...]form{
	{Bl, "bl", "T", 0x00f0, 0x000000f8},
	{Branch, "bC", "T", 0x0000, 0x00000008},
	{Jr, "jr", "N", 0x0142, 0x0002014f},
	{Jalr, "jalr", "N", 0x0152, 0x0002015f},

	{Ldr, "ldrZ", "D,[N,O]", 0x0004, 0x0000000c},
	{LdrPost, "ldrZ", "D,[N],O", none, 0x0200000c},
	{LdrIndex, "ldrZ", "D,[N,GM]", 0x0001, 0x00000009},
	{LdrIndexPost, "ldrZ", "D,[N],GM", 0x0005, 0x0000000d},
	{Str, "strZ", "D,[N,O]", 0x0014, 0x0000001c},
	{StrPost, "strZ", "D,[N],O", none, 0x0200001c},
	{StrIndex, "strZ", "D,[N,GM]", 0x0011, 0x00000019},
	{StrIndexPost, "strZ", "D,[N],GM", 0x0015, 0x0000001d},

	{Mov, "movC", "D,N", 0x0002, 0x0002000f},
	{MovImm, "mov", "D,U", 0x0003, 0x0002000b},
	{Movt, "movt", "D,U", none, 0x1002000b},
	{Movts, "movts", "P,D", 0x0102, 0x0002010f},
	{Movfs, "movfs", "D,P", 0x0112, 0x0002011f},

	{Eor, "eor", "D,N,M", 0x000a, 0x000a000f},
	{Add, "add", "D,N,M", 0x001a, 0x000a001f},
	{Lsl, "lsl", "D,N,M", 0x002a, 0x000a002f},
	{Sub, "sub", "D,N,M", 0x003a, 0x000a003f},
	{Lsr, "lsr", "D,N,M", 0x004a, 0x000a004f},
	{And, "and", "D,N,M", 0x005a, 0x000a005f},
	{Asr, "asr", "D,N,M", 0x006a, 0x000a006f},
	{Orr, "orr", "D,N,M", 0x007a, 0x000a007f},
	{AddImm, "add", "D,N,I", 0x0013, 0x0000001b},
	{SubImm, "sub", "D,N,I", 0x0033, 0x0000003b},
	{LsrImm, "lsr", "D,N,S", 0x0006, 0x0006000f},
	{LslImm, "lsl", "D,N,S", 0x0016, 0x0006001f},
	{AsrImm, "asr", "D,N,S", 0x000e, 0x000e000f},
	{Bitr, "bitr", "D,N", 0x001e, 0x000e001f},

	{Fadd, "fadd", "D,N,M", 0x0007, 0x0007000f},
	{Fsub, "fsub", "D,N,M", 0x0017, 0x0007001f},
	{Fmul, "fmul", "D,N,M", 0x0027, 0x0007002f},
	{Fmadd, "fmadd", "D,N,M", 0x0037, 0x0007003f},
	{Fmsub, "fmsub", "D,N,M", 0x0047, 0x0007004f},
	{Float, "float", "D,N", 0x0057, 0x0007005f},
	{Fix, "fix", "D,N", 0x0067, 0x0007006f},
	{Fabs, "fabs", "D,N", none, 0x0007007f}, // the GNU assembler never makes the short one
	{Fabs, "fabs", "D,N", 0x0077, none},

	{Nop, "nop", "", 0x01a2, none},
	{Gie, "gie", "", 0x0192, none},
	{Gid, "gid", "", 0x0392, none},
	{Bkpt, "bkpt", "", 0x01c2, none},
	{Trap, "trap", "X", 0x03e2, none},

	{Ldr, "ldrZ", "D,[N]", 0x0004, 0x0000000c},
	{Str, "strZ", "D,[N]", 0x0014, 0x0000001c},
	{Fadd, "iadd", "D,N,M", 0x0007, 0x0007000f},
	{Fsub, "isub", "D,N,M", 0x0017, 0x0007001f},
	{Fmul, "imul", "D,N,M", 0x0027, 0x0007002f},
	{Fmadd, "imadd", "D,N,M", 0x0037, 0x0007003f},
	{Fmsub, "imsub", "D,N,M", 0x0047, 0x0007004f},
}

// A span is some adjacent bits of an instruction.
type span struct{ shift, width uint8 }

func (s span) mask() uint32          { return (1<<s.width - 1) << s.shift }
func (s span) get(word uint32) int32 { return int32(word & s.mask() >> s.shift) }
func (s span) put(v int32) uint32    { return uint32(v) << s.shift & s.mask() }

// A field is a number whose low bits are in the first halfword, and whose high
// bits only the long encoding has.
type field struct {
	low, high span
	signed    bool
}

var fields = ['Z' + 1]field{
	'D': {low: span{13, 3}, high: span{29, 3}},               // rd
	'N': {low: span{10, 3}, high: span{26, 3}},               // rn
	'P': {low: span{10, 3}, high: span{26, 3}},               // special register
	'M': {low: span{7, 3}, high: span{23, 3}},                // rm
	'G': {high: span{20, 1}},                                 // rm is subtracted
	'O': {low: span{7, 3}, high: span{16, 9}},                // displacement: a magnitude, and offsetSign
	'I': {low: span{7, 3}, high: span{16, 8}, signed: true},  // addend
	'U': {low: span{5, 8}, high: span{20, 8}},                // half of a constant
	'T': {low: span{8, 8}, high: span{16, 16}, signed: true}, // distance in halfwords
	'S': {low: span{5, 5}},                                   // shift count
	'X': {low: span{10, 6}},                                  // trap number
	'C': {low: span{4, 4}},                                   // condition
	'Z': {low: span{5, 2}},                                   // log2 of the access size
}

const offsetSign = 1 << 11

func isField(c byte) bool { return 'A' <= c && c <= 'Z' }

func (f field) mask() uint32 { return f.low.mask() | f.high.mask() }

func (f field) get(word uint32, length uint8) int32 {
	v, width := f.low.get(word), f.low.width
	if length == 4 {
		v |= f.high.get(word) << width
		width += f.high.width
	}
	if f.signed {
		return v << (32 - width) >> (32 - width)
	}
	return v
}

func (f field) put(v int32) uint32 { return f.low.put(v) | f.high.put(v>>f.low.width) }
