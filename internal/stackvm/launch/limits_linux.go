package launch

import "syscall"

// setLimits sets what a child inherits, qemu included: the size of its stack,
// and no core file. If the system refuses, the program runs with what it has.
func setLimits() {
	for resource, wanted := range map[int]uint64{syscall.RLIMIT_STACK: stackSize, syscall.RLIMIT_CORE: 0} {
		var limit syscall.Rlimit
		if syscall.Getrlimit(resource, &limit) == nil {
			limit.Cur = min(wanted, limit.Max)
			_ = syscall.Setrlimit(resource, &limit)
		}
	}
}
