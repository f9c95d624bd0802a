package verify

import (
	"errors"

	"github.com/callframe-abi/callframe/ctype"
	"github.com/callframe-abi/callframe/internal/input"
	"github.com/callframe-abi/callframe/internal/siggen"
)

// A Function is a signature from a header.
type Function struct {
	Name string
	siggen.Signature
	// Err says why it could not be read, if it could not.
	Err error
}

// FunctionsOf returns the functions chosen from a header. Unless other types
// were given, a variadic one is called with an int and a double.
func FunctionsOf(header *input.Result) []Function {
	varargs := header.Varargs
	if varargs == nil {
		varargs = []*ctype.Type{ctype.Int, ctype.Double}
	}
	var functions []Function
	for _, declared := range header.Functions {
		f := Function{Name: declared.Name, Signature: siggen.Signature{Func: *declared.Type}}
		if f.Func.Variadic && len(f.Func.Params) > 0 {
			f.Varargs = varargs
		}
		functions = append(functions, f)
	}
	for _, skipped := range header.Skipped {
		functions = append(functions, Function{Name: skipped.Name, Err: errors.New(skipped.Err.Message)})
	}
	return functions
}
