package check_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"

	"sidenote/internal/check"
	"sidenote/internal/node/commitlog"
	"sidenote/test/nodetest"
)

type damage func(*testing.T, *nodetest.Database)

// oneSegment has transactions 0 to 99, and index entries for 20, 40, 60 and 80.
func oneSegment(n *nodetest.Node) *nodetest.Database { return n.Publish("shop").Write(99) }

// threeSegments has them from 0, 50 and 100, up to 149, and snapshots of 0, 49 and 99.
func threeSegments(n *nodetest.Node) *nodetest.Database {
	return n.Publish("shop").Write(49).Rotate().Write(50).Rotate().Write(50).Compress(0)
}

func all(damages ...damage) damage {
	return func(t *testing.T, d *nodetest.Database) {
		for _, apply := range damages {
			apply(t, d)
		}
	}
}

func flip(tx uint64) damage     { return func(_ *testing.T, d *nodetest.Database) { d.FlipBit(tx) } }
func length(tx uint64) damage   { return func(_ *testing.T, d *nodetest.Database) { d.BreakLength(tx) } }
func scribble(tx uint64) damage { return func(_ *testing.T, d *nodetest.Database) { d.Scribble(tx) } }

func cut(tx uint64, into int64) damage {
	return func(_ *testing.T, d *nodetest.Database) { d.Cut(tx, into) }
}

func noSnapshots(txs ...uint64) damage {
	return func(t *testing.T, d *nodetest.Database) {
		for _, tx := range txs {
			nodetest.Remove(t, d.SnapshotPath(tx))
		}
	}
}

func noSegment(first uint64) damage {
	return func(t *testing.T, d *nodetest.Database) { nodetest.Remove(t, d.Segment(first), d.Index(first)) }
}

func lock(tx uint64) damage {
	return func(t *testing.T, d *nodetest.Database) {
		nodetest.WriteFile(t, strings.TrimSuffix(d.SnapshotPath(tx), "snapshot_dir")+"lock", "")
	}
}

func compress(first uint64) damage {
	return func(_ *testing.T, d *nodetest.Database) { d.Compress(first) }
}

