//go:build linux

package follow

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// These are the ways in which other log followers are known to have lost or repeated lines.

func TestRotationWhileBehindFinishesTheOldFileFirst(t *testing.T) {
	t.Parallel()
	for _, how := range []string{
		"create", "nocreate", "copytruncate", "create,compress", "copytruncate,compress",
		"create,compress,delaycompress", "create,dateext,dateformat -%Y%m%d-%s,compress",
	} {
		t.Run(how, func(t *testing.T) {
			meanwhile(t, func(r *rig, away func(func())) {
				r.start()
				r.write(100)
				r.catchUp()
				away(func() {
					for i := range 3 {
						r.write(200)
						r.rotate(strings.Split(strings.Replace(how, "%s", fmt.Sprint(i), 1), ",")...)
					}
					r.write(300)
				})
				r.finish(0)
			})
		})
	}
}

func TestRenameDoesNotReplay(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"spacetime-standalone.log.1", "spacetime-standalone.1.log", "before-upgrade.txt"} {
		t.Run(name, func(t *testing.T) {
			meanwhile(t, func(r *rig, away func(func())) {
				r.start("--file", "data/logs/*.log*")
				r.write(100)
				r.catchUp()
				away(func() {
					r.write(10)
					r.must(os.Rename(r.log, r.path("data/logs/"+name)))
				})
				r.catchUp()
				r.write(10)
				r.catchUp()
				r.down(func() {})
				r.finish(0)
			})
		})
	}
}

func TestRecreatedFileIsReadFromItsStart(t *testing.T) {
	r := newRig(t)
	r.start()
	r.write(10)
	r.catchUp()
	r.down(func() {
		// The link makes sure of what a file system often does by itself: the new file has the old inode.
		spare := r.path("spare")
		r.must(errors.Join(os.Link(r.log, spare), os.Remove(r.log), os.Truncate(spare, 0), os.Rename(spare, r.log)))
		r.write(50)
	})
	r.finish(1)
}

func TestTruncationIsSeenByContent(t *testing.T) {
	t.Parallel()
	for name, regrowth := range map[string]int{"shorter": 5, "as long": 50, "longer": 200} {
		t.Run(name, func(t *testing.T) {
			meanwhile(t, func(r *rig, away func(func())) {
				r.start()
				r.write(10)
				banner := strings.Repeat("the same first line ", 100) + "\n"
				r.catchUp()
				for gap := range 2 {
					away(func() {
						r.must(os.Truncate(r.log, 0))
						r.append(r.log, banner+r.errors(40+gap*(regrowth-40)))
					})
					r.catchUp()
				}
				r.finish(2)
			})
		})
	}
}

func TestStopInTheMiddleOfALine(t *testing.T) {
	r := newRig(t)
	r.start()
	text := r.errors(3)
	cut := len(text) - 5
	r.append(r.log, text[:cut])
	r.awaitOutput(`"fault 1"`)
	r.down(func() {})
	r.down(func() { r.append(r.log, text[cut:]) })
	if others := r.finish(0); len(others) > 0 {
		t.Errorf("pieces of the line became events: %+v", others)
	}
}

func TestLongLinesKeepOffsetsExact(t *testing.T) {
	r := newRig(t)
	r.start()
	r.append(r.log, nodeLine("ERROR", strings.Repeat("a", 640_000))+r.errors(1)+
		nodeLine("ERROR", strings.Repeat("b", 3<<20)+" the cause"))
	r.awaitOutput("the cause")
	r.down(func() { r.write(1) })
	long := r.finish(0)
	if len(long) != 2 || len(long[0].Message) != 640_000 || long[0].Truncated || !long[1].Truncated {
		t.Fatalf("got %d long events, want one whole and one flagged as cut", len(long))
	}
	log := r.read(r.log)
	for _, e := range r.events() {
		line, _, _ := strings.Cut(log[e.Source.Offset:], "\n")
		if !strings.HasPrefix(line, "20") || !strings.HasSuffix(line, e.Message[len(e.Message)-7:]) {
			t.Errorf("offset %d is not that of %.20q", e.Source.Offset, e.Message)
		}
	}
}

