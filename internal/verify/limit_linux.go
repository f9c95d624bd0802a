package verify

import "golang.org/x/sys/unix"

// limitProcess has the kernel kill the harness when it hangs, and write no core
// file when it crashes. It fails only if the harness has already finished.
func limitProcess(pid int) {
	_ = unix.Prlimit(pid, unix.RLIMIT_CORE, &unix.Rlimit{}, nil)
	_ = unix.Prlimit(pid, unix.RLIMIT_CPU, &unix.Rlimit{Cur: cpuSeconds, Max: cpuSeconds}, nil)
}
