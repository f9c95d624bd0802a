package epiphany

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestGCCProgramsPrintWhatTheyDoNatively(t *testing.T) {
	want := string(read(t, "recorded/programs.txt"))
	for _, level := range []string{"Og", "O2", "Os"} {
		var out strings.Builder
		cpu := New(recorded(t, "programs-"+level))
		cpu.Stdout = &out
		if status, err := cpu.Finish(t.Context()); status != 0 || err != nil || out.String() != want {
			t.Errorf("-%s: status %d, %v, output\n%s\nwant\n%s", level, status, err, &out, want)
		}
	}
}

func TestFaultsGiveThePC(t *testing.T) {
	for _, tt := range []struct {
		source string
		kind   FaultKind
		want   string
	}{
		{"nop ` add r1,sp,#2 ` ldr r0,[r1]", Misaligned, "pc 0x106: ldr r0,[r1,#0]: misaligned access: 0x7fefffc2 is not a multiple of 4"},
		{"strd r0,[sp,#0] ` add sp,sp,#4 ` strd r0,[sp]", Misaligned, "pc 0x108: strd"},
		{"ldr r0,[r0]", WildAddress, "pc 0x100: ldr r0,[r0,#0]: wild address: 0x0 is not mapped"},
		{"str r0,[sp,#16]", WildAddress, "0x7ff00000 is not mapped"},
		{"mov r0,#8 ` jalr r0", WildAddress, "pc 0x8: wild jump: no code is mapped there (lr is 0x104)"},
		{"mov r0,#0x101 ` jr r0", Misaligned, "pc 0x101"},
		{"nop ` .word -1", UnknownInstruction, "pc 0x102: unknown instruction ff ff ff ff"},
		{"trap 7", UnknownInstruction, "trap 7 is not simulated"},
		{"mov r2,#1 ` trap 0", WildAddress, "pc 0x102: trap 0"},
		{"1: strd r0,[sp],#-2047 ` b 1b", StackOverflow, "stack overflow"},
		{"bkpt", Break, "pc 0x100"},
	} {
		var fault *Fault
		_, err := New(assemble(t, tt.source)).Run(1e6)
		if !errors.As(err, &fault) || fault.Kind != tt.kind || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%s: %v, want %s", tt.source, err, tt.want)
		}
	}
}

func TestConditionsAfterSubtraction(t *testing.T) {
	edges := []uint32{0, 1, 2, 0x7fffffff, 0x80000000, 0x80000001, 0xffffffff}
	source := "sub r2,r0,r1"
	for i, name := range condNames[:10] {
		source += fmt.Sprintf("\nmov%s r%d,sp", name, 20+i)
	}
	image := assemble(t, source+"\ntrap 3")
	for _, a := range edges {
		for _, b := range edges {
			cpu := New(image)
			cpu.R[0], cpu.R[1] = a, b
			finish(t, cpu)
			x, y := int32(a), int32(b)
			for i, want := range []bool{a == b, a != b, a > b, a >= b, a <= b, a < b, x > y, x >= y, x < y, x <= y} {
				if (cpu.R[20+i] != 0) != want {
					t.Errorf("%#x %s %#x is not %v", a, condNames[i], b, want)
				}
			}
		}
	}
}

func finish(t *testing.T, cpu *CPU) int {
	t.Helper()
	status, err := cpu.Finish(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return status
}

func TestMultiplyAddRoundsOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	single := func() uint32 {
		return random.Uint32()&0x807fffff&^(1<<random.IntN(23)-1) | (100+random.Uint32N(54))<<23
	}
	exact := func(bits uint32) *big.Float { return big.NewFloat(widen(bits)).SetPrec(300) }
	for range 20000 {
		d, n, m := single(), single(), single()
		sum := exact(n)
		sum.Mul(sum, exact(m)).Add(sum, exact(d))
		for _, mode := range []big.RoundingMode{big.ToNearestEven, big.ToZero} {
			want, _ := new(big.Float).SetPrec(24).SetMode(mode).Set(sum).Float32()
			a, b := addends(Fmadd, d, n, m)
			if got := roundSum(a, b, mode == big.ToZero); got != math.Float32bits(want) {
				t.Fatalf("%#x + %#x * %#x, %v: %#x, want %#x", d, n, m, mode, got, math.Float32bits(want))
			}
		}
	}
}

