package symbol

import (
	"fmt"
	"strconv"
	"strings"
)

// Microsoft does not publish its scheme. The grammar in these files is what
// Clang writes for the MSVC targets, and the text is what llvm-undname prints.
//
//	symbol   = "?" name encoding
//	name     = part { scope } "@"                      innermost first
//	encoding = "0".."4" type qualifiers                a variable
//	         | access [this] convention result params  a function
//
// A digit in place of a name or a parameter repeats one of the first ten.

// An msSymbol is a Microsoft name, taken apart.
type msSymbol struct {
	name     string // qualified
	text     string // the whole declaration
	function *msFunc
	data     bool
	role     nameRole
}

// An msReader consumes a name. After a failure it has no input left, so that
// every loop ends, and what it returns is of no account.
type msReader struct {
	whole, rest string
	err         error
	depth       int
	seen        msMemory
	// bits is 32 or 64 once a pointer or a convention has shown which.
	bits int
	// printed counts all the text made so far, which back-references can make huge.
	printed int
	buffer  []byte
	types   []msType // a block from which nodes are cut, to spare allocations
}

// An msMemory holds what digits refer to. Each template's arguments have their own.
type msMemory struct {
	names     [10]string
	params    [10]*msType
	numNames  int
	numParams int
}

// read reads a whole name. It reuses r's buffers, so the types in the result last until the next call.
func (r *msReader) read(name string) (msSymbol, error) {
	*r = msReader{whole: name, rest: name, buffer: r.buffer, types: r.types[:0]}
	var s msSymbol
	if r.take(".") {
		s = r.typeDescriptor("`RTTI Type Descriptor Name'")
	} else {
		s = r.symbol()
	}
	if r.rest != "" {
		r.expected("the end of the name")
	}
	return s, r.err
}

func (r *msReader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.rest = ""
}

// expected fails at the next character.
func (r *msReader) expected(what string) {
	switch {
	case r.err != nil:
	case r.rest == "":
		r.fail(fmt.Errorf("the name is cut short: %s should follow", what))
	default:
		at := len(r.whole) - len(r.rest) + 1
		r.fail(fmt.Errorf("character %d is %q, where %s should be", at, r.rest[:1], what))
	}
}

// enter counts a level of nesting, and reports whether to go on. Call leave only if so.
func (r *msReader) enter() bool {
	if r.depth == maxDepth {
		r.fail(errTooDeep)
	}
	if r.err != nil {
		return false
	}
	r.depth++
	return true
}

func (r *msReader) leave() { r.depth-- }

// peek returns the next character, or 0 at the end.
func (r *msReader) peek() byte {
	if r.rest == "" {
		return 0
	}
	return r.rest[0]
}

func (r *msReader) take(prefix string) bool {
	if !strings.HasPrefix(r.rest, prefix) {
		return false
	}
	r.rest = r.rest[len(prefix):]
	return true
}

func (r *msReader) need(text string) {
	if !r.take(text) {
		r.expected(strconv.Quote(text))
	}
}

// takeRange consumes a character from first to last and returns its distance from first.
func (r *msReader) takeRange(first, last byte) (int, bool) {
	c := r.peek()
	if c < first || c > last {
		return 0, false
	}
	r.rest = r.rest[1:]
	return int(c - first), true
}

func (r *msReader) needRange(first, last byte, what string) int {
	n, ok := r.takeRange(first, last)
	if !ok {
		r.expected(what)
	}
	return n
}

// until consumes end if it is next, and reports whether a list goes on.
func (r *msReader) until(end string) bool {
	if r.rest == "" {
		r.need(end)
		return false
	}
	return !r.take(end)
}

// unsigned reads a number: a digit for 1 to 10, or hexadecimal in the letters A to P and then "@".
func (r *msReader) unsigned() uint64 {
	if digit, ok := r.takeRange('0', '9'); ok {
		return uint64(digit) + 1
	}
	var n uint64
	for r.until("@") {
		if n>>60 != 0 {
			r.expected("the end of a 64-bit number")
		}
		n = n<<4 | uint64(r.needRange('A', 'P', "a number"))
	}
	return n
}

func (r *msReader) signed() int64 {
	if r.take("?") {
		return -int64(r.unsigned())
	}
	return int64(r.unsigned())
}

// symbol reads a name from its "?". Names nest: a local variable's holds its function's.
func (r *msReader) symbol() msSymbol {
	if !r.enter() {
		return msSymbol{}
	}
	defer r.leave()
	r.need("?")
	if r.peek() == '?' {
		if s, ok := r.generated(); ok {
			return s
		}
	}
	return r.encoding(r.symbolName())
}

// encoding reads what follows a name.
func (r *msReader) encoding(name msName) msSymbol {
	if storage, ok := r.takeRange('0', '4'); ok && name.role == ordinaryName {
		return r.variable(name.text, storage)
	} else if ok {
		r.expected("the type of a member function")
	}
	if r.take("9") { // the C function around a static variable
		return msSymbol{name: name.text, text: `extern "C" ` + name.text}
	}
	return r.function(name)
}

func (r *msReader) variable(name string, storage int) msSymbol {
	t := r.anyType()
	if t.form == pointerForm {
		t.quals |= r.pointerModifiers()
		// What follows repeats the qualifiers, and the class, of what is pointed to.
		if t.class != "" {
			t.elem.quals |= r.memberQualifiers()
			r.typeName()
		} else {
			t.elem.quals |= r.qualifiers()
		}
	} else {
		t.quals |= r.qualifiers()
	}
	prefix := [...]string{"private: static ", "protected: static ", "public: static ", "", ""}[storage]
	return msSymbol{name: name, text: r.declare(prefix, t, name), data: true}
}

func (r *msReader) function(name msName) msSymbol {
	externC := ""
	if r.take("$$J0") {
		externC = `extern "C" `
	}
	prefix, adjustment, hasThis := r.access()
	t := r.functionType(hasThis)
	if name.role == conversionName {
		if t.function.result == nil {
			r.expected("the type that an operator converts to")
			return msSymbol{}
		}
		name.text += " " + r.declare("", t.function.result, "")
	}
	return msSymbol{
		name:     name.text,
		text:     r.declare(prefix+externC, t, name.text+adjustment),
		function: t.function,
		role:     name.role,
	}
}

// access reads what sort of function this is. The letters come in pairs, near
// and far, four pairs to each access level; thunks add how they move "this".
func (r *msReader) access() (prefix, adjustment string, hasThis bool) {
	levels := [...]string{"private: ", "protected: ", "public: "}
	if r.take("$") {
		wide := r.take("R")
		level := levels[r.needRange('0', '5', "a thunk's access level")/2]
		if wide {
			adjustment = fmt.Sprintf("`vtordispex{%d, %d, %d, %d}'",
				int32(r.signed()), int32(r.signed()), int32(r.signed()), uint32(r.signed()))
		} else {
			adjustment = fmt.Sprintf("`vtordisp{%d, %d}'", int32(r.signed()), uint32(r.signed()))
		}
		return "[thunk]: " + level + "virtual ", adjustment, true
	}
	pair := r.needRange('A', 'Z', "the kind of a function or variable") / 2
	if pair == 12 {
		return "", "", false
	}
	level := levels[pair/4]
	switch pair % 4 {
	case 0:
		return level, "", true
	case 1:
		return level + "static ", "", false
	case 2:
		return level + "virtual ", "", true
	}
	if pair/4 > 0 { // llvm-undname does not call a private one virtual
		level += "virtual "
	}
	return "[thunk]: " + level, fmt.Sprintf("`adjustor{%d}'", uint32(r.signed())), true
}
