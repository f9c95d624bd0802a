package input

import (
	"context"
	"fmt"
	"strconv"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/internal/toolchain"
)

// aimed returns the compiler of --cc, told the target if it can be. Another
// machine's headers would be silently wrong: x86-64 Linux makes int64_t a long.
func aimed(ctx context.Context, cc toolchain.Command, target *abi.Target) (toolchain.Command, error) {
	ctx, cancel := context.WithTimeout(ctx, compilerTimeout)
	defer cancel()
	macros := cc.Macros(ctx)
	if compilesFor(macros, target) {
		return cc, nil
	}
	if macros.IsClang() {
		if clang := toolchain.For(target.Name).Aim(cc); compilesFor(clang.Macros(ctx), target) {
			return clang, nil
		}
	}
	return nil, fmt.Errorf("--cc: %s does not compile for %s, so its headers would give wrong types: choose its target with -t, or leave --cc out", cc, target)
}

// compilesFor reports whether a compiler's macros fit the target, or are too few to tell.
func compilesFor(macros toolchain.Macros, target *abi.Target) bool {
	defined := func(name string) bool { return macros.Value(name) != "" }
	processor, known := map[abi.Arch]string{
		abi.I386: "__i386__", abi.AMD64: "__x86_64__", abi.PowerPC: "__powerpc__", abi.PowerPC64: "__powerpc64__",
		abi.Epiphany: "__epiphany__", abi.AArch64: "__aarch64__", abi.Arm: "__arm__", abi.RISCV64: "__riscv",
	}[target.Arch]
	pointer := macros.Value("__SIZEOF_POINTER__")
	return pointer == "" || pointer == strconv.FormatInt(target.Model.PointerSize, 10) && (!known || defined(processor)) &&
		defined("_WIN32") == (target.OS == abi.Windows) && defined("__APPLE__") == (target.OS == abi.Darwin)
}
