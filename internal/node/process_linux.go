package node

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"sidenote/internal/node/commitlog"
	"sidenote/internal/node/controldb"
)

func findProcess(d Dir, lockFile fs.FileInfo, pid int) Presence {
	return findInProc(procfs.DefaultMountPoint, d, lockFile, pid)
}

// findInProc looks for the holder of a file's lock, and then for the process that the pid file names.
func findInProc(proc string, d Dir, lockFile fs.FileInfo, pid int) Presence {
	locks, locksErr := readLocks(proc)
	file := statOf(lockFile)
	device := fmt.Sprintf("%02x:%02x", unix.Major(file.device), unix.Minor(file.device))
	for _, l := range locks {
		if l.inode != file.inode {
			continue
		}
		// Overlays and btrfs give another device here than stat does.
		// But a file system's snapshot has the same inodes too, and is not the node's directory.
		process := readProcess(proc, l.pid)
		if l.device != device && process != nil && process.lacks(lockFile) {
			continue
		}
		locked := map[uint64]bool{}
		for _, other := range locks {
			locked[other.inode] = locked[other.inode] || other.pid == l.pid
		}
		return Presence{Running, fmt.Sprintf("process %d holds its lock", l.pid), process, locked}
	}
	if process := readProcess(proc, pid); process != nil && process.isNode() {
		dir := process.resolve(process.Flag("--data-dir"))
		if process.lacks(lockFile) || filepath.IsAbs(dir) && Dir(dir).Used() == nil && !process.sees(d) {
			evidence := fmt.Sprintf("process %d of spacetime.pid uses another directory", pid)
			return Presence{State: Stopped, Evidence: evidence}
		}
		return Presence{State: Running, Evidence: fmt.Sprintf("process %d", pid), Process: process}
	}
	const wholeMachine = "pid:[4026531836]" // the kernel's first namespace
	namespace, _ := os.Readlink(filepath.Join(proc, "self", "ns", "pid"))
	if namespace != wholeMachine || locksErr != nil {
		return Presence{
			State:    Unknown,
			Evidence: "no process in this container holds spacetime.pid: the node died, or it runs outside",
		}
	}
	return Presence{State: Stopped, Evidence: processGone}
}

type lock struct {
	pid    int
	device string
	inode  uint64
}

func readLocks(proc string) (locks []lock, _ error) {
	text, err := os.ReadFile(filepath.Join(proc, "locks"))
	for line := range strings.Lines(string(text)) {
		// 1: FLOCK ADVISORY WRITE 817 08:01:131 0 EOF
		f := strings.Fields(line)
		if len(f) > 5 && f[1] == "FLOCK" && f[3] == "WRITE" {
			colon := strings.LastIndexByte(f[5], ':')
			pid, _ := strconv.Atoi(f[4])
			inode, _ := strconv.ParseUint(f[5][colon+1:], 10, 64)
			locks = append(locks, lock{pid, f[5][:max(colon, 0)], inode})
		}
	}
	return locks, err
}

func (p *Process) open() (procfs.Proc, error) {
	all, err := procfs.NewFS(p.proc)
	if err != nil {
		return procfs.Proc{}, err
	}
	return all.Proc(p.PID)
}

// readProcess gives nil for a process that is gone or hidden.
func readProcess(proc string, pid int) *Process {
	p := &Process{PID: pid, proc: proc}
	handle, err := p.open()
	if err != nil {
		return nil
	}
	stat, statErr := handle.Stat()
	status, statusErr := handle.NewStatus()
	if statErr != nil || statusErr != nil {
		return nil
	}
	if seconds, err := stat.StartTime(); err == nil {
		p.Started = time.UnixMilli(int64(seconds * 1000)).UTC()
	}
	p.args, _ = handle.CmdLine() // it has just ended
	p.Suspended, p.startTicks = stat.State == "T", stat.Starttime
	const fileSystemID = 3
	p.User = User{
		ID:         uint32(status.UIDs[fileSystemID]),
		Groups:     append(p.groups(), uint32(status.GIDs[fileSystemID])),
		Privileged: status.CapEff&(1<<unix.CAP_DAC_OVERRIDE) != 0,
	}
	return p
}

