package node

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"
)

func findProcess(_ Dir, _ fs.FileInfo, pid int) Presence {
	switch {
	case pid <= 0:
		return Presence{State: Unknown, Evidence: "spacetime.pid names no process"}
	case errors.Is(syscall.Kill(pid, 0), syscall.ESRCH): // signal 0 only asks
		return Presence{State: Stopped, Evidence: processGone}
	default:
		return Presence{State: Running, Evidence: fmt.Sprintf("process %d of spacetime.pid exists", pid)}
	}
}

func blockSize(stat *syscall.Statfs_t) uint64 { return uint64(stat.Bsize) }

func hasACL(string) bool { return false }

// ReadOnly reports whether a path is on a file system that is mounted read-only.
func ReadOnly(path string, _ bool) bool {
	var stat unix.Statfs_t
	return unix.Statfs(path, &stat) == nil && stat.Flags&unix.MNT_RDONLY != 0
}
