//go:build unix

package logfile

import (
	"io/fs"
	"math"
	"os"
	"syscall"
)

func openShared(path string) (*os.File, error) { return os.Open(path) }

func inodeOf(info fs.FileInfo) uint64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Ino
	}
	return 0
}

// isDeleted reports whether an open file was deleted, rather than moved away or unmounted.
func isDeleted(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return !ok || stat.Nlink == 0
}

// DescriptorLimit gives how many files the process may have open.
func DescriptorLimit() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}
