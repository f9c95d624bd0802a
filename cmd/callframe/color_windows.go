package main

import (
	"os"

	"golang.org/x/sys/windows"
)

// enableColor asks a console to interpret escape sequences, and reports whether it will.
func enableColor(console *os.File) bool {
	handle := windows.Handle(console.Fd())
	var mode uint32
	return windows.GetConsoleMode(handle, &mode) == nil &&
		windows.SetConsoleMode(handle, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
