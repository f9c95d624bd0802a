//go:build !linux

package machine

import (
	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/internal/toolchain"
)

// Start runs an executable up to its first instruction, which needs Linux.
func Start(abi.Arch, toolchain.Toolchain, string, Config) (Machine, error) {
	return nil, toolchain.ErrNeedsLinux
}
