//go:build !linux

package launch

// setLimits is never reached, as only Linux runs these programs.
func setLimits() {}
