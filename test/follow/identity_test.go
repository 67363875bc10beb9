//go:build linux

package follow

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"sidenote/test/tools"
)

// These tests are about which file is which: rotated, copied, mounted, or only alike.

func (r *rig) run(command string, args ...string) {
	r.Helper()
	cmd := exec.Command(command, args...)
	cmd.Dir = r.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		r.Fatalf("%s: %v\n%s", command, err, out)
	}
}

func messagesOf(events []event) (messages []string) {
	for _, e := range events {
		messages = append(messages, e.Message)
	}
	return messages
}

func (r *rig) expectOthers(gaps int, want ...string) {
	r.Helper()
	if got := messagesOf(r.finish(gaps)); !slices.Equal(got, want) {
		r.Errorf("got %q, want %q", got, want)
	}
}

// replayed gives the messages of a replay.
func (r *rig) replayed(path string) []string {
	r.output = r.path("replayed.jsonl")
	r.must(r.command("replay", "--no-builtin", "--output", r.output, path).Run())
	return messagesOf(r.events())
}

func TestEveryNamingOfLogrotateIsReadInOrder(t *testing.T) {
	t.Parallel()
	for _, how := range []string{
		"create,extension .log", "copytruncate,extension .log,compress",
		"nocreate,extension .log,compress,delaycompress",
		"create,dateext,dateformat .%Y%m%d#", "create,dateext,dateformat -%Y%m%d#,extension .log,compress",
	} {
		for name, flags := range map[string][]string{"data-dir": nil, "glob": {"--file", "data/logs/*.log"}} {
			t.Run(how+"/"+name, func(t *testing.T) {
				meanwhile(t, func(r *rig, away func(func())) {
					r.start(flags...)
					r.write(5)
					r.catchUp()
					away(func() {
						for i := range 3 {
							r.write(5)
							r.rotate(strings.Split(strings.Replace(how, "#", fmt.Sprintf("%02d", i), 1), ",")...)
						}
						r.write(5)
					})
					r.expectOthers(0)
					followed := messagesOf(r.events())
					if replayed := r.replayed("data"); !slices.Equal(replayed, followed) {
						r.Errorf("replay gives %q", replayed)
					}
				})
			})
		}
	}
}

func TestNumberedLogsAreLogsOfTheirOwn(t *testing.T) {
	r := newRig(t)
	r.start("--file", r.log, "--file", "shards/*.1.log")
	for _, name := range []string{
		"shards/a.2.log", "data/logs/spacetime-standalone-2.log", "data/logs/spacetime-standalone.3000.log",
	} {
		r.append(r.path(name), nodeLine("ERROR", "not asked for"))
	}
	r.append(r.path("shards/a.1.log"), nodeLine("ERROR", "asked for"))
	r.awaitOutput(`"asked for"`)
	r.expectOthers(0, "asked for")
}

func TestRotatedFilesThatWereFollowedBeforeTheirLogCame(t *testing.T) {
	meanwhile(t, func(r *rig, away func(func())) {
		r.log = r.path("own/x.log")
		r.append(r.path("own/x.1.log"), r.errors(5))
		r.start("--file", "own/*.log", "--from", "start")
		r.catchUp()
		away(func() {
			for range 3 {
				r.write(5)
				r.rotate("create", "extension .log", "compress", "delaycompress")
			}
		})
		r.expectOthers(0)
	})
}

func TestIdenticalLogThatComesAsAnotherGoes(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"b.log", "a2.log"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			line := nodeLine("ERROR", "alike")
			r.append(r.path("own/a.log"), line)
			r.start("--file", "own/*.log", "--file", r.log, "--from", "start")
			r.awaitOutput("alike")
			r.down(func() {
				r.replaceKeepingInode(r.path("own/a.log"), r.path("own/"+name), line)
			})
			r.await("the second log", func() bool { return strings.Count(r.read(r.output), "alike") == 2 })
			r.expectOthers(1, "alike", "alike")
		})
	}
}

// replaceKeepingInode deletes a file and creates another, with the same inode if the file system reuses it.
func (r *rig) replaceKeepingInode(old, path, text string) {
	inode := func(path string) uint64 {
		info, err := os.Stat(path)
		r.must(err)
		return info.Sys().(*syscall.Stat_t).Ino
	}
	wanted, spare := inode(old), ""
	r.must(os.Remove(old))
	for i := 0; i < 200 && (spare == "" || inode(spare) != wanted); i++ {
		spare = filepath.Join(filepath.Dir(old), fmt.Sprint("spare", i))
		r.append(spare, "")
	}
	r.append(spare, text)
	r.must(os.Rename(spare, path))
}

