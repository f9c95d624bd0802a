package symbol

import (
	"fmt"
	"strings"
)

// generated reads the name of something that the compiler makes up and that
// has a grammar of its own, if one is next.
func (r *msReader) generated() (msSymbol, bool) {
	var s msSymbol
	switch {
	case r.take("?_7"):
		s = r.table("`vftable'")
	case r.take("?_8"):
		s = r.table("`vbtable'")
	case r.take("?_S"):
		s = r.table("`local vftable'")
	case r.take("?_R4"):
		s = r.table("`RTTI Complete Object Locator'")
	case r.take("?_R0"):
		s = r.typeDescriptor("`RTTI Type Descriptor'")
		r.need("@8")
	case r.take("?_R1"):
		s = r.classRecord(fmt.Sprintf("`RTTI Base Class Descriptor at (%d, %d, %d, %d)'",
			uint32(r.unsigned()), int32(r.signed()), uint32(r.unsigned()), uint32(r.unsigned())))
	case r.take("?_R2"):
		s = r.classRecord("`RTTI Base Class Array'")
	case r.take("?_R3"):
		s = r.classRecord("`RTTI Class Hierarchy Descriptor'")
	case r.take("?_9"):
		s = r.virtualCallThunk()
	case r.take("?_B"):
		s = r.guard("`local static guard'")
	case r.take("?__J"):
		s = r.guard("`local static thread guard'")
	case r.take("?__E"):
		s = r.initializer("`dynamic initializer for ")
	case r.take("?__F"):
		s = r.initializer("`dynamic atexit destructor for ")
	case r.take("?_C@_"):
		s = dataNamed(r.stringLiteral())
	case r.take("?@"): // the MD5 hash that replaces a very long name
		hash := "??@" + r.word() + "@"
		if r.take("??_R4@") {
			hash += "??_R4@"
		}
		s = msSymbol{name: hash, text: hash}
	default:
		return s, false
	}
	return s, true
}

func dataNamed(name string) msSymbol { return msSymbol{name: name, text: name, data: true} }

// within reads the scopes around something called name.
func (r *msReader) within(name string) string { return r.qualify(r.scopes([]string{name})) }

// table reads the name of a virtual table, with the path to the base class that it serves.
func (r *msReader) table(kind string) msSymbol {
	name := r.within(kind)
	r.needRange('6', '7', "a table's storage class")
	prefix := [...]string{"", "const ", "volatile ", "const volatile "}[r.qualifiers()]
	var bases []string
	for r.until("@") {
		bases = append(bases, r.typeName())
	}
	p := r.printer()
	p.add(prefix, name)
	separator := "{for `"
	for _, base := range bases {
		p.add(separator, base)
		separator = "'s `"
	}
	if len(bases) > 0 {
		p.add("'}")
	}
	return msSymbol{name: name, text: r.finish(p), data: true}
}

func (r *msReader) typeDescriptor(kind string) msSymbol {
	return dataNamed(r.declare("", r.resultType(), kind))
}

func (r *msReader) classRecord(kind string) msSymbol {
	name := r.within(kind)
	r.need("8")
	return dataNamed(name)
}

func (r *msReader) virtualCallThunk() msSymbol {
	name := r.within("`vcall'")
	r.need("$B")
	name += fmt.Sprintf("{%d, {flat}}", r.unsigned())
	r.need("A")
	return msSymbol{name: name, text: "[thunk]: " + r.convention().keyword + " " + name}
}

func (r *msReader) guard(kind string) msSymbol {
	name := r.within(kind)
	if !r.take("4IA") {
		r.need("5")
	}
	if r.rest != "" {
		if index := r.unsigned(); index != 0 {
			name += fmt.Sprintf("{%d}", index)
		}
	}
	return dataNamed(name)
}

// initializer reads the name of a function that constructs or destroys a
// variable, which is given by its name or, for a static member, by its whole symbol.
func (r *msReader) initializer(kind string) msSymbol {
	if strings.HasPrefix(r.rest, "?$") || r.peek() != '?' {
		return r.function(msName{text: kind + "'" + r.symbolName().text + "''"})
	}
	variable := r.symbol()
	r.need("@@")
	return r.function(msName{text: kind + "`" + variable.text + "''"})
}

// stringLiteral reads a literal's size, its checksum and its first bytes.
func (r *msReader) stringLiteral() string {
	wide := r.needRange('0', '1', "a string's character type") == 1
	size := r.unsigned()
	r.word()
	var data []byte
	for r.until("@") {
		data = append(data, r.literalByte())
	}
	whole := uint64(len(data)) == size
	width, prefix := 2, "L"
	if !wide {
		width = characterWidth(data, size)
		prefix = [...]string{1: "", 2: "u", 4: "U"}[width]
	}
	if len(data) == 0 || uint64(len(data)) > size || len(data)%width != 0 {
		r.expected("a string of the stated size")
		return ""
	}
	if whole {
		data = data[:len(data)-width] // the terminator
	}
	text := append([]byte(prefix), '"')
	for ; len(data) > 0; data = data[width:] {
		var c uint32
		for i, b := range data[:width] {
			if wide { // only wchar_t has its high byte first
				i = width - 1 - i
			}
			c |= uint32(b) << (8 * i)
		}
		text = appendEscaped(text, c)
	}
	if whole {
		return string(text) + `"`
	}
	return string(text) + `"...`
}

func (r *msReader) literalByte() byte {
	if !r.take("?") {
		return byte(r.needRange(0, 0xff, "a character"))
	}
	if r.take("$") {
		return byte(r.needRange('A', 'P', "a byte")<<4 | r.needRange('A', 'P', "a byte"))
	}
	if n, ok := r.takeRange('a', 'z'); ok {
		return 0xe1 + byte(n)
	}
	if n, ok := r.takeRange('A', 'Z'); ok {
		return 0xc1 + byte(n)
	}
	return ",/\\:. \n\t'-"[r.needRange('0', '9', "an escaped character")]
}

// characterWidth tells strings of char, char16_t and char32_t apart, which
// the name does not: by the terminator, or else by how many bytes are zero.
func characterWidth(data []byte, size uint64) int {
	text := string(data)
	if uint64(len(data)) == size {
		switch {
		case size%4 == 0 && strings.HasSuffix(text, "\x00\x00\x00\x00"):
			return 4
		case size%2 == 0 && strings.HasSuffix(text, "\x00\x00"):
			return 2
		}
		return 1
	}
	switch zeros := strings.Count(text, "\x00"); {
	case size%4 == 0 && zeros >= 2*len(data)/3:
		return 4
	case size%2 == 0 && zeros >= len(data)/3:
		return 2
	}
	return 1
}

func appendEscaped(text []byte, c uint32) []byte {
	const special, letters = "\x00\a\b\f\n\r\t\v'\"\\", `0abfnrtv'"\`
	if i := strings.IndexByte(special, byte(c)); i >= 0 && c < 0x80 {
		return append(text, '\\', letters[i])
	}
	if c >= ' ' && c <= '~' {
		return append(text, byte(c))
	}
	digits := fmt.Sprintf("%X", c)
	return append(text, `\x`+strings.Repeat("0", len(digits)%2)+digits...)
}
