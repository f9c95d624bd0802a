package epiphany

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
)

// Decode reads the instruction at the start of code. It reports false if the
// bytes are none that it knows, or too few.
func Decode(code []byte) (Inst, bool) {
	if len(code) < 2 {
		return Inst{}, false
	}
	word, length := uint32(binary.LittleEndian.Uint16(code)), uint8(2)
	const longOpcodes = 1<<0x8 | 1<<0x9 | 1<<0xb | 1<<0xc | 1<<0xd | 1<<0xf
	if longOpcodes>>(word&0xf)&1 != 0 {
		if len(code) < 4 {
			return Inst{}, false
		}
		word, length = binary.LittleEndian.Uint32(code), 4
	}
	for i := range forms {
		if in, ok := forms[i].decode(word, length); ok {
			return in, true
		}
	}
	return Inst{}, false
}

func (f *form) fixedBits(length uint8) uint32 {
	if length == 2 {
		return f.short
	}
	return f.long
}

// letters yields the fields of the form.
func (f *form) letters(yield func(byte) bool) {
	for _, text := range [...]string{f.mnemonic, f.operands} {
		for i := range len(text) {
			if isField(text[i]) && !yield(text[i]) {
				return
			}
		}
	}
}

func (f *form) decode(word uint32, length uint8) (Inst, bool) {
	fixed := f.fixedBits(length)
	if fixed == none || (word^fixed)&0xf != 0 {
		return Inst{}, false
	}
	in := Inst{Op: f.op, Len: length}
	for letter := range f.letters {
		in.set(letter, fields[letter].get(word, length))
		word &^= fields[letter].mask()
		if letter == 'P' && int(in.Rn) >= len(specialNames) {
			return Inst{}, false
		}
	}
	return in, word == fixed && in.Cond <= Always
}

// encode gives the bits of in at its length, and whether its operands fit them.
func (f *form) encode(in Inst) (uint32, bool) {
	word := f.fixedBits(in.Len)
	for letter := range f.letters {
		word |= fields[letter].put(in.get(letter))
	}
	if in.Len == 2 {
		word &= 0xffff
	}
	back, ok := f.decode(word, in.Len)
	return word, ok && back == in
}

// set stores the encoded value of a field.
func (in *Inst) set(letter byte, v int32) {
	switch letter {
	case 'D':
		in.Rd = uint8(v)
	case 'N', 'P':
		in.Rn = uint8(v)
	case 'M':
		in.Rm = uint8(v)
	case 'G':
		in.Subtract = v != 0
	case 'C':
		in.Cond = Cond(v)
	case 'Z':
		in.Size = 1 << v
	case 'T':
		in.Imm = 2 * v
	case 'O':
		in.Imm = v
		if v&offsetSign != 0 {
			in.Imm = offsetSign - v
		}
	default:
		in.Imm = v
	}
}

// get is the inverse of set.
func (in *Inst) get(letter byte) int32 {
	switch letter {
	case 'D':
		return int32(in.Rd)
	case 'N', 'P':
		return int32(in.Rn)
	case 'M':
		return int32(in.Rm)
	case 'G':
		return int32(bit(in.Subtract))
	case 'C':
		return int32(in.Cond)
	case 'Z':
		return int32(bits.TrailingZeros8(in.Size))
	case 'T':
		return in.Imm / 2
	case 'O':
		if in.Imm < 0 {
			return offsetSign - in.Imm
		}
	}
	return in.Imm
}

func bit(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

var sizeSuffixes = [...]string{"b", "h", "", "d"}

// Text gives the instruction, which lies at address, in GNU assembler syntax.
func (in Inst) Text(address uint32) string {
	if in.Op == Jr && in.Rn == LR {
		return "rts"
	}
	for i := range forms {
		if f := &forms[i]; f.op == in.Op {
			return strings.TrimSpace(in.fill(f.mnemonic+" "+f.operands, address))
		}
	}
	return "(bad)"
}

func (in Inst) fill(template string, address uint32) string {
	var text strings.Builder
	for _, c := range []byte(template) {
		switch c {
		case 'D', 'N', 'M':
			text.WriteString(registerName(in.get(c)))
		case 'P':
			text.WriteString(specialNames[in.Rn])
		case 'G':
			text.WriteString("-"[:in.get(c)])
		case 'C':
			text.WriteString(condNames[in.Cond])
		case 'Z':
			text.WriteString(sizeSuffixes[in.get(c)])
		case 'T':
			fmt.Fprintf(&text, "%#x", address+uint32(in.Imm))
		case 'X':
			fmt.Fprint(&text, in.Imm)
		case 'O', 'I', 'U', 'S':
			fmt.Fprintf(&text, "#%d", in.Imm)
		default:
			text.WriteByte(c)
		}
	}
	return text.String()
}

// registerAliases name r11 to r14.
var registerAliases = [...]string{"fp", "ip", "sp", "lr"}

func registerName(n int32) string {
	if FP <= n && n <= LR {
		return registerAliases[n-FP]
	}
	return "r" + strconv.Itoa(int(n))
}
