package isa

import "strings"

func st(n int) Loc { return numbered("st", n, 10) }

// x87 describes the floating-point stack's instructions.
func (x *x86) x87() bool {
	op, operand := x.Op, x.arg(len(x.args)-1)
	switch {
	case oneOf(op, "emms fninit fnsave"):
		x.State = EmptyX87
	case oneOf(op, "frstor fldenv"):
		x.State = LoadX87
	case oneOf(op, "ffree ffreep"):
		x.State = FreeX87
		x.X87 = len("ffree") - len(op)
	case oneOf(op, "fnop fnclex fldcw fincstp fdecstp"):
	case oneOf(op, "fnstcw fnstsw fnstenv"):
		x.define(operand)
	case startsWith(op, "fld fild fbld"):
		x.X87 = 1
		x.convert(st(0), operand)
	case startsWith(op, "fst fist fbstp"):
		x.popIf(strings.HasSuffix(op, "p"))
		x.convert(x.afterPop(operand), st(0))
	case op == "fxch":
		x.copy(st(0), operand)
		x.copy(operand, st(0))
	case startsWith(op, "fcom fucom ficom ftst fxam"):
		x.X87 = len(strings.TrimRight(op, "p")) - len(op)
		if strings.Contains(op, "comi") {
			x.compute(x86Flags(), st(0), operand)
		}
	case startsWith(op, "fadd fsub fmul fdiv fiadd fisub fimul fidiv fcmov"):
		x.popIf(strings.HasSuffix(op, "p"))
		dst := st(0)
		if len(x.args) == 2 {
			dst = x.arg(0)
		}
		x.compute(x.afterPop(dst), dst, operand)
	case oneOf(op, "fabs fchs fsqrt fsin fcos frndint f2xm1"):
		x.compute(st(0), st(0))
	case oneOf(op, "fscale fprem fprem1 fpatan fyl2x fyl2xp1"):
		x.popIf(startsWith(op, "fpatan fyl2x"))
		x.compute(st(0), st(0), st(1))
	case oneOf(op, "fsincos fptan fxtract"):
		x.X87 = 1
		x.compute(st(0), st(0))
		x.compute(st(1), st(0))
	default:
		return false
	}
	return true
}

func (x *x86) popIf(pops bool) {
	if pops {
		x.X87 = -1
	}
}

// afterPop renames a destination as it is known once the instruction has popped.
func (x *x86) afterPop(dst Loc) Loc {
	if dst.Reg == "" {
		return dst
	}
	n := int(dst.Reg[2]-'0') + x.X87
	if n < 0 {
		return Loc{}
	}
	return st(n)
}

func (x *x86) convert(dst, src Loc) {
	if dst.Size == src.Size {
		x.copy(dst, src)
		return
	}
	x.compute(dst, src)
}
