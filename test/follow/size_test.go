//go:build linux

package follow

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"sidenote/test/tools"
)

func (r *rig) descriptors() int {
	entries, err := os.ReadDir(r.proc("fd"))
	r.must(err)
	return len(entries)
}

func (r *rig) awaitCount(text string, n int) {
	r.Helper()
	r.await(fmt.Sprint(n, " times ", text), func() bool { return strings.Count(r.read(r.output), text) >= n })
}

func dayOf(i int) string { return time.Date(2020, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) }

// layouts give the path of the i-th of many logs.
var layouts = map[string]func(i int) string{
	"replicas": func(i int) string { return fmt.Sprintf("data/replicas/%d/module_logs/2026-03-01.log", i) },
	"days":     func(i int) string { return "data/replicas/1/module_logs/" + dayOf(i) + ".log" },
	"rotated":  func(i int) string { return "data/logs/spacetime-standalone.log-" + dayOf(i) },
}

func lineFor(layout, message string) string {
	if layout == "rotated" {
		return nodeLine("ERROR", message)
	}
	return moduleLine(message)
}

func TestMoreLogsThanDescriptors(t *testing.T) {
	t.Parallel()
	const logs, limit = 300, 64
	for name, path := range layouts {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			var want []string
			writeAll := func(round string) {
				for i := range logs {
					want = append(want, fmt.Sprint(round, " ", i))
					r.append(r.path(path(i)), lineFor(name, want[len(want)-1]))
				}
			}
			writeAll("before")
			r.startAfter(fmt.Sprint("ulimit -n ", limit))
			r.start("--from", "start")
			r.awaitCount(`"before `, logs)
			writeAll("running")
			r.awaitCount(`"running `, logs)
			if n := r.descriptors(); n > limit-10 {
				t.Errorf("%d descriptors leave no room for the sinks", n)
			}
			r.stop()
			writeAll("down")
			r.start()
			r.awaitCount(`"down `, logs)
			got := messagesOf(r.finish(0))
			slices.Sort(got)
			slices.Sort(want)
			if !slices.Equal(got, want) || r.stderr.count("warning") > 0 {
				t.Errorf("%d events for %d lines\n%s", len(got), len(want), &r.stderr)
			}
		})
	}
}

func TestNoRoomForWatchesEndsNothing(t *testing.T) {
	t.Parallel()
	for _, limit := range []string{"max_inotify_instances=0", "max_inotify_instances=1", "max_inotify_watches=0"} {
		t.Run(limit, func(t *testing.T) {
			r := newRig(t)
			name, value, _ := strings.Cut(limit, "=")
			set := fmt.Sprintf("echo %s >/proc/sys/user/%s", value, name) // of the new user namespace alone
			unshare := tools.Need(r, "unshare", "-Ur", "sh", "-c", set)
			r.startAfter(set, unshare, "-Ur")
			r.start()
			r.awaitStderr("polled, which is slower")
			r.expectOnlyNewEntries()
		})
	}
}

func TestLinkLoopsGiveEachFileOnce(t *testing.T) {
	r := newRig(t)
	r.append(r.log, launchLine(1)+r.errors(1))
	r.append(r.path(moduleLog), moduleLine("old"))
	r.must(errors.Join(os.Symlink(".", r.path("data/logs/logs")), os.Symlink("..", r.path("data/logs/data"))))
	r.start("--from", "start", "--data-dir", "data",
		"--file", "data/**/*.log", "--file", "data/*/*/*.log", "--file", "data/*/*/*/*/*/*.log")
	r.awaitOutput(`"old"`)
	r.down(func() {})
	r.expectOnlyNewEntries("old")
	for _, e := range r.events() {
		if isModule := !strings.HasPrefix(e.Message, "fault"); isModule != (e.Database != "") {
			t.Errorf("got %+v", e)
		}
	}
	if got, want := r.replayed("data"), []string{"fault 0", "fault 1", "old", "new"}; !slices.Equal(got, want) {
		t.Errorf("replay gives %q", got)
	}
}

func TestReplicasThatGoAreClosedAndPruned(t *testing.T) {
	r := newRig(t)
	const passing, remembered = 100, 16
	create := func(replica int) {
		r.append(r.path(layouts["replicas"](replica)), "")
		r.append(r.log, launchLine(replica))
		r.append(r.path(layouts["replicas"](replica)), moduleLine("created"))
	}
	saved := func() (logs, replicas int) {
		var state struct {
			Nodes    map[string]struct{ Replicas map[string]string }
			Sections struct{ Files struct{ Logs map[string]any } }
		}
		r.must(json.Unmarshal([]byte(r.state()), &state))
		return len(state.Sections.Files.Logs) - 1, len(state.Nodes[r.path("data")].Replicas)
	}
	awaitSaved := func(n int) {
		r.await(fmt.Sprint(n, " replicas in the state"), func() bool {
			logs, replicas := saved()
			return logs == n && replicas == n
		})
	}
	create(1)
	r.start("--from", "start")
	awaitSaved(1)
	baseline := r.descriptors()
	for i := range passing {
		create(2 + i)
	}
	awaitSaved(1 + passing)
	for i := range passing {
		r.must(os.RemoveAll(r.path(fmt.Sprint("data/replicas/", 2+i))))
	}
	awaitSaved(1 + remembered)
	r.await("the descriptors to be closed", func() bool { return r.descriptors() <= baseline })
	if others := r.finish(0); len(others) != 1+passing {
		t.Errorf("%d events", len(others))
	}
}
