//go:build !unix

package toolchain

import "os/exec"

// isolate leaves the default in place, which kills only the process itself.
func isolate(*exec.Cmd) {}
