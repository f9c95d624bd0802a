package abi_test

import (
	"testing"

	"github.com/callframe-abi/callframe/abi"
)

func TestFreePascal(t *testing.T) {
	checkPlacements(t, "i686-linux-gnu", []placement{
		{"the first argument is highest", "void __pascal f(char, long long, double, short);", "stack+24, stack+16, stack+8, stack+4 pops 24"},
		{"a record over 4 bytes goes by pointer", "struct s { int a, b; }; void __pascal f(int, struct s);", "stack+8, *stack+4 pops 8"},
		{"the result's address is pushed last", "struct s { int a; }; struct s __pascal f(int);", "stack+8 -> *stack+4 pops 8"},
	})
	plan, err := lower(t, "i686-linux-gnu", "void __pascal f(char);")
	if err != nil || plan.Params[0].Pieces[0].Conversion != abi.Unconverted {
		t.Errorf("Free Pascal leaves junk above a char, but got %+v, %v", plan, err)
	}
}
