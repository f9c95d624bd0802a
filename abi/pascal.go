package abi

import "github.com/callframe-abi/callframe/ctype"

// pascal follows Free Pascal for i386, since no current C compiler implements the convention.
func pascal(t *Target) Convention {
	c := stdcall(t)
	c.Name, c.Summary = "pascal", "Everything goes on the stack, pushed left to right; the callee pops."
	c.countedPrefix, c.rules = "", rules{result: pascalResult, param: pascalParam, finish: pascalFinish}
	return c
}

const (
	pascalStack        Rule = "Arguments are pushed left to right, each rounded up to 4 bytes, so the first is highest."
	pascalAddress      Rule = "A record of more than 4 bytes is passed as its address, and the callee copies it."
	pascalMemoryResult Rule = "A record comes back through memory, and its address is pushed last."

	notePascal = "pascal follows Free Pascal. Clang accepts __pascal but emits cdecl, GCC ignores it, and Windows headers define PASCAL as __stdcall."
)

func pascalLacks(t *ctype.Type) bool {
	return t.Kind() == ctype.KindVector || t.Kind() == ctype.KindFloat16 || t.Kind() == ctype.KindFloat128
}

func pascalResult(p *Plan, v *Value, t *ctype.Type) error {
	switch {
	case pascalLacks(t):
		return notModelled("Pascal has no such type", t)
	case isComposite(t):
		v.Pass, v.Rule = Indirect, pascalMemoryResult
		p.push(v, 0, 4, 4, 4)
	default:
		i386ScalarResult(p, v, t)
	}
	return nil
}

func pascalParam(p *Plan, v *Value, t *ctype.Type) error {
	switch {
	case pascalLacks(t):
		return notModelled("Pascal has no such type", t)
	case v.Size == 0:
		v.omit()
	case isComposite(t) && v.Size > 4:
		v.Pass, v.Rule, v.CalleeCopies = Indirect, pascalAddress, true
		p.push(v, 0, 4, 4, 4)
	default:
		v.Rule = pascalStack
		p.push(v, 0, v.Size, 4, 4)
	}
	return nil
}

// pascalFinish turns the arguments, which were placed first-lowest, upside down.
func pascalFinish(p *Plan) {
	top := p.used.Stack
	for i := range p.Params {
		for j := range p.Params[i].Pieces {
			piece := &p.Params[i].Pieces[j]
			top -= alignUp(piece.Size, 4)
			piece.Stack = top
		}
	}
	p.note(notePascal)
}