func (p *Process) groups() []uint32 {
	status, _ := os.ReadFile(p.path("status")) // it has just ended
	_, after, _ := strings.Cut(string(status), "\nGroups:")
	line, _, _ := strings.Cut(after, "\n")
	return parseIDs(strings.Fields(line))
}

func (p *Process) isNode() bool {
	return len(p.args) > 0 && strings.HasPrefix(filepath.Base(p.args[0]), "spacetime")
}

// lacks reports whether the process is seen not to have a file open.
func (p *Process) lacks(file fs.FileInfo) bool {
	descriptors, err := os.ReadDir(p.path("fd"))
	return err == nil && !slices.ContainsFunc(descriptors, func(d fs.DirEntry) bool {
		info, err := os.Stat(p.path("fd", d.Name()))
		return errors.Is(err, fs.ErrPermission) || err == nil && os.SameFile(info, file)
	})
}

// poll tells whether this very process still exists, and whether it is suspended now. It reads one small file.
func (p *Process) poll() (alive, suspended bool) {
	handle, err := p.open()
	if err != nil {
		return false, false
	}
	stat, err := handle.Stat()
	alive = err == nil && stat.Starttime == p.startTicks && stat.State != "Z" && stat.State != "X"
	return alive, alive && stat.State == "T"
}

// descriptors gives what each open descriptor refers to. That takes the node's user, or root.
func (p *Process) descriptors() (map[string]string, error) {
	entries, err := os.ReadDir(p.path("fd"))
	targets := make(map[string]string, len(entries))
	for _, entry := range entries {
		path := p.path("fd", entry.Name())
		if target, err := os.Readlink(path); err == nil {
			targets[path] = target
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return targets, err
}

func (p *Process) countDescriptors() Descriptors {
	handle, err := p.open()
	if err != nil {
		return Descriptors{}
	}
	count, countErr := handle.FileDescriptorsLen()
	limits, limitsErr := handle.Limits()
	if countErr != nil || limitsErr != nil {
		return Descriptors{}
	}
	return Descriptors{uint64(count), limits.OpenFiles}
}

// DeletedFiles takes the node's user, or root.
func (p *Process) DeletedFiles() (files []DeletedFile, _ error) {
	targets, err := p.descriptors()
	for descriptor, target := range targets {
		path, deleted := strings.CutSuffix(target, " (deleted)")
		if !deleted {
			continue
		}
		// A link's mode shows how the file was opened. Compression replaces segments that are open for reading.
		if link, err := os.Lstat(descriptor); err != nil || link.Mode()&0o200 == 0 {
			continue
		}
		switch folder := filepath.Dir(path); {
		case filepath.Base(folder) == commitlogName && strings.HasSuffix(path, commitlog.SegmentSuffix):
			files = append(files, DeletedFile{path, descriptor, filepath.Base(filepath.Dir(folder))})
		case filepath.Base(folder) == controlDBName && path == controldb.LogPath(folder):
			files = append(files, DeletedFile{Path: path, Descriptor: descriptor})
		}
	}
	slices.SortFunc(files, func(a, b DeletedFile) int { return cmp.Compare(a.Path, b.Path) })
	// Some releases have a segment open twice.
	return slices.CompactFunc(files, func(a, b DeletedFile) bool { return a.Path == b.Path }), err
}

// URL gives the address on which it listens for HTTP. It fails unless that socket is
// among those of sidenote's own network, since the same address may belong to another program there.
func (p *Process) URL() (string, error) {
	_, port, _ := net.SplitHostPort(cmp.Or(p.Flag("--listen-addr"), p.Flag("-l"))) // "" without the flag
	targets, denied := p.descriptors()
	sockets := map[string]bool{}
	for _, target := range targets {
		sockets[target] = true
	}
	if denied != nil { // then it is the socket in its network that has its user and its flag's port
		for _, l := range listeners(p.path()) {
			sockets[l.socket] = l.port == port && l.user == p.User.ID
		}
	}
	own := slices.DeleteFunc(listeners(filepath.Join(p.proc, "self")), func(l listener) bool {
		return !sockets[l.socket] || l.port == p.Flag("--pg-port")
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
	// Either family may be absent.
	v4, _ := tables.NetTCP()  //nolint:staticcheck // netlink cannot show another process's network
	v6, _ := tables.NetTCP6() //nolint:staticcheck // the same
	for _, line := range append(v4, v6...) {
		if line.St != unix.BPF_TCP_LISTEN {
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
