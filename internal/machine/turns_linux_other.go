//go:build linux && !amd64 && !arm64

package machine

import "sync/atomic"

type turns struct {
	favoured atomic.Int64
	done     chan struct{}
}

func takeTurns(int) (*turns, error) { return nil, errNoPtrace }
