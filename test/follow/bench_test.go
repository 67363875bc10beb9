//go:build linux

package follow

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

// manyLogs starts sidenote, with the built-in catalog and `ulimit -n 1024`, on logs that have
// all been written to just now. It returns when it has read them, and how long that took.
func manyLogs(b *testing.B, layout string, n int) (r *rig, events *bufio.Reader, took time.Duration) {
	r = newRig(b)
	for i := range n {
		r.append(r.path(layouts[layout](i)), lineFor(layout, "earlier"))
	}
	out, in, err := os.Pipe()
	r.must(err)
	r.startAfter("ulimit -n 1024")
	limit := r.prepare
	r.prepare = func(cmd *exec.Cmd) {
		limit(cmd)
		cmd.Stdout = in
	}
	began := time.Now()
	r.launch("follow", "--data-dir", "data", "--state", "state", "--from", "start")
	r.must(in.Close())
	events = bufio.NewReader(out)
	for range n {
		_, err := events.ReadString('\n')
		r.must(err)
	}
	return r, events, time.Since(began)
}

// BenchmarkLatency times the way from an entry's last byte to its event on a pipe.
func BenchmarkLatency(b *testing.B) {
	for _, kind := range []string{"node", "module", "new-replica"} {
		b.Run(kind, func(b *testing.B) {
			r, events, _ := manyLogs(b, "replicas", 1000)
			var times []time.Duration
			for i := 0; b.Loop(); i++ {
				time.Sleep(time.Duration(50+i*37%125) * time.Millisecond) // out of step with any timer
				switch kind {
				case "node":
					r.append(r.log, nodeLine("ERROR", "timed"))
				case "module":
					r.append(r.path(layouts["replicas"](i*389%1000)), moduleLine("timed"))
				default:
					r.append(r.path(layouts["replicas"](20_000+i)), moduleLine("timed"))
				}
				start := time.Now()
				_, err := events.ReadString('\n')
				r.must(err)
				times = append(times, time.Since(start))
			}
			slices.Sort(times)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(times[len(times)-1].Seconds()*1000, "worst-ms")
		})
	}
}

// BenchmarkIdle measures what waiting costs, a second a round.
func BenchmarkIdle(b *testing.B) {
	for _, size := range []struct {
		n      int
		layout string
	}{{10, "replicas"}, {1000, "replicas"}, {10_000, "replicas"}, {1500, "days"}, {1500, "rotated"}} {
		b.Run(fmt.Sprint(size.n, "-", size.layout), func(b *testing.B) {
			r, _, took := manyLogs(b, size.layout, size.n)
			r.await("the checkpoint", func() bool { return strings.Count(r.state(), `"offset"`) >= size.n })
			time.Sleep(10 * time.Second) // until rotated files are closed, and that is saved too
			before := r.processorTime()
			for b.Loop() {
				time.Sleep(time.Second)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(took.Seconds(), "read-s")
			b.ReportMetric(float64(r.descriptors()), "descriptors")
			b.ReportMetric(100*(r.processorTime()-before).Seconds()/b.Elapsed().Seconds(), "%core")
			b.ReportMetric(float64(r.kilobytes("VmRSS"))*1024/1e6, "RSS-MB")
			b.ReportMetric(float64(r.kilobytes("VmHWM"))*1024/1e6, "peak-MB")
		})
	}
}

func (r *rig) processorTime() (total time.Duration) {
	threads, err := os.ReadDir(r.proc("task"))
	r.must(err)
	for _, thread := range threads {
		var nanoseconds int64
		_, err := fmt.Sscan(r.read(r.proc("task/"+thread.Name()+"/schedstat")), &nanoseconds)
		r.must(err)
		total += time.Duration(nanoseconds)
	}
	return total
}
