//go:build linux

package follow

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"sidenote/test/tools"
)

func TestWriterThatKeepsTheRotatedFile(t *testing.T) {
	r := newRig(t)
	r.start()
	writer, err := os.OpenFile(r.log, os.O_WRONLY|os.O_APPEND, 0)
	r.must(err)
	for _, change := range []func(){
		func() {},
		func() { r.rotate("create") },
		func() { r.down(func() {}) },
		func() { r.rotate("create") },
		func() { r.must(os.Remove(r.log + ".2")) },
	} {
		change()
		_, err = writer.WriteString(r.errors(10))
		r.must(err)
		r.catchUp()
	}
	r.must(writer.Close())
	r.finish(0)
}

func TestDeletedAndReplacedFilesAreReadToTheirEnds(t *testing.T) {
	r := newRig(t)
	r.start()
	for _, replace := range []func(){
		func() { r.must(os.Remove(r.log)); r.write(100) },
		func() { r.append(r.path("new"), r.errors(100)); r.must(os.Rename(r.path("new"), r.log)) },
	} {
		r.write(1)
		r.catchUp()
		r.frozen(func() { r.write(100); replace() })
	}
	r.finish(0)
}

func TestRetargetedSymlink(t *testing.T) {
	meanwhile(t, func(r *rig, away func(func())) {
		point := func(target string) {
			r.append(r.path(target), "")
			r.must(errors.Join(os.Symlink(r.path(target), r.path("link")), os.Rename(r.path("link"), r.log)))
		}
		point("blue/out.txt")
		r.start()
		for _, target := range []string{"green/out.txt", "blue/out.txt"} {
			r.write(10)
			r.catchUp()
			away(func() { r.write(10); point(target); r.write(10) })
		}
		r.finish(0)
	})
}

func TestFileWithSeveralNamesIsReadOnce(t *testing.T) {
	r := newRig(t)
	r.write(1)
	r.must(errors.Join(os.Symlink(r.log, r.path("current.log")), os.Symlink("data/logs", r.path("logs"))))
	r.start("--from", "start", "--data-dir", "data", "--file", "**/*.log", "--file", "logs/*")
	r.catchUp()
	r.down(func() { r.write(1) })
	r.finish(0)
}

func TestZstdArchive(t *testing.T) {
	r := newRig(t)
	zstd := tools.Need(t, "zstd", "--version")
	r.start()
	r.write(10)
	r.catchUp()
	r.down(func() {
		r.write(10)
		r.rotate("create", "compress", "compresscmd "+zstd, "compressext .zst")
	})
	r.finish(0)
}

func TestFileRotatedOutOfReachIsAGap(t *testing.T) {
	r := newRig(t)
	r.start()
	r.write(10)
	r.catchUp()
	r.down(func() {
		r.append(r.log, nodeLine("ERROR", "never seen"))
		r.rotate("create", "rotate 0")
	})
	r.catchUp()
	r.down(func() {})
	r.finish(1)
}

func TestDamagedArchiveIsAGap(t *testing.T) {
	r := newRig(t)
	r.start()
	r.down(func() {
		r.append(r.log, r.errors(10)+strings.Repeat(nodeLine("INFO", "healthy"), 5000))
		r.rotate("create", "compress")
		r.must(os.Truncate(r.log+".1.gz", int64(len(r.read(r.log+".1.gz"))-20)))
	})
	r.finish(1)
}

func TestFromEndSkipsOnlyWhatAFirstStartFinds(t *testing.T) {
	r := newRig(t)
	identity := strings.Repeat("c2", 32)
	r.append(r.log, nodeLine("INFO", "launching module db="+identity+" replica=7 program=0")+nodeLine("ERROR", "old"))
	r.rotate("create", "compress")
	r.append(r.log, nodeLine("ERROR", "old"))
	r.rotate("create")
	module := r.path("data/replicas/7/module_logs/2026-03-01.log")
	r.append(module, moduleLine("old"))
	half := r.errors(1)
	r.append(r.log, nodeLine("ERROR", "old")+half[:20])
	r.start("--database-name", identity+"=chat")
	r.append(r.log, half[20:])
	// The next rotation overwrites the plain .1 file. That is a gap unless it has been seen to be finished.
	r.await("the half-written line", func() bool { return r.read(r.output) != "" })
	r.down(func() {
		r.append(module, moduleLine("new"))
		r.append(r.path("data/replicas/7/module_logs/2026-03-02.log"), moduleLine("new"))
		r.rotate("create", "compress")
	})
	r.await("both days", func() bool { return strings.Count(r.read(r.output), `"new"`) == 2 })
	others := r.finish(0)
	for _, e := range others {
		if e.Message != "new" || e.Database != identity || e.DatabaseName != "chat" || e.Replica != "7" {
			t.Errorf("got %+v", e)
		}
	}
}

