package check_test

import (
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/test/nodetest"
)

func probe(t *testing.T, n *nodetest.Node, running *nodetest.Running) *check.Observation {
	probe, err := node.NewProbe(running.URL)
	if err != nil {
		t.Fatal(err)
	}
	return runWith(t, &node.Monitor{Dir: n.Dir, Probe: probe}, check.Options{})
}

func TestProbeAsksThreeRoutes(t *testing.T) {
	n := nodetest.New(t)
	oneSegment(n)
	running := n.Start()
	if report := run(t, n, check.Options{}); report.Node.State != node.Running || running.Requests() != nil {
		t.Errorf("with the probe off: %+v, %s", report.Node, running.Requests())
	}
	expect(t, probe(t, n, running), "starts 99")
	if got := running.Requests(); !slices.Equal(got, []string{"/v1/ping", "/v1/health", "/v1/metrics"}) {
		t.Errorf("it asked for %s", got)
	}
	running.Stop()
	if report := probe(t, n, running); report.Node.State != node.Stopped || len(report.Findings) > 0 {
		t.Errorf("after a stop: %+v", report)
	}
}

func TestNodeThatDoesNotAnswer(t *testing.T) {
	n := nodetest.New(t)
	ended := nodetest.New(t).Start()
	n.Start()
	ended.Stop()
	report := probe(t, n, ended)
	if expect(t, report, "no database: node-not-responding"); report.Node.State != node.NotResponding {
		t.Errorf("got %+v", report.Node)
	}
}

func TestMetrics(t *testing.T) {
	const reducers, outgoing = "worker_instance_operation_queue_length", "total_outgoing_queue_length"
	for _, c := range []struct {
		series map[string][]int
		open   bool
		want   string
	}{
		{map[string][]int{"module_host_init_attempts_total": {2}, "module_host_init_failures_total": {2}}, false,
			": database-failed-to-open"},
		{map[string][]int{"module_host_init_attempts_total": {3}, "module_host_init_failures_total": {2}}, false,
			": database-failed-to-open"},
		{map[string][]int{"module_host_init_attempts_total": {3}, "module_host_init_failures_total": {2}}, true, ""},
		{map[string][]int{reducers: {40}}, true, ": reducer-queue"},
		{map[string][]int{reducers: {40}, "num_txns_total": {1, 2, 3, 4}}, true, ""},
		{map[string][]int{reducers: {40, 80, 120, 160}, "num_txns_total": {1, 2, 3, 4}}, true, ": reducer-queue"},
		{map[string][]int{reducers: {40, 80, 120, 3}}, true, ""},
		{map[string][]int{outgoing: {554}}, true, ": outgoing-queue"},
		{map[string][]int{outgoing: {554, 20}}, true, ""},
	} {
		n := nodetest.New(t)
		shop, running, sample := oneSegment(n), n.Start(), 0
		if c.open {
			running.Open(shop)
		}
		running.SetMetrics(func() (text string) {
			for name, values := range c.series {
				text += shop.Metric(name, values[min(sample, len(values)-1)])
			}
			sample++
			return text
		})
		expect(t, probe(t, n, running), "starts 99"+c.want)
	}
}

func TestDeletedSegmentIsNotToBeLostByAStop(t *testing.T) {
	n := nodetest.New(t)
	shop := oneSegment(n)
	n.Start().Open(shop)
	nodetest.Remove(t, string(shop.Path))
	report := run(t, n, check.Options{})
	expect(t, report, "empty: deleted-file-in-use")
	words := strings.Fields(report.Findings[0].Detail)
	if log := nodetest.ReadFile(t, strings.TrimSuffix(words[len(words)-1], ".")); len(log) < 20e3 {
		t.Errorf("%s holds %d bytes", words[len(words)-1], len(log))
	}
}

func TestUnfinishedWritesAreNoDamage(t *testing.T) {
	n := nodetest.New(t)
	shop := threeSegments(n).Snapshot()
	shop.Cut(135, 40) // the snapshot and the index are ahead
	running := n.Start()
	expect(t, run(t, n, check.Options{}), "starts 134: snapshot-ahead-of-log index-beyond-log")
	running.Open(shop)
	expect(t, run(t, n, check.Options{}), "starts 134")
	shop.FlipBit(130)
	expect(t, run(t, n, check.Options{}), "starts 129: commits-stranded")
}

func TestGrowingFilesShowAWriterThatIsNotVisible(t *testing.T) {
	n := nodetest.New(t)
	shop := oneSegment(n).Rotate().Write(1)
	shop.Cut(100, 40)
	n.Start()
	expect(t, run(t, n, check.Options{}), "refuses: first-commit-unusable")
	grow := func() { nodetest.Append(t, shop.Segment(100), []byte("more")) }
	expect(t, run(t, n, check.Options{Clock: hastyClock{instead: grow}}), "starts 99")
}

func TestPublishUnderWayIsNoEmptyDatabase(t *testing.T) {
	n := nodetest.New(t)
	shop, running := n.Publish("shop").BeginSegment(0), n.Start()
	expect(t, run(t, n, check.Options{}), "empty: starts-empty")
	report := run(t, n, check.Options{Clock: hastyClock{instead: func() { running.Open(shop) }}})
	if expect(t, report, "unknown"); report.Incomplete {
		t.Errorf("got %+v", report)
	}
}

func TestSuspendedProcessNearItsLimit(t *testing.T) {
	n := nodetest.New(t)
	holder := exec.Command("flock", "--no-fork", n.Dir.PIDFile(), "sh", "-c", "kill -STOP $$")
	if err := holder.Start(); err != nil {
		t.Skip("needs flock")
	}
	defer func() { _, _ = holder.Process.Kill(), holder.Wait() }()
	pid := holder.Process.Pid
	_, err := syscall.Wait4(pid, nil, syscall.WUNTRACED, nil)
	if err != nil || unix.Prlimit(pid, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 4, Max: 4}, nil) != nil {
		t.Fatal("cannot set the process up", err)
	}
	report := run(t, n, check.Options{})
	expect(t, report, "no database: node-suspended descriptors-near-limit")
	if report.Node.State != node.NotResponding || !strings.Contains(report.Findings[0].Detail, strconv.Itoa(pid)) {
		t.Errorf("got %+v", report)
	}
}
