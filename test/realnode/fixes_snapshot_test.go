//go:build unix

package realnode

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

var snapshotFixes = []fix{
	{
		name: "commitlog moved away", slug: "snapshot-exists-commitlog-may-be-gone",
		provoke: func(s *site) { s.sh("mv " + replica + "/clog .") },
		symptom: startedEmpty, laterSlug: "snapshot-outlived-commitlog",
		says:   []string{"stop the node", "put the original `clog` in a new, empty folder"},
		follow: putCommitlogBack,
	},
	{
		name: "commitlog deleted", slug: "snapshot-exists-commitlog-may-be-gone", step: 1, layout: manySegments,
		provoke: func(s *site) { s.sh("rm -r " + replica + "/clog") },
		symptom: startedEmpty, laterSlug: "snapshot-outlived-commitlog",
		says: []string{"prints the commands"}, follow: repair, slack: rowsInSegment,
	},
	{
		name: "snapshot set aside twice", slug: "snapshot-already-set-aside", layout: manySegments,
		provoke: func(s *site) {
			s.removeNewestSegments()
			s.takeInvalidNames()
		},
		says: []string{"run the commands that it prints"}, follow: repair, slack: rowsInSegment,
	},
	{
		name: "damaged snapshot set aside twice, by check", slug: "snapshot-already-set-aside", step: 1,
		layout: manySegments, provoke: damageSnapshotWhoseNameIsTaken,
		says: []string{"run the commands that it prints"}, follow: repair,
	},
	{
		name: "damaged snapshot set aside twice", slug: "snapshot-already-set-aside", step: 1, layout: manySegments,
		provoke: damageSnapshotWhoseNameIsTaken,
		says:    []string{"give another name to each `.invalid_snapshot` folder"},
		follow: func(s *site) {
			s.stop()
			s.sh("for old in " + replica + `/snapshots/*.invalid_snapshot; do mv "$old" "$old.old"; done`)
		},
	},
	{
		name: "snapshots on a volume that is not mounted", slug: "file-exists",
		provoke: func(s *site) {
			s.sh("mv " + replica + "/snapshots unmounted; ln -s " + s.path("volume") + " " + replica + "/snapshots")
		},
		says:   []string{"a link to nowhere", "mount what is missing"},
		follow: func(s *site) { s.sh("mv unmounted volume") },
	},
}

// rowsInSegment is the most notes that one of manySegments holds, and so the most that its newest snapshot lacks.
const rowsInSegment = 15

func (s *site) removeNewestSegments() {
	s.sh("rm " + strings.Join(s.segments()[len(s.segments())-3:], " "))
}

// takeInvalidNames puts a copy of each snapshot where the node would set it aside.
func (s *site) takeInvalidNames() {
	for _, snapshot := range s.glob(replica + "/snapshots/*.snapshot_dir") {
		s.sh("cp -a " + snapshot + " " + strings.TrimSuffix(snapshot, "snapshot_dir") + "invalid_snapshot")
	}
}

func damageSnapshotWhoseNameIsTaken(s *site) {
	s.takeInvalidNames()
	manifests := s.glob(replica + "/snapshots/*.snapshot_dir/*.snapshot_bsatn")
	s.changeFile(manifests[len(manifests)-1], func(manifest []byte) []byte {
		manifest[0] ^= 1
		return manifest
	})
}

// startedEmpty gives the one warning that a database logs when its commitlog is gone.
// The node's snapshot races with its start, and only one outcome gives that warning, so this may start it again.
func startedEmpty(s *site) string {
	s.sh("rm -rf unopened; cp -a " + replica + " unopened")
	for range 10 {
		if s.rows() > 0 {
			return ""
		}
		if s.later {
			s.node.await(func() bool { return s.logLine("Captured snapshot") != "" })
			return s.logLine("starting fresh log") + s.logLine("launching module") + s.logLine("Renaming snapshot")
		}
		// Not any warning of the snapshot worker will do: it first warns of a request that came too early.
		s.node.await(func() bool { return s.logLine("File exists")+s.logLine("Captured snapshot") != "" })
		if warning := s.logLine("File exists"); warning != "" {
			return warning
		}
		s.stop()
		s.sh("rm -r " + replica + "; cp -a unopened " + replica)
	}
	s.Fatalf("the database starts empty without the warning:\n%s", read(s.T, s.path("stdout")))
	return ""
}

// A tidying is a step for an error that the trial cannot provoke. It can still show that the step loses no row.
type tidying struct {
	slug   string
	step   int
	says   string
	follow func(s *site, newestSnapshot string)
}

var tidyings = []tidying{
	{"encountered-corrupted-ty-in-source-repo-exp", 1, "move that `.snapshot_dir` out of `snapshots`",
		func(s *site, snapshot string) { s.sh("mv " + snapshot + " .") }},
	{"snapshot-lock-file-left-over", 1, "remove only the `.lock` file",
		func(s *site, snapshot string) {
			lock := strings.TrimSuffix(snapshot, "snapshot_dir") + "lock"
			s.sh("touch " + lock + " && rm " + lock + " " + snapshot + "/*.snapshot_bsatn") // as if it had never been finished
		}},
	{"failed-to-compress-object-file-path-err", 1, "remove only the files in `snapshots` whose names end in `._tmp`",
		func(s *site, snapshot string) {
			s.sh("touch " + snapshot + "/left._tmp; find " + replica + "/snapshots -type f -name '*._tmp' -delete")
		}},
}

func TestTidyingSnapshotsLosesNoRows(t *testing.T) {
	b, records := newBench(t), builtinBySlug(t)
	if b.release != newRelease {
		t.Skip("its segments cannot be made small enough for snapshots")
	}
	for _, tidy := range tidyings {
		t.Run(tidy.slug, func(t *testing.T) {
			s := b.site(t, manySegments)
			s.step = records[tidy.slug].Solutions[tidy.step]
			s.expectInStep(tidy.says)
			snapshots := s.glob(replica + "/snapshots/*.snapshot_dir")
			tidy.follow(s, snapshots[len(snapshots)-1])
			s.expectRows(allRows, allRows)
		})
	}
}

// A new database whose first commit fills a segment may log the warning of one that has lost its commitlog.
func TestSnapshotThatExistsIsCriticalOnlyAfterALoss(t *testing.T) {
	b := newBench(t)
	if b.release != newRelease {
		t.Skip("it takes no snapshot for a new segment")
	}
	severity := func(s *site) string {
		output, _ := s.try("sidenote report --data-dir data --format json 2>/dev/null") // the JSON says it all
		var report struct{ Severity string }
		must(t, json.Unmarshal([]byte(output), &report))
		return report.Severity
	}
	s := b.site(t, manySegments)
	for i := 0; i == 0 || !s.later && s.logLine("File exists") == ""; i++ {
		if i == 60 {
			t.Skip("the two snapshots never met")
		}
		s.publish(fmt.Sprint("new", i))
	}
	if got := severity(s); got == "critical" {
		t.Errorf("a healthy node is %s", got)
	}
	s.stopBetweenSnapshots()
	s.start()
	if got := severity(s); got == "critical" {
		t.Errorf("after a restart, a healthy node is %s", got)
	}
	s.stopBetweenSnapshots()

	s = b.site(t, oneSegment)
	s.sh("rm -r data/logs " + replica + "/clog " + replica + "/module_logs") // so that the files show nothing
	startedEmpty(s)
	if got := severity(s); got != "critical" {
		t.Errorf("an emptied database is %q", got)
	}
}
