package trace

import (
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// connect makes writer a terminal or, where there are none, a pipe.
func (o *output) connect() error {
	ours, theirs, err := openTerminal()
	if err != nil {
		if ours, theirs, err = os.Pipe(); err != nil {
			return err
		}
	}
	raw, err := ours.SyscallConn()
	if err != nil {
		return errors.Join(err, ours.Close(), theirs.Close())
	}
	buffer := make([]byte, 1<<16)
	readSome := func(fd uintptr) bool {
		n, _ := unix.Read(int(fd), buffer) // it does not block
		o.add(buffer[:max(n, 0)])
		return n > 0
	}
	o.writer = theirs
	o.drain = func() {
		_ = raw.Control(func(fd uintptr) { // it fails only after close
			// A child process that is still running may never stop writing.
			for i := 0; i < 64 && readSome(fd); i++ {
			}
		})
	}
	done := make(chan struct{})
	// A library function may print more than the terminal holds.
	go func() {
		defer close(done)
		for raw.Read(func(fd uintptr) bool {
			o.mutex.Lock()
			defer o.mutex.Unlock()
			return readSome(fd)
		}) == nil {
		}
	}()
	o.close = func() {
		_ = ours.Close()
		<-done
		_ = theirs.Close()
	}
	return nil
}

func openTerminal() (master, slave *os.File, err error) {
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	master = os.NewFile(uintptr(fd), "terminal")
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	// Empty settings leave newlines as they are.
	err = errors.Join(err, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0), unix.IoctlSetTermios(fd, unix.TCSETS, &unix.Termios{}))
	if err == nil {
		slave, err = os.OpenFile("/dev/pts/"+strconv.Itoa(number), os.O_WRONLY|unix.O_NOCTTY, 0)
	}
	if err != nil {
		return nil, nil, errors.Join(err, master.Close())
	}
	return master, slave, nil
}
