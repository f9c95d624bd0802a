package abi

import "strconv"

// Symbol returns the name in an object file of the C function that p describes: f, _f, _f@8 or @f@8.
func (p *Plan) Symbol(name string) string {
	c := p.Convention
	if c.Target.OS != Windows || c.countedPrefix == "" {
		return c.Target.SymbolPrefix + name
	}
	return c.countedPrefix + name + "@" + strconv.FormatInt(p.DeclaredBytes(), 10)
}

// DeclaredBytes returns the N of a name such as _f@N: the named parameters' sizes, each rounded up to a word.
// It counts arguments in registers and not the hidden pointer, so it is not always [Plan.CalleePops].
func (p *Plan) DeclaredBytes() int64 {
	var bytes int64
	for i := range p.Func.Params {
		bytes += alignUp(p.Params[i].Size, p.model().PointerSize)
	}
	return bytes
}