func TestRunOfNULsAfterCopytruncate(t *testing.T) {
	r := newRig(t)
	r.start()
	r.write(100)
	r.catchUp()
	r.rotate("copytruncate")
	// A writer that does not append goes on at its old offset.
	const hole = 200 << 30
	writer, err := os.OpenFile(r.log, os.O_WRONLY, 0)
	r.must(err)
	_, err = writer.WriteAt([]byte(r.errors(1)), hole)
	r.must(errors.Join(err, writer.Close()))
	r.catchUp()
	if peak := r.kilobytes("VmHWM") << 10; peak > 100<<20 {
		t.Errorf("memory peaked at %d bytes", peak)
	}
	r.down(func() {})
	r.finish(0)
	replayed, err := r.command("replay", r.log).Output()
	at := fmt.Sprint(`"offset":`, hole)
	if !strings.Contains(r.read(r.output), at) || !bytes.Contains(replayed, []byte(at)) {
		t.Errorf("no event has the %s: %v\n%s", at, err, replayed)
	}
}

func TestSparseFileThatIsNoLogIsNamed(t *testing.T) {
	const login = "\x10\x32\x54\x69pts/0\x00\x00\x00\x00example\x00\x00\x00"
	r := newRig(t)
	for name, logins := range map[string][]int64{"none": nil, "root": {0}, "far": {100 << 30}, "both": {0, 100 << 30}} {
		file, err := os.Create(r.path("data/logs/lastlog-" + name))
		r.must(err)
		for _, at := range logins {
			_, err := file.WriteAt([]byte(login), at)
			r.must(err)
		}
		r.must(errors.Join(file.Truncate(200<<30), file.Close()))
	}
	r.start("--file", "data/logs/*", "--from", "start")
	r.await("four warnings", func() bool { return r.stderr.count("/lastlog-") == 4 })
	r.finish(0)
	out, _ := r.command("replay", "data/logs").CombinedOutput() // its status is 1
	if bytes.Count(out, []byte("sidenote: data/logs/lastlog-")) != 4 || !bytes.Contains(out, []byte("fault 0")) {
		t.Errorf("replay gave\n%s", out)
	}
}

func (r *rig) kilobytes(field string) (n int) {
	_, rest, _ := strings.Cut(r.read(r.proc("status")), field+":")
	_, err := fmt.Sscan(rest, &n)
	r.must(err)
	return n
}

// dropRoot makes file modes count.
func (r *rig) dropRoot() {
	if os.Getuid() == 0 {
		r.must(errors.Join(os.Chmod(r.dir, 0o777), os.Chmod(r.path("notify"), 0o777)))
		r.prepare = func(cmd *exec.Cmd) {
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		}
	}
}

func TestUnreadableNewFileIsRetriedWithOneWarning(t *testing.T) {
	r := newRig(t)
	r.dropRoot()
	r.start()
	r.write(10)
	r.catchUp()
	r.rotate("create 0200")
	r.write(10)
	r.awaitStderr("permission denied")
	for replica := range 3 { // the node's log is tried before each new replica's
		r.append(r.path(layouts["replicas"](replica)), moduleLine("the other files go on"))
		r.awaitCount("the other files go on", replica+1)
	}
	r.must(os.Chmod(r.log, 0o644))
	r.finish(0)
	if n := r.stderr.count("permission denied"); n != 1 {
		t.Errorf("%d warnings:\n%s", n, &r.stderr)
	}
}

func TestStateFullOfNULsIsSetAside(t *testing.T) {
	r := newRig(t)
	r.start()
	r.down(func() {
		r.write(10)
		r.must(os.WriteFile(r.path("state/state.json"), make([]byte, 500), 0o600))
	})
	r.catchUp() // although --from is end
	r.down(func() {})
	r.finish(0)
	if r.stderr.count("positions in it are reset") != 1 || len(r.read(r.path("state/state.json.damaged"))) != 500 {
		t.Errorf("want one warning and the file kept:\n%s", &r.stderr)
	}
}

