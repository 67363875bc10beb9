//go:build unix

package check_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/test/nodetest"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func dangle(t *testing.T, path string) {
	nodetest.Remove(t, path)
	succeed(t, os.MkdirAll(filepath.Dir(path), 0o750))
	succeed(t, os.Symlink("unmounted/volume", path))
}

func folderAt(t *testing.T, path string) {
	nodetest.Remove(t, path)
	succeed(t, os.MkdirAll(path, 0o750))
}

func fileAt(t *testing.T, path string) {
	nodetest.Remove(t, path)
	nodetest.WriteFile(t, path, "")
}

// moveAndLink is what an operator does who is short of space.
func moveAndLink(t *testing.T, path string) {
	target := filepath.Join(t.TempDir(), "moved")
	succeed(t, os.Rename(path, target))
	succeed(t, os.Symlink(target, path))
}

// put does something to a path below the replica.
func put(change func(*testing.T, string), name string) damage {
	return func(t *testing.T, d *nodetest.Database) { change(t, filepath.Join(string(d.Path), name)) }
}

func otherOwner(_ *testing.T, d *nodetest.Database) { d.RecordOwner(bytes.Repeat([]byte{7}, 32)) }

const (
	invalid99   = "snapshots/00000000000000000099.invalid_snapshot"
	manifest99  = "snapshots/00000000000000000099.snapshot_dir/00000000000000000099.snapshot_bsatn"
	segment0    = "clog/00000000000000000000.stdb.log"
	segment100  = "clog/00000000000000000100.stdb.log"
	nameTaken   = "refuses: invalid-snapshot-name-taken"
	obstructed  = "refuses: database-path-unusable"
	strayRefuse = "refuses: stray-segment"
)

var takeName = put(fileAt, invalid99+"/left")

func TestLeftoversAndOddEntries(t *testing.T) {
	today, _ := node.DailyLog("module_logs", time.Now())
	setAside := []string{"set-aside: starts 149: snapshot-damaged"}
	tryStarts(t, []startCase{
		{"name taken, snapshot sound", "2.8.3", threeSegments, takeName, "starts 149", nil},
		{"name taken", "2.8.3", threeSegments, all(takeName, badPage(99)), nameTaken + " snapshot-damaged", setAside},
		{"name taken by a file", "1.2.0", threeSegments, all(put(fileAt, invalid99), badPage(99)),
			nameTaken + " snapshot-damaged", setAside},
		{"name taken by an empty folder", "2.8.3", threeSegments, all(put(folderAt, invalid99), badPage(99)),
			"starts 149: snapshot-damaged", nil},
		{"name taken, no rename", "2.8.3", threeSegments, all(takeName, put(fileAt, manifest99)),
			"starts 149: snapshot-damaged", nil},
		{"name taken, snapshot ahead", "2.8.3", threeSegments, all(takeName, noSegment(50), noSegment(100)), nameTaken,
			[]string{"snapshot: starts 99", "set-aside: starts 49: snapshot-ahead-of-log"}},

		{"snapshots unmounted", "2.8.3", threeSegments, put(dangle, "snapshots"), obstructed, nil},
		{"snapshots a file", "2.8.3", threeSegments, put(fileAt, "snapshots"), obstructed, nil},
		{"commitlog unmounted", "2.8.3", threeSegments, put(dangle, "clog"), obstructed, nil},
		{"replica unmounted", "2.8.3", threeSegments, put(dangle, ""), obstructed, nil},
		{"lock a folder", "2.8.3", threeSegments, put(folderAt, "db.lock"), obstructed, nil},
		{"lock unmounted", "2.8.3", threeSegments, put(dangle, "db.lock"), obstructed, nil},
		{"module logs unmounted", "2.8.3", threeSegments, put(dangle, "module_logs"),
			"kills-node: database-path-unusable", nil},
		{"today's log a folder", "1.2.0", oneSegment, put(folderAt, today), "kills-node: database-path-unusable", nil},
		{"new segment's lock a folder", "2.3.0", oneSegment,
			all(cut(99, 40), put(folderAt, "clog/00000000000000000099.stdb.lock")), obstructed, nil},
		{"links that lead somewhere", "2.8.3", threeSegments,
			all(put(moveAndLink, "clog"), put(moveAndLink, "snapshots"), put(moveAndLink, "db.lock")),
			"starts 149", nil},

		{"last segment linked", "2.8.3", threeSegments, put(moveAndLink, segment100), "starts 99: stray-segment", nil},
		{"only segment linked", "2.8.3", oneSegment, put(moveAndLink, segment0), strayRefuse, nil},
		{"only segment unmounted", "2.3.0", oneSegment, put(dangle, segment0), "empty: starts-empty", nil},
		{"only segment unmounted, not replaced", "2.2.0", oneSegment, put(dangle, segment0), strayRefuse, nil},
		{"old segment linked", "2.8.3", threeSegments, put(moveAndLink, segment0), "starts 149", nil},
		{"folder like a segment", "2.8.3", oneSegment, put(folderAt, segment100), "starts 99", nil},
		{"short name at the end", "2.8.3", oneSegment, put(fileAt, "clog/500.stdb.log"), strayRefuse, nil},
		{"short name, replayed", "2.8.3", threeSegments, all(put(fileAt, "clog/100.stdb.log"), noSnapshots(99)),
			strayRefuse, nil},
		{"short name, behind the snapshot", "2.8.3", threeSegments, put(fileAt, "clog/7.stdb.log"), "starts 149", nil},

		{"other owner", "2.8.3", threeSegments, otherOwner, "refuses: owner-differs", nil},
		{"other owner, no snapshot", "1.2.0", oneSegment, all(otherOwner, noSnapshots(0)),
			"refuses: owner-differs", nil},
	})
}

