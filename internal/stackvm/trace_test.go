package stackvm

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/callframe-abi/callframe/internal/record"
)

// reread passes a trace through its file format, which checks that it can be played.
func reread(t *testing.T, trace *record.Trace) *record.Trace {
	t.Helper()
	var file bytes.Buffer
	if err := trace.Write(&file); err != nil {
		t.Fatal(err)
	}
	trace, err := record.Read(file.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	return trace
}

func traced(t *testing.T, text string, options TraceOptions) *record.Trace {
	t.Helper()
	trace, err := parse(t, text, 32).Trace(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return reread(t, trace)
}

func TestTraceShowsEveryWordOfTheStack(t *testing.T) {
	texts := []string{spell("GOTO s|FUNCTION f 1|256|8|POP_MEMORY|3|POP_ARG 0|270|POP_STATIC 0|RETURN|s:|1|2|CALL f 1|INIT_STACK|4")}
	for name := range examples {
		texts = append(texts, example(t, name))
	}
	for _, text := range texts {
		player := record.NewPlayer(traced(t, text, TraceOptions{Limits: Limits{MaxSteps: 400}}))
		m := newMachine[int32](parse(t, text, 32), &strings.Builder{}, Limits{})
		player.Next()
		for step := player.Next(); step != nil; step = player.Next() {
			if err := m.advance(1); err != nil || step.Say == "" {
				t.Fatalf("step %d says %q: %v", player.Index(), step.Say, err)
			}
			shown := map[int]string{}
			for depth := range player.Depth() {
				frame := player.Frame(depth)
				for _, slot := range frame.Slots {
					shown[int(frame.Base)+slot.Offset] += slot.Value
				}
			}
			for address := stackBase; address < stackBase+max(len(shown), m.sp-stackBase); address++ {
				if address >= m.sp || shown[address] != fmt.Sprint(m.memory[address]) {
					t.Fatalf("%s\nstep %d shows %v, but the stack is %v", text, player.Index(), shown, m.memory[stackBase:m.sp])
				}
			}
		}
	}
}

func TestTraceLabelsFrames(t *testing.T) {
	trace := traced(t, example(t, "nested"), TraceOptions{At: "diff"})
	player := record.NewPlayer(trace)
	player.Seek(len(trace.Steps))
	var got []string
	for depth := range player.Depth() {
		for _, s := range player.Frame(depth).Slots {
			got = append(got, fmt.Sprintf("%s %d %s %s=%s", player.Function(depth), s.Offset, s.Role, s.Name, s.Value))
		}
	}
	want := `outer -4 argument arg0=9
outer -3 saved-register ARGS=0
outer -2 saved-register LOCALS=0
outer -1 return-address =18
outer 0 local local0=0
diff -5 argument arg0=9
diff -4 argument arg1=2
diff -3 saved-register ARGS=256
diff -2 saved-register LOCALS=260
diff -1 return-address =11`
	if strings.Join(got, "\n") != want || trace.End.Reason != record.Stopped {
		t.Errorf("ended %+v with\n%s", trace.End, strings.Join(got, "\n"))
	}
}

func TestTraceEnds(t *testing.T) {
	for text, want := range map[string]record.End{
		example(t, "add3"): {Reason: record.Exited, Message: "The program ended with 12 on top of the stack."},
		spell("1|0|DIV"):   {Reason: record.Crashed, Message: "Line 4: division by zero."},
		"l: GOTO l":        {Reason: record.StepLimit, Message: "The run was stopped after 50 steps."},
	} {
		if got := traced(t, text, TraceOptions{Limits: Limits{MaxSteps: 50}}).End; got != want {
			t.Errorf("%+v, want %+v", got, want)
		}
	}
	if _, err := parse(t, example(t, "add3"), 32).Trace(t.Context(), TraceOptions{At: "add2"}); err == nil || !strings.Contains(err.Error(), "did you mean add3?") {
		t.Error(err)
	}
}
