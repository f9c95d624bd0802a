//go:build linux && !amd64

package machine

import "github.com/callframe-abi/callframe/internal/toolchain"

func startPtrace(CPU, toolchain.Toolchain, string, Config) (Machine, error) {
	return nil, errNoPtrace
}
