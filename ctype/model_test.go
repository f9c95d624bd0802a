package ctype_test

import (
	"strings"
	"testing"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/ctype"
)

func model(t *testing.T, target string) *ctype.Model {
	t.Helper()
	found, err := abi.Lookup(target)
	if err != nil {
		t.Fatal(err)
	}
	return found.Model
}

func holding(types ...*ctype.Type) *ctype.Type {
	var fields []ctype.Field
	for _, t := range types {
		fields = append(fields, ctype.Field{Name: "m", Type: t})
	}
	return ctype.StructOf("s", fields...)
}

func doubled(t *ctype.Type, times int) *ctype.Type {
	for range times {
		t = holding(t, t)
	}
	return t
}

func TestHugeTypesCostOnlyTheirText(t *testing.T) {
	m := model(t, "x86_64-linux-gnu")
	if got := m.Size(doubled(ctype.Char, 40)); got != 1<<40 {
		t.Errorf("a char doubled forty times has %d bytes", got)
	}
	padding := doubled(ctype.StructOf("", ctype.Field{Type: ctype.Char, BitField: true, Bits: 8}), 40)
	for leaf := range m.Leaves(holding(ctype.ArrayOf(padding, 100), ctype.Char)) {
		if leaf.Offset != 100<<40 {
			t.Fatalf("found a leaf in padding: %+v", leaf)
		}
	}
}

func TestMeasureRefuses(t *testing.T) {
	deep := ctype.Int
	for range ctype.MaxNesting + 1 {
		deep = holding(deep)
	}
	self := ctype.DeclareStruct("self")
	self.Define(ctype.Record{Fields: []ctype.Field{{Name: "again", Type: self}}})
	for _, tt := range []struct {
		target string
		typ    *ctype.Type
		want   string
	}{
		{"x86_64-linux-gnu", ctype.Void, "void has no size"},
		{"x86_64-linux-gnu", ctype.DeclareUnion("u"), "union u is declared but not defined"},
		{"x86_64-linux-gnu", self, "struct self is declared but not defined"},
		{"x86_64-linux-gnu", holding(ctype.Opaque("T", "T is unknown")), "T is unknown"},
		{"x86_64-linux-gnu", deep, "nested more than 1000 deep"},
		{"x86_64-linux-gnu", doubled(ctype.Char, 70), "too large"},
		{"x86_64-linux-gnu", ctype.ArrayOf(ctype.Long, 1<<61), "too large"},
		{"i686-linux-gnu", ctype.ArrayOf(ctype.Int, 1e9), "too large"},
		{"i686-linux-gnu", ctype.Int128, "has no type __int128"},
		{"x86_64-linux-gnu", ctype.VectorOf(ctype.Int, 3), "power of two"},
		{"x86_64-linux-gnu", holding(ctype.Int).Qualified(ctype.Atomic), "_Atomic"},
		{"x86_64-linux-gnu", ctype.StructOf("", ctype.Field{Name: "b", Type: ctype.Char, BitField: true, Bits: 9}), "9 bits"},
		{"x86_64-linux-gnu", ctype.StructOf("", ctype.Field{Type: ctype.Int, Bits: 3}), "BitField is not set"},
		{"x86_64-linux-gnu", ctype.StructOf("", ctype.Field{Type: ctype.Int, Align: 3}), "power of two, not 3"},
		{"x86_64-linux-gnu", ctype.Int.Aligned(24), "power of two, not 24"},
		{"x86_64-linux-gnu", ctype.DeclareStruct("").Define(ctype.Record{Pack: 6}), "power of two, not 6"},
		{"x86_64-linux-gnu", ctype.DeclareStruct("").Define(ctype.Record{Align: -8}), "power of two, not -8"},
		{"x86_64-linux-gnu", ctype.EnumOf("e", ctype.Float), "not as float"},
	} {
		if _, _, err := model(t, tt.target).Measure(tt.typ); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%s on %s: got error %v, want %q", tt.typ, tt.target, err, tt.want)
		}
	}
}

func TestSpelling(t *testing.T) {
	callback := ctype.FuncOf(ctype.Func{Params: []ctype.Param{{Name: "n", Type: ctype.Int}}, Convention: "stdcall"})
	for want, typ := range map[string]*ctype.Type{
		"char *const *x":             ctype.PointerTo(ctype.PointerTo(ctype.Char).Qualified(ctype.Const)),
		"int (*x)[3]":                ctype.PointerTo(ctype.ArrayOf(ctype.Int, 3)),
		"const int x[][2]":           ctype.ArrayOf(ctype.ArrayOf(ctype.Int, 2), ctype.Flexible).Qualified(ctype.Const),
		"void (__stdcall *x)(int n)": ctype.PointerTo(callback),
		"volatile cint x":            ctype.Int.Qualified(ctype.Const).Named("cint").Qualified(ctype.Volatile),
		"_Complex float x":           ctype.ComplexOf(ctype.Float),
		"long *x(void)":              ctype.FuncOf(ctype.Func{Result: ctype.PointerTo(ctype.Long)}),
	} {
		if got := typ.Declare("x"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// From GCC 12 with -msse2: a record that it takes for an 8-byte integer or a double is aligned as those are.
func TestI386RecordsThatActAsScalars(t *testing.T) {
	m := model(t, "i686-linux-gnu")
	vector := ctype.Field{Name: "v", Type: ctype.VectorOf(ctype.Int, 2)}
	double := ctype.Field{Name: "d", Type: ctype.Double}
	microsoft := func(fields ...ctype.Field) *ctype.Type {
		return ctype.DeclareStruct("").Define(ctype.Record{MSStruct: true, Fields: fields})
	}
	for i, tt := range []struct {
		typ  *ctype.Type
		want int64
	}{
		{ctype.UnionOf("", vector), 4},
		{ctype.StructOf("", vector), 8},
		{ctype.StructOf("", ctype.Field{Name: "none", Type: ctype.ArrayOf(ctype.Double, 0)}, vector), 8},
		{microsoft(double), 4},
		{microsoft(ctype.Field{Name: "d", Type: ctype.Double, Align: 2}), 4},
		{microsoft(double, ctype.Field{Name: "rest", Type: ctype.ArrayOf(ctype.Int, ctype.Flexible)}), 8},
		{ctype.DeclareStruct("").Define(ctype.Record{Pack: 8, Fields: []ctype.Field{{Name: "q", Type: ctype.Float128}}}), 8},
	} {
		if got := m.Align(tt.typ); got != tt.want {
			t.Errorf("row %d: aligned to %d, want %d", i, got, tt.want)
		}
	}
}
