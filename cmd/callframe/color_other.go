//go:build !windows

package main

import "os"

// enableColor has nothing to do where terminals always interpret escape sequences.
func enableColor(*os.File) bool { return true }
