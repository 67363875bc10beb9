package check_test

import (
	"errors"
	"os"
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
		{map[string][]int{reducers: {40}}, true, ": database-frozen"},
		{map[string][]int{reducers: {40}, "num_txns_total": {1, 2, 3, 4, 5}}, true, ""},
		{map[string][]int{reducers: {40, 80, 120, 160}, "num_txns_total": {1, 2, 3, 4}}, true, ": reducer-queue"},
		{map[string][]int{reducers: {40, 80, 0}}, true, ""},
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

func TestASegmentThatCompressionReplacesIsNoDeletedFile(t *testing.T) {
	n := nodetest.New(t)
	shop := threeSegments(n)
	n.Start().Open(shop)
	older, err := os.OpenFile(shop.Segment(50), os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = older.Close() }()
	shell("cp $1 new; mv new $1")(t, shop)
	expect(t, run(t, n, check.Options{}), "starts 149")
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
	expect(t, run(t, n, check.Options{Clock: &hastyClock{instead: grow}}), "starts 99")
}

func TestPublishUnderWayIsNoEmptyDatabase(t *testing.T) {
	n := nodetest.New(t)
	shop, running := n.Publish("shop").BeginSegment(0), n.Start()
	expect(t, run(t, n, check.Options{}), "empty: starts-empty")
	report := run(t, n, check.Options{Clock: &hastyClock{instead: func() { running.Open(shop) }}})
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

func TestALockFromBeforeTheNodeStartedIsALeftover(t *testing.T) {
	n := nodetest.New(t)
	shop := threeSegments(n)
	n.Start().Open(shop)
	all(lock(99), noSegment(0), noSegment(50))(t, shop)
	expect(t, run(t, n, check.Options{}), "starts 149")
	age(t, strings.TrimSuffix(shop.SnapshotPath(99), "snapshot_dir")+"lock")
	report := run(t, n, check.Options{})
	if expect(t, report, "refuses: segment-missing snapshot-damaged"); report.Databases[0].State != check.DatabaseAtRisk {
		t.Errorf("got %+v", report.Databases[0])
	}
}

// The test runs itself again with mounts of its own.
func TestReadOnlyFileSystem(t *testing.T) {
	const inside = "SIDENOTE_TEST_OWN_MOUNTS"
	if os.Getenv(inside) == "" {
		if exec.Command("unshare", "-rm", "true").Run() != nil {
			t.Skip("needs user namespaces")
		}
		cmd := exec.Command("unshare", "-rm", os.Args[0], "-test.run", t.Name())
		cmd.Env = append(os.Environ(), inside+"=1")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return
	}
	mount := func(folder string, flags uintptr) {
		if err := errors.Join(os.MkdirAll(folder, 0o755), syscall.Mount("tmpfs", folder, "tmpfs", flags, "")); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = syscall.Unmount(folder, syscall.MNT_DETACH) })
	}
	dir := node.Dir(t.TempDir())
	mount(string(dir), 0)
	mount(dir.Replicas(), 0)
	n := nodetest.NewAt(t, string(dir))
	oneSegment(n)
	expectNode(t, run(t, n, check.Options{}), check.Starts, "starts 99")
	mount(dir.Replicas(), syscall.MS_REMOUNT|syscall.MS_RDONLY)
	expectNode(t, run(t, n, check.Options{}), check.Starts, "refuses: read-only")
	mount(string(dir), syscall.MS_REMOUNT|syscall.MS_RDONLY)
	expectNode(t, run(t, n, check.Options{}), check.Exits, "starts 99: read-only")
}
