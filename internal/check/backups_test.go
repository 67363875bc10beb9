//go:build unix

package check_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/internal/paths"
	"sidenote/test/nodetest"
)

// A pipe whose writer is silent stands in for a network's disk that hangs.
func TestBackupsOnADiskThatHangsHoldNoCheckUp(t *testing.T) {
	folder, made := t.TempDir(), nodetest.Epoch
	n, b := nodetest.New(t), &check.Backup{Path: filepath.Join(folder, made.Format(check.BackupName))}
	n.Publish("shop").Write(10)
	nodetest.NewAt(t, string(b.Data())).Publish("shop")
	if err := syscall.Mkfifo(b.Manifest(), 0o600); err != nil {
		t.Fatal(err)
	}
	pipe, err := os.OpenFile(b.Manifest(), os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	checker := check.NewChecker(n.Dir, check.Options{BackupDir: folder, Clock: new(hastyClock)})
	observe := func() *check.Observation {
		o, err := checker.Observe(t.Context(), (&node.Monitor{Dir: n.Dir}).Status(t.Context()), check.Scope{Live: true})
		if err != nil {
			t.Fatal(err)
		}
		return o
	}
	for range 2 {
		if o := observe(); o.Node.Backups != nil || o.Incomplete || !strings.Contains(fmt.Sprint(o.Skipped), "does not answer") {
			t.Fatalf("backups %+v, not checked %v", o.Node.Backups, o.Skipped)
		}
	}

	manifest, _ := json.Marshal(check.Backup{Version: 1, Time: made, DataDir: paths.Real(string(n.Dir)), Sound: true})
	nodetest.Remove(t, b.Manifest())
	nodetest.WriteFile(t, b.Manifest(), manifest)
	_ = pipe.Close()
	for o := observe(); o.Node.Backups == nil || o.Node.Backups.Newest != b.Path; o = observe() {
		time.Sleep(time.Millisecond)
	}
}
