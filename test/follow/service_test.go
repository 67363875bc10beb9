//go:build linux

package follow

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"sidenote/test/tools"
)

func TestHangupReloadsAndReopens(t *testing.T) {
	r := newRig(t)
	hangUp := func(catalog string) {
		r.must(os.WriteFile(r.path("own.json"), []byte(catalog), 0o600))
		ready := r.notified.count("READY=1")
		r.signal(syscall.SIGHUP)
		r.await("the reload", func() bool { return r.notified.count("READY=1") > ready })
		r.write(1)
		r.catchUp()
	}
	const record = `{"slug": "first", "messagePattern": "fault (\\d+)", "solutions": ["Mend it."]}`
	r.append(r.path("own.json"), record)
	r.start("--catalog", "own.json")
	r.write(1)
	r.catchUp()
	r.must(os.Rename(r.output, r.output+".1"))
	hangUp(strings.Replace(record, "first", "second", 1))
	hangUp(record[:20])
	r.stop()
	got := r.events()
	if len(got) != 2 || got[0].Slug != "second" || got[1].Slug != "second" ||
		strings.Count(r.read(r.output+".1"), `"first"`) != 1 {
		t.Errorf("got %+v", got)
	}
	if r.stderr.count("the old catalog stays") != 1 || r.notified.count("RELOADING=1\nMONOTONIC_USEC=") != 2 {
		t.Errorf("stderr:\n%s\nnotified:\n%s", &r.stderr, &r.notified)
	}
}

func TestWatchdogIsFedWhileTheOutputFails(t *testing.T) {
	r := newRig(t)
	r.prepare = func(cmd *exec.Cmd) { cmd.Env = append(cmd.Env, "WATCHDOG_USEC=400000") }
	r.start("--listen", "127.0.0.1:0")
	r.limitFileSize(5000)
	r.write(100)
	r.awaitStderr("reading waits")
	fed := r.notified.count("WATCHDOG=1")
	r.await("the watchdog", func() bool { return r.notified.count("WATCHDOG=1") > fed+15 })

	r.await("the metrics to show a lag", func() bool {
		r.write(1) // sidenote reads on until its next checkpoint, and is stuck there
		return r.lag() > 0
	})
	r.limitFileSize(1 << 30)
	r.finish(0)
}

func TestNoFlagsFindTheNodeAndAPlaceForTheState(t *testing.T) {
	r := newRig(t)
	// A private process table hides the nodes that may be running on this machine.
	unshare := tools.Need(t, "unshare", "-Urmpf", "--mount-proc", "true")
	r.prepare = func(cmd *exec.Cmd) {
		cmd.Path, cmd.Args = unshare, append([]string{unshare, "-Urmpf", "--mount-proc", "--kill-child"}, cmd.Args...)
	}
	r.log = r.path(".local/share/spacetime/data/logs/spacetime-standalone.log")
	r.append(r.log, "")
	r.launch("follow", "--output", r.output)
	r.write(1)
	r.catchUp()
	hostname, err := os.Hostname()
	r.must(err)
	if r.events()[0].Host != hostname || r.read(r.path(".local/state/sidenote/state.json")) == "" ||
		r.stderr.count("crashes are not seen") != 1 || r.stderr.count("--data-dir together with --unit") != 1 {
		t.Errorf("got %+v\n%s", r.events(), &r.stderr)
	}
}

func TestFailOnDecidesTheExitStatus(t *testing.T) {
	r := newRig(t)
	r.start("--fail-on", "error")
	r.write(1)
	r.catchUp()
	r.signal(syscall.SIGTERM)
	if status := r.wait(); status != 3 {
		t.Errorf("exit status %d", status)
	}
}

const panicText = "thread 'main' panicked at crates/core/src/lib.rs:1:1:\nit broke\n"

func TestStdinEndsTheRun(t *testing.T) {
	r := newRig(t)
	cmd := r.command("follow", "--no-builtin", "--file", "-", "--output", r.output)
	cmd.Stdin = strings.NewReader(r.errors(2) + panicText)
	if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 || len(r.events()) != 3 {
		t.Errorf("%v: %s\n%+v", err, out, r.events())
	}
}

func TestFIFOAddsCrashesToTheDataDir(t *testing.T) {
	r := newRig(t)
	r.must(syscall.Mkfifo(r.path("fifo"), 0o600))
	r.start("--file", "fifo", "--data-dir", "data")
	r.down(func() {}) // before any writer has come
	for run := range 2 {
		both := r.errors(5)
		r.append(r.log, both)
		r.append(r.path("fifo"), both+panicText)
		r.await("the crash", func() bool { return strings.Count(r.read(r.output), "it broke") > run })
	}
	crashes := r.finish(0)
	if len(crashes) != 2 || crashes[0].ID == crashes[1].ID || r.stderr.count("crashes are not seen") > 0 {
		t.Errorf("got %+v\n%s", crashes, &r.stderr)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	r := newRig(t)
	for cause, flags := range map[string][]string{
		"this is a folder":              {"--file", "data"},
		"syntax error in pattern":       {"--file", "logs/[a.log"},
		"own output or state":           {"--file", "out.log", "--output", "./out.log"},
		"not a data directory, but dat": {"--data-dir", "."},
		"is not a folder":               {"--data-dir", r.log},
		"use one of start, end":         {"--data-dir", "data", "--from", "now"},
	} {
		r.refuses(2, cause, slices.Concat([]string{"follow", "--no-builtin"}, flags)...)
	}
	r.refuses(1, "choose another folder with --state", "follow", "--no-builtin", "--data-dir", "data", "--state", r.log)
	r.refuses(1, "no such file or directory", "follow", "--no-builtin", "--data-dir", "data", "--output", "no/where")
}
