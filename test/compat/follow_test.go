//go:build linux && cgo

package compat

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"sidenote/annotator"
)

// A follower is `sidenote follow` with config.yaml.
type follower struct {
	machine
	cmd            *exec.Cmd
	stdout, stderr *bufio.Scanner
	events         []annotator.Event
}

func (m machine) follow() *follower {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	m.Cleanup(receiver.Close)
	m.write("filled.yaml", strings.ReplaceAll(m.read("config.yaml"), "RECEIVER", receiver.URL))
	cmd := m.command("follow", "--config", "filled.yaml")
	stdout, stdoutErr := cmd.StdoutPipe()
	stderr, stderrErr := cmd.StderrPipe()
	must(m.T, errors.Join(stdoutErr, stderrErr, cmd.Start()))
	giveUp := time.AfterFunc(5*time.Minute, func() { _ = cmd.Process.Kill() })
	m.Cleanup(func() { giveUp.Stop() })
	return &follower{machine: m, cmd: cmd, stdout: bufio.NewScanner(stdout), stderr: bufio.NewScanner(stderr)}
}

// next reads an event, and reports whether there was one.
func (f *follower) next() bool {
	if !f.stdout.Scan() {
		return false
	}
	var e annotator.Event
	must(f.T, json.Unmarshal(f.stdout.Bytes(), &e))
	f.events = append(f.events, e)
	return true
}

// await reads on until it has an event with these words.
func (f *follower) await(words string) annotator.Event {
	f.Helper()
	for {
		at := slices.IndexFunc(f.events, func(e annotator.Event) bool { return strings.Contains(e.Message, words) })
		if at >= 0 {
			return f.events[at]
		}
		if !f.next() {
			f.stop()
			f.Fatalf("no event says %q", words)
		}
	}
}

// stop ends the follower, which must not have complained of its state or its config.
func (f *follower) stop() {
	f.Helper()
	_ = f.cmd.Process.Signal(syscall.SIGTERM) // Wait tells if it has ended already
	for f.next() {
	}
	var stderr string
	for f.stderr.Scan() {
		stderr += f.stderr.Text() + "\n"
	}
	err := f.cmd.Wait()
	if err != nil || regexp.MustCompile(`state\.json|position|cursor|filled\.yaml`).MatchString(stderr) {
		f.Errorf("follow: %v\n%s", err, stderr)
	}
}

// The last entries of the node's log, the module's log and the journal.
var lastEntries = []string{"the tide table is missing", "the guild is full", "Failed with result"}

// Each log gains an entry after the release has saved its state. Today's build must give those and no others.
func TestStateAndConfigOpenWhole(t *testing.T) {
	m := newMachine(t)
	m.importJournal("journal.export")
	m.write("state/state.json", released(t, "state.json", func() string {
		f := m.follow()
		for _, words := range lastEntries {
			f.await(words)
		}
		f.stop()
		return m.read("state/state.json")
	}))
	const nodeLog, moduleLog = "data/logs/spacetime-standalone.log", "data/replicas/1/module_logs/2025-03-01.log"
	m.write(nodeLog, m.read(nodeLog)+"2025-03-01T12:00:00.000000Z ERROR crates/core/src/lib.rs:1: new in the node\n")
	m.write(moduleLog, m.read(moduleLog)+`{"level":"Error","ts":1740830401000000,"message":"new in the module"}`+"\n")
	m.importJournal("later.export")

	f := m.follow()
	f.await("new in the node")
	f.await("new in the journal")
	e := f.await("new in the module")
	f.stop()
	if e.Database != identity {
		t.Errorf("the state's replicas are lost: the database is %q", e.Database)
	}
	if e.DatabaseName != "arena" || e.Host != "db1" || e.Labels["zone"] != "a" || e.Slug != "something-new" {
		t.Errorf("the config's names, host, labels or catalog are lost: %+v", e)
	}
	for _, e := range f.events {
		isFromLog := e.Source.Kind == annotator.FromFile && strings.HasSuffix(e.Source.Path, ".log") ||
			e.Source.Kind == annotator.FromJournal
		if isFromLog && !strings.Contains(e.Message, "new in the") {
			t.Errorf("a position is lost, since this comes again: %s", e.Message)
		}
	}
	if _, err := os.Stat(m.path("state/state.json.damaged")); err == nil {
		t.Error("the state was set aside as damaged")
	}
}

func TestMetricNames(t *testing.T) {
	m := newMachine(t)
	m.importJournal("journal.export")
	f := m.follow()
	defer f.stop()
	var url string
	for url == "" && f.stderr.Scan() {
		url = regexp.MustCompile(`http://127\.0\.0\.1:\d+/metrics`).FindString(f.stderr.Text())
	}
	f.await(lastEntries[0])
	var page []byte
	for !strings.Contains(string(page), `slug="`) { // an event is counted just after it is written
		reply, err := http.Get(url)
		must(t, err)
		page, err = io.ReadAll(reply.Body)
		must(t, errors.Join(err, reply.Body.Close()))
	}

	today := regexp.MustCompile(`(?m)^# TYPE sidenote_.*`).FindAllString(string(page), -1)
	for _, series := range regexp.MustCompile(`(?m)^(sidenote_\w+)\{(.*)\}`).FindAllStringSubmatch(string(page), -1) {
		for _, label := range regexp.MustCompile(`(\w+)="(.*?)"`).FindAllStringSubmatch(series[2], -1) {
			today = append(today, fmt.Sprintf("%s has the label %s", series[1], label[1]))
			if label[1] == "sink" {
				today = append(today, fmt.Sprintf("%s has %s", series[1], label[0]))
			}
		}
	}
	requireKept(t, releasedList(t, "metrics.txt", today), today)
}
