package verify

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/callframe-abi/callframe/internal/epiphany"
)

// A probe has hung if it alone outlasts one of these. The first is what counts,
// as it does not depend on how busy the machine is.
const (
	cpuSeconds     = 1
	simulatedSteps = 50_000_000
	wallLimit      = time.Minute
)

const hung = "hung"

// run has the harness run each block, and calls done with the block that came
// back, or with nil and what went wrong. It starts the harness again after a crash.
// The harness reads and writes files, so that no transfer is ever partial.
func (p *program) run(ctx context.Context, blocks []*block, done func(i int, out *block, crash string)) error {
	if len(blocks) == 0 {
		return nil
	}
	input, err := os.Create(filepath.Join(p.dir, "input"))
	if err != nil {
		return err
	}
	defer func() { _ = input.Close() }()
	offsets, err := writeBlocks(input, blocks)
	if err != nil {
		return err
	}
	for next := 0; next < len(blocks); {
		if _, err := input.Seek(offsets[next], io.SeekStart); err != nil {
			return err
		}
		output, crash, err := p.execute(ctx, input)
		if err != nil {
			return err
		}
		first := next
		for ; next < len(blocks); next++ {
			out := blocks[next].reply(output)
			if out == nil {
				break
			}
			output = output[runs*out.length():]
			done(next, out, "")
		}
		// A probe that shared its time with others gets another chance.
		if next < len(blocks) && (crash != hung || next == first) {
			done(next, nil, crash)
			next++
		}
	}
	return nil
}

// writeBlocks returns the offset at which each block starts.
func writeBlocks(file io.Writer, blocks []*block) ([]int64, error) {
	w := bufio.NewWriterSize(file, 1<<18)
	offsets := []int64{0}
	for i, b := range blocks {
		for run, data := range &b.runs {
			_, _ = w.Write(b.at(run, startCell, headerSize)) // Flush reports errors
			_, _ = w.Write(data)
		}
		offsets = append(offsets, offsets[i]+int64(runs*(headerSize+b.length())))
	}
	return offsets, w.Flush()
}

// reply returns the block that starts the output, or nil unless that is b after a call.
func (b *block) reply(output []byte) *block {
	if len(output) < runs*b.length() {
		return nil
	}
	out := &block{cpu: b.cpu, start: b.start}
	for run := range out.runs {
		out.runs[run] = output[run*b.length():][:b.length()]
		if !bytes.Equal(out.at(run, startCell, headerSize), b.at(run, startCell, headerSize)) {
			return nil
		}
	}
	return out
}

// execute runs the harness. If its output proves short, crash says why.
func (p *program) execute(ctx context.Context, input *os.File) (output []byte, crash string, err error) {
	path := filepath.Join(p.dir, "output")
	file, err := os.Create(path)
	if err != nil {
		return nil, "", err
	}
	start := p.spawn
	if p.cpu.simulated {
		start = p.simulate
	}
	crash, err = start(ctx, input, file)
	if err := errors.Join(ctx.Err(), err, file.Close()); err != nil {
		return nil, "", err
	}
	if crash == "" {
		crash = "wrote outside its frame"
	}
	output, err = os.ReadFile(path)
	return output, crash, err
}

func (p *program) spawn(ctx context.Context, input, output *os.File) (crash string, err error) {
	runner, err := p.linux.Runner(p.path)
	if err != nil {
		return "", err
	}
	limited, cancel := context.WithTimeout(ctx, wallLimit)
	defer cancel()
	var stderr bytes.Buffer
	cmd := runner.Cmd(limited)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = p.dir, input, output, &stderr
	if p.cpu.emulated != "" {
		cmd.Env = append(os.Environ(), "QEMU_CPU="+p.cpu.emulated)
	}
	if err := cmd.Start(); err != nil {
		return "", fmt.Errorf("starting the harness: %w", err)
	}
	limitProcess(cmd.Process.Pid)
	var exit *exec.ExitError
	switch err := cmd.Wait(); {
	case !errors.As(err, &exit):
		return "", err
	case exit.Exited():
		return "", fmt.Errorf("running the harness: %w\n%s", err, &stderr)
	}
	signal := strings.TrimSuffix(strings.TrimPrefix(exit.String(), "signal: "), " (core dumped)")
	if signal == "killed" {
		return hung, nil
	}
	return "crashed (" + signal + ")", nil
}

func (p *program) simulate(_ context.Context, input, output *os.File) (crash string, err error) {
	image, err := epiphany.Load(p.file)
	if err != nil {
		return "", err
	}
	cpu := epiphany.New(image)
	cpu.Stdin, cpu.Stdout = input, output
	var fault *epiphany.Fault
	switch stop, err := cpu.Run(simulatedSteps); {
	case errors.As(err, &fault):
		return "crashed (" + fault.Detail + ")", nil
	case stop == epiphany.Paused:
		return hung, nil
	default:
		return "", err
	}
}
