package siggen_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/cparse"
	"github.com/callframe-abi/callframe/ctype"
	"github.com/callframe-abi/callframe/internal/siggen"
)

func lookup(t *testing.T, name string) *abi.Target {
	t.Helper()
	target, err := abi.Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	return target
}

func text(s siggen.Signature) string { return s.Source("f") + " // " + s.VarargsText() }

func corpus(o siggen.Options, seed uint64, count int) []string {
	texts := make([]string, count)
	for i := range texts {
		texts[i] = text(siggen.Generate(o, seed, i))
	}
	return texts
}

func TestSeedsRepeatAndShareNothing(t *testing.T) {
	o := siggen.Options{Model: lookup(t, "x86_64-linux-gnu").Model}
	first := corpus(o, 1, 300)
	if !slices.Equal(first, corpus(o, 1, 300)) {
		t.Error("one seed gave two sequences")
	}
	for _, source := range corpus(o, 2, 300) {
		if len(source) > 80 && slices.Contains(first, source) { // "void f(void)" may well repeat
			t.Errorf("seeds 1 and 2 share\n%s", source)
		}
	}
}

func TestFeaturesAreReachedAndCanBeLeftOut(t *testing.T) {
	model := lookup(t, "x86_64-linux-gnu").Model
	all := strings.Join(corpus(siggen.Options{Model: model}, 1, 1000), "\n")
	plain := strings.Join(corpus(siggen.Options{Model: model, Omit: ^siggen.Features(0)}, 1, 1000), "\n")
	for _, spelling := range []string{
		"_Bool", "enum ", "long double", "_Complex", "__int128", "_Float16", "_Float128", "vector_size(4)", "vector_size(8)",
		"vector_size(16)", "vector_size(32)", "union ", "transparent_union", "a : 1", " : 0", "{ }", "[]", "[0]",
		"packed", "#pragma pack", "aligned(32)", "typedef struct", "ms_struct", "...",
	} {
		if !strings.Contains(all, spelling) {
			t.Errorf("no signature has %q", spelling)
		}
		if strings.Contains(plain, spelling) {
			t.Errorf("%q appears though every feature is left out", spelling)
		}
	}
}

func TestRegistersRunOutPartWayThroughAValue(t *testing.T) {
	for _, name := range []string{"arm-linux-gnueabihf", "riscv64-linux-gnu", "powerpc64le-linux-gnu", "epiphany-elf"} {
		target, split := lookup(t, name), 0
		for i := range 1000 {
			s := siggen.Generate(siggen.Options{Model: target.Model}, 1, i)
			if plan, err := target.Lower(&s.Func, s.Varargs...); err == nil && slices.ContainsFunc(plan.Params, isSplit) {
				split++
			}
		}
		if split < 5 {
			t.Errorf("%s: only %d of 1000 signatures split a value between registers and the stack", name, split)
		}
	}
}

func isSplit(v abi.Value) bool {
	return len(v.Pieces) > 1 && v.Pieces[0].Reg != abi.NoReg && v.Pieces[len(v.Pieces)-1].Reg == abi.NoReg
}

func parse(t *testing.T, target *abi.Target, source string) siggen.Signature {
	t.Helper()
	unit, err := cparse.Parse(source, target, cparse.Options{})
	if err != nil || len(unit.Functions) != 1 || unit.Functions[0].Err != nil {
		t.Fatalf("%s\ndoes not declare one function: %v", source, err)
	}
	return siggen.Signature{Func: *unit.Functions[0].Type}.Standalone(target.Model, "")
}

func TestStandaloneNeedsNoHeader(t *testing.T) {
	got := parse(t, lookup(t, "i686-linux-gnu"), `
		typedef struct node { const struct node *next; union { int n; float x; }; unsigned : 0; enum { A } kind : 2; } node_t;
		const node_t __stdcall find(node_t start, int (*match)(node_t *), char name[]);`).Source("f")
	want := `union S1 { int a; float b; };
enum E2 { E2_A = 1 };
struct S3 { void *a; union S1 b; unsigned int : 0; enum E2 d : 2; };
struct S3 __attribute__((stdcall)) f(struct S3 p0, void *p1, void *p2);`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestShrinkingKeepsOnlyWhatMatters(t *testing.T) {
	target := lookup(t, "x86_64-linux-gnu")
	s := parse(t, target, `
		struct in { char c[9]; long double x; } __attribute__((aligned(32)));
		union out { int n : 3; struct in i[2]; };
		double f(int, union out, void *, ...);`)
	matters := func(s siggen.Signature) bool { return strings.Contains(s.Definitions(), "long double") }
	for {
		candidates := s.Simpler(target.Model)
		i := slices.IndexFunc(candidates, matters)
		if i < 0 {
			break
		}
		s = candidates[i]
	}
	if got, want := s.Source("f"), "struct S1 { long double a; };\nvoid f(struct S1 p0);"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	for _, c := range s.Simpler(target.Model) {
		if c.Func.Result.Kind() != ctype.KindVoid {
			t.Errorf("%s is no simpler", text(c))
		}
	}
}
