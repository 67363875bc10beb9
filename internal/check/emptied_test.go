package check_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/test/nodetest"
)

// mixHistories empties the database, lets it rotate a few times, and puts only the old commitlog back.
func mixHistories(rotations int) damage {
	return func(t *testing.T, d *nodetest.Database) {
		old := filepath.Join(t.TempDir(), "clog")
		if err := os.Rename(d.Path.Commitlog(), old); err != nil {
			t.Fatal(err)
		}
		nodetest.Remove(t, string(d.Path))
		d.Clock = d.Clock.Add(time.Hour)
		d.Initialize().Snapshot()
		for range rotations {
			d.Write(30).Rotate()
		}
		nodetest.Remove(t, d.Path.Commitlog())
		if err := os.Rename(old, d.Path.Commitlog()); err != nil {
			t.Fatal(err)
		}
	}
}

func noModuleLogs(t *testing.T, d *nodetest.Database) { nodetest.Remove(t, d.Path.ModuleLogs()) }

// trueTimes dates the last of threeSegments by its last commit, and the first module by the publish.
func trueTimes(ofModule bool) damage {
	return func(t *testing.T, d *nodetest.Database) {
		if err := os.Chtimes(d.Segment(100), time.Time{}, nodetest.Epoch.Add(149*time.Second)); err != nil {
			t.Fatal(err)
		}
		if modules, _ := filepath.Glob(string(d.Path) + "/../../program-bytes/*/*"); ofModule {
			age(t, modules...)
		}
	}
}

func TestSnapshotsOfAnotherHistory(t *testing.T) {
	const mixed = ": snapshots-of-other-history"
	late := func(n *nodetest.Node) *nodetest.Database { // a busy node takes them after several rotations
		d := n.Publish("shop").Write(9).BeginSegment(10).Write(10).BeginSegment(20).Write(10).BeginSegment(30)
		return d.Write(1).Snapshot().Write(1).Snapshot().Write(1).Snapshot().Write(5)
	}
	tryStarts(t, []startCase{
		{"one", "2.8.3", oneSegment, mixHistories(1), "starts 99" + mixed, []string{"set-aside: starts 99"}},
		{"as many as segments", "2.8.3", threeSegments, mixHistories(2), "starts 149" + mixed, []string{"set-aside: starts 149"}},
		{"by their number alone", "2.14.0", schemasFirst(oneSegment), all(mixHistories(3), noModuleLogs),
			"starts 100" + mixed, []string{"set-aside: starts 100"}},
		{"the first, of another shape", "2.14.0", func(n *nodetest.Node) *nodetest.Database {
			defer func() { n.SchemasFirst = true }()
			return oneSegment(n)
		}, mixHistories(0), "starts 99" + mixed, []string{"set-aside: starts 99"}},
		{"by the files' times alone", "2.8.3", threeSegments, all(mixHistories(2), noModuleLogs, trueTimes(true)),
			"starts 149" + mixed, []string{"set-aside: starts 149"}},
		{"a live copy that renewed the times", "2.8.3", threeSegments, trueTimes(false), "starts 149", nil},
		{"restored whole, and compressed since", "2.8.3", threeSegments, func(t *testing.T, d *nodetest.Database) {
			age(t, d.SnapshotPath(49)+"/objects", d.SnapshotPath(99)+"/objects")
			log := nodetest.ReadFile(t, d.Segment(0))
			nodetest.WriteFile(t, d.Initialize().Segment(0), log)
			d.CompressSnapshot(49)
		}, "starts 149", nil},
		{"restored, with the set-up in segments of its own", "2.14.0", schemasFirst(moduleInSecondSegment),
			mixHistories(0), "starts 10", nil},
		{"only the first", "2.8.3", oneSegment, mixHistories(0), "starts 99", nil},
		{"the log alone, and rotated since", "2.8.3", oneSegment,
			all(mixHistories(0), func(_ *testing.T, d *nodetest.Database) { d.Next = 100; d.Rotate().Write(5) }),
			"starts 104", nil},
		{"taken late", "2.8.3", late, all(), "starts 37", nil},
	})
}

