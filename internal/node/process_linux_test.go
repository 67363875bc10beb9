package node

import (
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

func TestProbeSeesTheLockWithoutTakingIt(t *testing.T) {
	dir := t.TempDir()
	if state, evidence := Dir(dir).State(); state != Stopped {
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
	if state, evidence := Dir(dir).State(); state == Running {
		t.Errorf("with a pid that another program now has: %s (%s)", state, evidence)
	}

	probed := make(chan struct{})
	go func() {
		defer close(probed)
		for range 200 {
			Dir(dir).State()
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
	if state, evidence := Dir(dir).State(); state != Running {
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
