//go:build linux && cgo

package journal

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"sidenote/test/internal/binary"
	"sidenote/test/tools"
)

func TestMain(m *testing.M) { os.Exit(binary.Main(m)) }

// insideVariable is set for a test that has been started again in its namespaces.
const insideVariable = "SIDENOTE_TEST_IN_NAMESPACES"

// A journald is the private daemon of one test.
type journald struct {
	*testing.T
	process *exec.Cmd
}

// withJournald runs the test again, as the first process of new namespaces, and
// calls body there. Every process that it starts ends with it.
func withJournald(t *testing.T, settings string, body func(*journald)) {
	if os.Getenv(insideVariable) == "" || os.Getpid() != 1 {
		t.Parallel()
		namespaces := []string{"-Urmnpf", "--kill-child", "--mount-proc"}
		unshare := tools.Need(t, "unshare", append(namespaces, "mount", "-n", "-t", "tmpfs", "tmpfs", "/run")...)
		tools.Need(t, "systemd-journald")
		cmd := exec.Command(unshare,
			append(namespaces, os.Args[0], "-test.v", "-test.timeout=3m", "-test.run=^"+t.Name()+"$")...)
		cmd.Env = append(os.Environ(), insideVariable+"=1")
		if out, err := cmd.CombinedOutput(); err == nil && strings.Contains(string(out), "--- SKIP: "+t.Name()+" ") {
			t.Skipf("%s", out)
		} else if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	for _, dir := range []string{"/run", "/var/log", "/var/lib/systemd", "/dev/shm", "/usr/lib/systemd/catalog"} {
		hide(t, dir)
	}
	if id, _ := os.ReadFile("/etc/machine-id"); len(id) < 32 { // as on a machine without systemd
		hide(t, "/etc")
		write(t, "/etc/machine-id", strings.Repeat("12", 16)+"\n")
	}
	for _, device := range []string{"/dev/kmsg", "/dev/console"} {
		if _, err := os.Stat(device); err == nil {
			must(t, syscall.Mount("/dev/null", device, "", syscall.MS_BIND, ""))
		}
	}
	write(t, "/run/systemd/journald.conf.d/zz-test.conf",
		"[Journal]\nStorage=persistent\nReadKMsg=no\nAudit=\nForwardToWall=no\nForwardToSyslog=no\nRateLimitIntervalSec=0\n"+settings)
	j := &journald{T: t}
	j.start()
	body(j)
}

// hide puts an empty folder at dir. Where dir does not exist, its parent is hidden to make room for it.
func hide(t *testing.T, dir string) {
	if _, err := os.Stat(dir); err != nil {
		hide(t, filepath.Dir(dir))
		must(t, os.Mkdir(dir, 0o755))
	}
	must(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, ""))
}

func (j *journald) start() {
	j.process = exec.Command("systemd-journald")
	must(j.T, j.process.Start())
	eventually(j.T, "journald listens", func() bool { return exec.Command("journalctl", "--sync").Run() == nil })
}

func (j *journald) stop() {
	must(j.T, j.process.Process.Signal(syscall.SIGTERM))
	must(j.T, j.process.Wait())
}

// ctl runs journalctl.
func (j *journald) ctl(args ...string) string {
	j.Helper()
	out, err := exec.Command("journalctl", append(args, "--no-pager", "--quiet")...).CombinedOutput()
	if err != nil {
		j.Fatalf("journalctl %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// await waits until journald has stored a message.
func (j *journald) await(text string) {
	j.Helper()
	eventually(j.T, "the journal has "+text, func() bool { return strings.Contains(j.ctl("-n", "20", "-o", "cat"), text) })
}

// A service is a process whose stdout is the journal.
type service struct {
	*testing.T
	stdin io.Writer
}

// service starts one in a unit, which journald learns from /proc.
func (j *journald) service(name string) service {
	cmd := exec.Command("sh", "-c", `read -r _; exec systemd-cat -t "$0" cat`, name)
	stdin, err := cmd.StdinPipe()
	must(j.T, cmp.Or(err, cmd.Start()))
	cgroup := filepath.Join(j.TempDir(), "cgroup")
	write(j.T, cgroup, fmt.Sprintf("9:name=systemd:/system.slice/%s.service\n0::/system.slice/%[1]s.service\n", name))
	must(j.T, syscall.Mount(cgroup, fmt.Sprintf("/proc/%d/cgroup", cmd.Process.Pid), "", syscall.MS_BIND, ""))
	j.Cleanup(func() { _ = stdin.Close() })
	s := service{j.T, stdin}
	s.print("\n")
	return s
}

func (s service) print(text string) {
	if _, err := io.WriteString(s.stdin, text); err != nil {
		s.Error(err)
	}
}

// jam logs the numbered errors from first to last.
func (s service) jam(first, last int) {
	var text strings.Builder
	for n := first; n <= last; n++ {
		text.WriteString(jammed(time.Now(), n))
	}
	s.print(text.String())
}

// jammed is a numbered error of two lines.
func jammed(at time.Time, n int) string {
	return fmt.Sprintf("%s ERROR crates/core/src/widget.rs:7: widget %d jammed\n  at cog %[2]d\n", at.UTC().Format("2006-01-02T15:04:05.000000Z"), n)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain until " + what)
		}
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
