package cparse_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/cparse"
	"github.com/callframe-abi/callframe/ctype"
)

// chain returns n lines, in each of which %[1]d is its number and %[2]d the one before.
func chain(n int, format string) string {
	var b strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&b, format+"\n", i, i-1)
	}
	return b.String()
}

func TestLimits(t *testing.T) {
	deep := func(s string) string { return strings.Repeat(s, 100_000) }
	includes := map[string]string{"self.h": `#include "self.h"`}
	for i := range 40 {
		includes[fmt.Sprint(i+1)] = strings.Repeat(fmt.Sprintf("#include \"%d\"\n", i), 2)
	}
	for _, tt := range []struct{ kind, text, want string }{
		{"size", strings.Repeat(" ", cparse.MaxInput+1), "larger than the limit of 64 MB"},
		{"a binary file", "\x7fELF\x00", "NUL byte"},
		{"parentheses", "int " + deep("("), "nests deeper"},
		{"stars", "int " + deep("*") + "p;", "more parts"},
		{"callbacks", "void f(" + deep("void g("), "nests deeper"},
		{"structs", deep("struct {"), "nests deeper"},
		{"typeof", deep("typeof("), "nests deeper"},
		{"operators", "int a[" + deep("-~") + "1];", "nests deeper"},
		{"conditions", "#if " + deep("1?1:"), "nests deeper"},
		{"dimensions", "typedef int a0;" + chain(300, "typedef a%[2]d a%[1]d[1];"), "more dimensions"},
		{"a pile of typeof", "int *a0;" + chain(300, "typeof(a%[2]d) *a%[1]d;"), "more parts"},
		{"searches", "struct s {" + chain(20_000, "int m%[1]d;") + "};" + deep("enum { A = offsetof(struct s, m20000) };"), "steps"},
		{"parameters", "void f(" + deep("int,") + "int);", "more parameters"},
		{"macros that double", chain(40, "#define m%d m%d m%[2]d") + "void f(void) { m40 }", "expands to more"},
		{"to nothing", "#define m0\n" + chain(40, "#define m%d m%d m%[2]d") + "m40", "expands to more"},
		{"a name that doubles", "#define a(x) x##x\n#define b(x) a(x)\n" + strings.Repeat("b(", 40) + "x" + strings.Repeat(")", 40), "expands to more"},
		{"a string that doubles", "#define a(x) #x\n#define b(x) a(x)\n" + strings.Repeat("b(", 40) + "x" + strings.Repeat(")", 40), "expands to more"},
		{"a long string, often", "#define m0 \"" + deep("x") + "\"\n" + chain(15, "#define m%d m%d m%[2]d") + "#define a(x) #x\n#define b(x) a(x)\nb(m15)", "expands to more"},
		{"many large macros", chain(15, "#define m%d m%d m%[2]d") + "void f(void) {" + deep("m15 "), "tokens in all"},
		{"nested arguments", "#define f(x) x\n" + strings.Repeat("f(", 300) + strings.Repeat(")", 300), "nest deeper"},
		{"a file in itself", `#include "self.h"`, "includes nest deeper"},
		{"includes that double", `#include "40"`, "more includes"},
		{"errors", deep("?;"), "more errors"},
		{"errors in functions", deep("int f(?);"), "more errors"},
	} {
		_, err := cparse.Parse(tt.text, target(t, linux64), cparse.Options{ReadFile: files(includes)})
		var d *cparse.Diagnostic
		if !errors.As(err, &d) || !strings.Contains(d.Message, tt.want) {
			t.Errorf("%s: got %v, want %s", tt.kind, err, tt.want)
		}
	}
}

// These would never end if a type cost more than its text.
func TestHugeTypes(t *testing.T) {
	target := target(t, linux64)
	doubling := func(n int) string {
		return "struct s0 { char c; };" + chain(n, "struct s%d { struct s%d a, b; };") + fmt.Sprintf("void f(struct s%d);", n)
	}
	for text, want := range map[string]int64{"struct s { int a[1000000000]; }; void f(struct s);": 4e9, doubling(40): 1 << 40} {
		if f := parse(t, text, target, cparse.Options{}).Functions[0]; f.Err != nil || target.Model.Size(f.Type.Params[0].Type) != want {
			t.Errorf("%.50s: %v, want a size of %d", text, f.Err, want)
		}
	}
	if f := parse(t, doubling(80), target, cparse.Options{}).Functions[0]; f.Err == nil || !strings.Contains(f.Err.Message, "too large") {
		t.Errorf("2^80 bytes: %v", f.Err)
	}
}

func addSeeds(f *testing.F) {
	for i, p := range pastes {
		f.Add(p.text, uint8(i))
	}
	for i, m := range mistakes {
		f.Add(m.text, uint8(i))
	}
	for _, name := range []string{"macros.h", "constants.h", "conventions.h"} {
		f.Add(testdata(f, name), uint8(4))
	}
	for line := range strings.Lines(testdata(f, "constants.txt")) {
		f.Add("struct nest { int y; }; char a["+line+"];", uint8(0))
	}
}

// FuzzParse checks that nothing panics, that every place reported is in the text, and that a function without an error can be used.
func FuzzParse(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		target := abi.Targets()[int(choice)%len(abi.Targets())]
		unit, err := cparse.Parse(text, target, cparse.Options{Preprocessed: choice > 200})
		if err != nil {
			return
		}
		for _, d := range append(unit.Errors, unit.Warnings...) {
			_ = d.Excerpt()
		}
		for _, fn := range unit.Functions {
			for _, span := range fn.ParamSpans {
				_ = text[span.Start:span.End]
			}
			if fn.Err == nil {
				_ = ctype.FuncOf(*fn.Type).Declare(fn.Name)
				_, _ = target.Lower(fn.Type) // it may refuse a convention
			}
		}
		unit.Select("")
		_, _ = unit.ParseTypes(text)
		_, _ = unit.ParseLocals(text)
	})
}

// FuzzPreprocess lets the text include itself, under every name.
func FuzzPreprocess(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		options := cparse.Options{Defines: []string{text[:min(int(choice), len(text))]}, ReadFile: func(string) (string, error) { return text, nil }}
		tokens, _ := cparse.Preprocess(text, abi.Targets()[0], options)
		for _, token := range tokens {
			if token == "" {
				t.Error("an empty token reached the parser")
			}
		}
	})
}
