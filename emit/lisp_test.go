package emit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/ctype"
	"github.com/callframe-abi/callframe/emit"
	"github.com/callframe-abi/callframe/frame"
)

func longs(n int) string { return "long f(" + strings.Repeat("long, ", n-1) + "long)" }

func thunk(t *testing.T, u *emit.Unit, name, callee string, from *abi.Convention, to *abi.Plan) {
	t.Helper()
	if err := u.Thunk(emit.Thunk{Name: name, Callee: callee, Func: to.Func, From: from, To: to.Convention}); err != nil {
		t.Fatal(err)
	}
}

// TestTailCallChain goes round functions of 1, 5 and 9 arguments 100 million times in all. The last argument counts down, and
// the first of each nine adds up into a global. Each time round, the stack pointer must be where it was the first time.
func TestTailCallChain(t *testing.T) {
	const calls = 100_000_002
	for _, tt := range []struct{ target, convention string }{{"i686-linux-gnu", "lisp"}, {"x86_64-linux-gnu", "lisp"}, {"i686-linux-gnu", "stdcall"}} {
		t.Run(tt.target+"/"+tt.convention, func(t *testing.T) {
			t.Parallel()
			target := lookup(tt.target)
			m := newMachine(t, target)
			if !m.tools.Native() {
				t.Skip("too slow under qemu")
			}
			c := must(target.Convention(tt.convention))
			one, five, nine := lower(c, longs(1)), lower(c, longs(5)), lower(c, longs(9))
			u, ax := emit.New(target, emit.GAS), emit.Reg(reg(target, "eax"))
			jump := func(f *emit.Function, p *abi.Plan, name string, args ...emit.Operand) {
				if err := f.TailCall(p, name, args...); err != nil {
					t.Fatal(err)
				}
				f.End()
			}

			f := u.Enter("one", layout(one, frame.Needs{TailCalls: []*abi.Plan{five}}))
			sp, more := f.Text(emit.Reg(reg(target, "eax"))), f.NewLabel()
			f.Move(ax, emit.Reg(target.Arch.SP()))
			f.Raw("or "+sp+", any_bits", "")
			f.Raw("and "+sp+", all_bits", "")
			f.Move(ax, f.Arg(0))
			f.Raw("sub $3, "+sp, "")
			f.Raw("jge "+more, "")
			f.Return(emit.Imm(77))
			f.Label(more)
			jump(f, five, "five", append(constants(4), ax)...)

			f = u.Enter("five", layout(five, frame.Needs{TailCalls: []*abi.Plan{nine}}))
			jump(f, nine, "nine", f.Arg(3), f.Arg(2), f.Arg(1), f.Arg(0), f.Arg(0), f.Arg(1), f.Arg(2), f.Arg(3), f.Arg(4))

			f = u.Enter("nine", layout(nine, frame.Needs{TailCalls: []*abi.Plan{one}}))
			f.Move(ax, f.Arg(0))
			f.Raw("add "+sp+", sum", "")
			jump(f, one, "one", f.Arg(8))
			thunk(t, u, "start", "one", target.Conventions()[0], one)

			m.expect(text(t, u), fmt.Sprintf(`#include <stdio.h>
				long start(long), sum, any_bits, all_bits = -1;
				int main(void) { long r = start(%d); printf("%%ld %%ld %%d\n", r, sum, any_bits == all_bits); }`, calls),
				fmt.Sprintf("77 %d 1\n", 4*(calls/3)))
		})
	}
}

