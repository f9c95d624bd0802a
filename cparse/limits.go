package cparse

import "fmt"

// MaxInput is the most text that one call of [Parse] reads, in bytes, includes counted.
const MaxInput = 64 << 20

// The other limits. Each is far above what real headers need, and low enough
// that input which passes it is refused within a second.
const (
	maxNesting      = 256        // of brackets, declarators, expressions, macro arguments and types
	maxIncludeDepth = 200        // as in GCC
	maxIncludes     = 20_000     // #include lines obeyed
	maxExpansion    = 500_000    // tokens made by one use of a macro
	maxExpansions   = 3_000_000  // tokens made by all macros, beyond one for each byte of input
	maxLookahead    = 20_000_000 // tokens looked at ahead, beyond one for each byte of input
	maxDeclaration  = 1_000_000  // tokens in one declaration or directive, a body or initializer aside
	maxParams       = 4096       // of a function or a macro
	maxErrors       = 5000
	maxWarnings     = 200
)

// A refusal is the panic that ends a whole parse.
type refusal struct{ *Diagnostic }

// A failure is the panic that ends one declaration or directive.
type failure struct{ *Diagnostic }

// refuse gives up on the whole input.
func (s *sources) refuse(at int32, format string, args ...any) {
	panic(refusal{s.diagnose(at, fmt.Sprintf(format, args...))})
}

// fail gives up on the current declaration or directive.
func (s *sources) fail(at int32, format string, args ...any) {
	panic(failure{s.diagnose(at, fmt.Sprintf(format, args...))})
}

// try runs f and returns the failure that ended it, if one did.
func try(f func()) (d *Diagnostic) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			d = r.Diagnostic
		default:
			panic(r)
		}
	}()
	f()
	return nil
}

// guard runs f and returns the failure or refusal that ended it, if one did.
func guard(f func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.Diagnostic
		case refusal:
			err = r.Diagnostic
		default:
			panic(r)
		}
	}()
	f()
	return nil
}
