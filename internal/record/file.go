package record

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// Write writes the trace as one JSON document with a step on each line. It
// escapes <, > and &, so the text is safe inside an HTML script element.
func (t *Trace) Write(w io.Writer) error {
	head := *t
	head.Steps = nil
	text, err := json.Marshal(&head)
	if err != nil {
		return err
	}
	// Steps are encoded one at a time, so that the document is never in memory.
	// The buffer keeps its first error for Flush.
	out := bufio.NewWriter(w)
	_, _ = out.Write(text[:len(text)-len("}")])
	_, _ = out.WriteString(",\"steps\":[\n")
	encoder := json.NewEncoder(out)
	for i := range t.Steps {
		if i > 0 {
			_ = out.WriteByte(',')
		}
		if err := encoder.Encode(&t.Steps[i]); err != nil {
			return err
		}
	}
	_, _ = out.WriteString("]}\n")
	return out.Flush()
}

// Read reads a trace and checks that it can be played.
func Read(data []byte) (*Trace, error) {
	t := Trace{Steps: make([]Step, 0, bytes.Count(data, []byte("\n,{"))+1)} // growing it would double the memory
	err := json.Unmarshal(data, &t)
	if t.Schema > Schema {
		return nil, fmt.Errorf("the trace has schema %d, and this version of callframe reads schema %d", t.Schema, Schema)
	}
	if err != nil {
		return nil, fmt.Errorf("not a saved trace: %w", err)
	}
	if t.Schema != Schema || len(t.Steps) == 0 {
		return nil, errors.New("not a saved trace: it has no schema or no steps; write one with --format json and without --at")
	}
	if err := t.Validate(); err != nil {
		return nil, fmt.Errorf("the trace is damaged: %w", err)
	}
	return &t, nil
}

// Validate reports the first index in the trace that refers to nothing.
func (t *Trace) Validate() error {
	if t.Machine.Word < 1 {
		return errors.New("the machine has no word size")
	}
	for i, in := range t.Code {
		if in.Line != 0 && !within(in.Source, len(t.Sources)) {
			return fmt.Errorf("instruction %d is in source %d, which does not exist", i, in.Source)
		}
	}
	for _, f := range t.Findings {
		if !within(f.Step, len(t.Steps)) {
			return fmt.Errorf("a violation is at step %d, which does not exist", f.Step)
		}
	}
	depth := 0
	for i := range t.Steps {
		step := &t.Steps[i]
		if !within(step.Pop, depth+1) {
			return fmt.Errorf("step %d ends %d of %d frames", i, step.Pop, depth)
		}
		depth += len(step.Push) - step.Pop
		if missing := t.missing(step, depth); missing != "" {
			return fmt.Errorf("step %d names %s that does not exist", i, missing)
		}
	}
	return nil
}

func (t *Trace) missing(step *Step, depth int) string {
	if step.Code != NoCode && !within(step.Code, len(t.Code)) {
		return "an instruction"
	}
	for _, key := range step.Drop {
		if !within(key.Frame, depth) {
			return "a frame"
		}
	}
	for _, c := range step.Slots {
		if !within(c.Frame, depth) {
			return "a frame"
		}
		if !within(c.Label, len(t.Labels)) {
			return "a label"
		}
	}
	for _, c := range step.Registers {
		if !within(c.Register, len(t.Machine.Registers)) {
			return "a register"
		}
	}
	return ""
}

func within(index, length int) bool { return index >= 0 && index < length }
