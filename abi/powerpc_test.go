package abi_test

import "testing"

func TestPowerPC(t *testing.T) {
	both := []placement{
		{"a pair starts at an odd register", "long long f(int, long long, int);", "r3, r5 r6, r7 -> r3 r4"},
		{"r10 stays unused", "void f(" + sevenInts + "long long, int);", "r3, r4, r5, r6, r7, r8, r9, stack+8, stack+16"},
		{"a char ends its word", "void f(" + sevenInts + "int, char);", "r3, r4, r5, r6, r7, r8, r9, r10, stack+11"},
		{"every struct goes by pointer", "struct s { char a; }; struct s f(struct s);", "*r4 -> *r3"},
		{"only an unnamed vector is on the stack", "typedef int v __attribute__((vector_size(16))); void f(v, ...); // v", "v2, stack+16"},
		{"a long double takes two registers", "long double f(float, long double);", "f1, f2 f3 -> f1 f2"},
	}
	checkPlacements(t, "powerpc-linux-gnu gcc", append(both,
		placement{"a complex value takes integer registers", "_Complex float f(_Complex double);", "r3 r4 r5 r6 -> r3 r4"}))
	checkPlacements(t, "powerpc-linux-gnu clang", append(both,
		placement{"a complex value goes by pointer", "_Complex float f(_Complex double);", "*r4 -> *r3"}))
}

func TestPowerPCFloatFlagWithAVector(t *testing.T) {
	for target, want := range map[string]int64{"powerpc-linux-gnu gcc": 0, "powerpc-linux-gnu clang": 1} {
		plan, err := lower(t, target, "typedef float v __attribute__((vector_size(16))); void f(v, ...);")
		if err != nil || plan.Implicit[0].Value != want {
			t.Errorf("%s: want CR bit 6 = %d, but got %+v, %v", target, want, plan, err)
		}
	}
}

func TestELFv2(t *testing.T) {
	const aligned = "struct s { int a; }; typedef struct s t __attribute__((aligned(16))); void f(int, t);"
	both := []placement{
		{"a float keeps its doubleword", "float f(int, double, int);", "r3, f1, r5 -> f1"},
		{"like floats take a register each", "struct s { float a[3]; }; struct s f(struct s, int);", "f1 f2 f3, r5 -> f1 f2 f3"},
		{"a struct may be split", "struct s { long a[3]; }; void f(" + sevenInts + "struct s);", "r3, r4, r5, r6, r7, r8, r9, r10 stack+96"},
		{"a double that fills a struct is passed, but not returned, as one", "struct s { double a; int b[0]; }; struct s f(struct s);", "f1 -> r3"},
		{"an empty struct is still aligned", "struct __attribute__((aligned(16))) s {}; void f(int, struct s, int);", "r3, none, r5"},
		{"a zero width spoils two floats", "struct s { float a; int : 0; float b; }; void f(struct s);", "r3"},
	}
	checkPlacements(t, "powerpc64le-linux-gnu gcc", append(both,
		placement{"a struct typedef's alignment counts", aligned, "r3, r5"},
		placement{"a _Float128 that fills a struct is returned as one", "struct s { _Float128 a; int : 0; }; struct s f(void);", "-> v2"},
	))
	checkPlacements(t, "powerpc64le-linux-gnu clang", append(both,
		placement{"a struct typedef's alignment is ignored", aligned, "r3, r4"},
		placement{"16-byte floats are all alike", "struct s { long double a; __float128 b; }; struct s f(void);", "-> f1 f2 f3 f4"},
	))
}

func TestELFv2EmptyStructCanNeedTheSaveArea(t *testing.T) {
	plan, err := lower(t, "powerpc64le-linux-gnu gcc", "struct s {}; void f("+sevenInts+"int, struct s);")
	if err != nil || plan.StackBytes != 64 {
		t.Errorf("GCC's callee spills to 64 bytes, but got %+v, %v", plan, err)
	}
}

// GCC 12 loads such a struct into v2 and v3, and then the next vector into v3 as well.
func TestOverlappingVectorRegistersAreRefused(t *testing.T) {
	if plan, err := lower(t, "powerpc64le-linux-gnu", "struct s { _Complex _Float128 a; int : 0; }; void f(struct s);"); err == nil {
		t.Errorf("got %s", locate(plan))
	}
}
