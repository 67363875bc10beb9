//go:build linux

package incident

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"sidenote/test/internal/binary"
	"sidenote/test/nodetest"
)

// BenchmarkIdle gives the share of a core that follow takes beside a quiet node. Run it with -benchtime 300x.
func BenchmarkIdle(b *testing.B) {
	for _, databases := range []int{1, 1000} {
		b.Run(fmt.Sprint(databases), func(b *testing.B) {
			n := nodetest.New(b)
			var all []*nodetest.Database
			for i := range databases {
				all = append(all, n.Publish(fmt.Sprint("db", i)).Write(20))
			}
			running, metrics := n.Start(), nodetest.ManyMetrics(nodetest.RealMetrics(b, "healthy.b"), all)
			running.SetMetrics(func() string { return metrics })
			cmd := exec.Command(binary.Path(), "follow", "--data-dir", string(n.Dir), "--state", b.TempDir(), "--node-url", running.URL)
			if err := cmd.Start(); err != nil {
				b.Fatal(err)
			}
			defer func() { _, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait() }()
			time.Sleep(30 * time.Second) // past the first checks
			before := cpuTime(b, cmd.Process.Pid)
			for b.Loop() {
				time.Sleep(time.Second)
			}
			b.ReportMetric(100*(cpuTime(b, cmd.Process.Pid)-before).Seconds()/b.Elapsed().Seconds(), "%core")
		})
	}
}

func cpuTime(b *testing.B, pid int) time.Duration {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		b.Fatal(err)
	}
	var user, system time.Duration
	if _, err := fmt.Sscan(strings.Join(strings.Fields(string(stat))[13:15], " "), &user, &system); err != nil {
		b.Fatal(err)
	}
	return (user + system) * 10 * time.Millisecond
}
