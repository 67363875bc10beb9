//go:build unix

package realnode

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

// patience only bounds a failing wait; nothing here measures speed.
const patience = time.Minute

// A process is a child of the test.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
	err    error // set before exited is closed
}

// startProcess runs cmd with its stderr appended to a file.
func startProcess(t *testing.T, cmd *exec.Cmd, stderr string) *process {
	t.Helper()
	file, err := os.OpenFile(stderr, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(t, err)
	cmd.Stderr = file
	must(t, errors.Join(cmd.Start(), file.Close()))
	p := &process{cmd: cmd, exited: make(chan struct{})}
	go func() {
		p.err = cmd.Wait()
		close(p.exited)
	}()
	return p
}

// await polls until done, and gives up early if the process exits.
func (p *process) await(done func() bool) bool {
	timeout := time.After(patience)
	for !done() {
		select {
		case <-p.exited:
			return done()
		case <-timeout:
			return false
		case <-time.After(50 * time.Millisecond):
		}
	}
	return true
}

// wait returns the error with which the process exits.
func (p *process) wait(t *testing.T) error {
	t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.kill()
		t.Fatalf("%s did not exit", p.cmd)
	}
	return p.err
}

// stop ends the process as a service manager would.
func (p *process) stop(t *testing.T) error {
	t.Helper()
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // if it is gone, wait says why
	return p.wait(t)
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may be gone already
	<-p.exited
}

// read returns what a process has written to a file so far.
func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		must(t, err)
	}
	return data
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
