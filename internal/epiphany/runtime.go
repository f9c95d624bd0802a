package epiphany

import _ "embed"

// Runtime is assembly that stands in for the C library, which the toolchain
// lacks: _start, which calls main, and weak definitions of exit, abort, abs, write,
// putchar, puts, memcpy, memmove, memset, memcmp and strlen.
//
//go:embed runtime.asm
var Runtime string

// LinkFlags end a GCC command that links a program with [Runtime].
func LinkFlags() []string {
	return []string{"-nostdlib", "-Wl,-e,_start,-Ttext=0x100,--no-warn-rwx-segments", "-lgcc"}
}
