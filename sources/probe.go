package sources

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A NodeState says whether a node runs in a data directory.
type NodeState string

// The states.
const (
	Running      NodeState = "running"
	Stopped      NodeState = "stopped"
	StateUnknown NodeState = "unknown"
)

// DiskSpace is the room on a file system, for a user who is not root.
type DiskSpace struct {
	Free, Total uint64
	OutOfInodes bool
}

// RequireDataDir fails if no node has run in dir, where [ProbeNode] would find a
// stopped one. Its error names the data directory just below or above, if there
// is one. A folder that may not be searched passes, since nothing is known of it.
func RequireDataDir(dir string) error {
	if err := checkDataDir(dir); err == nil || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	nearby := []string{filepath.Join(dir, "data")}
	for path, _ := filepath.Abs(dir); path != filepath.Dir(path); path = filepath.Dir(path) {
		nearby = append(nearby, filepath.Dir(path))
	}
	for _, other := range nearby {
		if checkDataDir(other) == nil {
			return fmt.Errorf("%s is no data directory of a node, but %s is: give that", dir, other)
		}
	}
	return fmt.Errorf("%s is no data directory of a node (it has no metadata.toml, replicas or logs/spacetime-standalone.log): give a folder of logs as an argument", dir)
}

// ProbeNode tells whether a node runs in dataDir, and from what. A node locks
// spacetime.pid and removes it when it stops in good order. That lock is never
// tried here: a node that started in the same instant would fail.
func ProbeNode(dataDir string) (_ NodeState, evidence string) {
	path := filepath.Join(dataDir, "spacetime.pid")
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Stopped, "it has no spacetime.pid"
	case err != nil:
		return StateUnknown, err.Error()
	}
	text, _ := os.ReadFile(path)                            // the lock may be visible without it
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text))) // a full disk leaves the file empty
	return probeProcess(info, pid)
}

// probeProc looks for a pid file's lock, and then for its process, in a proc file system.
func probeProc(proc string, inode uint64, pid int) (NodeState, string) {
	locks, locksErr := os.ReadFile(filepath.Join(proc, "locks"))
	for line := range strings.Lines(string(locks)) {
		// 1: FLOCK ADVISORY WRITE 817 08:01:131 0 EOF. Overlays and btrfs give another device here than stat does.
		f := strings.Fields(line)
		if len(f) > 5 && f[1] == "FLOCK" && f[3] == "WRITE" && strings.HasSuffix(f[5], fmt.Sprintf(":%d", inode)) {
			return Running, "process " + f[4] + " holds its lock"
		}
	}
	command, _ := os.ReadFile(filepath.Join(proc, strconv.Itoa(pid), "cmdline")) // empty if the process is gone
	if program, _, _ := strings.Cut(string(command), "\x00"); strings.HasPrefix(filepath.Base(program), "spacetime") {
		return Running, fmt.Sprintf("process %d", pid)
	}
	const wholeMachine = "pid:[4026531836]" // the kernel's first namespace
	if namespace, _ := os.Readlink(filepath.Join(proc, "self", "ns", "pid")); namespace != wholeMachine || locksErr != nil {
		return StateUnknown, "no process in this container holds spacetime.pid: the node died, or it runs outside"
	}
	return Stopped, "it left spacetime.pid behind, so it was killed or crashed"
}