func TestATakenNameSaysWhatFreeingItWouldLose(t *testing.T) {
	n := nodetest.New(t)
	all(takeName, noSegment(50), noSegment(100))(t, threeSegments(n))
	if f := run(t, n, check.Options{}).Findings[0]; !strings.Contains(f.Detail, "drop transactions 50 to 99") {
		t.Errorf("got %s", f.Detail)
	}
}

func TestWhatStandsInTheNodesOwnPaths(t *testing.T) {
	for _, c := range []struct {
		version, name string
		change        func(*testing.T, string)
		want          check.Outcome
	}{
		{"2.8.3", "logs", dangle, check.Exits},
		{"2.8.3", "logs/spacetime-standalone.log", folderAt, check.Exits},
		{"2.8.3", "program-bytes", dangle, check.Exits},
		{"2.8.3", "control-db", dangle, check.Exits},
		{"2.8.3", "control-db/blobs", fileAt, check.Exits},
		{"2.8.3", "spacetime.pid", folderAt, check.Exits},
		{"1.2.0", "config.toml", dangle, check.Exits},
		{"2.8.3", "config.toml", dangle, check.Starts},
		{"2.8.3", "control-db", moveAndLink, check.Starts},
	} {
		n := nodetest.New(t)
		n.SetVersion(c.version)
		oneSegment(n)
		c.change(t, filepath.Join(string(n.Dir), c.name))
		report := run(t, n, check.Options{})
		named := len(report.Findings) > 0 && report.Findings[0].Slug == "check-node-path-unusable"
		if report.Node.NextStart != c.want || named != (c.want == check.Exits) {
			t.Errorf("%s on %s: the node %s, and %s", c.name, c.version, report.Node.NextStart, verdict(report))
		}
	}
}

func TestASnapshotThatTheNodeMayNotReadIsPassedOver(t *testing.T) {
	n := nodetest.New(t)
	shop := threeSegments(n)
	all(noSegment(0), noSegment(50))(t, shop)
	giveAway(t, n)
	succeed(t, os.Chmod(shop.Page(99), 0o200))
	expect(t, run(t, n, check.Options{}), "refuses: segment-missing snapshot-damaged")
}