func TestBacklogSplitsNoEntryAndTheLastOneComes(t *testing.T) {
	r := newRig(t)
	const entries = 3000
	message := "first" + strings.Repeat("\n    and a further line", 40)
	r.append(r.log, strings.Repeat(nodeLine("ERROR", message), entries))
	r.start("--from", "start")
	r.await("the last entry", func() bool { return strings.Count(r.read(r.output), "\n") >= entries })
	r.stop()
	for i, e := range r.events() {
		if e.Message != message || i >= entries {
			t.Fatalf("event %d is %q", i, e.Message)
		}
	}
}

func (r *rig) limitFileSize(size uint64) {
	r.must(unix.Prlimit(r.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
}

func TestPositionWaitsForAFailingOutput(t *testing.T) {
	r := newRig(t)
	r.start()
	r.limitFileSize(10_000)
	r.write(1000)
	r.awaitStderr("reading waits")
	// Each new attempt tears a line and removes it again, and the kill may come between the two.
	r.await("the torn line's removal", func() bool { return strings.HasSuffix(r.read(r.output), "\n") })
	r.kill()
	if events := strings.Count(r.read(r.output), "\n"); events == 0 || events >= 1000 {
		t.Fatalf("%d events within the limit", events)
	}
	r.must(os.Remove(r.output))
	r.start()
	r.finish(0)
}

func TestEntrySplitByARotationIsOne(t *testing.T) {
	t.Parallel()
	const cri, header = "2026-03-01T10:00:00.1Z stderr ", "thread 'main' panicked at crates/a.rs:1:1:"
	docker := func(text string) string {
		return fmt.Sprintf(`{"log":%q,"stream":"stderr","time":"2026-03-01T10:00:00.1Z"}`+"\n", text)
	}
	start := strings.TrimSuffix(nodeLine("ERROR", strings.Repeat("x", 16<<10)+" the "), "\n")
	for name, c := range map[string]struct {
		old, rest string
		waits     bool
	}{
		"a line of Kubernetes":  {cri + "P " + start + "\n", cri + "F cause\n", true},
		"a line of Docker":      {docker(start), docker("cause\n"), true},
		"a panic in Kubernetes": {cri + "F " + header + "\n", cri + "F the cause\n", false},
		"a panic":               {header + "\n", "the cause\n", false},
	} {
		t.Run(name, func(t *testing.T) {
			meanwhile(t, func(r *rig, away func(func())) {
				r.log = r.path("pod/0.log")
				r.append(r.log, "")
				r.start("--file", "pod/*.log")
				if c.waits { // a stop would end the line
					away = r.frozen
					r.append(r.log, c.old)
					seen := fmt.Sprint(`"seen":`, len(c.old))
					r.await("the save", func() bool { return strings.Contains(r.state(), seen) })
				}
				away(func() {
					if !c.waits {
						r.append(r.log, c.old)
					}
					r.must(os.Rename(r.log, r.log+".20260301-100000"))
					r.append(r.log, c.rest)
				})
				r.awaitOutput("cause")
				r.down(func() {})
				got := r.finish(0)
				if len(got) != 1 || !strings.HasSuffix(got[0].Message, "the cause") || got[0].Source.Offset != 0 {
					r.Errorf("got %.200v", got)
				}
				if last := r.events()[len(got)]; last.Source.Offset != len(c.rest) {
					r.Errorf("the next entry is at %d", last.Source.Offset)
				}
			})
		})
	}
}

func TestASplitLineWhoseEndNeverComesIsToldOnce(t *testing.T) {
	t.Parallel()
	const cri = "2026-03-01T10:00:00.1Z stderr "
	const lines = cri + "F thread 'main' panicked at crates/a.rs:1:1:\n" + cri + "P the cause\n"
	for name, meanwhile := range map[string]func(*rig){
		"in time": func(*rig) {},
		"at a stop": func(r *rig) {
			r.await("the save", func() bool { return strings.Contains(r.state(), fmt.Sprint(`"seen":`, len(lines))) })
			r.stop()
			r.awaitOutput("the cause")
			r.start("--file", "pod/*.log")
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.log = r.path("pod/0.log")
			r.append(r.log, "")
			r.start("--file", "pod/*.log")
			r.append(r.log, lines)
			meanwhile(r)
			r.awaitOutput("the cause")
			r.down(func() {})
			if got := r.finish(0); len(got) != 1 {
				t.Errorf("got %.200v", got)
			}
		})
	}
}
