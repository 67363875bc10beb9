package main

import (
	"bufio"
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"testing"

	"sidenote/test/nodetest"
)

// fatal lets the tests' builder of data directories end the benchmark.
type fatal struct{ testing.TB }

func (fatal) Helper()           {}
func (fatal) Fatal(args ...any) { log.Fatal(args...) }

func checkOf(n *nodetest.Node, args ...string) command {
	return command{twoCores, append([]string{sidenote, "check", "--no-probe", string(n.Dir)}, args...)}
}

// verifyCheck makes sure that what is timed gives the right answer, so many times.
func verifyCheck(c command, want string, times int) {
	if out := must(exec.Command(c.args[0], c.args[1:]...).Output()); bytes.Count(out, []byte(want)) != times {
		check(fmt.Errorf("%s does not give %s %d times: %.2000s", c.args, want, times, out))
	}
}

// checks prints the figures of `sidenote check`.
func (b *bench) checks() {
	heading("`check`", "Target", "Measured", "")
	b.largeSegment()

	const databases, pages = 1000, 10
	n := nodetest.NewAt(fatal{}, b.path("many"))
	for i := range databases {
		n.Publish(fmt.Sprint("game-", i)).SnapshotOf(pages).Write(100)
	}
	verifyCheck(checkOf(n), `"last_transaction":100,`, databases)
	atMost("1,000 small databases", "%.2f s", 1, b.fastest(checkOf(n))[0])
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
	atMost("`--deep` on a 1 GiB segment, against `cksum`", "%.2f times", 2, t[0]/t[1])
	atMost("memory for that", "%.0f MB", 100, peakMemory(deep, nil))

	nodetest.Overwrite(fatal{}, shop.Segment(0), size/4, make([]byte, size/2))
	verifyCheck(deep, `"slug":"check-commits-stranded"`, 1)
	figure("the same with its middle half zeroed", "%.1f s", b.fastest(deep)[0])
	check(os.RemoveAll(string(n.Dir)))
}
