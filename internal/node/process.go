package node

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"

	"sidenote/internal/node/commitlog"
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

// A Process is a node's process at one moment. It is read from the proc file system, so only Linux has one.
type Process struct {
	PID int
	// Suspended is set while a signal such as SIGSTOP holds it.
	Suspended bool
	User      User

	folder     string // in the proc file system
	handle     procfs.Proc
	args       []string
	startTicks uint64 // with the PID, it tells this process from any other
}

// flag gives the value of a flag on its command line, or "".
func (p *Process) flag(name string) string { return flagValue(p.args, name) }

// InMemory reports whether it keeps its databases off the disk.
func (p *Process) InMemory() bool { return slices.Contains(p.args, "--in-memory") }

// resolve makes one of its paths absolute, if its working directory can be read.
func (p *Process) resolve(path string) string {
	if cwd, err := os.Readlink(filepath.Join(p.folder, "cwd")); err == nil && path != "" && !filepath.IsAbs(path) {
		return filepath.Join(cwd, path)
	}
	return path
}

func (p *Process) dataDir() string { return p.resolve(p.flag("--data-dir")) }

// sees reports whether its --data-dir is this directory. In a container, its paths mean something else.
func (p *Process) sees(d Dir) bool {
	dir := p.dataDir()
	return filepath.IsAbs(dir) && paths.Same(dir, string(d))
}

// Descriptors are a process's open files, and how many it may have. The zero value is not known.
type Descriptors struct{ Count, Limit uint64 }

// Low reports whether four fifths are in use.
func (d Descriptors) Low() bool { return d.Limit > 0 && d.Count >= d.Limit-d.Limit/5 }

// FreeMemory gives how many more bytes it could get, from the machine and within its cgroups.
// It gives 0 if that is not known, as for a nil receiver.
func (p *Process) FreeMemory() (free uint64) {
	if p == nil {
		return 0
	}
	if machine, err := procfs.NewFS(filepath.Dir(p.folder)); err == nil {
		if memory, _ := machine.Meminfo(); memory.MemAvailableBytes != nil {
			free = *memory.MemAvailableBytes
		}
	}
	const root = "/sys/fs/cgroup"
	groups, _ := p.handle.Cgroups() // without them, there is no limit to be seen
	stat, _ := p.handle.Stat()
	for _, group := range groups {
		for folder := filepath.Join(root, group.Path); strings.HasPrefix(folder, root); folder = filepath.Dir(folder) {
			setting, _ := os.ReadFile(filepath.Join(folder, "memory.max"))
			if limit, err := strconv.Atoi(strings.TrimSpace(string(setting))); err == nil {
				free = min(free, uint64(max(1, limit-stat.ResidentMemory())))
			}
		}
	}
	return free
}

// A DeletedFile is a segment or the control database, which a process still writes to though it has no name
// any more. It exists only until that process ends.
type DeletedFile struct {
	// Path is where it was, as the process knew it, and Descriptor where it can still be read.
	Path, Descriptor string
	// Replica is "" for the control database.
	Replica string
}

// poll tells whether this very process still exists, and whether it is suspended now. It reads one small file.
func (p *Process) poll() (alive, suspended bool) {
	stat, err := p.handle.Stat()
	alive = err == nil && stat.Starttime == p.startTicks && stat.State != "Z" && stat.State != "X"
	return alive, alive && stat.State == "T"
}

