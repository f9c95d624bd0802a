package main

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/callframe-abi/callframe/internal/machine"
)

// sharedOutput is standard output while a program prints there, ahead of our report.
type sharedOutput struct {
	io.Writer
	midLine bool
}

func (s *sharedOutput) Write(p []byte) (int, error) {
	s.midLine = !bytes.HasSuffix(p, []byte("\n"))
	return s.Writer.Write(p)
}

// shareOutput gives a program our streams. Once it has ended, finish ends any line that it left open.
func shareOutput(c *machine.Config) (finish func()) {
	// A terminal is handed over as it is, or the program would not flush its lines, so what it printed is not known.
	s := &sharedOutput{Writer: c.Stdout, midLine: isTerminal(c.Stdout)}
	if !s.midLine {
		if sameFile(c.Stdout, c.Stderr) {
			c.Stderr = s // or the two would lose their order
		}
		c.Stdout = s
	}
	return func() {
		if s.midLine {
			fmt.Fprintln(s.Writer)
		}
	}
}

func sameFile(a, b io.Writer) bool {
	stat := func(w io.Writer) (info os.FileInfo) {
		if file, ok := w.(*os.File); ok {
			info, _ = file.Stat() // without it, the two count as different
		}
		return info
	}
	return os.SameFile(stat(a), stat(b))
}
