//go:build linux || darwin

package node

import (
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"syscall"
)

func probeProcess(pidFile fs.FileInfo, pid int) (State, string) {
	if stat, ok := pidFile.Sys().(*syscall.Stat_t); ok && runtime.GOOS == "linux" {
		return probeProc("/proc", stat.Ino, pid)
	}
	switch {
	case pid <= 0:
		return Unknown, "spacetime.pid names no process"
	case errors.Is(syscall.Kill(pid, 0), syscall.ESRCH): // signal 0 only asks
		return Stopped, processGone
	default:
		return Running, fmt.Sprintf("process %d of spacetime.pid exists", pid)
	}
}

// MeasureDisk measures the file system that holds dir.
func MeasureDisk(dir string) (Disk, error) {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(dir, &stat); err != nil {
		return Disk{}, err
	}
	if stat.Blocks == 0 {
		return Disk{}, errors.New("its file system gives no size")
	}
	return Disk{stat.Bavail * uint64(stat.Bsize), stat.Blocks * uint64(stat.Bsize), stat.Files > 0 && stat.Ffree == 0}, nil
}
