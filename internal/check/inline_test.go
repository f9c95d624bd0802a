package check

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/callframe-abi/callframe/internal/program"
	"github.com/callframe-abi/callframe/internal/toolchain"
	"github.com/callframe-abi/callframe/internal/toolchain/tooltest"
)

func TestAssemblyInsideCIsChecked(t *testing.T) {
	const target = "x86_64-linux-gnu"
	source := filepath.Join(t.TempDir(), "main.c")
	tooltest.Check(t, os.WriteFile(source, []byte(`
		#define NAKED __attribute__((noinline, naked))
		void top(void), late(void) __attribute__((__naked__));
		NAKED void first(void) { asm("not %r13; ret"); }
		asm(".text; .globl top; top: not %r12; ret");
		void late(void) { asm("not %r14; ret"); }
		static NAKED void local(void) { asm("not %r15; ret"); }
		static NAKED __attribute__((used)) void private(void) { asm("not %rbx; ret"); }
		NAKED void right(void) { asm("push %rbx; call private; pop %rbx; ret"); }
		__attribute__((noinline)) int compiled(int a, int naked) { return naked; }
		int main(int n, char **v) { top(); first(); late(); local(); right(); return compiled(n, 0); }`), 0o600))
	tools := toolchain.For(target)
	for name, find := range map[string]func() (toolchain.Command, error){"gcc": tools.GCC, "clang": tools.Clang} {
		for _, level := range []string{"-O0", "-O2"} {
			t.Run(name+level, func(t *testing.T) {
				t.Parallel()
				result := run(t, build(t, program.Options{Files: []string{source}, Target: target, CC: tooltest.Need(t, find), CFlags: []string{level}}), patient())
				var blamed, checked []string
				for _, f := range result.Findings {
					blamed = append(blamed, f.Function+" "+f.Register)
				}
				for _, f := range result.Functions {
					checked = append(checked, f.Name)
				}
				slices.Sort(checked)
				if !slices.Equal(blamed, []string{"top r12", "first r13", "late r14", "local r15"}) ||
					!slices.Equal(checked, []string{"first", "late", "local", "right", "top"}) {
					t.Errorf("blamed %q of %q", blamed, checked)
				}
			})
		}
	}
}
