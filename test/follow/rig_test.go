//go:build linux

package follow

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"sidenote/test/internal/binary"
	"sidenote/test/tools"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // these tests mostly wait; the command line still wins
	os.Exit(binary.Main(m))
}

// patience bounds a wait that only a fault makes long.
const patience = 2 * time.Minute

// A rig is a folder with a node's data directory, and sidenote beside it.
type rig struct {
	testing.TB
	dir, log, output string
	written          int // numbered errors

	// prepare may change the command before it starts.
	prepare  func(*exec.Cmd)
	cmd      *exec.Cmd
	exited   chan struct{}
	stderr   transcript
	notified transcript
}

type transcript struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text.String()
}

func (t *transcript) count(text string) int { return strings.Count(t.String(), text) }

func newRig(tb testing.TB) *rig {
	if t, ok := tb.(*testing.T); ok {
		t.Parallel()
	}
	dir, err := os.MkdirTemp("", "follow") // short, for the socket's sake
	r := &rig{TB: tb, dir: dir}
	r.must(err)
	r.log, r.output = r.path("data/logs/spacetime-standalone.log"), r.path("events.jsonl")
	r.append(r.log, "")
	socket, err := net.ListenPacket("unixgram", r.path("notify"))
	r.must(err)
	go func() {
		for buffer := make([]byte, 256); ; {
			n, _, err := socket.ReadFrom(buffer)
			if err != nil {
				return
			}
			_, _ = r.notified.Write(append(buffer[:n], '\n'))
		}
	}()
	tb.Cleanup(func() {
		if r.cmd != nil {
			r.kill()
		}
		r.must(errors.Join(socket.Close(), os.RemoveAll(dir)))
	})
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) append(path, text string) {
	r.must(os.MkdirAll(filepath.Dir(path), 0o755))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	r.must(err)
	_, err = file.WriteString(text)
	r.must(errors.Join(err, file.Close()))
}

func (r *rig) read(path string) string {
	data, _ := os.ReadFile(path) // a file may not be there yet
	return string(data)
}

func (r *rig) state() string { return r.read(r.path("state/state.json")) }

func nodeLine(level, message string) string {
	now := time.Now().UTC().Format("2006-01-02T15:04:05.000000Z")
	return fmt.Sprintf("%s %5s crates/core/src/lib.rs:1: %s\n", now, level, message)
}

// launchLine names a replica's database, whose identity is the replica's number.
func launchLine(replica int) string {
	return nodeLine("INFO", fmt.Sprintf("launching module db=%064d replica=%[1]d program=0", replica))
}

func moduleLine(message string) string {
	return fmt.Sprintf(`{"level":"Error","ts":%d,"function":"join","message":%q}`+"\n", time.Now().UnixMicro(), message)
}

// errors gives the next n numbered errors.
func (r *rig) errors(n int) string {
	var text strings.Builder
	for range n {
		text.WriteString(nodeLine("ERROR", fmt.Sprint("fault ", r.written)))
		r.written++
	}
	return text.String()
}

func (r *rig) write(n int) { r.append(r.log, r.errors(n)) }

func (r *rig) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary.Path(), args...)
	cmd.Dir = r.dir
	cmd.Env = []string{"HOME=" + r.dir, "PATH=" + os.Getenv("PATH"), "NOTIFY_SOCKET=" + r.path("notify")}
	cmd.Env = append(cmd.Env, "SIDENOTE_SYSTEM_CONFIG="+r.path("system.yaml"))
	return cmd
}

// start follows the data directory, unless the flags say otherwise.
func (r *rig) start(flags ...string) {
	if !slices.Contains(flags, "--file") {
		flags = append(flags, "--data-dir", "data")
	}
	r.launch(append([]string{"follow", "--no-builtin", "--state", "state", "--output", r.output}, flags...)...)
}

// startAfter has each start run a shell command first, inside the wrapper if there is one.
func (r *rig) startAfter(command string, wrapper ...string) {
	r.prepare = func(cmd *exec.Cmd) {
		cmd.Args = slices.Concat(wrapper, []string{"/bin/sh", "-c", command + ` && exec "$@"`, "sh"}, cmd.Args)
		cmd.Path = cmd.Args[0]
	}
}

// launch runs sidenote, and waits until it is ready.
func (r *rig) launch(args ...string) {
	r.Helper()
	cmd, exited, before := r.command(args...), make(chan struct{}), r.notified.count("READY=1")
	cmd.Stderr = &r.stderr
	if r.prepare != nil {
		r.prepare(cmd)
	}
	r.must(cmd.Start())
	r.cmd, r.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // the status is in cmd
		close(exited)
	}()
	r.await("readiness", func() bool { return r.notified.count("READY=1") > before })
}

func (r *rig) signal(signal os.Signal) { r.must(r.cmd.Process.Signal(signal)) }

func (r *rig) wait() (status int) {
	select {
	case <-r.exited:
	case <-time.After(patience):
		r.Fatalf("sidenote does not exit\n%s", &r.stderr)
	}
	status, r.cmd = r.cmd.ProcessState.ExitCode(), nil
	return status
}

