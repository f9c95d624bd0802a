package abi_test

import "testing"

const (
	sevenInts  = "int, int, int, int, int, int, int, "
	sevenXRegs = "x0, x1, x2, x3, x4, x5, x6, "
)

func TestAArch64Linux(t *testing.T) {
	both := []placement{
		{"kinds are counted apart", "float f(int, double, char *, float);", "x0, v0, x1, v1 -> v0"},
		{"four like floats take a register each", "struct s { float a, b[2], c; }; struct s f(struct s);", "v0 v1 v2 v3 -> v0 v1 v2 v3"},
		{"unlike floats take integer registers", "struct s { float a; double b; }; struct s f(struct s);", "x0 x1 -> x0 x1"},
		{"a large result takes no argument register", "struct s { long a[3]; }; struct s f(struct s);", "*x0 -> *x8"},
		{"a 16-aligned pair starts even", "void f(int, __int128);", "x0, x2 x3"},
		{"only members' alignment counts", "struct __attribute__((aligned(16))) s { long a, b; }; void f(int, struct s);", "x0, x1 x2"},
		{"nothing is split, and x7 stays unused", "struct s { long a, b; }; void f(" + sevenInts + "struct s, int);", sevenXRegs + "stack+0, stack+16"},
		{"a zero width does not spoil a struct", "struct s { float a; int : 0; float b; }; void f(struct s);", "v0 v1"},
	}
	checkPlacements(t, "aarch64-linux-gnu gcc", append(both,
		placement{"a vector of one integer is not seen through", "typedef long v __attribute__((vector_size(8))); struct s { v a; int b[0]; }; void f(struct s);", "x0"},
		placement{"a complex value fills a struct", "struct s { int a[0]; _Complex double b; }; struct s f(struct s);", "v0 v1 -> v0 v1"},
		placement{"a vector fills a struct", "typedef int v __attribute__((vector_size(8))); struct s { int a[0]; v b; }; void f(struct s);", "v0"},
		placement{"a double does not", "struct s { int a[0]; double b; }; void f(struct s);", "x0"},
		placement{"a zero width spoils a union", "union u { double a; int : 0; }; union u f(union u);", "x0 -> x0"},
	))
	checkPlacements(t, "aarch64-linux-gnu clang", append(both,
		placement{"an empty array spoils a struct", "struct s { int a[0]; _Complex double b; }; struct s f(struct s);", "x0 x1 -> x0 x1"},
		placement{"a zero width does not spoil a union", "union u { double a; int : 0; }; union u f(union u);", "v0 -> v0"},
	))
}

func TestAArch64Apple(t *testing.T) {
	checkPlacements(t, "aarch64-apple-darwin", []placement{
		{"stack arguments are packed", "void f(" + sevenInts + "int, char, short, int);", sevenXRegs + "x7, stack+0, stack+2, stack+4"},
		{"variadic arguments are on the stack", "void f(int, ...); // int, double", "x0, stack+0, stack+8"},
		{"callers only 8-align two variadic vectors", "typedef int v __attribute__((vector_size(16))); struct s { v a, b; }; void f(int, ...); // int, struct s", "x0, stack+0, stack+8"},
		{"a pair may start odd", "void f(int, __int128);", "x0, x1 x2"},
	})
}

func TestAArch64Windows(t *testing.T) {
	checkPlacements(t, "aarch64-windows-msvc", []placement{
		{"a variadic function has no floating registers", "void f(double, ...); // double", "x0, x1"},
		{"nor do its structs of floats", "struct s { double a[3]; }; void f(int, ...); // struct s", "x0, *x1"},
		{"callers split nothing", "struct s { long long a, b; }; void f(" + sevenInts + "...); // struct s", sevenXRegs + "stack+0"},
	})
}