// age makes files and folders as old as the first set-up.
func age(t *testing.T, paths ...string) {
	for _, path := range paths {
		if err := os.Chtimes(path, nodetest.Epoch, nodetest.Epoch); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAKillInTheFirstPublishLosesNoRows(t *testing.T) {
	published := func(n *nodetest.Node) *nodetest.Database { return n.Publish("shop") }
	setUpAgain := func(t *testing.T, d *nodetest.Database) {
		d.Clock = d.Clock.Add(time.Minute)
		d.Initialize().Write(3)
		age(t, string(d.Path))
	}
	logged := func(between string) damage {
		return func(t *testing.T, d *nodetest.Database) {
			launch := "  INFO a.rs:1: launching module db=" + d.Identity + " replica=1 program=1\n"
			nodetest.WriteFile(t, node.Dir(filepath.Join(string(d.Path), "../..")).Log(), "2026-03-01T09:59:59.900000Z"+launch+
				"2026-03-01T10:00:00.100000Z  INFO a.rs:1: "+between+d.Identity+" at TX offset 0\n2026-03-01T10:01:00.000000Z"+launch)
			age(t, string(d.Path))
		}
	}
	tryStarts(t, []startCase{
		{"before the next start", "2.8.3", published, all(cut(0, 0), noSnapshots(0), noModuleLogs),
			"empty: publish-unfinished", nil},
		{"with the schemas written", "2.14.0", schemasFirst(published), all(cut(1, 0), noSnapshots(1), noModuleLogs),
			"empty: publish-unfinished", nil},
		{"with the set-up logged", "2.8.3", published,
			all(cut(0, 0), noSnapshots(0), func(t *testing.T, d *nodetest.Database) { age(t, d.Segment(0)) }),
			"empty: publish-unfinished", nil},
		{"but the node logged a snapshot", "2.8.3", published, all(noSnapshots(0), setUpAgain, logged("Captured snapshot of database ")),
			"starts 3: database-was-emptied", nil},
		{"after it", "2.8.3", published, all(noSnapshots(0), setUpAgain, logged("Capturing ")), "starts 3", nil},
		{"but no log shows that", "2.8.3", published, all(noSnapshots(0), setUpAgain), "starts 3: database-was-emptied", nil},
		{"before the first segment", "2.8.3", published,
			all(noSnapshots(0), noModuleLogs, shell("rm *; : > ${0%.log}.lock")), "empty: publish-unfinished", nil},
		{"but it had a snapshot", "2.8.3", oneSegment,
			all(setUpAgain, logged("Capturing "), func(t *testing.T, d *nodetest.Database) { age(t, d.SnapshotPath(0)) }),
			"starts 3: database-was-emptied", nil},
		{"but it was set up", "2.8.3", published, all(cut(0, 0), noSnapshots(0)), "empty: starts-empty", nil},
	})
}

func TestAWatchedDatabaseIsWholeOnceItsFolderIsBack(t *testing.T) {
	for _, seenBefore := range []bool{true, false} {
		n := nodetest.New(t)
		shop, old := oneSegment(n), filepath.Join(t.TempDir(), "old")
		launch := "  INFO a.rs:1: launching module db=" + shop.Identity + " replica=1 program=1\n"
		nodetest.WriteFile(t, n.Dir.Log(), "2026-03-01T09:59:00.000000Z"+launch+"2026-03-01T10:01:00.000000Z"+launch)
		checker := check.NewChecker(n.Dir, check.Options{Clock: &hastyClock{}})
		expectState := func(want check.DatabaseState) {
			t.Helper()
			o, err := checker.Observe(t.Context(), node.Status{Presence: n.Dir.Presence()},
				check.Scope{Replicas: map[string]bool{shop.Identity: true}})
			if err != nil || o.Databases[0].State != want {
				t.Fatalf("got %+v, %v, want %s", o, err, want)
			}
		}
		if seenBefore {
			expectState(check.DatabaseOpens)
		}
		if err := os.Rename(string(shop.Path), old); err != nil {
			t.Fatal(err)
		}
		shop.Initialize()
		expectState(check.DatabaseEmpty)
		if err := errors.Join(os.RemoveAll(string(shop.Path)), os.Rename(old, string(shop.Path))); err != nil {
			t.Fatal(err)
		}
		expectState(check.DatabaseOpens)
	}
}
