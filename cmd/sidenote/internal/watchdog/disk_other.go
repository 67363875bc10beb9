//go:build !linux && !darwin

package watchdog

// isFull cannot tell here, so a full disk shows only as a failing output.
func isFull(string) bool { return false }
