package emit

import (
	"fmt"
	"slices"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/ctype"
	"github.com/callframe-abi/callframe/frame"
)

// Caller writes the caller's side of a call of the function callee, as the function name:
//
//	void name(struct { each argument; the result; } *call);
//
// It takes the arguments from the struct, and leaves the result there. It has the target's default convention.
// If it cannot, it writes nothing and says why.
func (u *Unit) Caller(name, callee string, p *abi.Plan) error {
	return u.attempt(func() error {
		var fields []ctype.Field
		for i := range p.Params {
			fields = append(fields, ctype.Field{Name: frame.ParamName(p, i), Type: p.Params[i].Type})
		}
		returns := p.Result.Type.Kind() != ctype.KindVoid
		if returns {
			fields = append(fields, ctype.Field{Name: "result", Type: p.Result.Type})
		}
		members, err := u.layOutCall(name, callee, p, fields)
		if err != nil {
			return err
		}
		f, base, err := u.enterCaller(name, p)
		if err != nil {
			return err
		}
		operands := make([]Operand, len(members))
		for i, offset := range members {
			operands[i] = Mem(base, offset).As(fields[i].Type).Named(fields[i].Name)
		}
		c := &call{f: f, plan: p, name: callee, args: operands[:len(p.Params)]}
		if p.Result.Pass == abi.Indirect {
			c.result = operands[len(p.Params)]
		}
		u.add("", "")
		if result := c.call(); p.Result.Pass == abi.Direct {
			if !p.Convention.Preserves(base) {
				base = p.Convention.Lisp.Symbol
				f.Move(Reg(base), f.Arg(0))
			}
			f.Move(Mem(base, members[len(p.Params)]).As(p.Result.Type), result)
		}
		u.add("", "")
		f.Return(Operand{})
		f.End()
		return nil
	})
}

// layOutCall returns the offsets of the struct's members, and shows the struct in a comment.
func (u *Unit) layOutCall(name, callee string, p *abi.Plan, fields []ctype.Field) (offsets []int64, err error) {
	layout, err := u.target.Model.Layout(ctype.StructOf("", fields...))
	if err != nil {
		return nil, err
	}
	u.Comment(fmt.Sprintf("Calls %s under %s, on %s.\nvoid %s(struct {", declaration(callee, p.Func), p.Convention.Name, u.target, name))
	for _, m := range layout.Members {
		u.Comment(fmt.Sprintf("    %-24s at %d", m.Type.Declare(m.Name)+";", m.Offset))
		offsets = append(offsets, m.Offset)
	}
	u.Comment("} *call);")
	return offsets, nil
}

// enterCaller starts the function with its pointer in a register that the callee preserves, if it preserves any.
func (u *Unit) enterCaller(name string, callee *abi.Plan) (*Function, abi.Reg, error) {
	own, err := u.target.Lower(&ctype.Func{Params: []ctype.Param{{Name: "call", Type: ctype.PointerTo(ctype.Void)}}})
	if err != nil {
		return nil, abi.NoReg, err
	}
	base, trimmed := own.Convention.Preserved[0], *callee
	if callee.Result.Pass == abi.Indirect {
		trimmed.Result.Pass = abi.Direct // it goes straight into the struct
	}
	fr, err := frame.Layout(own, frame.Needs{Saves: []abi.Reg{base}, Calls: []*abi.Plan{&trimmed}, Push: true, Home: !callee.Convention.Preserves(base)})
	if err != nil {
		return nil, abi.NoReg, err
	}
	f := u.Enter(name, fr)
	f.Move(Reg(base), f.Arg(0))
	return f, base, nil
}

// TailCaller writes the function name, with plan own, whose whole body is a tail call of callee.
// Each argument is the parameter of the same name and kind of type, or else an unclaimed one in the same position.
// Any other comes from a global variable called CALLEE_PARAMETER, which TailCaller defines.
// If it cannot, it writes nothing and says why.
func (u *Unit) TailCaller(name string, own *abi.Plan, callee string, p *abi.Plan) error {
	return u.attempt(func() error {
		fr, err := frame.Layout(own, frame.Needs{TailCalls: []*abi.Plan{p}, Push: true})
		if err != nil {
			return err
		}
		u.Comment(fmt.Sprintf("%s, under %s,\njumps to %s, under %s.", declaration(name, own.Func), own.Convention.Name, declaration(callee, p.Func), p.Convention.Name))
		f := u.Enter(name, fr)
		args := make([]Operand, len(p.Params))
		var missing []int
		for i := range args {
			if j := counterpart(own, p, i); j >= 0 {
				args[i] = f.Arg(j)
			} else {
				args[i], missing = Global(plain(callee)+"_"+plain(frame.ParamName(p, i))).As(p.Params[i].Type), append(missing, i)
			}
		}
		// A copy that this function was given lies in its caller's frame, and can be handed on once.
		if err := (&call{f: f, plan: p, name: callee, args: args, spend: true}).jump(); err != nil {
			return err
		}
		f.End()
		for _, i := range missing {
			v := &p.Params[i]
			u.add("", "")
			u.variable(u.symbol(args[i].name, nil), v.Size, max(v.Align, p.Convention.CopyAlign), v.Type.Declare(args[i].name))
		}
		return nil
	})
}

// counterpart returns the parameter of own that supplies argument i of callee, or -1.
func counterpart(own, callee *abi.Plan, i int) int {
	named := func(p *abi.Plan, like *abi.Value) int {
		return slices.IndexFunc(p.Params, func(v abi.Value) bool { return like.Name != "" && v.Name == like.Name && sameType(&v, like) })
	}
	if j := named(own, &callee.Params[i]); j >= 0 {
		return j
	}
	if i < len(own.Params) && sameType(&own.Params[i], &callee.Params[i]) && named(callee, &own.Params[i]) < 0 {
		return i
	}
	return -1
}

func sameType(a, b *abi.Value) bool { return a.Size == b.Size && a.Type.Kind() == b.Type.Kind() }