// Clozure CL's stack while (foo 1 2 3 4 5) tail-calls (bar 11 12 13 14 15), when the caller's SP is 0x1000 and its FP 0x1010.
// Each stage has SP, FP, and the words from just below 0x1000 down to SP.
var workedExample = map[string][5]string{
	"i686-linux-gnu": {
		"FE8 1010: M M 04 08 0C RA",
		"FEC FF8: RA 1010 04 08 0C",
		"FD0 FF8: RA 1010 04 08 0C 10 14 M M 2C 30 34",
		"FE8 1010: RA 1010 2C 30 34 RA",
		"FEC FF8: RA 1010 2C 30 34",
	},
	"x86_64-linux-gnu": {
		"FD8 1010: M M 08 10 RA",
		"FE0 FF0: RA 1010 08 10",
		"FA8 FF0: RA 1010 08 10 18 20 28 M M 58 60",
		"FD8 1010: RA 1010 58 60 RA",
		"FE0 FF0: RA 1010 58 60",
	},
}

// TestWorkedExample puts a snapshot into the emitted text at each stage.
func TestWorkedExample(t *testing.T) {
	eachTarget(t, runnable[:2], func(t *testing.T, target *abi.Target) {
		lisp := must(target.Convention("lisp"))
		five, none := lower(lisp, longs(5)), lower(lisp, "long f(void)")
		u := emit.New(target, emit.GAS)
		thunk(t, u, "start", "caller", target.Conventions()[0], none)

		f := u.Enter("caller", layout(none, frame.Needs{Calls: []*abi.Plan{five}, Locals: []ctype.Field{{Type: ctype.ArrayOf(ctype.Char, 16)}}}))
		f.Return(f.Call(five, "foo", constants(5)...))
		f.End()

		f = u.Enter("foo", layout(five, frame.Needs{TailCalls: []*abi.Plan{five}}))
		if err := f.TailCall(five, "bar", constants(15)[10:]...); err != nil {
			t.Fatal(err)
		}
		f.End()

		f = u.Enter("bar", layout(five, frame.Needs{}))
		ax := emit.Reg(lisp.Lisp.Untagged)
		f.Move(ax, emit.Imm(0))
		for i := range 5 {
			f.Raw(fmt.Sprintf("add %s, %s", f.Text(f.Arg(i)), f.Text(ax)), "")
		}
		f.Move(f.Result().As(ctype.Long), ax)
		f.Return(emit.Operand{})
		f.End()

		assembly := text(t, u)
		e, word := "e", target.Model.PointerSize
		if word == 8 {
			e = "r"
		}
		for stage, where := range []struct{ function, after string }{
			{"foo", "# fn\n"}, {"foo", "replaces the other\n"}, {"foo", "# nargs -> "}, {"bar", "# fn\n"}, {"bar", "replaces the other\n"},
		} {
			at := strings.Index(assembly, "\n"+where.function+":")
			at += strings.Index(assembly[at:], where.after)
			at += strings.Index(assembly[at:], "\n") + 1
			var l listing
			l.add("mov %%%ssp, stages+%d\nmov %%%[1]sbp, stages+%[3]d", e, int64(stage)*16*word, int64(stage*16+1)*word)
			for i := range int64(14) {
				l.add("mov %d(%%%ssp), %%%[2]sax\nmov %%%[2]sax, stages+%d", i*word, e, (int64(stage)*16+2+i)*word)
			}
			assembly = assembly[:at] + l.String() + assembly[at:]
		}
		stages := workedExample[target.Name]
		newMachine(t, target).expect(assembly, `#include <stdio.h>
			long start(void), stages[5][16];
			int main(void) {
				long result = start(), W = sizeof(long), fp = stages[0][1], bias = 0x1010 - fp, ra = stages[0][2];
				for (long *s = stages[0]; s < stages[5]; s += 16) {
					printf("%lX %lX:", s[0] + bias, s[1] + bias);
					for (long i = (0x1000 - bias - s[0]) / W; i > 0; i--) {
						long w = s[1 + i];
						if (w == ra) printf(" RA");
						else if (w == (W == 4 ? 0xEB : 0x52)) printf(" M");
						else printf(" %02lX", w == fp ? 0x1010 : w);
					}
					printf("\n");
				}
				/* The instruction at the return address names the function that owns it. */
				extern char caller[];
				char *owner = W == 4 ? *(char **)(ra + 1) : (char *)ra + 7 + *(int *)(ra + 3);
				printf("%ld %ld %d %ld\n", result, ra % 8, owner == caller, (long)caller % (2 * W));
			}`, strings.Join(stages[:], "\n")+map[int64]string{4: "\n65 5 1 6\n", 8: "\n65 4 1 15\n"}[word])
	})
}

