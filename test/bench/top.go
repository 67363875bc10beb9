package main

import (
	"fmt"
	"os"
	"sync/atomic"

	"sidenote/test/nodetest"
)

// top prints the figures of `sidenote top`. The stand-in node has its answers ready, and shares the two cores.
func (b *bench) top() {
	const count, wait = 1000, 2
	heading("`top`, with 1,000 databases of 20 reducers", "Measured")
	n := nodetest.NewAt(fatal{}, b.path("busy"))
	var databases []*nodetest.Database
	for i := range count {
		databases = append(databases, n.Publish(fmt.Sprint("game-", i)).Write(20))
	}
	var answers [2]string
	for i, name := range []string{"healthy.a", "healthy.b"} {
		answers[i] = nodetest.ManyMetrics(nodetest.RealMetrics(fatal{}, name), databases)
	}
	var asked atomic.Int64
	running := n.Start()
	running.SetMetrics(func() string { return answers[(asked.Add(1)+1)%2] })
	top := command{twoCores, []string{sidenote, "top", string(n.Dir), "--node-url", running.URL, "--for", fmt.Sprint(wait, "s")}}
	verifyCheck(top, `{"name":"tick",`, count)
	figure("one answer", "%.0f MB", float64(len(answers[1]))/1e6)
	figure("time beyond the wait", "%.2f s", b.fastest(top)[0]-wait)
	figure("memory", "%.0f MB", peakMemory(top, nil))
	running.Stop()
	check(os.RemoveAll(string(n.Dir)))
}
