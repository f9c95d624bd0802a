package stackvm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
)

// parse reads a program in which | stands for a new line.
func parse(t testing.TB, text string, word int) *Program {
	t.Helper()
	p, err := Parse("t.stack", []byte(strings.ReplaceAll(text, "|", "\n")), word)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func example(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("../../examples/" + name + ".stack")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// examples gives what each prints, from the mathematics.
var examples = map[string]string{
	"add3": "12", "nested": "16", "factorial": "3628800", "fibonacci": "55", "ackermann": "9",
	"tail-call": "15", "tail-loop": "2", "optional": "25 30 1680",
}

func oneLine(output string) string { return strings.Join(strings.Fields(output), " ") }

func interpret(t testing.TB, p *Program, limits Limits) (string, error) {
	var out strings.Builder
	err := p.Run(t.Context(), &out, limits)
	return oneLine(out.String()), err
}

func TestExamples(t *testing.T) {
	for name, want := range examples {
		if got, err := interpret(t, parse(t, example(t, name), 32), Limits{Stack: 200}); got != want || err != nil {
			t.Errorf("%s: %q, %v; want %q", name, got, err, want)
		}
	}
}

// The states are those of the machine's definition: the instruction just run,
// then SP, ARGS, LOCALS and the stack.
func TestProtocolInMemory(t *testing.T) {
	for _, tt := range []struct {
		text        string
		steps, peak int
		states      []string
	}{
		{example(t, "add3"), 13, 264, []string{
			"0 256 0 0 []", "1 256 0 0 []", "9 257 0 0 [3]", "10 258 0 0 [3 4]", "11 259 0 0 [3 4 5]",
			"12 262 256 0 [3 4 5 0 0 13]", "2 262 256 262 [3 4 5 0 0 13]", "3 263 256 262 [3 4 5 0 0 13 3]",
			"4 264 256 262 [3 4 5 0 0 13 3 4]", "5 263 256 262 [3 4 5 0 0 13 7]", "6 264 256 262 [3 4 5 0 0 13 7 5]",
			"7 263 256 262 [3 4 5 0 0 13 12]", "8 257 0 0 [12]",
		}},
		{example(t, "nested"), 18, 268, []string{
			"7 261 256 260 [9 0 0 18 0]", "2 266 261 266 [9 0 0 18 0 9 2 256 260 11]", "6 262 256 260 [9 0 0 18 0 7]",
			"11 261 256 260 [9 0 0 18 7]", "15 257 0 0 [16]",
		}},
		{"INIT_STACK|GOTO s|FUNCTION seven 0|PUSH_VALUE 7|RETURN|s: CALL seven 0", 6, 260, []string{"4 257 0 0 [7]"}},
	} {
		m, peak, wanted := newMachine[int16](parse(t, tt.text, 16), io.Discard, Limits{}), 0, tt.states
		for !m.ended() {
			pc := m.pc
			if err := m.advance(1); err != nil {
				t.Fatal(err)
			}
			peak = max(peak, m.sp)
			if len(wanted) > 0 && wanted[0] == fmt.Sprint(pc, m.sp, m.args, m.locals, m.memory[stackBase:m.sp]) {
				wanted = wanted[1:]
			}
		}
		if len(wanted) > 0 || m.steps != int64(tt.steps) || peak != tt.peak {
			t.Errorf("%d steps, peak %d, want %d and %d; never in the states %q", m.steps, peak, tt.steps, tt.peak, wanted)
		}
	}
}

const countDown = "INIT_STACK|GOTO s|FUNCTION f 0|PUSH_ARG 0|IF_GOTO more|PUSH_VALUE 0|RETURN|" +
	"more: PUSH_ARG 0|PUSH_VALUE 1|SUB|CALL f 1|PUSH_VALUE 1|ADD|RETURN|s: PUSH_VALUE %d|CALL f 1"

// spell lets a test write a number for PUSH_VALUE, and start without INIT_STACK.
func spell(text string) string {
	lines := strings.Split("INIT_STACK|"+text, "|")
	for i, line := range lines {
		if _, ok := parseInteger(line); ok {
			lines[i] = "PUSH_VALUE " + line
		}
	}
	return strings.Join(lines, "|")
}

func TestInstructions(t *testing.T) {
	for _, tt := range []struct {
		word       int
		text, want string
	}{
		{32, "", ""},
		{32, "1|2|PRINT|PRINT", "2 1"},
		{32, "-7|2|DIV|PRINT|-7|2|MOD|PRINT|7|-2|MOD", "-3 -1 1"},
		{32, "0x80000000|-1|DIV|PRINT|0x80000000|-1|MOD", "-2147483648 0"},
		{32, "12|10|AND|PRINT|12|10|OR|PRINT|5|NOT|PRINT|5|NEG|PRINT|3|DUP|MUL|4|DROP", "8 14 -6 -5 9"},
		{32, "-1|1|LT|PRINT|-1|1|GT|PRINT|2|2|EQ|PRINT|2|2|LT", "-1 0 -1 0"},
		{16, "32767|1|ADD|PRINT|0xFFFF|PRINT|300|300|MUL", "-32768 -1 24464"},
		{32, "2147483647|1|ADD|PRINT|010", "-2147483648 10"},
		{64, "2147483647|1|ADD|PRINT|0xffffffffffffffff", "2147483648 -1"},
		{32, "7|POP_STATIC 100|101|8|POP_MEMORY|100|PUSH_MEMORY|PUSH_STATIC 101|SUB", "-1"},
		{16, "40000|9|POP_MEMORY|PUSH_STATIC 40000", "9"},
		{32, "5|PUSH_STATIC 0|PRINT|6|257|POP_STATIC 0", "257 5"},
		{32, "GOTO s|FUNCTION f 0|PUSH_STATIC 1|PRINT|PUSH_STATIC 2|RETURN|s: DUP_:|1|CALL f 1|DROP|PUSH_STATIC 6", "256 260"},
		{32, "GOTO s|FUNCTION f 1|PUSH_LOCAL 0|PRINT|9|POP_LOCAL 0|1|RETURN|s:|CALL f 0|DROP|CALL f 0", "0 0 1"},
		{32, "GOTO s|FUNCTION f 0|4|POP_ARG 1|PUSH_ARG 1|PUSH_ARGC|MUL|RETURN|s:|0|0|0|CALL f 3", "12"},
		{32, "GOTO s|FUNCTION f 1|1|2|3|4|5|6|TAIL_CALL g 5|FUNCTION g 0|PUSH_ARG 0|PUSH_ARG 4|MUL|RETURN|s:|7|CALL f 0|ADD", "19"},
		{32, "GOTO s|FUNCTION f 0|258|10|POP_MEMORY|3|RETURN|s: CALL f 0|PRINT|99", "99"}, // a new return address is obeyed
		{32, fmt.Sprintf(countDown, 100_000), "100000"},
		{16, fmt.Sprintf(countDown, 16_000), "16000"}, // addresses pass 32767
	} {
		if got, err := interpret(t, parse(t, spell(tt.text), tt.word), Limits{}); got != tt.want || err != nil {
			t.Errorf("%s: %q, %v; want %q", tt.text, got, err, tt.want)
		}
	}
}

func TestFaults(t *testing.T) {
	const call = "|RETURN|s:|1|CALL f 1"
	for text, want := range map[string]string{
		"PUSH_VALUE 1":                                                    ":1: PUSH_VALUE 1 uses the stack before INIT_STACK",
		spell("1|ADD"):                                                    ":3: stack underflow: ADD needs 2 working values, but has 1",
		spell("1|0|MOD"):                                                  ":4: division by zero\n  in top level, line 4",
		spell("RETURN"):                                                   ":2: RETURN is outside any function",
		spell("PUSH_ARGC"):                                                "outside any function",
		spell("PUSH_LOCAL 0"):                                             "outside any function",
		spell("FUNCTION f 0"):                                             ":2: fell into FUNCTION f without a CALL; jump over it",
		spell("l: GOTO l"):                                                ":2: step limit reached: 9000 instructions have run",
		spell("l:|1|GOTO l"):                                              ":3: stack overflow: the stack holds 1000 words",
		spell("-1|PUSH_MEMORY"):                                           ":3: bad address",
		spell("5|POP_STATIC 0"):                                           "SP must stay from 256",
		spell("GOTO s|FUNCTION f 1" + call):                               ":4: stack underflow: RETURN",
		spell("GOTO s|FUNCTION f 1|DROP" + call):                          ":4: stack underflow",
		spell("GOTO s|FUNCTION f 0|CALL f 1" + call):                      "CALL f 1 needs 1 working value, but has 0",
		spell("GOTO s|FUNCTION f 0|PUSH_ARG 1" + call):                    ":4: bad index: PUSH_ARG 1, but this call has 1 argument\n  in f(1), line 4\n  in top level, line 8",
		spell("GOTO s|FUNCTION f 2|1|POP_LOCAL 2" + call):                 "POP_LOCAL 2, but this call has 2 locals",
		spell("GOTO s|FUNCTION f 0|INIT_STACK" + call):                    "INIT_STACK inside a function",
		spell("GOTO s|FUNCTION f 0|FUNCTION g 0" + call):                  "end the function above it with RETURN",
		spell("GOTO s|FUNCTION f 2000" + call):                            ":3: stack overflow",
		spell("GOTO s|FUNCTION f 0|259|-5|POP_MEMORY|1" + call):           "the frame is corrupt",
		fmt.Sprintf(countDown, 1000):                                      "in f(758), line 11\n  ... 235 more\n  in f(994), line 11",
		spell("GOTO s|FUNCTION g 0|DIV|FUNCTION f 3|8|9|CALL g 2" + call): "in g(8, 9), line 4\n  in f(1), line 8\n  in top level, line 12",
	} {
		var fault *Fault
		_, err := interpret(t, parse(t, text, 32), Limits{MaxSteps: 9000, Stack: 1000})
		if !errors.As(err, &fault) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\n%v\nwant %s", text, err, want)
		}
	}
}

func TestStepLimitIsExact(t *testing.T) {
	p := parse(t, example(t, "add3"), 32)
	_, enough := interpret(t, p, Limits{MaxSteps: 13})
	_, short := interpret(t, p, Limits{MaxSteps: 12})
	if enough != nil || short == nil {
		t.Errorf("with 13 steps: %v; with 12: %v", enough, short)
	}
}

func TestRunStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := parse(t, "l: GOTO l", 32).Run(ctx, io.Discard, Limits{}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
