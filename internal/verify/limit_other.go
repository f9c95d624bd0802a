//go:build !linux

package verify

// limitProcess is never reached: only the simulator runs without Linux.
func limitProcess(int) {}