func TestSameFailureInARecreatedFileIsNew(t *testing.T) {
	r := newRig(t)
	line := nodeLine("ERROR", "again")
	r.append(r.path("stderr.txt"), line)
	r.start("--file", "stderr.txt", "--file", r.log, "--from", "start")
	r.awaitOutput("again")
	r.frozen(func() {
		r.must(os.Remove(r.path("stderr.txt")))
		r.append(r.path("stderr.txt"), line)
	})
	r.await("the second failure", func() bool { return strings.Count(r.read(r.output), "again") == 2 })
	r.expectOthers(0, "again", "again")
}

const moduleLog = "data/replicas/1/module_logs/2026-03-01.log"

// withHistory follows a node that has a rotated log and a module's.
func (r *rig) withHistory() {
	r.write(3)
	r.rotate("create", "compress")
	r.write(3)
	r.append(r.path(moduleLog), moduleLine("old"))
	r.start("--from", "start")
	r.catchUp()
	r.awaitOutput(`"old"`)
}

func (r *rig) expectOnlyNewEntries(before ...string) {
	r.Helper()
	r.append(r.path(moduleLog), moduleLine("new"))
	r.awaitOutput(`"new"`)
	r.expectOthers(0, append(before, "new")...)
}

func TestFolderReplacedByItsCopy(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"swapped":     "cp -a $0 $0.new && rm -r $0 && mv $0.new $0",
		"copied back": "mv $0 $0.old && cp -a $0.old $0",
	} {
		for _, dir := range []string{"data", "data/replicas/1"} {
			t.Run(name+"/"+dir, func(t *testing.T) {
				t.Parallel()
				for _, when := range []string{"running", "down"} {
					t.Run(when, func(t *testing.T) {
						r := newRig(t)
						r.withHistory()
						replace := func() { r.run("sh", "-c", script, dir) }
						if when == "down" {
							r.down(replace)
						} else {
							replace()
						}
						r.expectOnlyNewEntries("old")
					})
				}
			})
		}
	}
}

func TestFolderThatIsMountedLate(t *testing.T) {
	t.Parallel()
	for _, dir := range []string{"data", "data/replicas", "data/replicas/1", "data/replicas/1/module_logs"} {
		t.Run(dir, func(t *testing.T) {
			meanwhile(t, func(r *rig, away func(func())) {
				r.withHistory()
				away(func() { r.run("sh", "-c", "mv $0 disk && mkdir $0", dir) })
				r.await("the log to be missed", func() bool { return strings.Contains(r.state(), "gone_at") })
				r.down(func() {})
				r.run("sh", "-c", "cp -a disk mounted && mv -T mounted $0", dir)
				r.expectOnlyNewEntries("old")
			})
		})
	}
}

func TestDataDirThatIsMountedAfterAFirstStart(t *testing.T) {
	r := newRig(t)
	identity := strings.Repeat("c2", 32)
	r.append(r.log, nodeLine("INFO", "launching module db="+identity+" replica=1 program=0")+nodeLine("ERROR", "old"))
	r.append(r.path(moduleLog), moduleLine("old"))
	r.run("touch", "-d", "1 hour ago", r.log, moduleLog)
	r.must(os.Rename(r.path("data"), r.path("disk")))
	r.start()
	r.must(os.Rename(r.path("disk"), r.path("data")))
	r.await("both logs", func() bool { return strings.Count(r.state(), `"offset"`) == 2 })
	r.expectOnlyNewEntries()
	if got := r.events()[0].Database; got != identity {
		t.Errorf("the database is %q", got)
	}
}

func TestEmptiedDataDirIsAGap(t *testing.T) {
	r := newRig(t)
	r.start()
	r.write(3)
	r.catchUp()
	r.down(func() { r.must(os.RemoveAll(r.path("data"))) })
	r.expectOthers(1)
}

func TestFirstStartWithAFullStateDisk(t *testing.T) {
	t.Parallel()
	for name, fill := range map[string]struct{ options, script string }{
		"no blocks": {"size=64k", "cat /dev/zero >small/filler"},
		"no inodes": {"nr_inodes=3", "mkdir small/a small/b small/c"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.must(os.Mkdir(r.path("small"), 0o755))
			mount := "mount -n -t tmpfs -o " + fill.options + " tmpfs " + r.path("small")
			unshare := tools.Need(r, "unshare", "-Urm", "sh", "-c", mount)
			r.startAfter(mount+" && ! "+fill.script+" 2>/dev/null", unshare, "-Urm")
			r.start("--state", "small/state")
			r.awaitStderr("cannot save the state")
			r.run("cp", "-r", r.proc("root")+r.path("small"), "kept") // the mount ends with the process
			r.stop()
			r.append(r.log, nodeLine("ERROR", "meanwhile"))
			r.prepare = nil
			r.start("--state", "kept/state")
			if name == "no blocks" {
				r.expectOthers(0, "meanwhile")
			} else {
				r.expectOthers(1)
			}
		})
	}
}
