//go:build linux && cgo

package journal

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sidenote/test/internal/binary"
	"sidenote/test/tools"
)

// A fixture is a journal file made without a daemon, so that it can have any trusted field and time.
type fixture struct {
	export  strings.Builder
	records int
}

func hour(n float64) time.Time {
	return time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(n * float64(time.Hour)))
}

// add adds a record for each line of the text.
func (f *fixture) add(at time.Time, text string, fields ...string) {
	for line := range strings.Lines(text) {
		f.records++
		fmt.Fprintf(&f.export, "__REALTIME_TIMESTAMP=%d\n__MONOTONIC_TIMESTAMP=%d\n_BOOT_ID=%s\nMESSAGE=%s\n%s\n\n",
			at.UnixMicro(), f.records, strings.Repeat("12", 16), strings.TrimSuffix(line, "\n"), strings.Join(fields, "\n"))
	}
}

func (f *fixture) stdout(at time.Time, stream, text string) {
	f.add(at, text, "_SYSTEMD_UNIT=spacetimedb.service", "SYSLOG_IDENTIFIER=spacetime", "_TRANSPORT=stdout", "PRIORITY=6", "_STREAM_ID="+stream)
}

func (f *fixture) saveIn(t *testing.T, dir string) string {
	remote := tools.Need(t, "systemd-journal-remote")
	file := filepath.Join(dir, "system.journal")
	if _, stderr, status := run(t, f.export.String(), remote, "-o", file, "-"); status != 0 {
		t.Fatal(stderr)
	}
	return dir
}

func TestWhatOthersSayAboutTheUnit(t *testing.T) {
	t.Parallel()
	var f fixture
	f.stdout(hour(1), "a", "starting")
	for _, unit := range []string{"other.service", "spacetimedb.service"} {
		f.add(hour(1), fmt.Sprintf("oom-kill:constraint=CONSTRAINT_NONE,nodemask=(null),cpuset=/,mems_allowed=0,global_oom,task_memcg=/system.slice/%s,task=spacetimedb-sta,pid=%d,uid=9\n"+
			"Out of memory: Killed process %[2]d (spacetimedb-sta) total-vm:9kB", unit, len(unit)), "_TRANSPORT=kernel", "PRIORITY=3")
		f.add(hour(1), unit+": Main process exited, code=killed, status=9/KILL\n"+unit+": Start request repeated too quickly.", "UNIT="+unit, "_PID=1", "_UID=0", "PRIORITY=4")
		f.add(hour(1), "Process 7 (spacetimedb-sta) of user 9 dumped core.", "COREDUMP_UNIT="+unit, "MESSAGE_ID=fc2e22bc6ee647b6b90729ab34a250b1", "_UID=9", "PRIORITY=2")
		f.add(hour(1), "Suppressed 12 messages from "+unit, "OBJECT_SYSTEMD_UNIT="+unit, "MESSAGE_ID=a596d6fe7bfa4994828e72309e95d61e", "_UID=0", "_TRANSPORT=driver", "PRIORITY=6")
	}
	f.add(hour(1), "spacetimedb.service: Failed with result 'signal'.", "UNIT=spacetimedb.service", "_UID=1000", "PRIORITY=4") // not systemd's word
	f.add(hour(2), "Out of memory: Killed process 5 (postgres) total-vm:9kB\nOut of memory: Killed process 6 (spacetimedb-sta) total-vm:9kB", "_TRANSPORT=kernel", "PRIORITY=3")
	dir := f.saveIn(t, t.TempDir())

	const want = "kernel-oom-killed-node unit-killed unit-start-repeated-too-quickly process-dumped-core journald-suppressed-messages kernel-oom-killed-node"
	events := replay(t, "--journal-dir", dir, "--unit", "spacetimedb")
	expect(t, events, want)
	contains(t, events[0].Message, fmt.Sprint("process ", len("spacetimedb.service")))
	s := newSidecar(t, "--journal-dir", dir, "--unit", "spacetimedb.service", "--from", "start").start()
	s.await("process 6 ")
	expect(t, s.events(), want)
}

func TestInterleavedStreamsAndWindow(t *testing.T) {
	t.Parallel()
	var f fixture
	for n := 1; n < 10; n += 2 {
		at := hour(float64(n))
		a, b := strings.SplitAfter(jammed(at, n), "\n"), strings.SplitAfter(jammed(at, n+1), "\n")
		for line := range 2 {
			f.stdout(at.Add(time.Second), "a", a[line])
			f.stdout(at.Add(time.Second), "b", b[line])
		}
	}
	dir := f.saveIn(t, t.TempDir())
	expect(t, replay(t, own("--journal-dir", dir)...), "1-10")
	window := own("--journal-dir", dir, "-u", "spacetimedb", "--since", "2025-03-01 03:00", "--until", "2025-03-01 05:00")
	expect(t, replay(t, window...), "3-6")
	_, summary, _ := run(t, "", append([]string{binary.Path(), "replay", "--format", "pretty"}, window...)...)
	contains(t, summary, " 8 lines read")
}

