//go:build linux

package follow

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sidenote/test/tools"
)

// churn writes 200,000 errors through 20 rotations, and interrupts sidenote in each round at a random point.
func churn(r *rig, interrupt func()) {
	random := rand.New(rand.NewPCG(1, 2))
	ways := [][]string{{"create"}, {"copytruncate"}, {"create", "compress"}, {"copytruncate", "compress"}}
	r.start(withMetrics...)
	for round := range 20 {
		stopAt, startAt := random.IntN(10), random.IntN(10)
		for step := range 10 {
			// logrotate does not renumber plain and compressed files together.
			r.write(1000)
			if step == 5 {
				r.rotate(append(ways[round%len(ways)], "dateext", fmt.Sprintf("dateformat -%%Y%%m%%d%02d", round))...)
			}
			if random.IntN(4) == 0 && r.cmd != nil { // or it would always be behind
				r.awaitNoLag()
			}
			if step == min(stopAt, startAt) {
				interrupt()
			}
			if step == max(stopAt, startAt) {
				r.start(withMetrics...)
			}
		}
	}
}

func TestKillsAndRotationsLoseNothing(t *testing.T) {
	r := newRig(t)
	rounds := 0
	churn(r, func() {
		rounds++
		if rounds%4 == 0 { // so that some runs live to a checkpoint
			saved := r.state()
			r.write(1)
			r.await("a checkpoint", func() bool { return r.state() != saved })
		}
		r.kill()
	})
	r.catchUp()
	r.stop()
	ids := map[string]string{}
	events := r.events()
	for _, e := range events {
		if id, repeated := ids[e.Message]; repeated && id != e.ID {
			t.Fatalf("%s came with the ids %s and %s", e.Message, id, e.ID)
		} else if !repeated && e.Message != fmt.Sprint("fault ", len(ids)) {
			t.Fatalf("got %q where fault %d was due", e.Message, len(ids))
		}
		ids[e.Message] = e.ID
	}
	if len(ids) != r.written {
		t.Errorf("%d errors arrived", len(ids))
	}
	t.Logf("%d repeats", len(events)-len(ids))
}

func TestSIGTERMRepeatsNothing(t *testing.T) {
	r := newRig(t)
	churn(r, r.stop)
	r.finish(0)
}

func TestFollowAndReplayAgree(t *testing.T) {
	r := newRig(t)
	demo, err := os.ReadFile("../logs/demo.log")
	r.must(err)
	text := string(demo) + nodeLine("WARN", "two\n  lines\r") + moduleLine("a module's") +
		nodeLine("ERROR", "bad \xff byte") + r.errors(1)
	r.launch("follow", "--file", r.log, "--state", "state", "--output", r.output, "--emit", "all",
		"--listen", "127.0.0.1:0")
	// An entry is whole in each piece or cut in its first line, so no pause can split one.
	for piece := range strings.SplitAfterSeq(text, "\n20") {
		r.append(r.log, piece)
		r.awaitNoLag()
	}
	r.catchUp()
	r.stop()
	replayed, err := r.command("replay", "--emit", "all", r.log).Output()
	r.must(err)
	decode := func(lines string) (events []map[string]any) {
		for line := range strings.Lines(lines) {
			var e map[string]any
			r.must(json.Unmarshal([]byte(line), &e))
			delete(e, "host")
			events = append(events, e)
		}
		return events
	}
	followed := r.read(r.output)
	if !strings.Contains(followed, `"slug"`) || !reflect.DeepEqual(decode(followed), decode(string(replayed))) {
		t.Errorf("follow:\n%s\nreplay:\n%s", followed, replayed)
	}
}

func TestTornEventIsRemovedAtStart(t *testing.T) {
	r := newRig(t)
	r.start()
	r.write(2)
	r.catchUp()
	r.down(func() { r.append(r.output, r.read(r.output)[:60]) })
	r.finish(0)
}

func TestFullDiskHoldsReadingBackAndRecovers(t *testing.T) {
	r := newRig(t)
	disk := r.onSmallDisk()
	r.output = r.path("small/events.jsonl")
	r.start("--state", "small/state")
	r.output = disk() + "/events.jsonl"
	r.fill(disk())
	r.write(1000)
	r.awaitStderr("no space left on device")
	r.write(1000)
	r.must(os.Remove(disk() + "/filler"))
	r.catchUp()
	if events := r.events(); len(events) != 2000 {
		t.Errorf("%d events", len(events))
	}
}