func (r *rig) stop() {
	r.Helper()
	r.signal(syscall.SIGTERM)
	if status := r.wait(); status != 0 {
		r.Fatalf("exit status %d after SIGTERM\n%s", status, &r.stderr)
	}
}

func (r *rig) kill() {
	_ = r.cmd.Process.Kill() // it may have ended
	r.wait()
}

// frozen runs change while sidenote gets no processor time.
func (r *rig) frozen(change func()) {
	r.signal(syscall.SIGSTOP)
	r.await("the stop", func() bool { return strings.Contains(r.read(r.proc("status")), "T (stopped)") })
	change()
	r.signal(syscall.SIGCONT)
}

// down runs change between a stop and a start.
func (r *rig) down(change func()) {
	args := r.cmd.Args[1:]
	r.stop()
	change()
	r.launch(args...)
}

// meanwhile runs a test twice: with a change made while sidenote is behind, and while it is down.
func meanwhile(t *testing.T, test func(r *rig, away func(change func()))) {
	t.Parallel()
	t.Run("behind", func(t *testing.T) { r := newRig(t); test(r, r.frozen) })
	t.Run("down", func(t *testing.T) { r := newRig(t); test(r, r.down) })
}

func (r *rig) proc(name string) string { return fmt.Sprintf("/proc/%d/%s", r.cmd.Process.Pid, name) }

func (r *rig) await(what string, done func() bool) {
	r.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			output := r.read(r.output)
			r.Fatalf("waited in vain for %s\nstderr:\n%s\nthe output ends:\n%s",
				what, &r.stderr, output[max(0, len(output)-1500):])
		}
	}
}

// awaitOutput also waits for the end of the line, since a read can see half of a write.
func (r *rig) awaitOutput(text string) {
	r.Helper()
	r.await(text, func() bool {
		_, rest, _ := strings.Cut(r.read(r.output), text)
		return strings.Contains(rest, "\n")
	})
}

func (r *rig) awaitStderr(text string) {
	r.Helper()
	r.await(text, func() bool { return r.stderr.count(text) > 0 })
}

var withMetrics = []string{"--listen", "127.0.0.1:0"}

// lag gives the bytes that a sidenote with metrics has still to read in its open files.
func (r *rig) lag() (bytes float64) {
	var urls []string
	r.await("the metrics' address", func() bool {
		urls = regexp.MustCompile(`http://\S+`).FindAllString(r.stderr.String(), -1)
		return len(urls) == r.notified.count("READY=1")
	})
	reply, err := http.Get(urls[len(urls)-1])
	r.must(err)
	metrics, err := io.ReadAll(reply.Body)
	r.must(errors.Join(err, reply.Body.Close()))
	_, value, _ := strings.Cut(string(metrics), "\nsidenote_lag_bytes ")
	_, err = fmt.Sscan(value, &bytes)
	r.must(err)
	return bytes
}

func (r *rig) awaitNoLag() { r.await("the lag to end", func() bool { return r.lag() == 0 }) }

// catchUp waits for the last numbered error.
func (r *rig) catchUp() {
	r.Helper()
	r.awaitOutput(fmt.Sprintf(`"fault %d"`, r.written-1))
}

type event struct {
	Message, Slug, Fix, ID, Host, Replica, Database string
	DatabaseName                                    string `json:"database_name"`
	Truncated                                       bool
	Source                                          struct{ Offset int }
}

// events fails on a torn line.
func (r *rig) events() (events []event) {
	r.Helper()
	for line := range strings.Lines(r.read(r.output)) {
		var e event
		if err := json.Unmarshal([]byte(line), &e); err != nil || !strings.HasSuffix(line, "\n") {
			r.Fatalf("torn line %.300q: %v", line, err)
		}
		events = append(events, e)
	}
	return events
}

// finish writes a last error, stops, and checks that the numbered errors came
// once and in order, with this many gaps reported. It gives the other events.
func (r *rig) finish(gaps int) (others []event) {
	r.Helper()
	r.write(1)
	r.catchUp()
	r.stop()
	next, reported := 0, 0
	for _, e := range r.events() {
		switch {
		case e.Slug == "sidenote-file-gap" && e.Fix != "":
			r.Log(e.Message)
			reported++
		case !strings.HasPrefix(e.Message, "fault "):
			others = append(others, e)
		case e.Message != fmt.Sprint("fault ", next):
			r.Fatalf("got %q where fault %d was due", e.Message, next)
		default:
			next++
		}
	}
	if next != r.written || reported != gaps {
		r.Fatalf("got %d of %d errors and %d gaps, want %d gaps", next, r.written, reported, gaps)
	}
	return others
}

// rotate has logrotate rotate the node's log, with these directives.
func (r *rig) rotate(directives ...string) {
	r.Helper()
	config := r.path("logrotate.conf")
	text := fmt.Appendf(nil, "%s {\nrotate 30\n%s\n}\n", r.log, strings.Join(directives, "\n"))
	r.must(os.WriteFile(config, text, 0o600))
	r.run(tools.Need(r, "logrotate", "--version"), "--force", "--state", r.path("logrotate.state"), config)
}
