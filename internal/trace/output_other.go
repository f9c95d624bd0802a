//go:build !linux

package trace

// connect has nothing to do where no process can be traced.
func (o *output) connect() error { return nil }
