package abi_test

import "testing"

func TestEpiphany(t *testing.T) {
	checkPlacements(t, "epiphany-elf", []placement{
		{"a skipped word is never filled", "double f(int, long long, int);", "r0, r2 r3, stack+8 -> r0 r1"},
		{"only a complex value is split", "void f(int, int, int, _Complex float, int);", "r0, r1, r2, r3 stack+8, stack+12"},
		{"two chars are not aligned enough", "struct s { char a, b; }; struct s f(struct s);", "*r1 -> *r0"},
		{"five chars are", "struct s { char a, b, c, d, e; }; struct s f(struct s);", "r0 r1 -> r0 r1"},
		{"callers ignore a scalar typedef's alignment", "typedef int t __attribute__((aligned(8))); void f(int, t);", "r0, r1"},
		{"a vector of 16 integer bytes is one integer", "typedef int v __attribute__((vector_size(16))); union u { v a; }; void f(union u);", "r0 r1 r2 r3"},
		{"unless a complex member comes first", "typedef int v __attribute__((vector_size(16))); union u { _Complex double a; v b; }; void f(union u);", "*r0"},
		{"such a vector is only 8-aligned", "typedef int v __attribute__((vector_size(16))); struct s { char a[_Alignof(v)]; }; void f(struct s);", "r0 r1"},
		{"an aligned attribute keeps an array 4-aligned", "struct s { int a[1] __attribute__((aligned(4))); }; void f(struct s, int);", "r0, r1"},
		{"packing to 2 aligns two chars to 2", "#pragma pack(2)\nstruct s { char a, b; }; void f(struct s);", "r0"},
		{"one of floats is not", "typedef float v __attribute__((vector_size(16))); struct s { v a; }; void f(struct s);", "*r0"},
	})
}
