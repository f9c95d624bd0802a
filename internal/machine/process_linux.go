//go:build amd64 || arm64

package machine

import (
	"errors"
	"strconv"

	"golang.org/x/sys/unix"
)

type status struct {
	unix.WaitStatus
	tid int
}

// waitFor waits for a task, or with -1 for any. WCLONE and WNOTHREAD leave
// alone the children that other goroutines start: a traced task always counts.
func waitFor(tid int) (status, error) {
	for {
		var s status
		var err error
		s.tid, err = unix.Wait4(tid, &s.WaitStatus, unix.WCLONE|unix.WNOTHREAD, nil)
		if !errors.Is(err, unix.EINTR) {
			return s, err
		}
	}
}

func procFile(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }
