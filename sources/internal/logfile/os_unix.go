//go:build unix

package logfile

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func openShared(path string) (*os.File, error) { return os.Open(path) }

func inodeOf(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }

// isDeleted reports whether an open file was deleted, rather than moved away or unmounted.
func isDeleted(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink == 0 }

// SkipHole seeks past the hole of a sparse file, if one is at this offset, and gives the hole's size up to limit.
func SkipHole(file *os.File, offset, limit int64) int64 {
	data, err := file.Seek(offset, unix.SEEK_DATA)
	if errors.Is(err, syscall.ENXIO) || data > limit { // the hole reaches the end
		data, _ = file.Seek(max(offset, limit), io.SeekStart)
	}
	return max(0, data-offset) // after an error, the NULs are read
}

// DescriptorLimit gives how many files the process may have open.
func DescriptorLimit() int {
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // it fails only for wrong arguments
	return int(min(limit.Cur, math.MaxInt32))
}
