package machine

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/internal/toolchain"
)

// emulated is a program under qemu-user, controlled through its GDB stub.
type emulated struct {
	remote
	arch  *Arch
	cmd   *exec.Cmd
	entry uint64

	layout map[string]remoteRegister
	words  []remoteRegister // Arch.Words, then the PC
	file   []byte           // the reply to g at this stop, once asked for

	physicalX87 bool

	breakpoints map[uint64]bool
	strides     map[uint64][]uint64 // see stride
	signal      int                 // to deliver on resuming
	killed      atomic.Bool
	closed      bool
}

func startQEMU(cpu abi.Arch, tools toolchain.Toolchain, executable string, c Config) (Machine, error) {
	qemu, err := tools.QEMU()
	if err != nil {
		return nil, err
	}
	if executable, err = filepath.Abs(executable); err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "callframe-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	socket := filepath.Join(folder, "gdb")
	q := &emulated{
		arch: Describe(cpu), cmd: c.command(qemu.With("-g", socket, executable)),
		breakpoints: map[uint64]bool{}, strides: map[uint64][]uint64{},
	}
	q.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	runtime.LockOSThread() // Pdeathsig follows the thread that starts it
	if err := withFixedAddresses(q.cmd.Start); err != nil {
		runtime.UnlockOSThread()
		return nil, err
	}
	// qemu would leave a core file of its own in the user's folder.
	_ = unix.Prlimit(q.cmd.Process.Pid, unix.RLIMIT_CORE, &unix.Rlimit{}, nil)
	if err := q.connect(socket); err != nil {
		return nil, errors.Join(fmt.Errorf("%s could not start %s: %w", qemu[0], executable, err), q.Close())
	}
	return q, nil
}

func (q *emulated) connect(path string) error {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	q.socket = os.NewFile(uintptr(fd), path)
	q.in = bufio.NewReader(q.socket)
	for {
		err := unix.Connect(fd, &unix.SockaddrUnix{Name: path})
		if err == nil {
			break
		}
		if !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ECONNREFUSED) && !errors.Is(err, unix.EINTR) {
			return err
		}
		if q.ended() {
			return errors.New("it ended at once")
		}
		time.Sleep(time.Millisecond)
	}
	auxv, err := q.transfer("auxv", "")
	if err != nil {
		return err
	}
	if q.entry, err = entryPoint(q.arch, auxv); err != nil {
		return err
	}
	return q.findRegisters()
}

// ended reports whether qemu has ended, without reaping it.
func (q *emulated) ended() bool {
	var info unix.Siginfo
	err := unix.Waitid(unix.P_PID, q.cmd.Process.Pid, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil)
	return err == nil && info.Signo != 0
}

// lookUp finds a register under our name for it or the stub's.
func lookUp(layout map[string]remoteRegister, name string) (remoteRegister, bool) {
	others := []string{name}
	switch {
	case name == "pc":
		others = append(others, "rip", "eip")
	case name == "nzcv":
		others = append(others, "cpsr")
	case name[0] == 'v':
		others = append(others, "z"+name[1:]) // with SVE, vN is the start of zN
	}
	for _, other := range others {
		if r, ok := layout[other]; ok {
			return r, true
		}
	}
	return remoteRegister{}, false
}

func (q *emulated) findRegisters() (err error) {
	q.layout, err = q.registers(func(found map[string]remoteRegister) bool {
		_, ok := lookUp(found, q.arch.Vectors[len(q.arch.Vectors)-1])
		return ok
	})
	if err != nil {
		return err
	}
	for _, name := range append(q.arch.Words[:len(q.arch.Words):len(q.arch.Words)], "pc") {
		r, ok := lookUp(q.layout, name)
		if !ok {
			return fmt.Errorf("it describes no register %s", name)
		}
		q.words = append(q.words, r)
	}
	return q.probeX87()
}

// probeX87 finds out whether the stub's st0 is the top of the x87 stack or, as
// in qemu 7.2, physical register 0: it marks st0, moves the top and looks again.
func (q *emulated) probeX87() error {
	st0, ok := q.layout["st0"]
	if !ok {
		return nil
	}
	var errs []error
	write := func(r remoteRegister, value ...byte) {
		_, err := q.ask("P%x=%x", r.number, append(value, make([]byte, r.size-len(value))...))
		errs = append(errs, err)
	}
	write(st0, 1)
	write(q.layout["fstat"], 0, 1<<3)
	value, err := q.bytes("p%x", st0.number)
	q.physicalX87 = err == nil && value[0] == 1
	write(q.layout["fstat"])
	write(st0)
	return errors.Join(append(errs, err)...)
}

func (q *emulated) Arch() *Arch   { return q.arch }
func (q *emulated) Entry() uint64 { return q.entry }

// OneThread implements [SingleThreaded].
func (q *emulated) OneThread() {}

func (q *emulated) read(r remoteRegister) (value []byte, err error) {
	if q.file == nil {
		if q.file, err = q.bytes("g"); err != nil {
			return nil, err
		}
	}
	if r.offset+r.size <= len(q.file) {
		return q.file[r.offset : r.offset+r.size], nil
	}
	return q.bytes("p%x", r.number)
}

func (q *emulated) pc() (uint64, error) {
	value, err := q.read(q.words[len(q.words)-1])
	return q.arch.Uint(value), err
}

func (q *emulated) Registers(out *Registers) (err error) {
	for i := range q.arch.Words {
		value, err := q.read(q.words[i])
		if err != nil {
			return err
		}
		out.Word[i] = q.arch.Uint(value)
	}
	if q.arch.CPU == abi.AArch64 {
		out.Word[q.arch.Flags] &= 0xf << 28
	}
	out.PC, err = q.pc()
	return err
}

