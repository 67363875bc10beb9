//go:build linux && cgo

package journal

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"sidenote/test/internal/binary"
)

// annotations gives the given field of each record that the sink wrote.
func (j *journald) annotations(field string, matches ...string) (values []string) {
	for line := range strings.Lines(j.ctl(append(matches, "--all", "-o", "json", "-t", "sidenote", "_TRANSPORT=journal")...)) {
		var record map[string]string // which fails on a field that journalctl finds unprintable
		must(j.T, json.Unmarshal([]byte(line), &record))
		values = append(values, record[field])
	}
	return values
}

func (j *journald) expect(field string, want []string, matches ...string) {
	j.Helper()
	if got := j.annotations(field, matches...); !slices.Equal(got, want) {
		j.Errorf("%s of %v: got %.200q, want %q", field, matches, got, want)
	}
}

func TestJournalOut(t *testing.T) {
	withJournald(t, "", func(j *journald) {
		catalog, err := os.ReadFile("../../deploy/sidenote.catalog")
		must(t, err)
		write(t, "/usr/lib/systemd/catalog/sidenote.catalog", string(catalog))
		j.ctl("--update-catalog")
		const header = "2026-03-01T10:00:00.000000Z "
		log := jammed(time.Now(), 1) +
			header + " INFO a.rs:1: " + strings.Repeat("\a", 1<<20) + " the belt snapped\n" +
			header + "ERROR a.rs:2: a cog is worn\n" +
			header + " WARN a.rs:3: odd \u202e\b\xff\nPRIORITY=0\n" +
			header + " INFO a.rs:4: fine\n"
		stdout, stderr, status := run(t, log, own(binary.Path(), "replay", "--journal-out", "--emit", "all", "--label", "my-env=prod")...)
		if stdout+stderr != "" || status != 0 {
			t.Fatalf("status %d\n%s%s", status, stdout, stderr)
		}
		j.await("fine")
		j.expect("PRIORITY", []string{"3", "2", "4", "4", "6"})
		j.expect("SIDENOTE_SLUG", []string{"widget-jammed", "belt-snapped"}, "-p", "err")
		j.expect("SIDENOTE_FIX", []string{"Oil the widget."}, "SIDENOTE_SLUG=widget-jammed", "SIDENOTE_CAPTURE_NUMBER=1", "SIDENOTE_LABEL_MY_ENV=prod")
		j.expect("MESSAGE", []string{`odd \u202e\x08` + "\ufffd\nPRIORITY=0"}, "CODE_LINE=3")
		if long := j.annotations("MESSAGE", "CODE_LINE=1")[0]; len(long) > 48<<10 || !strings.HasSuffix(long, `\x07 the belt snapped`) {
			t.Errorf("the long message has %d bytes", len(long))
		}
		explained := j.ctl("-x", "-t", "sidenote")
		contains(t, explained, "Subject: widget-jammed (high confidence)", "Fix: Oil the widget.", "gives no fix", "Fix: Replace the cog.", "fixed in 2.9.0",
			"journalctl SIDENOTE_FINGERPRINT="+j.annotations("SIDENOTE_FINGERPRINT", "CODE_LINE=3")[0])
		if strings.Count(explained, "SIDENOTE_") != 1 || strings.Count(explained, "Subject:") != 4 {
			t.Errorf("a text names a field that its record lacks, or explains a healthy entry:\n%.3000s", explained)
		}
	})
}

func TestOwnOutputIsNeverAnnotated(t *testing.T) {
	withJournald(t, "", func(j *journald) {
		j.ctl("--flush")
		node := j.service("spacetimedb")
		// One writes to the journal itself and the other prints into it, and both read all of it.
		native := newSidecar(t, own("--journal-dir", "/var/log/journal", "--journal-out")...).start()
		printing := exec.Command("systemd-cat", own("-t", "renamed", binary.Path(), "follow", "--state", t.TempDir(),
			"--journal-dir", "/var/log/journal", "--from", "start", "--format", "pretty")...)
		must(t, printing.Start())
		printed := func() int { return strings.Count(j.ctl("-t", "renamed"), "Oil the widget.") }
		for n := 1; n <= 3; n++ {
			node.jam(n, n)
			eventually(t, "both have annotated it", func() bool { return printed() >= n && len(j.annotations("MESSAGE")) >= n })
		}
		native.stop()
		expect(t, native.events(), "1-3")
		if j.expect("SIDENOTE_CAPTURE_NUMBER", []string{"1", "2", "3"}); printed() != 3 {
			t.Errorf("printed:\n%s", j.ctl("-t", "renamed"))
		}
		must(t, printing.Process.Kill())

		const asSystemdDoes = `JOURNAL_STREAM=$(stat -L -c %d:%i /proc/$$/fd/1) exec "$0" "$@"`
		_, _, status := run(t, "", own("systemd-cat", "sh", "-c", asSystemdDoes, binary.Path(), "replay", "--journal-out", "--output", "-", "/dev/null")...)
		if j.await("every event twice"); status != 2 {
			t.Errorf("status %d", status)
		}
	})
}

func TestCursorWaitsForJournald(t *testing.T) {
	withJournald(t, "", func(j *journald) {
		j.ctl("--flush")
		dir := t.TempDir()
		logs := func(n int) {
			var f fixture
			f.records = 10 * n
			f.stdout(hour(float64(n)), "a", jammed(hour(float64(n)), n))
			f.saveIn(t, dir)
		}
		logs(1)
		s := newSidecar(t, own("--journal-dir", dir, "--journal-out", "--from", "start")...).start()
		j.await("widget 1 ")
		outage := func(n int) {
			j.stop()
			logs(n)
			eventually(t, "it warns", func() bool { return strings.Count(s.read("stderr"), "cannot write to journald") == n-1 })
		}
		outage(2)
		j.start()
		j.await("widget 2 ")

		outage(3)
		s.kill()
		_, stderr, status := run(t, "", own(binary.Path(), "replay", "--journal-out")...)
		if contains(t, stderr, "is journald running?"); status != 1 {
			t.Errorf("status %d", status)
		}
		j.start()
		s.start()
		j.await("widget 3 ")
		got := j.annotations("SIDENOTE_CAPTURE_NUMBER")
		if slices.Sort(got); !slices.Equal(slices.Compact(got), []string{"1", "2", "3"}) {
			t.Errorf("got %q", got)
		}
	})
}

func TestStuckJournaldDoesNotHoldUpAStop(t *testing.T) {
	withJournald(t, "", func(j *journald) {
		var f fixture
		for n := 1; n <= 2000; n++ {
			f.stdout(hour(1), "a", jammed(hour(1), n))
		}
		s := newSidecar(t, own("--journal-dir", f.saveIn(t, t.TempDir()), "--journal-out", "--from", "start")...)
		must(t, j.process.Process.Signal(syscall.SIGSTOP))
		s.start().awaitWidget(1)
		s.signal(syscall.SIGTERM)
		if err := s.process.Wait(); err == nil {
			t.Error("it left events unwritten, yet exited with status 0")
		}
		must(t, j.process.Process.Signal(syscall.SIGCONT))
		s.start()
		j.await("widget 2000 ")
		got := j.annotations("SIDENOTE_CAPTURE_NUMBER")
		if slices.Sort(got); len(slices.Compact(got)) != 2000 {
			t.Errorf("%d of 2000 arrived", len(slices.Compact(got)))
		}
	})
}
