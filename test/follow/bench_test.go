//go:build linux

package follow

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"
)

// thousandFiles starts sidenote, with the built-in catalog, on 1,000 module logs that have all been written to today.
func thousandFiles(b *testing.B, replicas int) (r *rig, events *bufio.Reader, files []string) {
	r = newRig(b)
	for i := range 1000 {
		day := time.Now().UTC().AddDate(0, 0, -i/replicas).Format(time.DateOnly)
		files = append(files, r.path(fmt.Sprintf("data/replicas/%d/module_logs/%s.log", 1+i%replicas, day)))
		r.append(files[i], moduleLine("earlier"))
	}
	out, in, err := os.Pipe()
	r.must(err)
	r.prepare = func(cmd *exec.Cmd) { cmd.Stdout = in }
	r.launch("follow", "--data-dir", "data", "--state", "state", "--from", "start")
	r.must(in.Close())
	events = bufio.NewReader(out)
	for range files {
		_, err := events.ReadString('\n')
		r.must(err)
	}
	return r, events, files
}

// BenchmarkLatency times the way from an entry's last byte to its event on a pipe.
func BenchmarkLatency(b *testing.B) {
	for _, kind := range []string{"node", "module", "new-replica"} {
		b.Run(kind, func(b *testing.B) {
			r, events, files := thousandFiles(b, 1000)
			var times []time.Duration
			for i := 0; b.Loop(); i++ {
				time.Sleep(time.Duration(50+i*37%125) * time.Millisecond) // out of step with any timer
				switch kind {
				case "node":
					r.append(r.log, nodeLine("ERROR", "timed"))
				case "module":
					r.append(files[i*389%len(files)], moduleLine("timed"))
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
	for _, replicas := range []int{10, 1000} {
		b.Run(fmt.Sprint(replicas, "-replicas"), func(b *testing.B) {
			r, _, _ := thousandFiles(b, replicas)
			time.Sleep(3 * time.Second) // past the last checkpoint
			before := r.processorTime()
			for b.Loop() {
				time.Sleep(time.Second)
			}
			b.ReportMetric(0, "ns/op")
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
