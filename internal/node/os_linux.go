package node

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

func findProcess(d Dir, lockFile fs.FileInfo, pid int) Presence {
	return findInProc(procfs.DefaultMountPoint, d, lockFile, pid)
}

// findInProc looks for the holder of a file's lock, and then for the process that the pid file names.
func findInProc(proc string, d Dir, lockFile fs.FileInfo, pid int) Presence {
	locks, locksErr := readLocks(proc)
	file := statOf(lockFile)
	for _, l := range locks {
		if l.inode != file.inode {
			continue
		}
		// Overlays and btrfs give another device here than stat does.
		// A snapshot of the file system also has the same inodes, so the process's open files decide.
		process := readProcess(proc, l.pid)
		if unix.Mkdev(l.major, l.minor) != file.device && process != nil && process.lacks(lockFile) {
			continue
		}
		locked := map[uint64]bool{}
		for _, other := range locks {
			locked[other.inode] = locked[other.inode] || other.pid == l.pid
		}
		return Presence{Running, fmt.Sprintf("process %d holds its lock", l.pid), process, locked}
	}
	if process := readProcess(proc, pid); process != nil && process.isNode() {
		dir := process.dataDir()
		if process.lacks(lockFile) || filepath.IsAbs(dir) && Dir(dir).Used() == nil && !process.sees(d) {
			evidence := fmt.Sprintf("process %d of spacetime.pid uses another directory", pid)
			return Presence{State: Stopped, Evidence: evidence}
		}
		return Presence{State: Running, Evidence: fmt.Sprintf("process %d", pid), Process: process}
	}
	if inContainer(proc) || locksErr != nil {
		return Presence{
			State:    Unknown,
			Evidence: "no process in this container holds spacetime.pid: the node died, or it runs outside",
		}
	}
	return Presence{State: Stopped, Evidence: processGone}
}

func inContainer(proc string) bool {
	const wholeMachine = "pid:[4026531836]" // the kernel's first namespace
	namespace, _ := os.Readlink(filepath.Join(proc, "self", "ns", "pid"))
	return namespace != wholeMachine
}

// ReadOnly reports whether a node could not write to a path, because of how it is mounted. A container or a service's
// sandbox has read-only mounts of its own. So there, and unless sameMounts is set, only the file system itself counts.
func ReadOnly(path string, sameMounts bool) bool {
	seemsReadOnly := func(path string) bool {
		var stat unix.Statfs_t
		return unix.Statfs(path, &stat) == nil && stat.Flags&unix.ST_RDONLY != 0
	}
	if !seemsReadOnly(path) {
		return false
	}
	info, err := os.Stat(path)
	mounts, _ := procfs.GetMounts() // without them, nothing is known
	return sameMounts && !seemsReadOnly("/") && !inContainer(procfs.DefaultMountPoint) ||
		err == nil && slices.ContainsFunc(mounts, func(m *procfs.MountInfo) bool {
			_, isReadOnly := m.SuperOptions["ro"]
			device := statOf(info).device
			return isReadOnly && m.MajorMinorVer == fmt.Sprintf("%d:%d", unix.Major(device), unix.Minor(device))
		})
}

type lock struct {
	pid          int
	major, minor uint32
	inode        uint64
}

func readLocks(proc string) (locks []lock, _ error) {
	const format = "%d: FLOCK ADVISORY WRITE %d %x:%x:%d" // 1: FLOCK ADVISORY WRITE 817 08:01:131 0 EOF
	text, err := os.ReadFile(filepath.Join(proc, "locks"))
	for line := range strings.Lines(string(text)) {
		var l lock
		if _, err := fmt.Sscanf(line, format, new(int), &l.pid, &l.major, &l.minor, &l.inode); err == nil {
			locks = append(locks, l)
		}
	}
	return locks, err
}

// readProcess gives nil for a process that is gone or hidden.
func readProcess(proc string, pid int) *Process {
	all, err := procfs.NewFS(proc)
	if err != nil {
		return nil
	}
	handle, err := all.Proc(pid)
	if err != nil {
		return nil
	}
	stat, statErr := handle.Stat()
	status, statusErr := handle.NewStatus()
	if statErr != nil || statusErr != nil {
		return nil
	}
	p := &Process{PID: pid, Suspended: stat.State == "T", handle: handle, startTicks: stat.Starttime}
	p.folder = filepath.Join(proc, strconv.Itoa(pid))
	// These two reads fail only if the process has just ended.
	p.args, _ = handle.CmdLine()
	text, _ := os.ReadFile(filepath.Join(p.folder, "status"))
	_, groups, _ := strings.Cut(string(text), "\nGroups:")
	groups, _, _ = strings.Cut(groups, "\n")
	const fileSystemID = 3
	p.User = User{
		ID:         uint32(status.UIDs[fileSystemID]),
		Groups:     append(parseIDs(strings.Fields(groups)), uint32(status.GIDs[fileSystemID])),
		Privileged: status.CapEff&(1<<unix.CAP_DAC_OVERRIDE) != 0,
	}
	return p
}

func (p *Process) isNode() bool {
	return len(p.args) > 0 && strings.HasPrefix(filepath.Base(p.args[0]), "spacetime")
}

// lacks reports whether the process is seen not to have a file open.
func (p *Process) lacks(file fs.FileInfo) bool {
	descriptors, err := os.ReadDir(filepath.Join(p.folder, "fd"))
	return err == nil && !slices.ContainsFunc(descriptors, func(d fs.DirEntry) bool {
		info, err := os.Stat(filepath.Join(p.folder, "fd", d.Name()))
		return errors.Is(err, fs.ErrPermission) || err == nil && os.SameFile(info, file)
	})
}

// blockSize is the unit of the counts. Bsize is only the best size for a write, which on virtiofs is far larger.
func blockSize(stat *syscall.Statfs_t) uint64 { return uint64(cmp.Or(stat.Frsize, stat.Bsize)) }

func hasACL(path string) bool {
	_, err := syscall.Getxattr(path, "system.posix_acl_access", nil)
	return err == nil
}
