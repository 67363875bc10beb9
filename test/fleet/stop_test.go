//go:build unix

package fleet_test

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"sidenote/test/internal/binary"
)

func pipe(t *testing.T) (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	check(t, err)
	t.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
	return reader, writer
}

func (n node) report(more ...string) []string {
	return append([]string{binary.Path(), "report", "--no-builtin", "--catalog", n.catalog}, more...)
}

func TestAClosedStdoutIsQuietOnlyIfNothingElseDependsOnTheRun(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.fail(t, "alpha", 5000)
	receiver, _ := mock(t, http.StatusOK)
	broken := appendTo(t, filepath.Join(n.dir, "broken.yaml"), `- {slug: broken, messagePattern: "("}`)
	for _, c := range []struct {
		words  []string
		status int
		stderr string
	}{
		{n.replay(), 0, "^$"},
		{n.report(n.log), 0, "^$"},
		{n.replay("--fail-on", "error"), 3, "^$"},
		{n.report(n.log, "--fail-on", "error"), 3, "^$"},
		{n.follow("--fail-on", "error"), 3, ""},
		{n.replay("--fail-on", "critical"), 1, "--fail-on cannot pass"},
		{n.replay("absent.log"), 1, "absent.log"},
		{n.replay("--otlp-endpoint", receiver), 1, "ended the other outputs"},
		{[]string{binary.Path(), "catalog", "check", "--no-builtin", broken}, 1, "^$"},
	} {
		reader, writer := pipe(t)
		check(t, reader.Close())
		p := command(t, c.words...)
		p.Stdout = writer
		status := p.start(t).status()
		if status != c.status || !regexp.MustCompile(c.stderr).MatchString(p.stderr.String()) {
			t.Errorf("%s: status %d, want %d: %s", c.words[1:], status, c.status, &p.stderr)
		}
	}
}

// startOnPipe returns once the command has read from its stdin, which stays open.
func startOnPipe(t *testing.T, words ...string) (p *process, stdin *os.File) {
	reader, writer := pipe(t)
	p = command(t, words...)
	p.Stdin = reader
	p.start(t)
	check(t, reader.Close())
	_, err := writer.WriteString(strings.Repeat(entry("INFO", "all is well"), 30_000)) // more than a pipe holds
	check(t, err)
	return p, writer
}

func TestOnlyFollowSucceedsAfterASignal(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]int{"replay -": 1, "report -": 1, "follow --file -": 0, "explain -": -1} {
		for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGTERM} {
			p, _ := startOnPipe(t, append([]string{binary.Path()}, strings.Fields(name+" --no-builtin")...)...)
			check(t, p.Process.Signal(signal))
			if status := p.status(); status != want ||
				strings.Contains(p.stderr.String(), "interrupted") != (want == 1) {
				t.Errorf("%s after %s: status %d: %s", name, signal, status, &p.stderr)
			}
		}
	}
}

func TestAStopDoesNotWaitForAReaderThatNeverComes(t *testing.T) {
	t.Parallel()
	stuck := map[string]*process{}
	for _, name := range []string{"replay", "follow", "follow with stderr", "follow to a FIFO"} {
		n := newNode(t)
		n.fail(t, "alpha", 5000)
		reader, writer := pipe(t)
		p := command(t, n.follow()...)
		switch name {
		case "replay":
			p = command(t, n.replay()...)
		case "follow with stderr":
			p.Stderr = writer
		case "follow to a FIFO":
			fifo := filepath.Join(n.dir, "fifo")
			check(t, syscall.Mkfifo(fifo, 0o600))
			p = command(t, n.follow("--output", fifo)...)
			var err error
			reader, err = os.OpenFile(fifo, os.O_RDWR, 0) // which does not wait for a writer
			check(t, err)
			defer func() { _ = reader.Close() }()
		}
		p.Stdout = writer
		p.start(t)
		_, err := bufio.NewReader(reader).ReadString('{')
		check(t, err)
		check(t, p.Process.Signal(syscall.SIGTERM))
		stuck[name] = p
	}
	for name, p := range stuck {
		status := p.status()
		if status != 1 || name != "follow with stderr" && !strings.Contains(p.stderr.String(), "not being read") {
			t.Errorf("%s: status %d: %s", name, status, &p.stderr)
		}
	}
}

func TestTheOutputFileIsSynced(t *testing.T) {
	t.Parallel()
	need(t, "strace", "-V")
	n := newNode(t)
	n.fail(t, "alpha", 3)
	output, calls := filepath.Join(n.dir, "events.jsonl"), filepath.Join(n.dir, "calls")
	strace := []string{
		"strace", "-f", "-qq", "-y", "-o", calls, "-P", output, "-e", "trace=write,fsync", "-e", "signal=none",
	}
	for _, words := range [][]string{n.replay("--output", output), n.report(n.log, "--output", output)} {
		p := start(t, append(strace, words...)...)
		status := p.status()
		if strings.Contains(p.stderr.String(), "Operation not permitted") {
			t.Skipf("this machine forbids tracing: %s", &p.stderr)
		}
		made, _ := os.ReadFile(calls)
		if status != 0 || !regexp.MustCompile(`write\(.*\n.*fsync\(.*\n$`).Match(made) {
			t.Errorf("%s: status %d: %s%s", words[1], status, &p.stderr, made)
		}
	}
}

func TestARefusalEndsAReplayWhileThePipeIsQuiet(t *testing.T) {
	t.Parallel()
	receiver, _ := mock(t, http.StatusUnauthorized)
	p, stdin := startOnPipe(t, binary.Path(), "replay", "--no-builtin", "--otlp-endpoint", receiver)
	_, err := io.WriteString(stdin, entry("ERROR", "the only error"))
	check(t, err)
	if status := p.status(); status != 1 || !strings.Contains(p.stderr.String(), "HTTP 401") {
		t.Errorf("status %d: %s", status, &p.stderr)
	}
}

func TestARefusalEndsAFollowOfFilesAndLosesNothing(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.fail(t, "alpha", 1)
	refusing, _ := mock(t, http.StatusUnauthorized)
	if p := start(t, n.follow("--otlp-endpoint", refusing)...); p.status() != 1 {
		t.Errorf("status %d: %s", p.status(), &p.stderr)
	}
	receiver, bodies := mock(t, http.StatusOK)
	start(t, n.follow("--otlp-endpoint", receiver)...)
	await(t, "alpha gadget", bodies.String)
}
