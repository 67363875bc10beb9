//go:build !linux

package paths

// Born is for Linux.
func Born(string) int64 { return 0 }

// MountedFrom is for Linux.
func MountedFrom(string) string { return "" }