// descriptors gives what each open descriptor refers to. That takes the node's user, or root.
func (p *Process) descriptors() (map[string]string, error) {
	entries, err := os.ReadDir(filepath.Join(p.folder, "fd"))
	targets := make(map[string]string, len(entries))
	for _, entry := range entries {
		path := filepath.Join(p.folder, "fd", entry.Name())
		if target, err := os.Readlink(path); err == nil {
			targets[path] = target
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return targets, err
}

func (p *Process) countDescriptors() Descriptors {
	count, countErr := p.handle.FileDescriptorsLen()
	limits, limitsErr := p.handle.Limits()
	if countErr != nil || limitsErr != nil {
		return Descriptors{}
	}
	return Descriptors{uint64(count), limits.OpenFiles}
}

// DeletedFiles lists the deleted files that the process writes to. That takes the node's user, or root.
func (p *Process) DeletedFiles() (files []DeletedFile, _ error) {
	targets, err := p.descriptors()
	// The node writes only the newest segment. It also opens older ones for writing, which compression then replaces.
	newest := map[string]DeletedFile{}
	for descriptor, target := range targets {
		path, deleted := strings.CutSuffix(target, " (deleted)")
		file, folder := DeletedFile{Path: path}, filepath.Dir(path)
		if filepath.Base(folder) == commitlogName && strings.HasSuffix(path, commitlog.SegmentSuffix) {
			file.Replica = filepath.Base(filepath.Dir(folder))
		} else if filepath.Base(folder) != controlDBName || path != controldb.LogPath(folder) {
			continue
		}
		if deleted {
			file.Descriptor = descriptor
		}
		if last := newest[folder].Path; path > last || path == last && deleted {
			newest[folder] = file
		}
	}
	files = slices.SortedFunc(maps.Values(newest), func(a, b DeletedFile) int { return cmp.Compare(a.Path, b.Path) })
	return slices.DeleteFunc(files, func(f DeletedFile) bool { return f.Descriptor == "" }), err
}

// URL gives the address on which it listens for HTTP. It fails unless that socket is
// among those of sidenote's own network, since the same address may belong to another program there.
func (p *Process) URL() (string, error) {
	_, port, _ := net.SplitHostPort(cmp.Or(p.flag("--listen-addr"), p.flag("-l"))) // "" without the flag
	targets, denied := p.descriptors()
	sockets := map[string]bool{}
	for _, target := range targets {
		sockets[target] = true
	}
	if denied != nil { // then it is the socket in its network that has its user and its flag's port
		for _, l := range listeners(p.folder) {
			sockets[l.socket] = l.port == port && l.user == p.User.ID
		}
	}
	own := slices.DeleteFunc(listeners(filepath.Join(p.folder, "..", "self")), func(l listener) bool {
		return !sockets[l.socket] || l.port == p.flag("--pg-port")
	})
	named := slices.IndexFunc(own, func(l listener) bool { return l.port == port })
	switch {
	case named >= 0 || len(own) == 1:
		l := own[max(named, 0)]
		return "http://" + net.JoinHostPort(l.host, l.port), nil
	case len(own) > 1:
		return "", fmt.Errorf("process %d listens on several ports", p.PID)
	case denied != nil:
		return "", fmt.Errorf("the sockets of process %d are not visible to this user", p.PID)
	default:
		return "", fmt.Errorf("process %d does not listen yet, or does so in another network", p.PID)
	}
}

type listener struct {
	socket, host, port string
	user               uint32
}

// listeners lists the listening sockets in the network of the process that has this folder in /proc.
func listeners(folder string) (found []listener) {
	tables, err := procfs.NewFS(folder)
	if err != nil {
		return nil
	}
	const tcpListen = 10 // the kernel's number for that state
	// Either family may be absent.
	v4, _ := tables.NetTCP()  //nolint:staticcheck // netlink cannot show another process's network
	v6, _ := tables.NetTCP6() //nolint:staticcheck // the same
	for _, line := range append(v4, v6...) {
		if line.St != tcpListen {
			continue
		}
		host := line.LocalAddr
		if host.Equal(net.IPv4zero) {
			host = net.IPv4(127, 0, 0, 1)
		} else if host.IsUnspecified() {
			host = net.IPv6loopback
		}
		socket := fmt.Sprintf("socket:[%d]", line.Inode)
		found = append(found, listener{socket, host.String(), strconv.FormatUint(line.LocalPort, 10), uint32(line.UID)})
	}
	return found
}
