package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"testing"
	"time"

	nodecheck "sidenote/internal/check"
	"sidenote/internal/node"

	"sidenote/test/nodetest"
)

// fatal lets the tests' builder of data directories end the benchmark.
type fatal struct{ testing.TB }

func (fatal) Helper()           {}
func (fatal) Cleanup(func())    {}
func (fatal) Fatal(args ...any) { log.Fatal(args...) }

func checkOf(n *nodetest.Node, args ...string) command {
	return command{twoCores, append([]string{sidenote, "check", "--no-probe", "--fail-on", "none", string(n.Dir)}, args...)}
}

// verifyCheck makes sure that what is timed gives the right answer, so many times.
func verifyCheck(c command, want string, times int) {
	if out := must(exec.Command(c.args[0], c.args[1:]...).Output()); bytes.Count(out, []byte(want)) != times {
		check(fmt.Errorf("%s does not give %s %d times: %.2000s", c.args, want, times, out))
	}
}

// checks prints the figures of `sidenote check`.
func (b *bench) checks() {
	heading("`check`", "Measured")
	b.largeSegment()
	b.longLived()

	const databases, pages = 1000, 10
	n := nodetest.NewAt(fatal{}, b.path("many"))
	for i := range databases {
		n.Publish(fmt.Sprint("game-", i)).SnapshotOf(pages).Write(100)
	}
	verifyCheck(checkOf(n), `"last_transaction":100,`, databases)
	figure("1,000 small databases", "%.2f s", b.fastest(checkOf(n))[0])
	check(os.RemoveAll(string(n.Dir)))
}

func (b *bench) largeSegment() {
	const size = 1 << 30
	n := nodetest.NewAt(fatal{}, b.path("large"))
	shop := n.Publish("shop")
	file := must(os.OpenFile(shop.Segment(0), os.O_WRONLY|os.O_APPEND, 0))
	segment := bufio.NewWriterSize(file, 1<<20)
	for written := 0; written < size; shop.Next++ {
		written += must(segment.Write(shop.Encode(100 + int(shop.Next%7)*8)))
	}
	check(segment.Flush())
	check(file.Close())

	deep, cksum := checkOf(n, "--deep"), command{twoCores, []string{"cksum", shop.Segment(0)}}
	verifyCheck(deep, fmt.Sprintf(`"last_transaction":%d,`, shop.Next-1), 1)
	t := b.fastest(deep, cksum)
	figure("`--deep` on a 1 GiB segment, against `cksum`", "%.2f times", t[0]/t[1])
	figure("memory for that", "%.0f MB", peakMemory(deep, nil))

	nodetest.Overwrite(fatal{}, shop.Segment(0), size/4, make([]byte, size/2))
	verifyCheck(deep, `"slug":"check-commits-stranded"`, 1)
	figure("the same with its middle half zeroed", "%.1f s", b.fastest(deep)[0])
	check(os.RemoveAll(string(n.Dir)))
}

// longLived compares a database that has rotated 1,000 times with a new one of the same size.
func (b *bench) longLived() {
	const pages, snapshots = 500, 1000
	var commands []command
	var rounds []float64
	for _, count := range []int{snapshots, 1} {
		n := nodetest.NewAt(fatal{}, b.path(fmt.Sprint("snapshots-", count)))
		defer func() { check(os.RemoveAll(string(n.Dir))) }()
		shop := n.Publish("shop")
		shop.Clock = time.Now().Add(-48 * time.Hour)
		shop.Write(100).SnapshotOf(pages)
		for range count - 1 {
			shop.BeginSegment(shop.Next).Write(100).SnapshotAgain()
		}
		shop.BeginSegment(shop.Next).Write(100)
		verifyCheck(checkOf(n), `"findings":[]`, 1)
		commands, rounds = append(commands, checkOf(n)), append(rounds, fullRound(n, shop))
	}
	t := b.fastest(commands...)
	figure("1,000 snapshots of 500 pages, against one", "%.2f times", t[0]/t[1])
	figure("the same for a round of `follow` that reads all again", "%.2f times", rounds[0]/rounds[1])
}

// fullRound times the most that follow does after a change.
func fullRound(n *nodetest.Node, shop *nodetest.Database) float64 {
	checker, status := nodecheck.NewChecker(n.Dir, nodecheck.Options{}), node.Status{Presence: n.Dir.Presence()}
	scope, fastest := nodecheck.Scope{Host: true, Replicas: map[string]bool{shop.Identity: true}}, time.Hour
	for range 20 {
		began := time.Now()
		must(checker.Observe(context.Background(), status, scope))
		fastest = min(fastest, time.Since(began))
	}
	return fastest.Seconds()
}