func TestSegmentsOutOfPlaceAndUnfinishedCopies(t *testing.T) {
	const displaced = ": segment-displaced"
	whole := []string{"put-back: starts 149"}
	tryStarts(t, []startCase{
		{"last one gzipped", "2.8.3", threeSegments, shell("gzip $2"), "starts 99" + displaced, whole},
		{"rotated by logrotate", "2.8.3", threeSegments, shell("mv $2 $2.1; gzip $2.1; : > $2"), "starts 99" + displaced, whole},
		{"all gzipped", "2.14.0", threeSegments, shell("gzip *.log"), "empty" + displaced, whole},
		{"nested", "2.8.3", threeSegments, shell("mkdir clog; mv 0* clog"), "empty" + displaced, whole},
		{"older ones needed", "2.8.3", threeSegments, all(shell("gzip $0 $1"), noSnapshots(49, 99)),
			"refuses" + displaced, whole},
		{"two for one place", "2.8.3", threeSegments, shell("cp $2 $2.bak; gzip $2"), "starts 99" + displaced, nil},
		{"packed twice", "2.8.3", threeSegments, all(shell("gzip $0; mv $1 $1.old"), noSnapshots(49, 99)), "refuses" + displaced, whole},
		{"no segments", "2.8.3", oneSegment, shell("tar czf $2.tar.gz $0; echo 1 > $2.sha256; head -c 50 $0 > $2.bad"),
			"starts 99", nil},
		{"packed, and the segment before written on", "2.8.3", threeSegments,
			all(shell("gzip $2; rm *100.stdb.ofs"), restart(50, 51), noSnapshots(99), restart(101, 3)),
			"starts 103: segments-overlap", nil},
		{"older one archived", "2.8.3", threeSegments, shell("gzip $0"), "starts 149", nil},
		{"a spare copy", "2.8.3", threeSegments, shell("cp $2 $2.bak; mkdir old; cp *.log old"), "starts 149", nil},
		{"written past since", "2.8.3", oneSegment, shell("cp $0 $1.bak"), "starts 99", nil},

		{"rsync stopped", "2.8.3", threeSegments, all(shell("mv $2 .$2.Ab3dEf; rm *100.stdb.ofs"), noSnapshots(0, 49, 99)),
			"starts 99: copy-unfinished", nil},
		{"second rsync stopped", "2.8.3", threeSegments, shell("cp $2 .$2.x0Y1z2; touch -t 202001010000 $2; touch -d tomorrow .$2.*"),
			"starts 149: copy-unfinished", nil},
		{"rsync repeated", "2.8.3", threeSegments, shell("touch -t 202001010000 .$2.Ab3dEf"), "starts 149", nil},
		{"copy stopped without a trace", "2.8.3", threeSegments, all(noSegment(50), noSegment(100), noSnapshots(0, 49, 99)),
			"starts 49: copy-unfinished", nil},
	})
}

func TestADamagedArchiveIsNotPutBack(t *testing.T) {
	n := nodetest.New(t)
	shop := threeSegments(n)
	shell("gzip $2; truncate -s -100 $2.gz")(t, shop)
	if paste(t, run(t, n, check.Options{}).Findings[0].Commands) {
		t.Error("the recovery succeeded")
	}
	expect(t, run(t, n, check.Options{}), "starts 99: segment-displaced")
}

func TestASegmentThatWasPackedBeforeAStartIsStillNamed(t *testing.T) {
	n := nodetest.New(t)
	shop := threeSegments(n)
	all(shell("gzip $2"), restart(100, 3))(t, shop)
	report := run(t, n, check.Options{})
	if expect(t, report, "starts 102: segments-overlap"); report.Findings[0].Commands != nil {
		t.Error("going back is the default")
	}
	paste(t, report.Findings[0].Recoveries[0].Commands)
	expect(t, run(t, n, check.Options{Deep: true}), "starts 149")
}
