package program

import (
	"fmt"
	"strings"

	"github.com/callframe-abi/callframe/internal/toolchain"
)

// A BuildError is the failure of a compiler, an assembler or the linker.
type BuildError struct {
	*toolchain.RunError
	Advice string // if the cause is a common one
}

func (e *BuildError) Unwrap() error { return e.RunError }

// advise recognises common mistakes in what a tool said.
func advise(said string) string {
	const nasm = "a file in NASM's syntax must be named .asm"
	narrow := "for 32-bit x86 code, add -t " + cpus[1].target
	for _, known := range [][2]string{
		{"no such instruction: `global ", nasm},
		{"no such instruction: `section .", nasm},
		{"invalid instruction suffix for `push'", narrow},
		{"invalid instruction suffix for `pop'", narrow},
		{"not supported in 64-bit mode", narrow},
		{"' not defined", "NASM needs a line \"extern NAME\" for each name from C or another file"},
		{"undefined reference to `main'", "the files need a global main or _start"},
	} {
		if strings.Contains(said, known[0]) {
			return known[1]
		}
	}
	return ""
}

// whyUndefined looks in the assembly for a name that the linker missed.
func (p *Program) whyUndefined(said string, inputs []*input) string {
	missing := func(name string) bool { return strings.Contains(said, "undefined reference to `"+name+"'") }
	for _, in := range inputs {
		directive, isAssembly := map[fileKind]string{gasSource: ".globl", nasmSource: "global"}[in.kind]
		if !isAssembly {
			continue
		}
		for _, s := range in.symbols() {
			bare, underscored := strings.CutPrefix(s.Name, "_")
			switch {
			case missing(s.Name):
				return fmt.Sprintf("%s keeps %s to itself: add \"%s %s\" there", in.path, s.Name, directive, s.Name)
			case underscored && missing(bare):
				return fmt.Sprintf("%s has %s, but on %s a C name takes no underscore", in.path, s.Name, p.Target)
			case missing("_" + s.Name):
				return fmt.Sprintf("%s has %s, but on %s a C name takes an underscore", in.path, s.Name, p.Target)
			}
		}
	}
	return ""
}

// misplacedCode returns an error if a function that the program needs was assembled into a section of data.
func (p *Program) misplacedCode() error {
	for _, s := range p.objects {
		if s.global && !s.object && (s.name == "main" || s.name == "_start" || p.prototypes[declared{name: s.name}] != nil) {
			return fmt.Errorf("%s lies in a section of data, where it cannot run: switch to the section .text before it", s.name)
		}
	}
	return nil
}
