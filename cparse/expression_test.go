package cparse_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/cparse"
	"github.com/callframe-abi/callframe/internal/toolchain"
)

func testdata(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// Each constant is read as an array's length, and the compiler is asked whether it agrees.
func TestConstants(t *testing.T) {
	scope, expressions := testdata(t, "constants.h"), testdata(t, "constants.txt")
	eachCompiler(t, func(t *testing.T, target *abi.Target, cc toolchain.Command) {
		unit := parse(t, scope, target, cparse.Options{})
		for _, d := range unit.Errors {
			t.Error(d)
		}
		checks := scope
		for line := range strings.Lines(expressions) {
			length := fmt.Sprintf("(unsigned long long)(%s) %% 1000003", strings.TrimSpace(line))
			types, err := unit.ParseTypes("char[" + length + "]")
			if err != nil {
				t.Fatal(err)
			}
			checks += fmt.Sprintf("_Static_assert(%s == %d, \"\");\n", length, types[0].Len())
		}
		compile(t, cc, checks, "-fsyntax-only")
	})
}
