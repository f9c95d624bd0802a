package abi_test

import "testing"

func TestRISCV(t *testing.T) {
	const aligned = "struct s { int a; }; typedef struct s t __attribute__((aligned(16))); void f(int, ...); // t"
	both := []placement{
		{"two scalars take a register each", "struct s { int a; float b; }; struct s f(struct s);", "a0 fa0 -> a0 fa0"},
		{"three do not", "struct s { float a, b, c; }; struct s f(struct s);", "a0 a1 -> a0 a1"},
		{"nor does a pointer beside a float", "struct s { void *a; double b; }; void f(struct s);", "a0 a1"},
		{"a value may be split", "void f(" + sevenInts + "long double);", "a0, a1, a2, a3, a4, a5, a6, a7 stack+0"},
		{"a variadic pair starts even", "void f(int, ...); // long double, double", "a0, a2 a3, a4"},
		{"a scalar typedef's alignment is ignored", "typedef int t __attribute__((aligned(16))); void f(int, ...); // t", "a0, a1"},
	}
	checkPlacements(t, "riscv64-linux-gnu gcc", append(both,
		placement{"a struct typedef's alignment counts", aligned, "a0, a2"},
		placement{"a struct that a double fills is a double", "struct s { double a; int b[0]; }; typedef struct s t __attribute__((aligned(2))); void f(t);", "fa0"},
		placement{"not if its member's typedef lowers its alignment", "typedef double t __attribute__((aligned(1))); struct s { t a; int b[0]; }; void f(struct s);", "a0"},
		placement{"nor if it was packed", "struct __attribute__((packed)) s { double a; int b[0]; }; struct __attribute__((aligned(8))) o { struct s a; }; void f(struct o);", "a0"},
		placement{"a zero width is ignored", "struct s { double a; int : 0; int b; }; void f(struct s);", "fa0 a0"},
		placement{"a bit-field is as wide as its bits", "struct s { long a : 18; float b; }; void f(struct s, float);", "a0 fa0, fa1"},
	))
	checkPlacements(t, "riscv64-linux-gnu clang", append(both,
		placement{"a struct typedef's alignment is ignored", aligned, "a0, a1"},
		placement{"a zero width before the second scalar spoils it", "struct s { double a; int : 0; int b; }; void f(struct s);", "a0 a1"},
		placement{"an empty struct with a flexible array uses a register", "struct s { int a[0], b[]; }; void f(struct s, int);", "none, a1"},
		placement{"one after it does not", "struct s { double a; int b; int : 0; }; void f(struct s);", "fa0 a0"},
		placement{"a bit-field's type swallows the float, which still uses up fa0", "struct s { long a : 18; float b; }; void f(struct s, float);", "a0, fa1"},
	))
}