func TestNothingToReadIsSaid(t *testing.T) {
	t.Parallel()
	var f fixture
	f.stdout(hour(1), "a", "starting")
	dir, closed, damaged := f.saveIn(t, t.TempDir()), f.saveIn(t, t.TempDir()), t.TempDir()
	must(t, os.Chmod(filepath.Join(closed, "system.journal"), 0))
	write(t, filepath.Join(damaged, "system.journal"), strings.Repeat("junk", 4096))
	tools.Need(t, "unshare", "-U", "true")
	for _, c := range []struct {
		args   []string
		status int
		says   string
	}{
		{[]string{dir, "--unit", "spacetime"}, 1, "no record of the unit spacetime.service; it has spacetimedb.service"},
		{[]string{dir, "--unit", "spacetimedb", "--identifier", "stdb"}, 1, "no record of the identifier stdb; it has spacetime"},
		{[]string{dir, "--unit", "spacetime*"}, 2, "whole name"},
		{[]string{dir, "--identifier", "sidenote"}, 2, "never reads its own"},
		{[]string{filepath.Join(dir, "absent")}, 1, "no such file or directory"},
		{[]string{filepath.Join(dir, "system.journal")}, 1, "is a file"},
		{[]string{t.TempDir()}, 1, "holds no journal files"},
		{[]string{damaged}, 1, "can open no file"},
		{[]string{closed}, 1, "no permission to read the journal"},
	} {
		// In a namespace of its own, even root is bound by a file's mode.
		_, stderr, status := run(t, "", append([]string{"unshare", "-U", binary.Path(), "replay", "--no-builtin", "--journal-dir"}, c.args...)...)
		if contains(t, stderr, c.says); status != c.status {
			t.Errorf("%v: status %d, want %d", c.args, status, c.status)
		}
	}
}

func TestFollowingAFolderThatIsStillEmpty(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := newSidecar(t, own("--journal-dir", dir)...).start()
	contains(t, s.read("stderr"), "holds no journal files")
	var f fixture
	f.stdout(hour(1), "a", jammed(hour(1), 1)+jammed(hour(1), 2))
	f.saveIn(t, dir)
	s.awaitWidget(2)
	expect(t, s.events(), "1-2")
}

func TestReplayTakesEachEntryFromTheFileOrElseTheJournal(t *testing.T) {
	t.Parallel()
	var f fixture
	var rotated bytes.Buffer
	var current strings.Builder
	zipped := gzip.NewWriter(&rotated)
	for n := 1; n <= 6000; n++ {
		at := hour(float64(n) / 100)
		f.stdout(at, "a", jammed(at, n))
		switch twin := jammed(at.Add(80*time.Microsecond), n); {
		case n <= 10: // rotated away
		case n <= 20:
			_, err := zipped.Write([]byte(twin))
			must(t, err)
		case n > 3000 && n <= 3010, n > 5990: // the disk was full
		default:
			current.WriteString(twin)
		}
	}
	f.stdout(hour(61), "a", "Error: the belt snapped")
	must(t, zipped.Close())
	data, dir := t.TempDir(), f.saveIn(t, t.TempDir())
	write(t, filepath.Join(data, "logs", "spacetime-standalone.log.1.gz"), rotated.String())
	write(t, filepath.Join(data, "logs", "spacetime-standalone.log"), current.String())
	both := own(data, "--journal-dir", dir, "--unit", "spacetimedb")
	expect(t, replay(t, both...), "1-10 3001-3010 5991-6000 belt-snapped 11-3000 3011-5990")
	expect(t, replay(t, append(both, "--since", hour(29).Format(time.RFC3339))...), "3001-3010 5991-6000 belt-snapped 2900-3000 3011-5990")
}

func TestJournalThatGoesAwayIsWarnedOfAndReadOn(t *testing.T) {
	t.Parallel()
	var f fixture
	f.stdout(hour(1), "a", jammed(hour(1), 1))
	dir := f.saveIn(t, t.TempDir())
	s := newSidecar(t, own("--journal-dir", dir, "--from", "start")...).start()
	s.awaitWidget(1)
	must(t, os.RemoveAll(dir))
	eventually(t, "it warns", func() bool { return strings.Contains(s.read("stderr"), "will keep trying") })
	f.stdout(hour(2), "a", jammed(hour(2), 2))
	must(t, os.Rename(f.saveIn(t, t.TempDir()), dir))
	s.awaitWidget(2)
	expect(t, s.events(), "1-2")
}
