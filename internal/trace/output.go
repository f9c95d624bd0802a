package trace

import (
	"io"
	"strings"
	"sync"
)

// maxOutput is how much of a program's output a trace keeps.
const maxOutput = 1 << 20

// output collects what the program prints.
type output struct {
	writer io.Writer // for the program
	drain  func()    // collects all that the stopped program has written; call it locked
	close  func()

	mutex   sync.Mutex
	echo    io.Writer
	pending []byte
	total   int
}

// openOutput gives a process a terminal if it can, so that the C library
// prints each line in the step that made it, and a crash loses none.
func openOutput(process bool, echo io.Writer) (*output, error) {
	o := &output{echo: echo, drain: func() {}, close: func() {}}
	o.writer = o
	if !process {
		return o, nil
	}
	return o, o.connect()
}

func (o *output) Write(data []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.add(data)
	return len(data), nil
}

func (o *output) add(data []byte) {
	kept := data[:min(len(data), max(0, maxOutput-o.total))]
	o.total += len(data)
	o.pending = append(o.pending, kept...)
	if o.echo != nil {
		_, _ = o.echo.Write(kept) // the trace has it in any case
	}
}

// take returns what has been printed since it was last called.
func (o *output) take() string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.drain()
	text := strings.ToValidUTF8(string(o.pending), "\ufffd")
	o.pending = o.pending[:0]
	return text
}

// mute stops the echo, and reports whether any output was too much to keep.
func (o *output) mute() bool {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.echo = nil
	return o.total > maxOutput
}
