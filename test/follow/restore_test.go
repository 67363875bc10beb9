//go:build linux

package follow

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// These tests put an earlier backup in the place of a replica, or of the whole data directory.

func dayLog(day int) string { return "data/replicas/1/module_logs/" + dayOf(day) + ".log" }

// withBackup follows three days of a module's log, and has a backup in which each day is shorter. The first start has
// skipped day 0, day 1 was read and closed, and day 2 is open. It gives the messages so far.
func (r *rig) withBackup(dir string) (messages []string) {
	long := "skipped " + strings.Repeat("x", 5000)
	r.append(r.path(dayLog(0)), moduleLine("skipped"))
	r.append(r.path(dayLog(1)), moduleLine("skipped"))
	r.append(r.path(dayLog(2)), moduleLine("skipped"))
	r.append(r.log, nodeLine("ERROR", "skipped\n    with a further line"))
	r.run("cp", "-a", dir, "backup")
	r.append(r.path(dayLog(0)), moduleLine(long))
	r.append(r.log, nodeLine("ERROR", long+"\n    with a further line"))
	r.run("touch", "-d", "3 days ago", dayLog(0))
	r.start()
	r.down(func() {
		for _, day := range []int{1, 2} {
			r.append(r.path(dayLog(day)), moduleLine("in the backup"))
			r.run("cp", "-a", dayLog(day), "backup"+strings.TrimPrefix(dayLog(day), dir))
			r.append(r.path(dayLog(day)), moduleLine("after the backup"))
			messages = append(messages, "in the backup", "after the backup")
		}
		r.run("touch", "-d", "3 days ago", dayLog(1))
	})
	r.awaitCount("after the backup", 2)
	return messages
}

// appendToEachDay writes more than the backup lacks to one day, and less to the others.
func (r *rig) appendToEachDay() (messages []string) {
	for day, size := range []int{0, 0, 3000} {
		messages = append(messages, fmt.Sprint("appended ", day, strings.Repeat("x", size)))
		r.append(r.path(dayLog(day)), moduleLine(messages[day]))
	}
	return messages
}

func (r *rig) expectInAnyOrder(want []string) {
	r.Helper()
	r.awaitCount(`"appended `, 3)
	got := messagesOf(r.finish(0))
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		r.Errorf("got %.30q, want %.30q", got, want)
	}
}

func TestRestoreGivesOnlyNewEntries(t *testing.T) {
	t.Parallel()
	for name, how := range map[string]struct{ dir, remove, restore string }{
		"cp -a":      {"data/replicas/1", "mv $0 aside", "cp -a backup $0"},
		"cp -r":      {"data/replicas/1", "rm -r $0", "cp -r backup $0"},
		"tar":        {"data/replicas/1", "rm -r $0", "mkdir $0 && tar -cC backup . | tar -xC $0"},
		"mv":         {"data/replicas/1", "mv $0 $0.bak", "mv backup $0"},
		"whole node": {"data", "mv $0 aside", "cp -r backup $0"},
	} {
		for _, when := range []string{"running", "down", "later", "later and down"} {
			t.Run(name+"/"+when, func(t *testing.T) {
				r := newRig(t)
				want := r.withBackup(how.dir)
				remove := func() { r.run("sh", "-c", how.remove, how.dir) }
				restore := func() {
					r.run("sh", "-c", how.restore, how.dir)
					want = append(want, r.appendToEachDay()...)
				}
				if strings.HasPrefix(when, "later") {
					remove()
					r.await("the logs to be missed", func() bool { return strings.Count(r.state(), "gone_at") == 3 })
					remove = func() {}
				}
				if strings.HasSuffix(when, "down") {
					r.down(func() { remove(); restore() })
				} else {
					remove()
					restore()
				}
				r.expectInAnyOrder(want)
			})
		}
	}
}

// rsync replaces the files and keeps the folder.
func TestRestoreIntoTheSameFolder(t *testing.T) {
	meanwhile(t, func(r *rig, away func(func())) {
		want := r.withBackup("data/replicas/1")
		away(func() { r.run("sh", "-c", "mv backup/module_logs/* data/replicas/1/module_logs") })
		r.expectInAnyOrder(append(want, r.appendToEachDay()...))
	})
}

func TestNewFileWithOldDatesIsReadAfterARestore(t *testing.T) {
	r := newRig(t)
	want := r.withBackup("data/replicas/1")
	r.down(func() {
		r.run("sh", "-c", "rm -r $0 && cp -r backup $0", "data/replicas/1")
		r.append(r.path(dayLog(3)), `{"level":"Error","ts":1000000,"message":"long ago"}`+"\n")
	})
	r.awaitOutput("long ago")
	r.expectInAnyOrder(slices.Concat(want, []string{"long ago"}, r.appendToEachDay()))
}
