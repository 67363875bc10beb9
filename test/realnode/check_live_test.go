//go:build unix

package realnode

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"sidenote/internal/check"
	"sidenote/patterns"
)

func TestCheckRaisesNoAlarmUnderLoad(t *testing.T) {
	r := newTrial(t, smallSegments)
	var writers sync.WaitGroup
	var done atomic.Bool
	var id, written atomic.Int64
	for range 8 {
		writers.Go(func() {
			for !done.Load() {
				n := id.Add(1)
				text := strings.Repeat("x", int(n%13*n%11)*100)
				status, _ := r.try(http.MethodPost, databasePath+"/call/write_note", fmt.Sprintf("[%d, %q]", n, text))
				if status == http.StatusOK {
					written.Add(1)
				}
			}
		})
	}
	writers.Go(func() {
		for i := 0; i < 10 && !done.Load(); i++ {
			r.try(http.MethodPut, fmt.Sprint("/v1/database/another-", i), string(r.module))
		}
	})
	defer writers.Wait()
	defer done.Store(true)
	checks := 0
	for ; checks < 12 || written.Load() < 1500; checks++ {
		report := r.check(t, fmt.Sprint("--deep=", checks%4 == 0))
		if len(slugs(report)) > 0 || report.Databases[0].NextStart != check.Starts ||
			report.Node.NextStart != check.Starts {
			t.Fatalf("check %d: %+v", checks, report)
		}
	}
	t.Logf("%d checks during %d writes, with %d segments", checks, written.Load(),
		len(r.files(t, "replicas/*/clog/*.stdb.log")))
}

func TestCheckSeesLiveTrouble(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows a process")
	}
	r := newTrial(t, "")
	h := r.work(t, 60)
	expect := func(t *testing.T, state string, want ...string) *check.Observation {
		t.Helper()
		report := r.check(t)
		if string(report.Node.State) != state || !slices.Equal(slugs(report), want) {
			t.Fatalf("want %s with %s, got %+v", state, want, report)
		}
		return report
	}
	if report := expect(t, "running"); report.Node.URL != "http://"+r.addr {
		t.Errorf("it asked at %s, not at %s", report.Node.URL, r.addr)
	}
	copied := trial{&node{dataDir: filepath.Join(t.TempDir(), "copy")}, r.sidenote, nil}
	must(t, exec.Command("cp", "-a", r.dataDir, copied.dataDir).Run())
	if report := copied.check(t); report.Node.State != "stopped" || report.Severity > patterns.Warning {
		t.Errorf("a copy of the live directory: %+v", report)
	}

	must(t, r.cmd.Process.Signal(syscall.SIGSTOP))
	r.await(func() bool { return r.check(t, "--no-probe").Node.State != "running" })
	expect(t, "not-responding", check.NodeSuspended)
	must(t, r.cmd.Process.Signal(syscall.SIGCONT))

	// The steps for a deleted file: copy it from its descriptor, and put it back.
	segment := r.files(t, "replicas/*/clog/*.stdb.log")[0]
	r.await(func() bool { return strings.Contains(string(read(t, segment)), h[len(h)-1].mark) })
	must(t, os.Remove(segment))
	detail := strings.Fields(expect(t, "running", check.DeletedFileInUse).Findings[0].Detail)
	saved := read(t, strings.TrimSuffix(detail[len(detail)-1], "."))
	r.shutDown(t)
	must(t, os.WriteFile(segment, saved, 0o644))
	if got := r.observe(t); len(got.rows) != len(h[len(h)-1].rows) {
		t.Errorf("after the segment was put back: %+v", got)
	}

	// Commands do nothing while the node runs.
	must(t, os.WriteFile(segment, append([]byte("oops"), read(t, segment)[4:]...), 0o644))
	r.start(t)
	r.query(t)
	report := r.check(t)
	counted := !strings.HasPrefix(report.Node.Version, "1.")
	if slices.Contains(slugs(report), check.DatabaseFailing) != counted {
		t.Errorf("a database that failed to open: %+v", report)
	}
	damaged := slices.Index(slugs(report), "check-segment-header-damaged")
	commands := strings.Join(report.Findings[damaged].Commands, "\n")
	if exec.Command("sh", "-c", commands).Run() == nil {
		t.Error("the commands ran beside the node")
	}
	r.kill()
	must(t, exec.Command("sh", "-c", commands).Run())
	r.start(t)
	r.query(t)
	expect(t, "running")
}
