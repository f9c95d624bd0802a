package program

import (
	"context"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/ctype"
)

// declarations are the prototypes in the C sources and headers. They say more
// than DWARF, in which GCC leaves out conventions and Clang declarations.
type declarations struct {
	assumed    *abi.Convention // of assembly functions that declare none
	prototypes map[declared]*ctype.Func
	plans      map[*ctype.Func]*abi.Plan
}

// declared names a function. Only a static one has a unit.
type declared struct{ unit, name string }

func (p *Program) readDeclarations(context.Context, Options, []*input) error {
	return nil
}

// Declare gives a function's prototype.
func (p *Program) Declare(name string, prototype *ctype.Func) {
	p.prototypes[declared{name: name}] = prototype
}

// Prototype returns the prototype of the function with a name, or nil.
func (p *Program) Prototype(name string) *ctype.Func { return p.prototype(p.Function(name), name) }

func (p *Program) prototype(f *Function, name string) *ctype.Func {
	if f != nil && !f.Global {
		if prototype := p.prototypes[declared{f.Unit, name}]; prototype != nil {
			return prototype
		}
		return f.Signature
	}
	if prototype := p.prototypes[declared{name: name}]; prototype != nil || f == nil {
		return prototype
	}
	return f.Signature
}

// Plan returns the plan of a call, with no variadic arguments, of the function
// with a name. It is nil if there is no prototype, or none that can be lowered.
func (p *Program) Plan(name string) *abi.Plan { return p.PlanOf(p.Function(name), name) }

// PlanOf is Plan for a function that has been found already. It takes nil for
// one that only a library has.
func (p *Program) PlanOf(f *Function, name string, varargs ...*ctype.Type) *abi.Plan {
	prototype := p.prototype(f, name)
	if prototype == nil {
		return nil
	}
	plan, known := p.plans[prototype]
	if known && len(varargs) == 0 {
		return plan
	}
	plan = new(abi.Plan)
	if p.fallback(f).Lower(plan, prototype, varargs...) != nil {
		plan = nil
	}
	if len(varargs) == 0 {
		p.plans[prototype] = plan
	}
	return plan
}

// Convention returns the convention of the function with a name.
func (p *Program) Convention(name string) *abi.Convention {
	return p.ConventionOf(p.Function(name), name)
}

// ConventionOf is to Convention as PlanOf is to Plan.
func (p *Program) ConventionOf(f *Function, name string) *abi.Convention {
	if plan := p.PlanOf(f, name); plan != nil {
		return plan.Convention
	}
	return p.fallback(f)
}

// fallback is the convention of a function that declares none. The C library calls main.
func (p *Program) fallback(f *Function) *abi.Convention {
	if f != nil && f.User && f.Assembly && f.Name != "main" && f.Start != p.Entry {
		return p.assumed
	}
	return p.Target.Conventions()[0]
}
