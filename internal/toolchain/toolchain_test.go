//go:build unix

package toolchain_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/callframe-abi/callframe/internal/toolchain"
	"github.com/callframe-abi/callframe/internal/toolchain/tooltest"
)

func TestSplitAgreesWithShell(t *testing.T) {
	for _, line := range []string{`gcc  -O2`, `cc -DA='a b' "x\"y" "p\q" a\ b ''`, `'it'\''s'`} {
		out := tooltest.Output(t, toolchain.Command{"sh", "-c"}, `printf '%s\n' `+line)
		want := strings.Split(strings.TrimSuffix(out, "\n"), "\n")
		got, err := toolchain.Split(line)
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("Split(%s) = %q, %v; want %q", line, got, err, want)
		}
		if again, _ := toolchain.Split(toolchain.Command(got).String()); !slices.Equal(again, want) {
			t.Errorf("%q does not survive String: %q", want, again)
		}
	}
	if _, err := toolchain.Split(`gcc 'open`); err == nil {
		t.Error("an unfinished quote was accepted")
	}
}

func TestMissingToolNamesItsPackage(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for want, find := range map[string]func() (toolchain.Command, error){
		"package gcc-powerpc-linux-gnu":     toolchain.For("powerpc-linux-gnu").CC,
		"package gcc-mingw-w64-i686-win32":  func() (toolchain.Command, error) { return toolchain.Parse("i686-w64-mingw32-gcc -O2") },
		"package binutils-mingw-w64-x86-64": toolchain.For("x86_64-windows-gnu").Assembler,
		"package clang-22":                  toolchain.For("aarch64-apple-darwin").CC,
		"package nasm":                      toolchain.For("i686-linux-gnu").NASM,
		"tools/build-epiphany-toolchain":    toolchain.For("epiphany-elf").CC,
	} {
		if _, err := find(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want mention of %q", err, want)
		}
	}
}

func TestTimeoutKillsChildren(t *testing.T) {
	late := filepath.Join(t.TempDir(), "late")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := toolchain.Command{"sh", "-c", `(sleep 1; : >"$0") & wait`, late}.Output(ctx)
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v, want a time-out", err)
	}
	time.Sleep(1200 * time.Millisecond)
	if _, err := os.Stat(late); err == nil {
		t.Error("the command's child outlived it")
	}
}

func TestRunner(t *testing.T) {
	for _, target := range []string{"x86_64-linux-gnu", "i686-linux-gnu", "powerpc-linux-gnu"} {
		t.Run(target, func(t *testing.T) {
			cc := tooltest.Need(t, toolchain.For(target).CC)
			exe := filepath.Join(t.TempDir(), "hello")
			source := `int puts(const char *); int main(int c, char **v) { puts(v[1]); }`
			if _, err := cc.With("-xc", "-", "-o", exe).Filter(t.Context(), strings.NewReader(source)); err != nil {
				t.Fatal(err)
			}
			if got := tooltest.Output(t, tooltest.Runner(t, target, exe), "hello"); got != "hello\n" {
				t.Errorf("got %q", got)
			}
		})
	}
}
