//go:build linux && !amd64

package machine

import (
	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/internal/toolchain"
)

func startPtrace(abi.Arch, toolchain.Toolchain, string, Config) (Machine, error) {
	return nil, errNoPtrace
}