func (q *emulated) readNamed(name string, out []byte) error {
	r, ok := lookUp(q.layout, name)
	if !ok {
		return fmt.Errorf("qemu describes no register %s", name)
	}
	value, err := q.read(r)
	copy(out, value)
	return err
}

func (q *emulated) Floats(out *Floats) error {
	for i, name := range q.arch.Vectors {
		if err := q.readNamed(name, out.Vector[i][:]); err != nil {
			return err
		}
	}
	if !q.arch.IsX86() {
		return nil
	}
	var status [2]byte
	if err := q.readNamed("fstat", status[:]); err != nil {
		return err
	}
	// The stub does not give the tag word, so the depth is told from the top.
	top := int(status[1] >> 3 & 7)
	out.X87Depth = (8 - top) % 8
	if !q.physicalX87 {
		top = 0
	}
	for i := range out.X87 {
		if err := q.readNamed("st"+strconv.Itoa((top+i)%8), out.X87[i][:]); err != nil {
			return err
		}
	}
	return nil
}

func (q *emulated) Read(address uint64, buf []byte) error {
	const most = 2048 // half of qemu's packet size
	for len(buf) > 0 {
		data, err := q.bytes("m%x,%x", address, min(len(buf), most))
		if err != nil {
			return fmt.Errorf("address %#x is not mapped", address)
		}
		n := copy(buf, data)
		address, buf = address+uint64(n), buf[n:]
	}
	return nil
}

func (q *emulated) SetBreakpoint(address uint64) error   { return q.breakpoint(address, true) }
func (q *emulated) ClearBreakpoint(address uint64) error { return q.breakpoint(address, false) }

func (q *emulated) breakpoint(address uint64, set bool) error {
	if q.breakpoints[address] == set {
		return nil
	}
	verb := 'z'
	if set {
		verb = 'Z'
	}
	reply, err := q.ask("%c0,%x,1", verb, address)
	if err == nil && string(reply) != "OK" {
		err = fmt.Errorf("qemu answered %q about a breakpoint at %#x", reply, address)
	}
	if err == nil {
		q.breakpoints[address] = set
	}
	return err
}

func (q *emulated) Step() (Stop, error) {
	pc, err := q.pc()
	if err != nil {
		return q.lost(err)
	}
	ends := q.stride(pc)
	if ends == nil {
		return q.resume('s')
	}
	// Run to one of the ends instead, with only those breakpoints in the way.
	restore := map[uint64]bool{pc: q.breakpoints[pc]}
	err = q.breakpoint(pc, false)
	for _, end := range ends {
		if _, seen := restore[end]; !seen {
			restore[end] = q.breakpoints[end]
			err = errors.Join(err, q.breakpoint(end, true))
		}
	}
	if err != nil {
		return q.lost(err)
	}
	stop, err := q.resume('c')
	if err != nil || stop.Over() {
		return stop, err
	}
	if stop.Kind == Breakpoint {
		stop.Kind = Stepped
	}
	for address, set := range restore {
		err = errors.Join(err, q.breakpoint(address, set))
	}
	return stop, err
}

func (q *emulated) Continue() (Stop, error) {
	pc, err := q.pc()
	if err != nil {
		return q.lost(err)
	}
	if q.signal == 0 && q.breakpoints[pc] {
		if stop, err := q.Step(); err != nil || stop.Kind != Stepped {
			return stop, err
		}
	}
	return q.resume('c')
}

// resume sends s or c, with any signal, and reads the stop.
func (q *emulated) resume(verb byte) (Stop, error) {
	packet := "vCont;" + string(verb)
	if q.signal != 0 {
		packet = fmt.Sprintf("vCont;%s%02x", strings.ToUpper(string(verb)), q.signal)
	}
	q.signal, q.file = 0, nil
	reply, err := q.ask("%s", packet)
	if err != nil {
		return q.lost(err)
	}
	number, err := strconv.ParseUint(string(reply[min(1, len(reply)):min(3, len(reply))]), 16, 8)
	if err != nil {
		return Stop{}, fmt.Errorf("qemu answered %q to %q", reply, packet)
	}
	const trap = 5
	switch {
	case reply[0] == 'W':
		return Stop{Kind: Exited, Status: int(number)}, nil
	case reply[0] == 'X':
		return Stop{Kind: Killed, Signal: remoteSignal(int(number))}, nil
	case number == trap && verb == 's':
		return Stop{Kind: Stepped}, nil
	case number == trap:
		if pc, err := q.pc(); err != nil || q.breakpoints[pc] {
			return Stop{Kind: Breakpoint}, err
		}
	}
	q.signal = int(number)
	return Stop{Kind: Signaled, Signal: remoteSignal(q.signal)}, nil
}

// lost explains a broken connection: the socket closes when qemu is killed,
// and when the program's exec replaces it.
func (q *emulated) lost(err error) (Stop, error) {
	if q.killed.Load() {
		return Stop{Kind: Killed, Signal: "SIGKILL"}, nil
	}
	if _, again := q.ask("?"); again != nil {
		return Stop{Kind: Replaced}, nil
	}
	return Stop{}, err
}

func (q *emulated) Interrupt() { interrupt(q.cmd.Process.Pid, &q.killed) }

func (q *emulated) Kill() {
	if !q.killed.Swap(true) {
		_ = unix.Kill(-q.cmd.Process.Pid, unix.SIGKILL) // it may have ended already
	}
}

func (q *emulated) Close() error {
	if q.closed {
		return nil
	}
	q.closed = true
	q.Kill()
	_ = q.cmd.Wait() // reports that it was killed
	runtime.UnlockOSThread()
	if q.socket == nil {
		return nil
	}
	return q.socket.Close()
}
