package abi_test

import (
	"strings"
	"testing"
)

func TestArm(t *testing.T) {
	both := []placement{
		{"a float fills the gap before a double", "double f(float, double, float);", "s0, d1, s1 -> d0"},
		{"an 8-aligned value starts even", "long long f(int, long long, int);", "r0, r2 r3, stack+0 -> r0 r1"},
		{"a struct may be split", "struct s { int a[3]; }; void f(int, int, struct s);", "r0, r1, r2 r3 stack+0"},
		{"but not once the stack is in use", "struct d { double a[4]; }; struct s { int a[5]; }; void f(struct d, struct d, float, struct s);", "d0 d1 d2 d3, d4 d5 d6 d7, stack+0, stack+4"},
		{"a variadic function has no floating registers", "double f(float, ...); // double", "r0, r2 r3 -> r0 r1"},
		{"a struct over 4 bytes comes back in memory", "struct s { int a, b; }; struct s f(int);", "r1 -> *r0"},
		{"a vector takes two d registers", "typedef int v __attribute__((vector_size(16))); v f(float, v);", "s0, d2 d3 -> d0 d1"},
	}
	checkPlacements(t, "arm-linux-gnueabihf gcc", append(both,
		placement{"an empty struct aligns the stack", "struct s { long long a[0]; }; void f(int, int, int, int, int, struct s, int);", "r0, r1, r2, r3, stack+0, none, stack+8"},
		placement{"a zero width spoils a union", "union u { double a; int : 0; }; union u f(union u);", "r2 r3 -> *r0"}))
	checkPlacements(t, "arm-linux-gnueabihf clang", append(both,
		placement{"a zero width does not spoil a union", "union u { double a; int : 0; }; union u f(union u);", "d0 -> d0"}))
}

// Clang 22 puts these two floats in s3 and s6.
func TestScatteredFloatsAreRefused(t *testing.T) {
	const decl = "struct s { struct {} e[1]; float x, y; }; void f(float, float, float, double, struct s);"
	if plan, err := lower(t, "arm-linux-gnueabihf clang", decl); err == nil || !strings.Contains(err.Error(), "one by one") {
		t.Errorf("got %v, %v", plan, err)
	}
}
