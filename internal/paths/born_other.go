//go:build !linux

package paths

import "time"

// Born is for Linux.
func Born(string) time.Time { return time.Time{} }
