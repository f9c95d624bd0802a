package shadow

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/callframe-abi/callframe/internal/machine"
	"github.com/callframe-abi/callframe/internal/program"
	"github.com/callframe-abi/callframe/internal/toolchain/tooltest"
)

func start(t *testing.T, build program.Options, o Options, wrap ...func(machine.Machine) machine.Machine) *Run {
	t.Helper()
	p, err := program.Build(t.Context(), build)
	tooltest.Check(t, err)
	t.Cleanup(func() { tooltest.Check(t, p.Close()) })
	m, err := p.Start(t.Context(), machine.Config{})
	tooltest.Check(t, err)
	t.Cleanup(func() { tooltest.Check(t, m.Close()) })
	for _, w := range wrap {
		m = w(m)
	}
	o.Follow = func(f *program.Function) bool { return f.User }
	if o.Step == nil {
		o.Step = func(_ *Thread, f *Frame) bool { return f.Function != nil && f.Function.User }
	}
	r, err := New(m, p, o)
	tooltest.Check(t, err)
	return r
}

// story runs the program to its end, and tells of each frame as +name or -name.
func story(t *testing.T, r *Run) string {
	t.Helper()
	var words []string
	for {
		e, err := r.Next()
		tooltest.Check(t, err)
		for _, f := range e.Popped {
			words = append(words, "-"+f.Name)
		}
		for _, f := range e.Pushed {
			words = append(words, "+"+f.Name)
		}
		switch e.Kind {
		case Signaled:
			if e.Stop.Signal != "SIGCHLD" { // qemu does not report one that is ignored
				words = append(words, e.Stop.Signal)
			}
		case Ended:
			words = slices.DeleteFunc(words, func(word string) bool { return strings.Contains(word, "get_pc_thunk") })
			return fmt.Sprintf("%s: %d%s", strings.Join(words, " "), e.Stop.Status, e.Stop.Signal)
		}
	}
}

func TestControlPassesThroughTheLibrary(t *testing.T) {
	const want = "+main +qsort +compare -compare -qsort +_setjmp -_setjmp +dive +dive +longjmp -longjmp -dive -dive +signal -signal " +
		"+raise SIGUSR1 +<signal handler called> +handler -handler -<signal handler called> -raise +raise -raise +crash SIGSEGV: 0SIGSEGV"
	for _, target := range program.Targets()[:4] {
		for _, flags := range []string{"", "-static", "-fpie -pie"} {
			t.Run(target+" "+flags, func(t *testing.T) {
				r := start(t, program.Options{Files: []string{"testdata/control.c"}, Target: target, CFlags: strings.Fields(flags)}, Options{})
				if got := story(t, r); got != want {
					t.Errorf("got  %s\nwant %s", got, want)
				}
			})
		}
	}
}

func TestLabelsAreNotAllFunctions(t *testing.T) {
	r := start(t, program.Options{Files: []string{"testdata/labels.asm"}, Target: "x86_64-linux-gnu"}, Options{})
	const want = "+_start +helper -helper +helper -helper +got -got -_start +finish: 104"
	if got := story(t, r); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// threadless is qemu where ptrace is not allowed.
type threadless struct{ machine.Machine }

func (threadless) AllowThreads() error { return errors.New("ptrace is not available") }

func TestThreads(t *testing.T) {
	build := program.Options{Files: []string{"testdata/threads.c"}, Target: "x86_64-linux-gnu"}
	for _, tt := range []struct {
		name, machine      string
		all, seen, refused bool
	}{
		{"first", "", false, false, false},
		{"all", "", true, true, false},
		{"first under qemu", "qemu", false, false, false},
		{"all under qemu", "qemu", true, true, false},
		{"refused", "qemu", true, false, true},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Setenv("CALLFRAME_MACHINE", tt.machine)
			r := start(t, build, Options{AllThreads: tt.all}, func(m machine.Machine) machine.Machine {
				if tt.refused {
					return threadless{m}
				}
				return m
			})
			got := story(t, r)
			if strings.Contains(got, "+work") != tt.seen || !strings.HasSuffix(got, ": 7") || r.Unobserved() != tt.refused {
				t.Errorf("got %s, with notes %q", got, r.Notes)
			}
		})
	}
}
