package cparse

import "github.com/callframe-abi/callframe/ctype"

// locals reads one declaration in a function's body, and adds the variables that take room in its frame to p.fields.
func (p *parser) locals(names map[*symbol]bool) {
	var s specifiers
	p.specifiers(&s, inParams)
	for more := !s.defines || !p.is(';'); more; more = p.accept(',') {
		d := p.declarator(&s, inRecord)
		switch {
		case d.name.kind != tName:
			p.unexpected("the name of a variable")
		case names[d.name.sym]:
			p.fail(d.name.pos, "%s is declared twice", clip(d.name.text))
		case d.problem != "":
			p.fail(d.pos, "%s", d.problem)
		}
		names[d.name.sym] = true
		if p.accept('=') {
			d.typ = p.initialized(d.typ)
		}
		if s.typedef {
			d.name.sym.entity = &entity{typedef: true, value: value{typ: p.aliased(&d).Named(d.name.text)}}
		}
		if s.typedef || s.static || s.extern {
			continue
		}
		if d.typ.Kind() == ctype.KindArray && d.typ.Len() == ctype.Flexible {
			p.fail(d.name.pos, "the array %s needs a length", clip(d.name.text))
		}
		p.requireSize(d.typ, d.name.pos)
		p.addField(field{Name: d.name.text}, d.typ, &d.attributes)
	}
	if !p.is(tEnd) {
		p.expect(';', "';'")
	}
}

// initialized reads an initializer, and returns t with the length that a string gives it.
func (p *parser) initialized(t *ctype.Type) *ctype.Type {
	if t.Kind() == ctype.KindArray && t.Len() == ctype.Flexible && p.is(tString) {
		t = ctype.ArrayOf(t.Elem(), p.stringLiteral().typ.Len())
	}
	p.skipUntil(',', ';')
	return t
}

func (p *parser) requireSize(t *ctype.Type, at int32) {
	if d := p.unplaceable(t, at); d != nil {
		panic(failure{d})
	}
}
