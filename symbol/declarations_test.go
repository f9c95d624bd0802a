package symbol_test

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/callframe-abi/callframe/abi"
)

// prelude declares the types that random declarations use, for C and C++ alike.
const prelude = `
#ifndef __cplusplus
#define bool _Bool
typedef __WCHAR_TYPE__ wchar_t;
typedef unsigned short char16_t;
typedef unsigned int char32_t;
#endif
struct S { int a; };
struct Odd { char c[5]; };
struct Mixed { char c; double d; };
struct Later;
union U { short s; float f; };
enum E { e0, e1 };
enum Signed { minus = -1 };
typedef struct { long x, y; } Point, *PointPtr;
typedef union { int i; } Cell;
typedef enum { red } Colour;
typedef Point Alias;
typedef const char *Text;
typedef wchar_t Wide;
typedef float V4f __attribute__((vector_size(16)));
typedef double V2d __attribute__((vector_size(16)));
typedef long long V2l __attribute__((vector_size(16)));
typedef long long V1l __attribute__((vector_size(8)));
typedef short V8s __attribute__((vector_size(16)));
`

// A declaration is a random function, and the typedefs that come before it.
type declaration struct {
	name, typedefs, result, convention, params string
}

func (d *declaration) String() string {
	return fmt.Sprintf("%s%s %s %s(%s);\n", d.typedefs, d.result, attribute(d.convention), d.name, d.params)
}

func attribute(convention string) string {
	if convention == "" {
		return ""
	}
	return "__attribute__((" + convention + "))"
}

// A generator writes declarations as text, so that nothing under test has a hand in them.
type generator struct {
	*rand.Rand
	target   *abi.Target
	name     string
	typedefs strings.Builder
	earlier  []string // types worth repeating, as that is what both schemes compress
}

func randomDeclaration(target *abi.Target, index int) *declaration {
	g := generator{Rand: rand.New(rand.NewPCG(8, uint64(index))), target: target, name: fmt.Sprintf("fn%dx", index)}
	d := &declaration{name: g.name, result: g.result(0), params: g.params(0)}
	d.convention = g.convention(d.params, "thiscall")
	d.typedefs = g.typedefs.String()
	return d
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) convention(params string, more ...string) string {
	switch {
	case strings.HasSuffix(params, "..."):
	case g.target.Arch == abi.I386:
		return g.pick(append(more, "", "cdecl", "stdcall", "stdcall", "fastcall")...)
	case g.target.Arch == abi.AMD64 && g.target.OS == abi.Linux:
		return g.pick("", "", "stdcall", "ms_abi")
	case g.target.Arch == abi.AMD64:
		return g.pick("", "stdcall", "fastcall")
	}
	return ""
}

// typedef names a type. format has a place for the name.
func (g *generator) typedef(format string, args ...any) string {
	name := fmt.Sprintf("%s_%d", g.name, g.typedefs.Len())
	fmt.Fprintf(&g.typedefs, "typedef "+format+";\n", append([]any{name}, args...)...)
	return name
}

func (g *generator) qualified(t string) string {
	quals := g.pick("", "", "", "", " const", " const", " volatile", " const volatile")
	if strings.HasSuffix(t, "*") && g.IntN(8) == 0 && !strings.Contains(t, g.name) {
		quals += " __restrict"
	}
	return t + quals
}

func (g *generator) basic() string {
	switch n := g.IntN(20); {
	case n < 6:
		return g.pick("struct S", "struct Odd", "struct Mixed", "union U", "enum E", "enum Signed",
			"Point", "PointPtr", "Cell", "Colour", "Alias", "Text")
	case n == 6:
		return g.pick("float _Complex", "double _Complex", "wchar_t", "Wide", "char16_t", "char32_t")
	case n == 7 && g.target.Arch != abi.Epiphany:
		return g.pick("V4f", "V2d", "V2l", "V1l", "V8s")
	case n == 8 && g.target.Model.HasInt128:
		return g.pick("__int128", "unsigned __int128")
	}
	return g.pick("bool", "char", "signed char", "unsigned char", "short", "unsigned short", "int", "unsigned",
		"long", "unsigned long", "long long", "unsigned long long", "float", "double", "long double")
}

// value returns a type that a function may return.
func (g *generator) value(depth int) string {
	var t string
	switch n := g.IntN(12); {
	case n < 2 && len(g.earlier) > 0:
		return g.pick(g.earlier...)
	case n < 6 || depth > 3:
		t = g.basic()
	case n == 6:
		t = g.qualified(g.pick("void", "struct Later")) + " *"
	case n == 7:
		t = g.array(depth+1, true) + " *"
	case n == 8:
		t = g.function(depth+1) + " *"
	default:
		t = g.qualified(g.value(depth+1)) + " *"
	}
	g.earlier = append(g.earlier, t)
	return t
}

func (g *generator) array(depth int, open bool) string {
	length := g.pick("1", "2", "10", "11", "16", "171")
	if open && g.IntN(5) == 0 && g.target.Compiler == abi.Clang { // g++ 12 allows no such parameter
		length = ""
	}
	if depth < 3 && g.IntN(4) == 0 {
		return g.typedef("%[2]s %[1]s[%[3]s]", g.array(depth+1, false), length)
	}
	return g.typedef("%[2]s %[1]s[%[3]s]", g.qualified(g.value(depth+1)), length)
}

func (g *generator) function(depth int) string {
	result, params := g.result(depth+1), g.params(depth+1)
	return g.typedef("%[2]s (%[3]s %[1]s)(%[4]s)", result, attribute(g.convention(params)), params)
}

func (g *generator) result(depth int) string {
	if g.IntN(4) == 0 {
		return "void"
	}
	// In a typedef, so that a convention after it is plainly the function's.
	return g.typedef("%[2]s %[1]s", g.value(depth)+g.pick("", "", "", " const"))
}

func (g *generator) params(depth int) string {
	count := g.IntN(4)
	if depth == 0 {
		count = g.IntN(1 + g.IntN(20)) // past the ten that a digit can refer to
	}
	if count == 0 {
		return "void"
	}
	params := make([]string, count)
	for i := range params {
		switch g.IntN(12) {
		case 0:
			params[i] = g.array(depth+1, true)
		case 1:
			params[i] = g.function(depth + 1)
		default:
			params[i] = g.qualified(g.value(depth))
		}
	}
	return strings.Join(params, ", ") + g.pick("", "", "", "", "", ", ...")
}
