//go:build linux && cgo

package journal

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"sidenote/annotator"
	"sidenote/test/internal/binary"
)

const gapSlug = "sidenote-journal-gap"

// ownRecords replace the built-in catalog.
var ownRecords = []string{"--no-builtin", "--catalog", "testdata/records.yaml"}

// A sidecar is `sidenote follow`, with a state and an output that outlast its restarts.
type sidecar struct {
	*testing.T
	dir     string
	args    []string
	process *exec.Cmd
}

func newSidecar(t *testing.T, args ...string) *sidecar {
	s := &sidecar{T: t, dir: t.TempDir()}
	s.args = slices.Concat([]string{"follow", "--state", s.dir, "--output", filepath.Join(s.dir, "events")}, args)
	t.Cleanup(func() {
		if s.process != nil {
			s.kill()
		}
		if t.Failed() {
			t.Log("stderr:\n" + s.read("stderr"))
		}
	})
	return s
}

func (s *sidecar) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.dir, name)) // it may not be there yet
	return string(data)
}

// start returns when the new process has saved its position, and so handles signals.
func (s *sidecar) start() *sidecar {
	state, longAgo := filepath.Join(s.dir, "state.json"), time.Unix(1, 0)
	_ = os.Chtimes(state, longAgo, longAgo) // a first start has no state yet
	stderr, err := os.OpenFile(filepath.Join(s.dir, "stderr"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(s.T, err)
	s.process = exec.Command(binary.Path(), s.args...)
	s.process.Stderr = stderr
	must(s.T, s.process.Start())
	must(s.T, stderr.Close())
	eventually(s.T, "the position is saved", func() bool {
		info, err := os.Stat(state)
		return err == nil && info.ModTime().After(longAgo) && strings.Contains(s.read("state.json"), `"cursor"`)
	})
	return s
}

func (s *sidecar) signal(signal syscall.Signal) { must(s.T, s.process.Process.Signal(signal)) }

func (s *sidecar) stop() {
	s.Helper()
	s.signal(syscall.SIGTERM)
	must(s.T, s.process.Wait())
	s.process = nil
}

func (s *sidecar) kill() {
	s.signal(syscall.SIGKILL)
	_ = s.process.Wait() // it was killed
	s.process = nil
}

// await also waits for the end of the line, since a read can see half of a write.
func (s *sidecar) await(text string) {
	s.Helper()
	eventually(s.T, "the output has "+text, func() bool {
		_, rest, _ := strings.Cut(s.read("events"), text)
		return strings.Contains(rest, "\n")
	})
}

func (s *sidecar) awaitWidget(n int) {
	s.Helper()
	s.await(fmt.Sprintf("widget %d jammed", n))
}

func (s *sidecar) events() []annotator.Event { return parse(s.T, s.read("events")) }

func parse(t *testing.T, lines string) (events []annotator.Event) {
	t.Helper()
	for line := range strings.Lines(lines) {
		var e annotator.Event
		must(t, json.Unmarshal([]byte(line), &e))
		events = append(events, e)
	}
	return events
}

// outline gives events in short: runs of widgets as "1-5", others by slug or else message.
func outline(events []annotator.Event) string {
	var parts []string
	first, last := 0, -1
	for _, e := range events {
		var n int
		if _, err := fmt.Sscanf(e.Message, "widget %d", &n); err != nil || e.Message != fmt.Sprintf("widget %d jammed\n  at cog %[1]d", n) {
			if last = -1; e.Slug == "" || e.Slug == "widget-jammed" {
				e.Slug = fmt.Sprintf("%q", e.Message)
			}
			parts = append(parts, e.Slug)
		} else if n == last+1 {
			parts[len(parts)-1], last = fmt.Sprintf("%d-%d", first, n), n
		} else {
			parts, first, last = append(parts, fmt.Sprint(n)), n, n
		}
	}
	return strings.Join(parts, " ")
}

func expect(t *testing.T, events []annotator.Event, want string) {
	t.Helper()
	if got := outline(events); got != want {
		t.Errorf("got  %.2000s\nwant %s", got, want)
	}
}

// run runs a command to its end.
func run(t *testing.T, stdin string, command ...string) (stdout, stderr string, status int) {
	t.Helper()
	var out, errs strings.Builder
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

func replay(t *testing.T, args ...string) []annotator.Event {
	t.Helper()
	stdout, stderr, status := run(t, "", append([]string{binary.Path(), "replay"}, args...)...)
	if status != 0 || stderr != "" {
		t.Fatalf("replay %v: status %d\n%s", args, status, stderr)
	}
	return parse(t, stdout)
}

// own adds the flags for the test's own records.
func own(args ...string) []string { return slices.Concat(args, ownRecords) }