// TestOptionalArguments calls functions of up to 5 parameters with every allowed count, and so builds frames in all three ways.
func TestOptionalArguments(t *testing.T) {
	eachTarget(t, runnable[:2], func(t *testing.T, target *abi.Target) {
		c, lisp := target.Conventions()[0], must(target.Convention("lisp"))
		u := emit.New(target, emit.GAS)
		var program, want listing
		declare := func(n int, rest string) string {
			return "long f(" + strings.TrimSuffix(strings.Repeat("long, ", n)+rest, ", ") + ")"
		}
		for total := 1; total <= 5; total++ {
			for optional := 0; optional <= total; optional++ {
				for _, rest := range []string{"", "..."} {
					name := fmt.Sprintf("f%d_%d_%d", total, optional, len(rest))
					locals := []ctype.Field{{Type: ctype.ArrayOf(ctype.Long, int64(1+3*optional))}}
					f := u.Enter(name, layout(lower(lisp, declare(total, rest)), frame.Needs{Optional: optional, Locals: locals}))
					f.Move(f.Local(0).Field(0, ctype.Long), emit.Imm(int64(total)))
					for i := range total {
						f.Move(emit.Global("words").Field(int64(i)*target.Model.PointerSize, ctype.Long), f.Arg(i).As(ctype.Long))
					}
					f.Return(f.Local(0).Field(0, ctype.Long))
					f.End()
					for given := total - optional; given <= total+len(rest); given++ {
						caller := fmt.Sprint(name, "_with", given)
						thunk(t, u, caller, name, c, lower(lisp, declare(given, "")))
						program.add("{ %s; show(%s(%s)); }", strings.Replace(declare(given, ""), " f(", " "+caller+"(", 1), caller, strings.Join(numbered("", 1, given), ", "))
						words := append(numbered("", 1, min(given, total)), strings.Fields(strings.Repeat("NIL ", max(0, total-given)))...)
						want.add("%s ", strings.Join(words, " "))
					}
				}
			}
		}
		newMachine(t, target).expect(text(t, u), `#include <stdio.h>
			long words[5];
			static void show(long n) {
				for (int i = 0; i < n; i++)
					words[i] == (sizeof n == 4 ? 0x13001 : 0x1300B) ? printf("NIL ") : printf("%ld ", words[i] / (long)sizeof n);
				printf("\n");
			}
			int main(void) {`+program.String()+"}", want.String())
	})
}

// TestFunctionCell redefines a function between two calls, and then passes it too few arguments.
func TestFunctionCell(t *testing.T) {
	eachTarget(t, runnable[:2], func(t *testing.T, target *abi.Target) {
		lisp := must(target.Convention("lisp"))
		u := emit.New(target, emit.GAS)
		for i, name := range []string{"old", "new", "picky"} {
			f := u.Enter(name, layout(lower(lisp, longs(1+i/2)), frame.Needs{}))
			f.Return(emit.Imm(int64(i)))
			f.End()
		}
		thunk(t, u, "start", "old", target.Conventions()[0], lower(lisp, longs(1)))
		newMachine(t, target).expect(text(t, u), `#include <signal.h>
			#include <stdio.h>
			#include <stdlib.h>
			extern void *symbol[] __asm__("old.lisp.symbol");
			extern char new[], picky[];
			long start(long);
			static void trapped(int s) { puts("trap"); exit(0); }
			int main(void) {
				signal(SIGILL, trapped);
				printf("%ld\n", start(0));
				symbol[3] = new;
				printf("%ld\n", start(0));
				symbol[3] = picky;
				start(0);
			}`, "0\n1\ntrap\n")
	})
}