func TestFullStateDiskStopsNothing(t *testing.T) {
	r := newRig(t)
	disk := r.onSmallDisk()
	r.start("--state", "small/state")
	r.fill(disk())
	r.write(10)
	r.awaitStderr("cannot save the state")
	r.write(10)
	r.catchUp()
	r.must(os.Remove(disk() + "/filler"))
	r.await("the save", func() bool {
		return strings.Contains(r.read(disk()+"/state/state.json"), fmt.Sprintf(`"offset":%d,`, len(r.read(r.log))))
	})
	r.finish(0)
	if n := r.stderr.count("cannot save the state"); n != 1 {
		t.Errorf("%d warnings", n)
	}
}

// onSmallDisk gives sidenote a private file system at "small", and returns how to reach that while it runs.
func (r *rig) onSmallDisk() (path func() string) {
	const mount = "mount -n -t tmpfs -o size=2m tmpfs "
	r.must(os.Mkdir(r.path("small"), 0o755))
	unshare := tools.Need(r, "unshare", "-Urm", "sh", "-c", mount+r.path("small"))
	r.startAfter(mount+"small", unshare, "-Urm")
	return func() string { return r.proc("root") + r.path("small") }
}

func (r *rig) fill(disk string) {
	if os.WriteFile(filepath.Join(disk, "filler"), make([]byte, 3<<20), 0o600) == nil {
		r.Fatal("the disk is not full")
	}
}

func TestSecondInstanceIsRefused(t *testing.T) {
	r := newRig(t)
	r.start()
	r.refuses(1, "another sidenote is using state", r.cmd.Args[1:]...)
	r.finish(0)
}

func (r *rig) refuses(status int, cause string, args ...string) {
	r.Helper()
	cmd := r.command(args...)
	var out transcript
	cmd.Stderr = &out
	r.must(cmd.Start())
	defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != status || out.count(cause) == 0 {
		r.Errorf("%v: %v, want status %d and %q:\n%s", args, err, status, cause, &out)
	}
}

// The fixture was saved after the log's second error. It must be readable for good.
func TestStateOfVersion1(t *testing.T) {
	r := newRig(t)
	state, err := os.ReadFile("testdata/state-v1.json")
	log, logErr := os.ReadFile("testdata/state-v1.log")
	r.must(errors.Join(err, logErr))
	r.append(r.path("state/state.json"), strings.ReplaceAll(string(state), "/stdb", r.dir))
	r.append(r.log, string(log))
	r.rotate("create", "compress")
	r.append(r.path("data/replicas/7/module_logs/2026-03-01.log"), moduleLine("in the module"))
	r.start()
	r.awaitOutput("in the module")
	if got := r.finish(0); len(got) != 2 || got[0].Message != "third" || got[1].Database != strings.Repeat("c2", 32) {
		t.Errorf("got %+v", got)
	}
}

func TestNewerStateIsLeftAlone(t *testing.T) {
	r := newRig(t)
	const newer = `{"sections":[],"version":2}`
	r.append(r.path("state/state.json"), newer)
	r.refuses(1, "has version 2 and this sidenote reads version 1",
		"follow", "--no-builtin", "--data-dir", "data", "--state", "state")
	if got := r.read(r.path("state/state.json")); got != newer {
		t.Errorf("the state is now %q", got)
	}
}

// Here nothing takes turns: the writer, logrotate and sidenote all run at once.
func TestRotationsUnderABusyWriter(t *testing.T) {
	r := newRig(t)
	r.start()
	reopen, done := make(chan bool), make(chan error)
	var writes atomic.Int64
	letItWrite := func() {
		before := writes.Load()
		r.await("the writer", func() bool { return writes.Load() > before+20 })
	}
	go func() {
		var failures []error
		for more := true; more; {
			file, err := os.OpenFile(r.log, os.O_WRONLY|os.O_APPEND, 0)
			for told := false; !told && err == nil; {
				_, err = file.WriteString(r.errors(3))
				writes.Add(1)
				select {
				case more = <-reopen:
					told = true
				case <-time.After(200 * time.Microsecond): // the writer's pace
				}
			}
			failures = append(failures, err, file.Close())
			if err != nil {
				more = <-reopen
			}
		}
		done <- errors.Join(failures...)
	}()
	letItWrite() // or it might open the log just when a rotation has taken that away
	for range 20 {
		r.rotate("create", "compress", "delaycompress")
		letItWrite()
		reopen <- true
		letItWrite()
	}
	reopen <- false
	r.must(<-done)
	r.finish(0)
}
