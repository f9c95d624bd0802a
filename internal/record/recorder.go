package record

import (
	"cmp"
	"slices"
)

// Slot is a labelled part of a frame.
type Slot struct {
	Offset int // of its lowest address, from the frame's Base
	Size   int
	Label
	Content
}

// Recorder builds a trace. Call Step, then describe the state after it; the
// recorder keeps only what differs from the state before.
type Recorder struct {
	trace     *Trace
	labels    map[Label]int
	frames    [][]SlotChange // each live frame's slots, by rising offset
	registers []Content
}

// NewRecorder starts an empty trace.
func NewRecorder(program string, m Machine) *Recorder {
	return &Recorder{
		trace: &Trace{
			Schema: Schema, Program: program, Machine: m,
			Sources: []Source{}, Code: []Instruction{}, Labels: []Label{},
		},
		labels:    map[Label]int{},
		registers: make([]Content, len(m.Registers)),
	}
}

// Trace returns the trace so far. The caller fills in Sources, Code, Findings,
// Notes and End.
func (r *Recorder) Trace() *Trace { return r.trace }

// Step starts a step. The result is valid until the next one, for setting Say,
// Event, Result, Output and Built.
func (r *Recorder) Step(code int) *Step {
	r.trace.Steps = append(r.trace.Steps, Step{Code: code})
	return r.current()
}

func (r *Recorder) current() *Step { return &r.trace.Steps[len(r.trace.Steps)-1] }

// Pop ends the innermost frame. Within a step it comes before any other change.
func (r *Recorder) Pop() {
	r.frames = r.frames[:len(r.frames)-1]
	r.current().Pop++
}

// Push starts a frame with no slots.
func (r *Recorder) Push(f Frame) {
	r.frames = append(r.frames, nil)
	step := r.current()
	step.Push = append(step.Push, f)
}

// SetRegister gives the content of Machine.Registers[register].
func (r *Recorder) SetRegister(register int, c Content) {
	if r.registers[register] == c {
		return
	}
	r.registers[register] = c
	step := r.current()
	step.Registers = append(step.Registers, RegisterChange{register, c})
}

// SetSlot adds one slot to the frame at the given depth, or replaces the one
// at its offset.
func (r *Recorder) SetSlot(depth int, s Slot) {
	change := r.change(depth, s)
	i, found := searchOffset(r.frames[depth], s.Offset)
	switch {
	case !found:
		r.frames[depth] = slices.Insert(r.frames[depth], i, change)
	case r.frames[depth][i] == change:
		return
	default:
		r.frames[depth][i] = change
	}
	step := r.current()
	step.Slots = append(step.Slots, change)
}

// DropSlot removes the slot at an offset, if there is one.
func (r *Recorder) DropSlot(depth, offset int) {
	i, found := searchOffset(r.frames[depth], offset)
	if !found {
		return
	}
	r.frames[depth] = slices.Delete(r.frames[depth], i, i+1)
	key, step := SlotKey{depth, offset}, r.current()
	step.Slots = slices.DeleteFunc(step.Slots, func(c SlotChange) bool { return c.SlotKey == key })
	step.Drop = append(step.Drop, key)
}

// SetSlots gives all the slots of the frame at the given depth, by rising offset.
func (r *Recorder) SetSlots(depth int, slots []Slot) {
	for i := len(r.frames[depth]) - 1; i >= 0; i-- {
		offset := r.frames[depth][i].Offset
		_, kept := slices.BinarySearchFunc(slots, offset, func(s Slot, offset int) int {
			return cmp.Compare(s.Offset, offset)
		})
		if !kept {
			r.DropSlot(depth, offset)
		}
	}
	for _, s := range slots {
		r.SetSlot(depth, s)
	}
}

func (r *Recorder) change(depth int, s Slot) SlotChange {
	label, known := r.labels[s.Label]
	if !known {
		label = len(r.trace.Labels)
		r.labels[s.Label] = label
		r.trace.Labels = append(r.trace.Labels, s.Label)
	}
	return SlotChange{SlotKey{depth, s.Offset}, s.Size, label, s.Content}
}

func searchOffset(slots []SlotChange, offset int) (int, bool) {
	return slices.BinarySearchFunc(slots, offset, func(c SlotChange, offset int) int {
		return cmp.Compare(c.Offset, offset)
	})
}