// shell runs commands in the commitlog's folder. $0 to $2 are the segments of threeSegments.
func shell(commands string) damage {
	return func(t *testing.T, d *nodetest.Database) {
		cmd := exec.Command("sh", "-ec", commands, commitlog.Name(0), commitlog.Name(50), commitlog.Name(100))
		cmd.Dir = d.Path.Commitlog()
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
}

func noLog(t *testing.T, d *nodetest.Database) { nodetest.Remove(t, d.Path.Commitlog()) }

func badPage(tx uint64) damage {
	return func(t *testing.T, d *nodetest.Database) { nodetest.Flip(t, d.Page(tx), 5000, 1) }
}

func header(first uint64, position int64, bytes string) damage {
	return func(t *testing.T, d *nodetest.Database) {
		nodetest.Overwrite(t, d.Segment(first), position, []byte(bytes))
	}
}

func repeatLast(t *testing.T, d *nodetest.Database) {
	c := d.Commit(d.Next - 1)
	nodetest.Append(t, c.Segment, nodetest.ReadFile(t, c.Segment)[c.Position:])
}

// restart is a start that goes on from a transaction, and then some writes.
func restart(from uint64, writes int) damage {
	return func(_ *testing.T, d *nodetest.Database) { d.BeginSegment(from).Snapshot().Write(writes) }
}

// writtenBehindStub is what a release before 2.4.0 makes of a few torn bytes.
func writtenBehindStub(t *testing.T, d *nodetest.Database) {
	c := d.Commit(95)
	log := string(nodetest.ReadFile(t, c.Segment))
	nodetest.WriteFile(t, c.Segment, log[:c.Position+9]+log[c.Position:])
}

type startCase struct {
	name, version string
	build         func(*nodetest.Node) *nodetest.Database
	damage        damage
	want          string
	// recoveries gives each method with the verdict after it.
	recoveries []string
}

var starts = []startCase{
	{"healthy", "2.8.3", oneSegment, all(), "starts 99", nil},
	{"healthy with segments", "2.8.3", threeSegments, all(), "starts 149", nil},
	{"healthy on the first release", "1.0.0", oneSegment, all(), "starts 99", nil},
	{"empty last segment", "2.8.3", threeSegments, restart(150, 0), "starts 149", nil},
	{"empty last segment, kept", "1.2.0", threeSegments, restart(150, 0), "starts 149", nil},

	{"torn write", "2.8.3", oneSegment, cut(99, 40), "starts 98: torn-write", nil},
	{"torn write on 1.0", "1.0.1", oneSegment, cut(99, 40), "refuses: commit-damaged", []string{"cut: starts 98"}},
	{"torn write, restarted", "2.8.3", oneSegment, all(cut(99, 40), restart(99, 5)), "starts 103", nil},
	{"stub", "2.4.0", oneSegment, cut(99, 21), "starts 98: torn-write", nil},
	{"stub that stays", "2.3.0", oneSegment, cut(99, 21), "starts 98: stray-bytes", []string{"mend: starts 98"}},
	{"written behind a stub", "2.3.0", oneSegment, writtenBehindStub,
		"starts 94: commits-stranded", []string{"mend: starts 99"}},
	{"last commit flipped", "2.8.3", oneSegment, flip(99), "starts 98: commits-stranded", []string{"mend: starts 99"}},
	{"late flip", "2.8.3", oneSegment, flip(90), "starts 89: commits-stranded", []string{"mend: starts 99"}},
	{"late length", "2.8.3", oneSegment, length(90), "starts 89: commits-stranded", []string{"mend: starts 99"}},
	{"late scribble", "2.8.3", oneSegment, scribble(90),
		"starts 89: commits-stranded", []string{"blank: starts 99: blank-commits"}},

	{"early flip", "2.8.3", oneSegment, flip(30), "refuses: commit-damaged", []string{"mend: starts 99"}},
	{"early flip, no index used", "1.0.0", oneSegment, flip(30),
		"starts 29: commits-stranded", []string{"mend: starts 99"}},
	{"several flips", "2.8.3", oneSegment, all(flip(30), flip(31), length(70), flip(95)),
		"kills-node: start-kills-node", []string{"mend: starts 99"}},
	{"early length", "2.0.4", oneSegment, length(30), "kills-node: start-kills-node", []string{"mend: starts 99"}},
	{"early length, no panic", "2.0.3", oneSegment, length(30),
		"starts 29: replay-stops-short", []string{"mend: starts 99"}},
	{"early scribble", "2.8.3", oneSegment, scribble(30),
		"refuses: commit-damaged", []string{"cut: starts 29", "blank: starts 99: blank-commits"}},
	{"flip and scribble", "2.8.3", oneSegment, all(flip(10), scribble(30)),
		"refuses: commit-damaged", []string{"cut: starts 29", "blank: starts 99: blank-commits"}},
	{"bad magic", "2.8.3", oneSegment, header(0, 0, "oops"),
		"refuses: segment-header-damaged", []string{"mend: starts 99"}},
	{"bad version", "2.8.3", oneSegment, header(0, 6, "\x02"),
		"refuses: segment-header-damaged", []string{"mend: starts 99"}},
	{"bad version and torn write", "1.2.0", oneSegment, all(header(0, 6, "\x00"), cut(99, 40)),
		"starts 0: replay-stops-short", []string{"mend: starts 98: torn-write"}},
	{"spare bytes", "2.8.3", oneSegment, header(0, 8, "xx"), "starts 99", nil},
	{"repeated commit", "2.8.3", oneSegment, repeatLast, "refuses: commits-out-of-order", []string{"mend: starts 99"}},

	{"first commit torn", "2.8.3", threeSegments, cut(100, 40),
		"refuses: first-commit-unusable", []string{"cut: starts 99"}},
	{"first commit a stub", "2.7.1", oneSegment, all(restart(100, 1), cut(100, 5)),
		"kills-node: start-kills-node", []string{"cut: starts 99"}},
	{"first commit a stub, no panic", "2.7.0", oneSegment, all(restart(100, 1), cut(100, 5)),
		"refuses: first-commit-unusable", []string{"cut: starts 99"}},
	{"segment without header", "2.2.0", oneSegment, all(restart(100, 1), cut(100, -10)),
		"refuses: segment-header-damaged", []string{"cut: starts 99"}},
	{"segment without header, dropped", "2.3.0", oneSegment, all(restart(100, 1), cut(100, -10)), "starts 99", nil},

	{"damage behind the snapshot", "2.8.3", threeSegments, flip(98),
		"starts 149: history-damaged", []string{"mend: starts 149"}},
	{"damage before the snapshot", "2.8.3", threeSegments, all(flip(60), noSnapshots(99)),
		"refuses: commit-damaged", []string{"mend: starts 149"}},
	{"replay of a compressed segment", "2.8.3", threeSegments, noSnapshots(0, 49, 99), "starts 149", nil},
	{"gap behind the snapshot", "2.8.3", threeSegments, noSegment(50), "starts 149: history-damaged", nil},
	{"gap", "2.8.3", threeSegments, all(noSegment(50), noSnapshots(49, 99)),
		"refuses: segment-missing", []string{"cut: starts 49"}},
	{"no beginning", "2.8.3", threeSegments, all(noSegment(0), noSnapshots(49, 99)), "refuses: segment-missing", nil},
	{"last segment compressed", "2.0.5", threeSegments, all(noSegment(50), noSegment(100), noSnapshots(99)),
		"refuses: last-segment-compressed", []string{"snapshot: starts 49"}},

	{"cut between commits", "2.8.3", oneSegment, cut(50, 0), "starts 49: index-beyond-log", nil},
	{"index ahead of the sync", "2.2.0", oneSegment, cut(80, 0), "starts 79: index-ahead-of-sync", nil},
	{"index left over", "2.8.3", threeSegments,
		func(t *testing.T, d *nodetest.Database) { nodetest.Remove(t, d.Segment(100)) },
		"starts 99: index-beyond-log", nil},
	{"index damaged", "2.8.3", oneSegment,
		func(t *testing.T, d *nodetest.Database) { nodetest.Flip(t, d.Index(0), 49, 1) },
		"starts 99", nil},
	{"snapshot ahead", "2.8.3", threeSegments, all(noSegment(50), noSegment(100)),
		"starts 49: snapshot-ahead-of-log", []string{"snapshot: starts 99"}},
	{"no log", "2.8.3", oneSegment, noLog, "empty: starts-empty", nil},
	{"no log, but a snapshot", "2.8.3", threeSegments, noLog,
		"empty: starts-empty", []string{"snapshot: starts 99"}},
	{"no replica", "2.8.3", oneSegment, func(t *testing.T, d *nodetest.Database) { nodetest.Remove(t, string(d.Path)) },
		"empty: starts-empty", nil},
	{"overlap", "2.8.3", oneSegment, all(length(90), restart(90, 3)),
		"starts 92: segments-overlap", []string{"mend: starts 99"}},
	{"emptied", "2.8.3", oneSegment, all(noLog, func(_ *testing.T, d *nodetest.Database) { d.Initialize().Write(2) }),
		"starts 2: database-was-emptied", nil},
	{"emptied, and the log put back", "2.8.3", oneSegment, func(t *testing.T, d *nodetest.Database) {
		log := nodetest.ReadFile(t, d.Segment(0))
		nodetest.WriteFile(t, d.Initialize().Segment(0), log)
	}, "starts 99", nil},
	{"snapshot discarded", "2.8.3", threeSegments,
		all(noSegment(50), noSegment(100), func(_ *testing.T, d *nodetest.Database) { d.Invalidate(99) }),
		"starts 49: snapshot-discarded", []string{"snapshot: starts 99"}},
	{"snapshot taken twice", "2.8.3", oneSegment,
		func(_ *testing.T, d *nodetest.Database) { d.Snapshot().Invalidate(99); d.Snapshot() },
		"starts 99", nil},

	{"bad page", "1.2.0", threeSegments, badPage(99), "starts 149: snapshot-damaged", nil},
	{"bad page, no second try", "1.1.2", threeSegments, badPage(99),
		"refuses: snapshot-blocks-start", []string{"set-aside: starts 149"}},
	{"compressed snapshot", "2.8.3", threeSegments, func(_ *testing.T, d *nodetest.Database) { d.CompressSnapshot(99) },
		"starts 149", nil},
	{"locked snapshot", "2.8.3", threeSegments, lock(99), "starts 149: snapshot-damaged", nil},
	{"locked snapshot, old segments archived", "2.8.3", threeSegments, all(lock(99), noSegment(0), noSegment(50)),
		"refuses: segment-missing snapshot-damaged", []string{"set-aside: starts 149"}},
	{"locked snapshot behind damage", "2.8.3", threeSegments, all(lock(99), scribble(60)),
		"refuses: commit-damaged snapshot-damaged", []string{"set-aside: starts 149: history-damaged"}},
	{"locked and damaged snapshot, old segments archived", "2.8.3", threeSegments,
		all(lock(99), badPage(99), noSegment(0), noSegment(50)),
		"refuses: segment-missing snapshot-damaged", []string{"snapshot: starts 49"}},
	{"index ahead of the sync, long ago", "2.8.3", oneSegment, all(cut(80, 0), restart(80, 5)),
		"starts 84: index-ahead-of-sync", nil},
	{"index far beyond an older segment", "2.8.3", oneSegment, all(cut(21, 0), restart(21, 5)),
		"starts 25: index-beyond-log", nil},
	{"cut back to a compressed segment", "2.8.3", threeSegments,
		all(compress(50), noSnapshots(99), scribble(100), cut(101, 0)),
		"refuses: first-commit-unusable", []string{"cut: starts 99"}},
}

func TestNextStartAndRecoveries(t *testing.T) { tryStarts(t, starts) }

func tryStarts(t *testing.T, cases []startCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			damaged := func() (*nodetest.Node, *check.Observation) {
				n := nodetest.New(t)
				n.SetVersion(c.version)
				c.damage(t, c.build(n))
				before := contents(t, string(n.Dir))
				report := run(t, n, check.Options{})
				if !maps.Equal(before, contents(t, string(n.Dir))) {
					t.Fatal("the check changed a file")
				}
				return n, report
			}
			n, report := damaged()
			expect(t, report, c.want)
			expect(t, run(t, n, check.Options{Deep: true}), c.want)
			if report.Incomplete != strings.HasPrefix(c.want, "unknown") {
				t.Errorf("incomplete is %v: %v", report.Incomplete, report.Skipped)
			}
			var got []string
			for i := 0; len(report.Findings) > 0 && i < len(report.Findings[0].Recoveries); i++ {
				n, report := damaged()
				recovery := report.Findings[0].Recoveries[i]
				if !paste(t, recovery.Commands) {
					t.Fatalf("these failed:\n%s", strings.Join(recovery.Commands, "\n"))
				}
				after := run(t, n, check.Options{Deep: true})
				kept, promised := after.Databases[0].LastTransaction, recovery.LastTransaction
				if promised != nil && (kept == nil || *kept != *promised) {
					t.Errorf("%s promised transaction %d: %s", recovery.Method, *recovery.LastTransaction,
						verdict(after))
				}
				got = append(got, recovery.Method+": "+verdict(after))
			}
			if fmt.Sprint(got) != fmt.Sprint(c.recoveries) {
				t.Errorf("the recoveries gave %q, want %q", got, c.recoveries)
			}
		})
	}
}

