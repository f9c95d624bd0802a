package cparse_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/cparse"
	"github.com/callframe-abi/callframe/ctype"
)

// A speller writes a type as a chain of typedefs of one step each, which no compiler can read in two ways.
type speller struct {
	strings.Builder
	count int
}

func (s *speller) typedef(format string, args ...any) string {
	s.count++
	name := fmt.Sprint("step", s.count)
	s.WriteString("typedef " + strings.Replace(fmt.Sprintf(format, args...), "@", name, 1) + ";\n")
	return name
}

func (s *speller) name(t *ctype.Type) string {
	switch name, _ := t.Typedef(); {
	case name != "":
	case t.Kind() == ctype.KindPointer:
		return s.typedef("%s *%s @", s.name(t.Elem()), t.Qualifiers())
	case t.Kind() == ctype.KindArray:
		return s.name(t.Decay())
	case t.Kind() == ctype.KindFunction:
		return s.function(t.Func())
	}
	return t.String()
}

func (s *speller) function(f *ctype.Func) string {
	bare := ctype.Func{Result: ctype.Opaque(s.name(f.Result), ""), Variadic: f.Variadic}
	for _, p := range f.Params {
		if t := p.Type; t.Kind() == ctype.KindArray && t.Elem().Kind() == ctype.KindArray {
			bare.Params = append(bare.Params, ctype.Param{Type: t})
		} else {
			bare.Params = append(bare.Params, ctype.Param{Type: ctype.Opaque(s.name(t), "")})
		}
	}
	attributes := f.Convention
	if n, ok := strings.CutPrefix(attributes, "regparm"); ok {
		attributes = "regparm(" + n + ")"
	} else if f.Regparm > 0 {
		attributes += fmt.Sprintf(", regparm(%d)", f.Regparm)
	}
	return s.typedef("__attribute__((%s)) %s", attributes, ctype.FuncOf(bare).Declare("@"))
}

// assertTypes returns C that compiles only if every function has the type that was read for it.
func assertTypes(t *testing.T, unit *cparse.Unit) string {
	t.Helper()
	var s speller
	for _, d := range unit.Errors {
		t.Error(d)
	}
	for _, f := range unit.Functions {
		switch {
		case f.Err != nil:
			t.Errorf("%s: %v", f.Name, f.Err)
		case f.Pointer:
			step := s.function(f.Type)
			fmt.Fprintf(&s, "_Static_assert(__builtin_types_compatible_p(__typeof__(%s), %s) || __builtin_types_compatible_p(__typeof__(%[1]s), %[2]s *), \"\");\n", f.Name, step)
		default:
			step := s.function(f.Type)
			fmt.Fprintf(&s, "_Static_assert(__builtin_types_compatible_p(__typeof__(&%s), %s *) || __builtin_has_attribute(%[1]s, noreturn) || __builtin_has_attribute(%[1]s, const), \"\");\n", f.Name, step)
		}
	}
	// GCC makes noreturn and const a part of the type.
	return "#ifdef __clang__\n#define __builtin_has_attribute(f, a) 0\n#endif\n" + s.String()
}

func TestConventionsBindAsCompilersBindThem(t *testing.T) {
	text := testdata(t, "conventions.h")
	gcc := target(t, linux32)
	for _, target := range []*abi.Target{gcc, gcc.Other()} {
		t.Run(string(target.Compiler), func(t *testing.T) {
			compile(t, compiler(t, target), text+assertTypes(t, parse(t, text, target, cparse.Options{})), "-fsyntax-only")
		})
	}
}
