package verify

import (
	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/ctype"
	"github.com/callframe-abi/callframe/internal/siggen"
)

func on(p *abi.Plan, arch abi.Arch) bool { return p.Convention.Target.Arch == arch }

func onWindowsArm64(p *abi.Plan) bool {
	return on(p, abi.AArch64) && p.Convention.Target.OS == abi.Windows
}

func onAppleArm64(p *abi.Plan) bool {
	return on(p, abi.AArch64) && p.Convention.Target.OS == abi.Darwin
}

// holds reports whether t is, or has at any depth, a type of this kind.
func holds(t *ctype.Type, kind ctype.Kind) bool {
	if t.Kind() == ctype.KindArray || t.Kind() == ctype.KindComplex {
		return holds(t.Elem(), kind)
	}
	if r := t.Record(); r != nil {
		for _, f := range r.Fields {
			if holds(f.Type, kind) {
				return true
			}
		}
	}
	return t.Kind() == kind
}

// overrunsItsStruct reports whether v has a float, and a bit-field too wide to fit beside it as its whole type.
func overrunsItsStruct(m *ctype.Model, v *abi.Value) bool {
	var float, bitField int64
	for t := range (siggen.Signature{Func: ctype.Func{Result: v.Type}}).Types() {
		if t.Kind().IsFloat() {
			float = m.Size(t)
		}
		if r := t.Record(); r != nil {
			for _, f := range r.Fields {
				if f.Bits > 0 {
					bitField = min(8, m.Size(f.Type))
				}
			}
		}
	}
	return float > 0 && bitField > 0 && alignUp(int(float), int(bitField))+int(bitField) > int(v.Size)
}

func variadicAlignedTypedef(_ *abi.Plan, v *abi.Value) bool {
	return v.Variadic && v.Type.Alignment() != 0
}

func variadicTransparentUnion(p *abi.Plan, v *abi.Value) bool {
	return v.Variadic && on(p, abi.PowerPC) && v.Type.Record() != nil && v.Type.Record().Transparent
}

const (
	typedefText     = "va_arg goes by a typedef's alignment, and callers do not"
	transparentText = "callers pass a variadic transparent union as its first member, but va_arg expects a pointer"
)

