package node

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestProbeSeesTheLockWithoutTakingIt(t *testing.T) {
	dir := t.TempDir()
	if state, evidence := stateOf(dir); state != Stopped {
		t.Errorf("without a pid file: %s (%s)", state, evidence)
	}
	file, err := os.Create(filepath.Join(dir, "spacetime.pid"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	if _, err := file.WriteString(strconv.Itoa(os.Getpid())); err != nil {
		t.Fatal(err)
	}
	if state, evidence := stateOf(dir); state == Running {
		t.Errorf("with a pid that another program now has: %s (%s)", state, evidence)
	}

	probed := make(chan struct{})
	go func() {
		defer close(probed)
		for range 200 {
			stateOf(dir)
		}
	}()
	for done := false; !done; {
		select {
		case <-probed:
			done = true
		default:
		}
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
		if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
			t.Fatalf("a node could not have started during a probe: %v", err)
		}
	}
	if state, evidence := stateOf(dir); state != Running {
		t.Errorf("with the lock held: %s (%s)", state, evidence)
	}
}

func TestOnlyTheWholeMachineProvesANodeDead(t *testing.T) {
	for namespace, want := range map[string]State{"pid:[4026531836]": Stopped, "pid:[4026532201]": Unknown} {
		proc := t.TempDir()
		for _, err := range []error{
			os.MkdirAll(filepath.Join(proc, "self", "ns"), 0o700),
			os.Symlink(namespace, filepath.Join(proc, "self", "ns", "pid")),
			os.WriteFile(filepath.Join(proc, "locks"), []byte("1: FLOCK  ADVISORY  WRITE 817 08:01:0 0 EOF\n"), 0o600),
		} {
			if err != nil {
				t.Fatal(err)
			}
		}
		unlocked, err := os.Stat(proc)
		if got := findInProc(proc, Dir(proc), unlocked, 817); err != nil || got.State != want {
			t.Errorf("in %s: got %+v, %v; want %s", namespace, got, err, want)
		}
	}
}

func TestMeasureDisk(t *testing.T) {
	if disk, err := MeasureDisk(t.TempDir()); err != nil || disk.Free == 0 || disk.Free > disk.Total {
		t.Errorf("got %+v, %v", disk, err)
	}
	if _, err := MeasureDisk(filepath.Join(t.TempDir(), "absent")); err == nil {
		t.Error("no error for a folder that is not there")
	}
}

func TestBlocksAreCountedInFragments(t *testing.T) {
	virtiofs := syscall.Statfs_t{Bsize: 1 << 20, Frsize: 4096, Blocks: 1000, Bavail: 10}
	if got, err := diskOf(&virtiofs); err != nil || got != (Space{Free: 40960, Total: 4096000}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

// startNode starts a shell that passes for a node: it has the name, the flags and the pid file.
func startNode(t *testing.T, dir string, flags ...string) *exec.Cmd {
	pidFile, err := os.Create(Dir(dir).PIDFile())
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sh", append([]string{"-c", "kill -STOP $$", "--data-dir", dir}, flags...)...)
	cmd.Args[0], cmd.ExtraFiles = "spacetimedb-standalone", []*os.File{pidFile}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	_, waitErr := syscall.Wait4(cmd.Process.Pid, nil, syscall.WUNTRACED, nil)
	_, err = fmt.Fprint(pidFile, cmd.Process.Pid)
	if err := errors.Join(waitErr, err, pidFile.Close()); err != nil {
		t.Fatal(err)
	}
	return cmd
}

func TestProcessOfADirectoryAndNotOfItsCopy(t *testing.T) {
	dir, copied := t.TempDir(), t.TempDir()
	cmd := startNode(t, dir, "--jwt-key-dir", "/keys")
	if err := os.CopyFS(copied, os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	if state, evidence := stateOf(copied); state != Stopped {
		t.Errorf("the copy: %s (%s)", state, evidence)
	}
	p := Dir(dir).Presence().Process
	if p == nil || p.PID != cmd.Process.Pid || !p.Suspended || p.User.ID != uint32(os.Getuid()) {
		t.Fatalf("got %+v", p)
	}
	if keys, known := Dir(dir).Keys(p, nil); !known || keys != (KeyPair{"/keys/id_ecdsa", "/keys/id_ecdsa.pub"}) {
		t.Errorf("its keys are %+v", keys)
	}
	if address, err := p.URL(); err == nil {
		t.Errorf("it listens nowhere, but has the address %s", address)
	}
	if alive, suspended := p.poll(); !alive || !suspended {
		t.Errorf("alive: %v, suspended: %v", alive, suspended)
	}
	_, _ = cmd.Process.Kill(), cmd.Wait()
	if alive, _ := p.poll(); alive {
		t.Error("it is alive after its end")
	}
}

func TestURLIsThatOfTheProcessesOwnSocket(t *testing.T) {
	var ports []string
	for range 2 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = listener.Close() }()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	p := readProcess("/proc", os.Getpid())
	for args, want := range map[string]string{
		"": "", "--pg-port " + ports[0]: "http://127.0.0.1:" + ports[1],
		"-l 0.0.0.0:" + ports[0]: "http://127.0.0.1:" + ports[0],
	} {
		p.args = strings.Fields(args)
		if got, err := p.URL(); got != want {
			t.Errorf("with %q: got %q, %v", args, got, err)
		}
	}
}

func TestUserOfTheUnitThatStartsThisDirectory(t *testing.T) {
	root := t.TempDir()
	unit, dir := filepath.Join(root, "unit"), Dir(root).Below()
	text := "[Service]\r\nUser = root\r\nExecStart=/stdb/spacetime --root-dir='" + root + "' start\r\n"
	if err := errors.Join(os.Mkdir(string(dir), 0o700), os.WriteFile(unit, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	if account, ok := dir.userOfUnit(unit); !ok || account.Uid != "0" {
		t.Errorf("got %+v", account)
	}
	if account, ok := Dir(root).userOfUnit(unit); ok {
		t.Errorf("another directory got %+v", account)
	}
}

func stateOf(dir string) (_ State, evidence string) {
	presence := Dir(dir).Presence()
	return presence.State, presence.Evidence
}
