package machine

import (
	"os"
	"strings"
	"testing"
)

const epiphanyRecordings = "../epiphany/testdata/recorded/"

func startRecording(t *testing.T, name string, c Config) Machine {
	t.Helper()
	m, err := StartEpiphany(epiphanyRecordings+name, c)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestEpiphanyStopsAtABreakpointAndRunsOn(t *testing.T) {
	var out strings.Builder
	m := startRecording(t, "programs-O2.elf", Config{Stdout: &out})
	var regs Registers
	for regs.Word[m.Arch().Link] == 0 { // until _start has called main
		if stop, _ := m.Step(); stop.Kind != Stepped || m.Registers(&regs) != nil {
			t.Fatalf("%+v", stop)
		}
	}
	back, sp := regs.Word[m.Arch().Link], regs.Word[m.Arch().SP]
	if err := m.SetBreakpoint(back); err != nil {
		t.Fatal(err)
	}
	if stop, _ := m.Continue(); stop.Kind != Breakpoint || m.Registers(&regs) != nil || regs.PC != back || regs.Word[m.Arch().SP] != sp {
		t.Fatalf("%+v at %#x, want a breakpoint at %#x", stop, regs.PC, back)
	}
	if word, err := ReadWord(m, back); err != nil || word&0xffff != 0x0fe2 {
		t.Errorf("read %#x, %v; want trap 3", word, err)
	}
	want, _ := os.ReadFile(epiphanyRecordings + "programs.txt")
	if stop, _ := m.Continue(); stop != (Stop{Kind: Exited}) || out.String() != string(want) {
		t.Errorf("%+v after printing\n%s", stop, &out)
	}
}

func TestEpiphanyFaultsAndKill(t *testing.T) {
	m := startRecording(t, "runtime.elf", Config{}) // its main is at address 0
	for _, want := range []StopKind{Signaled, Killed} {
		if stop, _ := m.Continue(); stop.Kind != want || stop.Signal != "SIGSEGV" {
			t.Errorf("%+v, want kind %d", stop, want)
		}
	}
	m = startRecording(t, "fib-O0.elf", Config{})
	m.Kill()
	if stop, _ := m.Continue(); stop.Kind != Killed {
		t.Errorf("%+v after Kill", stop)
	}
}
