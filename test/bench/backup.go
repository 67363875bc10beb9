package main

import (
	"os"
	"os/exec"
	"slices"
	"time"

	"sidenote/test/nodetest"
)

// backups prints the figures of `sidenote backup`, for 1 GiB in one segment and in many.
func (b *bench) backups() {
	heading("`backup` of 1 GiB", "Measured")
	for _, layout := range []struct {
		name     string
		segments int
	}{{"In 64 segments", 64}, {"In one segment", 1}} {
		const commits, runs = 5_000_000, 7
		n, dest := nodetest.NewAt(fatal{}, b.path("data")), b.path("copy")
		shop := n.Publish("shop")
		for i := range layout.segments {
			if i > 0 {
				shop.Rotate()
			}
			shop.Write(commits / layout.segments)
		}
		backup := command{twoCores, []string{sidenote, "backup", dest, "--data-dir", string(n.Dir)}}
		timed := func(args ...string) float64 {
			check(exec.Command("sync").Run())
			time.Sleep(time.Second) // a backup waits for a second of its own
			began := time.Now()
			check(exec.Command(args[0], args[1:]...).Run())
			return time.Since(began).Seconds()
		}
		var plain, first, later []float64
		for range runs {
			check(os.RemoveAll(dest))
			plain = append(plain, timed("sh", "-c", `cp -a "$0" "$1" && sync -f "$1"`, string(n.Dir), dest))
			check(os.RemoveAll(dest))
			first = append(first, timed(backup.args...))
			shop.Write(commits / 100)
			later = append(later, timed(backup.args...))
			if layout.segments > 1 {
				shop.Rotate()
			}
		}
		figure(layout.name+": the first, against `cp -a` and a sync", "%.2f times", slices.Min(first)/slices.Min(plain))
		figure("the same, in time", "%.2f s", slices.Min(first))
		figure("the next, after 1 % more writes", "%.2f s", slices.Min(later))
		check(os.RemoveAll(dest))
		figure("memory", "%.0f MB", peakMemory(backup, nil))
		check(os.RemoveAll(dest))
		check(os.RemoveAll(string(n.Dir)))
	}
}
