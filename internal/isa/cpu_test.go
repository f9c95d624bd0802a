package isa_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/callframe-abi/callframe/internal/isa"
	"github.com/callframe-abi/callframe/internal/machine"
	"github.com/callframe-abi/callframe/internal/program"
	"github.com/callframe-abi/callframe/internal/shadow"
	"github.com/callframe-abi/callframe/internal/toolchain"
	"github.com/callframe-abi/callframe/internal/toolchain/tooltest"
)

// unknown stands for a byte whose value a flow does not determine.
const unknown = -1

// A prediction is what an instruction's flows say of the registers and memory after it.
type prediction struct {
	run       *shadow.Run
	event     *shadow.Event
	registers map[string][]int
	memory    map[uint64]int
}

// registerBytes gives a general or vector register, least significant byte first, or nil for any other.
func (p *prediction) registerBytes(name string) (value []int) {
	arch := p.run.Arch
	if i := arch.WordIndex(name); i >= 0 && name != "xer" {
		for n := range arch.WordSize {
			value = append(value, int(byte(p.event.Thread.Registers.Word[i]>>(8*n))))
		}
	} else if i := arch.VectorIndex(name); i >= 0 {
		floats, _ := p.run.Floats()
		for _, b := range floats.Vector[i][:arch.VectorSize] {
			value = append(value, int(b))
		}
		if p.run.Program.Arch.BigEndian() {
			slices.Reverse(value)
		}
	}
	return value
}

func (p *prediction) address(l isa.Loc, significance int) uint64 {
	if p.run.Program.Arch.BigEndian() {
		significance = l.Size - 1 - significance
	}
	return p.event.Address(l) + uint64(significance)
}

func (p *prediction) read(l isa.Loc) []int {
	value := slices.Repeat([]int{unknown}, l.Size)
	if l.Mem == nil {
		whole := p.registerBytes(l.Reg)
		copy(value, whole[min(l.Off, len(whole)):])
		return value
	}
	for i := range value {
		if b := []byte{0}; !l.Mem.Opaque && p.run.Machine.Read(p.address(l, i), b) == nil {
			value[i] = int(b[0])
		}
	}
	return value
}

func (p *prediction) result(f isa.Flow) []int {
	var source []int
	for _, l := range f.Src {
		source = append(source, p.read(l)...)
	}
	result := slices.Repeat([]int{unknown}, f.Dst.Size)
	switch {
	case f.Op == isa.Copy:
		copy(result, source)
	case f.Op == isa.Const && f.Exact, f.Op == isa.Offset && !slices.Contains(source, unknown):
		sum := f.Value
		for i, b := range source {
			sum += int64(b) << (8 * i)
		}
		for i := range result {
			result[i] = int(byte(sum >> (8 * min(i, 7))))
		}
	case f.Op == isa.Move:
		for i := range result {
			result[i] = movedByte(source, f.Bits[8*i:8*i+8])
		}
	}
	return result
}

func movedByte(source []int, bits []int16) (value int) {
	for bit, from := range bits {
		if from < 0 || source[from/8] == unknown {
			return unknown
		}
		value |= source[from/8] >> (from % 8) & 1 << bit
	}
	return value
}

// predict is called before the instruction runs. What no flow writes must stay as it is.
func predict(run *shadow.Run, e *shadow.Event) *prediction {
	p := &prediction{run: run, event: e, registers: map[string][]int{}, memory: map[uint64]int{}}
	for i, name := range run.Arch.Words {
		if i != run.Arch.Flags {
			p.registers[name] = p.registerBytes(name)
		}
	}
	for _, f := range e.Inst.Flows {
		if f.Dst.Mem == nil && p.registers[f.Dst.Reg] == nil {
			p.registers[f.Dst.Reg] = p.registerBytes(f.Dst.Reg)
		}
		for i, b := range p.result(f) {
			if f.Dst.Mem != nil {
				p.memory[p.address(f.Dst, i)] = b
			} else if reg := p.registers[f.Dst.Reg]; f.Dst.Off+i < len(reg) {
				reg[f.Dst.Off+i] = b
			}
		}
	}
	return p
}

func (p *prediction) compare(t *testing.T, in *isa.Inst) {
	t.Helper()
	for name, want := range p.registers {
		if got := p.registerBytes(name); !slices.EqualFunc(want, got, func(w, g int) bool { return w == unknown || w == g }) {
			t.Fatalf("%s left %s = %x, not %x", in.Text, name, got, want)
		}
	}
	for address, want := range p.memory {
		if got := []byte{0}; want != unknown && (p.run.Machine.Read(address, got) != nil || int(got[0]) != want) {
			t.Fatalf("%s left %#x at %#x, not %#x", in.Text, got[0], address, want)
		}
	}
}

// TestFlowsAgreeWithTheCPU steps a program, and compares what each instruction
// does, the first time that it runs, with what its flows say.
func TestFlowsAgreeWithTheCPU(t *testing.T) {
	for _, target := range program.Targets() {
		t.Run(target, func(t *testing.T) {
			t.Parallel()
			tools := toolchain.For(target)
			tooltest.Need(t, tools.GCC)
			p, err := program.Build(t.Context(), program.Options{Files: []string{"../check/testdata/compiled.c"}, Target: target, CFlags: strings.Fields("-O3 -w")})
			tooltest.Check(t, err)
			defer p.Close()
			m, err := p.Start(t.Context(), machine.Config{})
			tooltest.Check(t, err)
			defer m.Close()
			run, err := shadow.New(m, p, shadow.Options{
				Follow: func(f *program.Function) bool { return f.Name == "main" },
				Step:   func(_ *shadow.Thread, f *shadow.Frame) bool { return f.Function != nil && f.Function.User },
			})
			tooltest.Check(t, err)
			if compared := compareEachInstruction(t, run); compared < 500 {
				t.Errorf("only %d instructions were compared", compared)
			}
		})
	}
}

func compareEachInstruction(t *testing.T, run *shadow.Run) int {
	t.Helper()
	seen := map[*isa.Inst]bool{}
	var expected *prediction
	for {
		e, err := run.Next()
		tooltest.Check(t, err)
		switch {
		case e.Kind == shadow.Ended:
			return len(seen)
		case e.Kind == shadow.About && !seen[e.Inst] && e.Inst.Repeat == "":
			seen[e.Inst], expected = true, predict(run, e)
		case e.Kind == shadow.Ran && expected != nil:
			expected.compare(t, e.Inst)
			expected = nil
		}
	}
}
