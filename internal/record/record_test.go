package record

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

func drawSlots(t *rapid.T) []Slot {
	var slots []Slot
	for offset := -8; offset <= 8; offset += 4 {
		if rapid.Bool().Draw(t, "present") {
			slots = append(slots, Slot{
				Offset: offset, Size: 4,
				Label:   Label{Role: "local", Name: rapid.SampledFrom([]string{"a", "</script>"}).Draw(t, "name")},
				Content: Content{Value: rapid.SampledFrom([]string{"", "1", "2"}).Draw(t, "value")},
			})
		}
	}
	return slots
}

func TestSavedTracePlaysTheRecordedStates(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := NewRecorder("p", Machine{Word: 4, GrowsUp: true})
		var stack [][]Slot
		var states [][][]Slot
		for range rapid.IntRange(1, 20).Draw(t, "steps") {
			r.Step(NoCode)
			for range rapid.IntRange(0, len(stack)).Draw(t, "pops") {
				r.Pop()
				stack = stack[:len(stack)-1]
			}
			r.Push(Frame{Function: "f"})
			stack = append(stack, nil)
			for range 3 {
				depth := rapid.IntRange(0, len(stack)-1).Draw(t, "depth")
				stack[depth] = drawSlots(t)
				r.SetSlots(depth, stack[depth])
			}
			states = append(states, slices.Clone(stack))
		}
		var file bytes.Buffer
		if err := r.Trace().Write(&file); err != nil {
			t.Fatal(err)
		}
		if strings.Contains(file.String(), "</script>") {
			t.Fatal("the file would end a script element")
		}
		saved, err := Read(file.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		p := NewPlayer(saved)
		for range 5 {
			step := rapid.IntRange(0, len(states)-1).Draw(t, "step")
			p.Seek(step)
			var got [][]Slot
			for depth := range p.Depth() {
				got = append(got, p.Frame(depth).Slots)
			}
			if diff := cmp.Diff(states[step], got, cmpopts.EquateEmpty()); diff != "" {
				t.Fatalf("step %d:\n%s", step, diff)
			}
		}
	})
}

func TestReadNamesTheFault(t *testing.T) {
	const head = `{"schema":1,"machine":{"word":4},"steps":`
	for _, tt := range []struct{ file, want string }{
		{`{"schema":2,"steps":7}`, "schema 2"},
		{`{"schema":1,"frames":[]}`, "without --at"},
		{head + `[{"code":-1}`, "not a saved trace"},
		{head + `[{"code":0}]}`, "an instruction"},
		{head + `[{"code":-1,"pop":1}]}`, "ends 1 of 0 frames"},
		{head + `[{"code":-1,"slots":[{"frame":0}]}]}`, "a frame"},
		{head + `[{"code":-1,"push":[{}],"slots":[{"frame":0}]}]}`, "a label"},
		{head + `[{"code":-1,"registers":[{"register":3}]}]}`, "a register"},
	} {
		if _, err := Read([]byte(tt.file)); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%s\ngot  %v\nwant %s", tt.file, err, tt.want)
		}
	}
}

// The file is never rewritten: whatever becomes of the format, it must open.
func TestVersion1Opens(t *testing.T) {
	data, err := os.ReadFile("testdata/version-1.json")
	if err != nil {
		t.Fatal(err)
	}
	trace, err := Read(data)
	if err != nil {
		t.Fatal(err)
	}
	step, err := trace.AfterPrologue("swap", 1)
	if err != nil {
		t.Fatal(err)
	}
	p := NewPlayer(trace)
	p.Seek(step)
	var got []string
	for _, s := range p.Frame(1).Slots {
		got = append(got, fmt.Sprint(s.Offset, " ", s.Role, " ", s.Name))
	}
	want := []string{"8 argument yp", "4 argument xp", "0 return-address ", "-4 saved-register ebp", "-8 saved-register ebx"}
	if diff := cmp.Diff(want, got); diff != "" || p.Frame(1).Slots[1].Note != "&x in main" || trace.End.Reason != Exited {
		t.Errorf("%s\n%+v", diff, p.Frame(1))
	}
}
