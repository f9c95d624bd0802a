package abi

import (
	"fmt"

	"github.com/callframe-abi/callframe/ctype"
)

// Lisp holds what Clozure CL's convention has beyond a C one. Its [Convention.IntArgs]
// carry the last arguments, and the last of them (arg_z) the result.
type Lisp struct {
	// Count (nargs) holds the number of arguments as a fixnum, which is also their size in bytes.
	Count Reg
	// Function (fn) holds the running function. Its first instruction, and the one after each call, set it.
	Function Reg
	// Symbol (fname) holds the symbol being called.
	Symbol Reg
	// Untagged is the scratch register that may hold something other than a Lisp value.
	Untagged Reg
	// FixnumShift is how far left an integer is shifted.
	FixnumShift int64
	// Marker fills the two words that a caller reserves above its stack arguments.
	Marker int64
	// Nil is the value of a missing optional argument.
	Nil int64
	// ReturnTag is a return address modulo 8.
	ReturnTag int64
	// SymbolTag and FunctionTag are what a pointer adds to its object's address, which is aligned to two words.
	SymbolTag, FunctionTag int64
	// FunctionCell is the offset of a symbol's function from the tagged pointer to the symbol.
	FunctionCell int64
}

func lisp32(*Target) Convention {
	c := lispConvention(4, ebp, []Reg{esi, ebx})
	c.Lisp = &Lisp{
		Count: edx, Function: edi, Symbol: ecx, Untagged: eax,
		FixnumShift: 2, Marker: 0xEB, Nil: 0x13001, ReturnTag: 5, SymbolTag: 6, FunctionTag: 6, FunctionCell: 6,
	}
	c.uses = append(c.Lisp.uses(), use{esi, "arg_y: last argument but one"}, use{ebx, "arg_z: last argument and result"})
	return c
}

func lisp64(t *Target) Convention {
	c := lispConvention(8, rbp, []Reg{r8, rdi, rsi})
	c.Lisp = &Lisp{
		Count: rcx, Function: r13, Symbol: rbx, Untagged: rax,
		FixnumShift: 3, Marker: 0x52, Nil: 0x1300B, ReturnTag: 4, SymbolTag: 14, FunctionTag: 15, FunctionCell: 10,
	}
	c.uses = append(c.Lisp.uses(), use{r8, "arg_x: last argument but two"}, use{rdi, "arg_y: last argument but one"},
		use{rsi, "arg_z: last argument and result"}, use{rdx, "imm1: untagged scratch"})
	if t.OS == Darwin {
		c.Reserved, c.uses = []Reg{r11}, append(c.uses, use{r11, "thread context"})
	}
	return c
}

func (l *Lisp) uses() []use {
	return []use{
		{l.Count, "nargs: argument count, as a fixnum"}, {l.Function, "fn: the running function"},
		{l.Symbol, "fname: the symbol being called"}, {l.Untagged, "imm0: untagged scratch"},
	}
}

func lispConvention(word int64, fp Reg, args []Reg) Convention {
	return Convention{
		Name:    "lisp",
		Summary: "Clozure CL's: the last arguments go in registers and earlier ones are pushed left to right, with their count in nargs; the callee pops.",
		IntArgs: args, IntResults: args[len(args)-1:], Preserved: []Reg{fp},
		StackAlign: word, ArgumentBase: word, CalleeCleans: true,
		Frame: LispFrame, Varargs: CountedVarargs,
		rules: rules{result: lispResult, param: lispParam, finish: lispFinish},
	}
}

const (
	lispRegister    Rule = "The last arguments go in registers, the very last in arg_z."
	lispStack       Rule = "Earlier arguments are pushed left to right, so the first is highest."
	lispValueResult Rule = "The result comes back in arg_z."
	lispCount       Rule = "The caller gives the number of arguments, as a fixnum."
	lispMarker      Rule = "Two words above the stack arguments are reserved for the return address and the caller's frame pointer."
)

// lispPut places one tagged word. An integer becomes a fixnum; a pointer stands for any Lisp object.
func lispPut(p *Plan, v *Value, t *ctype.Type, piece Piece) error {
	word := p.model().PointerSize
	if v.Size > word || !t.Kind().IsInteger() && t.Kind() != ctype.KindPointer {
		return fmt.Errorf("%s is not a Lisp value: use an integer of up to %d bytes for a fixnum, or a pointer for a tagged object", t, word)
	}
	piece.Size = v.Size
	p.put(v, piece)
	if t.Kind().IsInteger() {
		v.convert(Fixnum, uint8(word))
	}
	return nil
}

func lispResult(p *Plan, v *Value, t *ctype.Type) error {
	v.Rule = lispValueResult
	return lispPut(p, v, t, Piece{Reg: p.Convention.IntResults[0]})
}

func lispParam(p *Plan, v *Value, t *ctype.Type) error {
	regs, word := p.Convention.IntArgs, p.model().PointerSize
	p.state.charged++
	after := len(p.Params) - p.state.charged
	if after < len(regs) {
		v.Rule = lispRegister
		p.used.Ints++
		return lispPut(p, v, t, Piece{Reg: regs[len(regs)-1-after]})
	}
	v.Rule = lispStack
	p.used.Stack += word
	return lispPut(p, v, t, Piece{Stack: word * int64(1+after-len(regs))})
}

func lispFinish(p *Plan) {
	lisp, word := p.Convention.Lisp, p.model().PointerSize
	p.Implicit = append(p.Implicit, Implicit{Kind: ArgumentCount, Reg: lisp.Count, Value: int64(len(p.Params)) << lisp.FixnumShift, Rule: lispCount})
	if p.StackBytes == 0 {
		return
	}
	for i := range int64(2) {
		p.Implicit = append(p.Implicit, Implicit{Kind: FrameMarker, Stack: p.used.Stack + i*word, Value: lisp.Marker, Rule: lispMarker})
	}
	p.StackBytes += 2 * word
}
