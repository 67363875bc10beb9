//go:build !linux

package logfile

// birthOf is not needed where inodes are not reused at once.
func birthOf(string) int64 { return 0 }
