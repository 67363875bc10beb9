//go:build linux || darwin

package sources

import (
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"syscall"
)

func probeProcess(pidFile fs.FileInfo, pid int) (NodeState, string) {
	if stat, ok := pidFile.Sys().(*syscall.Stat_t); ok && runtime.GOOS == "linux" {
		return probeProc("/proc", stat.Ino, pid)
	}
	switch {
	case pid <= 0:
		return StateUnknown, "spacetime.pid names no process"
	case errors.Is(syscall.Kill(pid, 0), syscall.ESRCH): // signal 0 only asks
		return Stopped, "it left spacetime.pid behind, so it was killed or crashed"
	default:
		return Running, fmt.Sprintf("process %d of spacetime.pid exists", pid)
	}
}

// ProbeDisk measures the file system that holds dir.
func ProbeDisk(dir string) (DiskSpace, error) {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(dir, &stat); err != nil {
		return DiskSpace{}, err
	}
	if stat.Blocks == 0 {
		return DiskSpace{}, errors.New("its file system gives no size")
	}
	return DiskSpace{stat.Bavail * uint64(stat.Bsize), stat.Blocks * uint64(stat.Bsize), stat.Files > 0 && stat.Ffree == 0}, nil
}
