package node

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A State says whether a node runs in a data directory.
type State string

// The states.
const (
	Running State = "running"
	Stopped State = "stopped"
	Unknown State = "unknown"
)

// processGone does not say why: SIGTERM leaves the pid file behind, as a crash does.
const processGone = "the process in spacetime.pid has ended"

// State tells whether a node runs here, and how that is known. A node locks
// spacetime.pid. That lock is never tried here: a node that started in the
// same instant would fail.
func (d Dir) State() (_ State, evidence string) {
	path := d.join(pidName)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Stopped, "it has no spacetime.pid"
	case err != nil:
		return Unknown, err.Error()
	}
	text, _ := os.ReadFile(path)                            // the lock may be visible without it
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text))) // a full disk leaves the file empty
	return probeProcess(info, pid)
}

// probeProc looks for a pid file's lock, and then for its process, in a proc file system.
func probeProc(proc string, inode uint64, pid int) (State, string) {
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
		return Unknown, "no process in this container holds spacetime.pid: the node died, or it runs outside"
	}
	return Stopped, processGone
}