func TestStrandedTransactionsAreCountedAndTimed(t *testing.T) {
	n := nodetest.New(t)
	shop := oneSegment(n)
	shop.Scribble(90)
	shop.Scribble(95)
	report := run(t, n, check.Options{})
	f, second := report.Findings[0], func(tx int) int64 { return nodetest.Epoch.Unix() + int64(tx) }
	if f.TransactionsLost != 10 || f.LostFrom.Unix() != second(91) || f.LostUntil.Unix() != second(99) ||
		!strings.Contains(f.Detail, "8 sound transactions") || report.Databases[0].LastTime.Unix() != second(89) {
		t.Errorf("got %+v, and %+v", f, report.Databases[0])
	}
	if f.Database != shop.Identity || f.DatabaseName != "shop" || f.Replica != shop.Replica ||
		f.Path != shop.Segment(0) ||
		!strings.Contains(f.Steps[0], string(n.Dir)) {
		t.Errorf("the finding does not say where it is: %+v", f)
	}
}

func TestOnlyDeepReadsWhatTheStartDoesNot(t *testing.T) {
	n := nodetest.New(t)
	shop := threeSegments(n)
	all(flip(55), badPage(49))(t, shop)
	expect(t, run(t, n, check.Options{}), "starts 149")
	var progress func() (int64, int64)
	deep := check.Options{Deep: true, Progress: func(p func() (int64, int64)) func() {
		return func() { progress = p }
	}}
	expect(t, run(t, n, deep), "starts 149: history-damaged snapshot-damaged")
	if read, total := progress(); total == 0 || read < total/2 { // the total counts whole blocks
		t.Errorf("the progress ended at %d of %d", read, total)
	}
}