// riscFaults are those of the CPUs other than x86.
var riscFaults = []fault{
	{abi.GCC, typedefText, variadicAlignedTypedef},
	{abi.Clang, typedefText, variadicAlignedTypedef},
	{abi.GCC, transparentText, variadicTransparentUnion},
	{abi.Clang, transparentText, variadicTransparentUnion},

	{abi.GCC, "a callee goes by the alignment of a scalar's typedef, and callers do not", func(p *abi.Plan, v *abi.Value) bool {
		return on(p, abi.Epiphany) && v.Type.Alignment() != 0 && !v.Type.Kind().IsRecord()
	}},
	{abi.GCC, "an under-aligned struct of one vector is copied with instructions that need alignment", func(p *abi.Plan, v *abi.Value) bool {
		return on(p, abi.PowerPC) && v.Size == 16 && v.Align < 16 && holds(v.Type, ctype.KindVector)
	}},
	{abi.GCC, "an over-aligned vector or record is moved as if the stack had its alignment", func(p *abi.Plan, v *abi.Value) bool {
		return on(p, abi.Arm) && v.Align > 8
	}},
	{abi.GCC, "va_arg starts a small packed struct of an __int128 bit-field at an even register, and callers do not", func(p *abi.Plan, v *abi.Value) bool {
		return on(p, abi.AArch64) && v.Variadic && v.Size <= 8 && (holds(v.Type, ctype.KindInt128) || holds(v.Type, ctype.KindUInt128))
	}},
	{abi.GCC, "callers leave the gap before an aligned empty struct, and va_arg does not", func(p *abi.Plan, v *abi.Value) bool {
		return (on(p, abi.Arm) || on(p, abi.RISCV64)) && v.Variadic && v.Size == 0 && v.Align >= 8
	}},
	{abi.Clang, "on the stack, callers align a packed struct of one 16-byte float or vector, and va_arg does not", func(p *abi.Plan, v *abi.Value) bool {
		return on(p, abi.AArch64) && p.Convention.Varargs == abi.SaveAreaVarargs && v.Variadic && v.Size == 16 && v.Align < 16 && v.Pieces[0].Reg == abi.NoReg
	}},
	{abi.Clang, "a bit-field beside a float is stored as its whole type, past the struct's end", func(p *abi.Plan, v *abi.Value) bool {
		return on(p, abi.RISCV64) && !v.Variadic && v.Pass == abi.Direct && overrunsItsStruct(p.Convention.Target.Model, v)
	}},
	{abi.Clang, "va_arg skips a struct that holds no data, to which callers give a register", func(p *abi.Plan, v *abi.Value) bool {
		return on(p, abi.RISCV64) && v.Variadic && !hasBytes(significant(p.Convention.Target.Model, v.Type))
	}},
	{abi.Clang, "va_arg takes one floating register for a long double, which fills two", func(p *abi.Plan, v *abi.Value) bool {
		return on(p, abi.PowerPC) && v.Variadic && v.Type.Kind() == ctype.KindLongDouble
	}},
	{abi.Clang, "va_arg aligns a struct's pointer on the stack as if it were the struct", func(p *abi.Plan, v *abi.Value) bool {
		return on(p, abi.PowerPC) && v.Variadic && v.Pass == abi.Indirect && v.Align > 4 && v.Pieces[0].Reg == abi.NoReg
	}},
	{abi.Clang, "va_arg looks for a vector in the integer registers, and callers put it on the stack", func(p *abi.Plan, v *abi.Value) bool {
		return on(p, abi.PowerPC) && v.Variadic && v.Type.Kind() == ctype.KindVector
	}},
	{abi.Clang, "va_arg can misread a _Float16 that callers have placed as it is", func(p *abi.Plan, v *abi.Value) bool {
		return onAppleArm64(p) && v.Variadic && v.Type.Kind() == ctype.KindFloat16
	}},
	{abi.Clang, "callers and va_arg align a struct of floats or vectors differently", func(p *abi.Plan, v *abi.Value) bool {
		return onAppleArm64(p) && v.Variadic && v.Pass == abi.Direct && v.Type.Kind().IsRecord() && (v.Align >= 16 || holds(v.Type, ctype.KindVector))
	}},
	{abi.Clang, "va_arg does not follow the pointer to a vector wider than 16 bytes", func(p *abi.Plan, v *abi.Value) bool {
		return (on(p, abi.PowerPC64) || onWindowsArm64(p)) && v.Variadic && v.Type.Kind() == ctype.KindVector && v.Size > 16
	}},
	{abi.Clang, "callers put a variadic vector in a vector register, where va_arg never looks", func(p *abi.Plan, v *abi.Value) bool {
		return onWindowsArm64(p) && v.Variadic && len(v.Pieces) > 0 && v.Pieces[0].Reg.Class() == abi.Vector
	}},
	{abi.Clang, "va_arg splits a 16-byte value between x7 and the stack, and callers do not", func(p *abi.Plan, v *abi.Value) bool {
		return onWindowsArm64(p) && v.Variadic && v.Size > 8 && v.Pass == abi.Direct && v.Pieces[0].Reg == abi.NoReg && v.Pieces[0].Stack == 0
	}},
	{abi.Clang, "va_arg does not skip the gap before a 16-aligned value", func(p *abi.Plan, v *abi.Value) bool {
		return onWindowsArm64(p) && v.Variadic && v.Pass == abi.Direct && v.Align >= 16
	}},
	{abi.Clang, "va_arg takes a slot for an empty struct, which callers do not pass", func(p *abi.Plan, v *abi.Value) bool {
		return onWindowsArm64(p) && v.Variadic && v.Pass == abi.None
	}},
}