func TestCodeMayChangeItself(t *testing.T) {
	// The second call must see the upper half of the long instruction change.
	cpu := New(assemble(t, "bl f ` mov r1,f ` mov r2,#0x12 ` strh r2,[r1,#1] ` bl f ` trap 3 ` f: mov.l r0,#1 ` rts"))
	if got := finish(t, cpu); got != 0x101 {
		t.Errorf("status %#x, want 0x101", got)
	}
	cpu = New(assemble(t, "mov r1,1f ` ldr r2,[r1] ` str r2,[sp] ` jr sp ` .balign 4 ` 1: mov r0,#9 ` trap 3"))
	if got := finish(t, cpu); got != 9 {
		t.Errorf("code on the stack gave %d, want 9", got)
	}
}

func TestBreakpointsAndLimits(t *testing.T) {
	image := assemble(t, "top: add r0,r0,#1 ` again: b top")
	cpu := New(image)
	if stop, _ := cpu.Run(7); stop != Paused || cpu.Steps != 7 || cpu.R[0] != 4 {
		t.Fatalf("stop %d after %d steps with r0 = %d", stop, cpu.Steps, cpu.R[0])
	}
	cpu.SetBreakpoint(image.Symbols["top"], true)
	if stop, _ := cpu.Run(100); stop != Breakpoint || cpu.Steps != 8 {
		t.Fatalf("stop %d after %d steps", stop, cpu.Steps)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := cpu.Finish(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("Finish: %v", err)
	}
}

func TestRuntime(t *testing.T) {
	cpu := New(assemble(t, Runtime+`
_main:	mov r4,text
	add r0,r4,#1 `+"` mov r1,r4 ` mov r2,#3 ` bl _memmove"+`
	add r0,r4,#4 `+"` add r1,r4,#5 ` mov r2,#2 ` bl _memcpy"+`
	add r0,r4,#6 `+"` mov r1,#45 ` mov r2,#1 ` bl _memset"+`
	mov r0,r4 `+"` bl _puts ` mov r0,r4 ` bl _strlen ` mov r5,r0"+`
	mov r0,r4 `+"` add r1,r4,#1 ` mov r2,#4 ` bl _memcmp ` add r0,r0,r5 ` b _exit"+`
	.data
text:	.asciz "abcdefgh"`))
	var out strings.Builder
	cpu.Stdout = &out
	if status := finish(t, cpu); out.String() != "aabcfg-h\n" || status != 8+'a'-'b' {
		t.Errorf("status %d, output %q", status, &out)
	}
}

func TestLoadErrors(t *testing.T) {
	good := read(t, "recorded/forms.elf")
	changed := func(at int, with ...byte) []byte {
		file := append([]byte{}, good...)
		copy(file[at:], with)
		return file
	}
	const segment = 52 // the first program header
	for want, file := range map[string][]byte{
		"not an ELF file":         []byte("int main() { return 0; }"),
		"not an Epiphany program": changed(18, 3, 0),
		"link it first":           changed(16, 1, 0),
		"cut short":               changed(segment+4, 0, 0, 1),
		"more than 64 MiB":        changed(segment+20, 0, 0, 0, 5),
		"overlaps the stack":      changed(segment+8, 0, 0, 0, 0x7f),
	} {
		if _, err := Load(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(read(f, "recorded/runtime.elf"))
	f.Add(read(f, "recorded/fib-O0.elf"))
	f.Fuzz(func(t *testing.T, file []byte) {
		image, err := Load(file)
		if err != nil {
			return
		}
		cpu := New(image)
		if stop, err := cpu.Run(2000); cpu.Steps > 2000 || (stop == Faulted) != (err != nil) {
			t.Fatalf("stop %d, %v after %d steps", stop, err, cpu.Steps)
		}
	})
}
