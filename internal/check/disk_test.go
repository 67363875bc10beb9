package check_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"sidenote/internal/check"
	"sidenote/internal/node/snapshot"
	"sidenote/test/nodetest"
)

func du(t *testing.T, folder string) (bytes int64) {
	out, err := exec.Command("du", "-sk", folder).Output()
	if _, scanErr := fmt.Sscan(string(out), &bytes); err != nil || scanErr != nil {
		t.Fatal(err, scanErr)
	}
	return bytes << 10
}

func near(got, want int64) bool { return got > want*9/10 && got < want*11/10 }

func TestSizesAreThoseOnDisk(t *testing.T) {
	n := nodetest.New(t)
	shop := threeSegments(n)
	shop.CompressSnapshot(49)
	if err := errors.Join(os.Truncate(shop.Index(0), 4<<20), os.Link(shop.Page(0), shop.Page(0)+"-again")); err != nil {
		t.Fatal(err)
	}
	got := run(t, n, check.Options{}).Databases[0]
	if got.CommitlogBytes != du(t, shop.Path.Commitlog()) || got.SnapshotBytes != du(t, shop.Path.Snapshots()) ||
		got.LogBytes == 0 || got.Bytes != got.CommitlogBytes+got.SnapshotBytes+got.LogBytes || got.Estimated {
		t.Errorf("got %+v", got.Usage)
	}
}

func TestManySnapshotsAreEstimatedUnlessDeep(t *testing.T) {
	n := nodetest.New(t)
	shop := n.Publish("shop").Write(10).SnapshotOf(100)
	for range 30 {
		shop.BeginSegment(shop.Next).Write(10).SnapshotAgain()
	}
	quick, deep := run(t, n, check.Options{}), run(t, n, check.Options{Deep: true})
	expect(t, quick, "starts 310")
	want, estimate, exact := du(t, shop.Path.Snapshots()), quick.Databases[0], deep.Databases[0]
	if !near(estimate.SnapshotBytes, want) || !estimate.Estimated || exact.SnapshotBytes != want || exact.Estimated {
		t.Errorf("du gives %d, and check %+v and %+v", want, estimate.Usage, exact.Usage)
	}
}

func TestPruningCountsSharedFilesOnce(t *testing.T) {
	n := nodetest.New(t)
	shop := n.Publish("shop").Write(10).SnapshotOf(20)
	for range 12 {
		shop.Write(10).SnapshotAgain()
	}
	promised, before := run(t, n, check.Options{Deep: true}).Databases[0].PrunableBytes, du(t, shop.Path.Snapshots())
	all, _ := snapshot.List(shop.Path.Snapshots())
	for _, s := range all[:len(all)-check.KeptSnapshots] {
		nodetest.Remove(t, s.Path)
	}
	if freed := before - du(t, shop.Path.Snapshots()); !near(promised, freed) {
		t.Errorf("promised %d bytes, and freed %d", promised, freed)
	}
}

func TestGrowthIsThatOfTheTimeSeen(t *testing.T) {
	for _, seen := range []time.Duration{17 * time.Minute, 7 * 24 * time.Hour} {
		n := nodetest.New(t)
		shop := n.Publish("shop")
		nodetest.Remove(t, shop.Path.Snapshots(), shop.Path.ModuleLogs())
		if seen > time.Hour { // and what is older than a week is left out
			shop.Write(3000).BeginSegment(shop.Next).Write(3000)
		}
		before := du(t, shop.Path.Commitlog())
		shop.Clock = time.Now().Add(-17 * time.Minute)
		shop.Write(1000).BeginSegment(shop.Next).Write(1000)
		want := (du(t, shop.Path.Commitlog()) - before) * int64(24*time.Hour/time.Minute) / int64(seen/time.Minute)
		disk := run(t, n, check.Options{}).Node.Disk
		if !near(disk.BytesPerDay, want) || !near(disk.GrowthSeconds, int64(seen.Seconds())) {
			t.Errorf("got %+v, want %d a day over %s", disk, want, seen)
		}
	}
}

func TestManySegmentsAreEstimated(t *testing.T) {
	n := nodetest.New(t)
	shop := n.Publish("shop")
	for range 800 {
		shop.BeginSegment(shop.Next).Write(30)
	}
	if got := run(t, n, check.Options{}).Databases[0]; !got.Estimated || !near(got.CommitlogBytes, du(t, shop.Path.Commitlog())) {
		t.Errorf("du gives %d, and check %+v", du(t, shop.Path.Commitlog()), got.Usage)
	}
}