func TestLogThatIsUnreadableAtAFirstStartIsStillSkipped(t *testing.T) {
	r := newRig(t)
	r.dropRoot()
	r.append(r.log, nodeLine("ERROR", "old"))
	r.must(os.Chmod(r.log, 0o200))
	r.start()
	r.write(1)
	r.down(func() { r.must(os.Chmod(r.log, 0o644)) })
	if others := r.finish(0); len(others) > 0 {
		t.Errorf("got %+v", others)
	}
}

func TestEachGlobHasItsOwnFirstStart(t *testing.T) {
	r := newRig(t)
	r.start()
	r.stop()
	r.write(5)
	r.append(r.path("other.txt"), nodeLine("ERROR", "old"))
	r.start("--file", "other.txt")
	r.stop()
	r.start("--file", "other.txt", "--data-dir", "data")
	if others := r.finish(0); len(others) > 0 {
		t.Errorf("got %+v", others)
	}
}

func TestNewReplicaGetsItsDatabaseInTheSamePass(t *testing.T) {
	meanwhile(t, func(r *rig, away func(func())) {
		r.start()
		for replica := 1; replica <= 3; replica++ {
			away(func() {
				r.append(r.log, launchLine(replica))
				r.append(r.path(layouts["replicas"](replica)), moduleLine(fmt.Sprintf("in %064d", replica)))
			})
			r.awaitOutput(fmt.Sprintf("in %064d", replica))
		}
		for _, e := range r.finish(0) {
			if e.Message != "in "+e.Database {
				r.Errorf("got %+v", e)
			}
		}
	})
}

func TestOldFileIsClosedAndStillFollowed(t *testing.T) {
	r := newRig(t)
	old, line := r.path("data/replicas/1/module_logs/2020-01-01.log"), moduleLine("late")
	r.append(old, moduleLine("early")+line[:30])
	r.must(os.Chtimes(old, time.Time{}, time.Now().AddDate(0, 0, -3)))
	r.start("--from", "start")
	r.awaitOutput("early")
	r.await("the file to be closed", func() bool {
		out, _ := exec.Command("ls", "-l", r.proc("fd")).Output() // descriptors come and go
		return len(out) > 0 && !strings.Contains(string(out), old)
	})
	r.append(old, line[30:])
	r.awaitOutput(`"late"`)
	if others := r.finish(0); len(others) != 2 {
		t.Errorf("got %+v", others)
	}
}

func TestDataDirThatAppearsLater(t *testing.T) {
	r := newRig(t)
	r.must(os.RemoveAll(r.path("data")))
	r.start()
	r.awaitStderr("does not exist: waiting for it")
	r.finish(0)
}

func TestOwnFilesAreNeverRead(t *testing.T) {
	r := newRig(t)
	stderr, err := os.Create(r.path("stderr.txt"))
	r.must(err)
	r.prepare = func(cmd *exec.Cmd) { cmd.Stderr = stderr }
	r.start("--file", "**", "--from", "start", "--emit", "all", "--format", "pretty")
	r.write(1)
	r.awaitOutput("fault 0")
	r.down(func() { r.write(1) })
	r.awaitOutput("fault 1")
	r.stop()
	output := r.read(r.output)
	if strings.Count(output, "fault 0") != 1 || strings.Contains(output, "sections") ||
		strings.Contains(output, "note: a node") {
		t.Errorf("it read its own files:\n%s", output)
	}
	r.must(stderr.Close())
}

func TestUTF16LogWithCRLF(t *testing.T) {
	r := newRig(t)
	wide := func(text string) (stored string) {
		for _, c := range strings.ReplaceAll(text, "\n", "\r\n") {
			stored += string(c) + "\x00"
		}
		return stored
	}
	r.append(r.path("out.txt"), "\xff\xfe"+wide(nodeLine("ERROR", "old")))
	r.start("--file", "out.txt", "--file", r.log)
	for range 3 {
		r.append(r.path("out.txt"), wide(r.errors(30)))
		r.catchUp()
	}
	if others := r.finish(0); len(others) > 0 {
		t.Errorf("got %+v", others)
	}
}

func TestMountedFileThatTheHostRotatesIsAGap(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"create", "create,compress", "copytruncate"} {
		t.Run(how, func(t *testing.T) {
			r := newRig(t)
			r.append(r.path("mounted/node.log"), "")
			mount := "mount -n --bind " + r.log + " " + r.path("mounted/node.log")
			r.startAfter(mount, tools.Need(r, "unshare", "-Urm", "sh", "-c", mount), "-Urm")
			r.start("--file", "mounted/node.log")
			r.write(5)
			r.catchUp()
			old, err := os.OpenFile(r.log, os.O_WRONLY|os.O_APPEND, 0)
			r.must(err)
			r.rotate(strings.Split(how, ",")...)
			r.awaitOutput("sidenote-file-gap")
			// What still goes to the mounted file is read.
			_, err = old.WriteString(r.errors(1))
			r.must(errors.Join(err, old.Close()))
			r.catchUp()
			r.stop()
			want := map[bool]int{true: 1}[how != "copytruncate"]
			if got := strings.Count(r.read(r.output), "is mounted as a single file"); got != want {
				t.Errorf("told %d times, want %d:\n%s", got, want, r.read(r.output))
			}
		})
	}
}
