package node

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"sidenote/internal/node/controldb"
	"sidenote/internal/node/internal/raw"
	"sidenote/internal/paths"
)

// A State says whether a node runs in a data directory.
type State string

// The states. Only a [Probe] or a suspended process can show NotResponding.
const (
	Running       State = "running"
	NotResponding State = "not-responding"
	Stopped       State = "stopped"
	Unknown       State = "unknown"
)

// processGone does not say why: SIGTERM leaves the pid file behind, as a crash does.
const processGone = "the process in spacetime.pid has ended"

// A Presence is what this machine shows of the node that holds a data directory.
type Presence struct {
	State State `json:"state"`
	// Evidence says how the state is known.
	Evidence string `json:"state_evidence"`
	// Process is set for a running node, on Linux, if its process is visible.
	Process *Process `json:"-"`
	// locked has the inodes on which that process holds a lock.
	locked map[uint64]bool
}

// Presence looks for the node. A node locks spacetime.pid and its control
// database. Those locks are never tried here: a node that started in the same instant would fail.
func (d Dir) Presence() Presence {
	info, err := os.Stat(d.PIDFile())
	if errors.Is(err, fs.ErrNotExist) {
		if info, err := os.Stat(controldb.LogPath(d.ControlDB())); err == nil {
			if presence := findProcess(d, info, 0); presence.State == Running {
				return presence
			}
		}
		return Presence{State: Stopped, Evidence: "it has no spacetime.pid"}
	} else if err != nil {
		return Presence{State: Unknown, Evidence: err.Error()}
	}
	text, _ := raw.ReadFile(d.PIDFile(), 64)                // the lock may be visible without it
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text))) // a full disk leaves the file empty
	return findProcess(d, info, pid)
}

// HasOpen tells whether the node has a database open, if its locks are visible.
func (p Presence) HasOpen(r Replica) (open, known bool) {
	if p.locked == nil {
		return false, p.State == Stopped
	}
	info, err := os.Stat(r.Lock())
	if err != nil {
		return false, errors.Is(err, fs.ErrNotExist)
	}
	return p.locked[statOf(info).inode], true
}

// A Process is a node's process at one moment. PID and Started together tell it from any other.
type Process struct {
	PID     int
	Started time.Time
	// Suspended is set while a signal such as SIGSTOP holds it.
	Suspended bool
	User      User

	proc       string // where the proc file system is
	args       []string
	startTicks uint64
}

// Flag gives the value of a flag on its command line, or "".
func (p *Process) Flag(name string) string { return flagValue(p.args, name) }

// InMemory reports whether it keeps its databases off the disk.
func (p *Process) InMemory() bool { return slices.Contains(p.args, "--in-memory") }

func (p *Process) path(names ...string) string {
	return filepath.Join(p.proc, strconv.Itoa(p.PID), filepath.Join(names...))
}

// resolve makes one of its paths absolute, if its working directory can be read.
func (p *Process) resolve(path string) string {
	if cwd, err := os.Readlink(p.path("cwd")); err == nil && path != "" && !filepath.IsAbs(path) {
		return filepath.Join(cwd, path)
	}
	return path
}

// sees reports whether its --data-dir is this directory. In a container, its paths mean something else.
func (p *Process) sees(d Dir) bool {
	dir := p.resolve(p.Flag("--data-dir"))
	return filepath.IsAbs(dir) && paths.Same(dir, string(d))
}

// Descriptors are a process's open files, and how many it may have. The zero value is not known.
type Descriptors struct{ Count, Limit uint64 }

// Low reports whether four fifths are in use.
func (d Descriptors) Low() bool { return d.Limit > 0 && d.Count >= d.Limit-d.Limit/5 }

// A DeletedFile is a segment or the control database, which a process still writes to though it has no name
// any more. It exists only until that process ends.
type DeletedFile struct {
	// Path is where it was, as the process knew it, and Descriptor where it can still be read.
	Path, Descriptor string
	// Replica is "" for the control database.
	Replica string
}
