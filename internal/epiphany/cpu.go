package epiphany

import (
	"context"
	"errors"
	"fmt"
	"io"
)

// A CPU is one core running one program. It has no interrupts, timers or DMA.
type CPU struct {
	R  [64]uint32
	PC uint32

	// The program's descriptors 0, 1 and 2. A nil one is empty, or discards.
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	Steps      uint64 // how many instructions have run
	ExitStatus int    // once the program has Exited

	flags       uint32 // bits 4 to 9 of STATUS
	special     [len(specialNames)]uint32
	regions     []region
	stack       region
	breakpoints map[uint32]bool
	exited      bool
}

// New places an image in memory, with PC at its entry and SP near [StackTop].
func New(image *Image) *CPU {
	c := &CPU{PC: image.Entry, breakpoints: map[uint32]bool{}}
	c.R[SP] = StackTop - 64
	c.mapImage(image)
	return c
}

// A Stop says why the CPU is no longer running.
type Stop uint8

// The reasons to stop.
const (
	Paused     Stop = iota // it ran as many instructions as it was asked to
	Breakpoint             // the instruction at PC has not yet run
	Exited
	Faulted // with a *Fault; the instruction at PC has not run
)

// A Fault is an instruction that could not run.
type Fault struct {
	Kind   FaultKind
	PC     uint32
	Detail string
}

func (f *Fault) Error() string { return fmt.Sprintf("pc %#x: %s", f.PC, f.Detail) }

// A FaultKind is a reason for a fault.
type FaultKind uint8

// The kinds of fault.
const (
	Misaligned FaultKind = iota
	WildAddress
	StackOverflow
	UnknownInstruction // or an unknown trap
	Break              // bkpt
)

func (c *CPU) fault(kind FaultKind, format string, args ...any) *Fault {
	return &Fault{kind, c.PC, fmt.Sprintf(format, args...)}
}

// Status returns the STATUS register.
func (c *CPU) Status() uint32 { return c.special[Status]&^(allFlags<<4) | c.flags<<4 }

// SetBreakpoint makes [CPU.Run] stop before the instruction at address, or no longer.
func (c *CPU) SetBreakpoint(address uint32, on bool) {
	c.breakpoints[address] = on
	if r := c.regionOf(address); r != nil {
		r.forget(address, 2)
	}
}

// Step runs one instruction, even at a breakpoint.
func (c *CPU) Step() (Stop, error) {
	if c.exited {
		return Exited, nil
	}
	in, err := c.fetch()
	if err != nil {
		return Faulted, err
	}
	return c.execute([]Inst{in}, c.PC, 1)
}

// Run runs at most limit instructions. It stops at once if PC is at a breakpoint.
func (c *CPU) Run(limit uint64) (stop Stop, err error) {
	for start := c.Steps; stop == Paused && c.Steps-start < limit; {
		if c.breakpoints[c.PC] {
			return Breakpoint, nil
		}
		r := c.regionOf(c.PC)
		if r == nil || r == &c.stack || c.exited {
			// Stores to the stack do not look for decoded code, so none is kept there.
			stop, err = c.Step()
			continue
		}
		in, fetchErr := c.fetch()
		if fetchErr != nil {
			return Faulted, fetchErr
		}
		if r.code == nil {
			r.code = make([]Inst, len(r.data)/2)
		}
		r.code[(c.PC-r.base)/2] = in
		stop, err = c.execute(r.code, r.base, limit-(c.Steps-start))
	}
	return stop, err
}

// Finish runs the program until it exits, and returns its status. It gives up
// when ctx ends. It passes over breakpoints.
func (c *CPU) Finish(ctx context.Context) (int, error) {
	for ctx.Err() == nil {
		stop, err := c.Run(1 << 20)
		if stop == Breakpoint {
			stop, err = c.Step()
		}
		if stop >= Exited {
			return c.ExitStatus, err
		}
	}
	return 0, ctx.Err()
}

func (c *CPU) fetch() (Inst, error) {
	if c.PC%2 != 0 {
		return Inst{}, c.fault(Misaligned, "misaligned instruction address")
	}
	r := c.regionOf(c.PC)
	if r == nil {
		return Inst{}, c.fault(WildAddress, "wild jump: no code is mapped there (lr is %#x)", c.R[LR])
	}
	code := r.from(c.PC)
	in, ok := Decode(code)
	if !ok {
		return Inst{}, c.fault(UnknownInstruction, "unknown instruction % x", code[:min(len(code), 4)])
	}
	return in, nil
}

// The services of the trap instruction.
const (
	trapWrite = 0
	trapRead  = 1
	trapExit  = 3
	trapPass  = 4
	trapFail  = 5
)

func (c *CPU) trap(number int32) *Fault {
	switch number {
	case trapWrite, trapRead:
		buf := c.memory(c.R[1], int(c.R[2]&0x7fffffff), number == trapRead)
		if uint32(len(buf)) != c.R[2] {
			return c.fault(WildAddress, "trap %d: %v", number, unmapped(c.R[1], int(c.R[2])))
		}
		c.R[0], c.R[3] = c.transfer(number, c.R[0], buf)
	case trapExit:
		c.exited, c.ExitStatus = true, int(int32(c.R[0]))
	case trapPass:
		c.transfer(trapWrite, 1, []byte("pass\n"))
		c.exited = true
	case trapFail:
		c.transfer(trapWrite, 1, []byte("fail\n"))
		c.exited, c.ExitStatus = true, 1
	default:
		return c.fault(UnknownInstruction, "trap %d is not simulated; only 0 (write), 1 (read) and 3 to 5 (exit) are", number)
	}
	return nil
}

// transfer reads or writes one of the three standard descriptors.
func (c *CPU) transfer(number int32, descriptor uint32, buf []byte) (result, errno uint32) {
	const failed, eIO, eBadF = ^uint32(0), 5, 9
	var (
		n   int
		err error
	)
	switch {
	case number == trapRead && descriptor == 0:
		if c.Stdin != nil {
			n, err = c.Stdin.Read(buf)
		}
	case number == trapWrite && (descriptor == 1 || descriptor == 2):
		n = len(buf)
		if w := [...]io.Writer{1: c.Stdout, 2: c.Stderr}[descriptor]; w != nil {
			n, err = w.Write(buf)
		}
	default:
		return failed, eBadF
	}
	if n == 0 && err != nil && !errors.Is(err, io.EOF) {
		return failed, eIO
	}
	return uint32(n), 0
}