func TestGoingBackIsNotTheDefaultOnceItLosesMore(t *testing.T) {
	n := nodetest.New(t)
	all(length(90), restart(90, 50))(t, oneSegment(n))
	f := run(t, n, check.Options{}).Findings[0]
	if f.Commands != nil || len(f.Recoveries) != 1 ||
		!strings.Contains(f.Recoveries[0].Summary, "loses the 50 transactions") {
		t.Errorf("got %+v", f)
	}
}

func TestSwappedReplicas(t *testing.T) {
	for _, withSnapshots := range []bool{true, false} {
		n := nodetest.New(t)
		shop, lobby := oneSegment(n), n.Publish("lobby")
		if !withSnapshots {
			nodetest.Remove(t, shop.Path.Snapshots(), lobby.Path.Snapshots())
		}
		spare := string(n.Dir.Replica("spare"))
		for _, move := range [][2]string{{string(shop.Path), spare}, {string(lobby.Path), string(shop.Path)},
			{spare, string(lobby.Path)}} {
			if err := os.Rename(move[0], move[1]); err != nil {
				t.Fatal(err)
			}
		}
		report := run(t, n, check.Options{})
		expect(t, report, "refuses: foreign-data foreign-data")
		if f := report.Findings[0]; f.Commands != nil || withSnapshots && !strings.Contains(f.Detail, "lobby") {
			t.Errorf("got %+v", f)
		}
	}
}

func TestFirstModuleMattersOnlyToAnEmptyDatabase(t *testing.T) {
	n := nodetest.New(t)
	shop := oneSegment(n)
	for path := range contents(t, n.Dir.Programs()) {
		nodetest.Flip(t, path, 1, 1)
	}
	expect(t, run(t, n, check.Options{Deep: true}), "starts 99: program-damaged")
	noLog(t, shop)
	expect(t, run(t, n, check.Options{}), "refuses: program-blocks-start")
}
