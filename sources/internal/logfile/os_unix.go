//go:build unix

package logfile

import (
	"io/fs"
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
