package check_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"sidenote/internal/check"
	"sidenote/patterns"
	"sidenote/test/nodetest"
)

func schemasFirst(build func(*nodetest.Node) *nodetest.Database) func(*nodetest.Node) *nodetest.Database {
	return func(n *nodetest.Node) *nodetest.Database {
		n.SchemasFirst = true
		return build(n)
	}
}

func withAutoInc(n *nodetest.Node) *nodetest.Database {
	shop := n.Publish("shop")
	shop.AutoInc = true
	return shop.Write(99)
}

// moduleInSecondSegment is what a node with very small segments writes.
func moduleInSecondSegment(n *nodetest.Node) *nodetest.Database {
	shop := n.Publish("shop")
	shop.Cut(1, 0)
	return shop.BeginSegment(1).Write(10)
}

func TestReleases(t *testing.T) {
	newLog, blanked := schemasFirst(oneSegment), "blank: starts 99: blank-commits"
	tryStarts(t, []startCase{
		{"no snapshot", "2.14.0", newLog, noSnapshots(1), "starts 100", nil},
		{"no snapshot, upgraded", "2.14.0", oneSegment, noSnapshots(0), "starts 99", nil},
		{"no snapshot, tiny segments", "2.14.0", schemasFirst(moduleInSecondSegment), noSnapshots(1), "starts 10", nil},
		{"only the schemas", "2.14.0", newLog, cut(1, 0), "empty: starts-empty index-beyond-log", nil},
		{"only the module, upgraded", "2.14.0", oneSegment, all(cut(1, 0), shell("rm *.ofs")), "starts 0", nil},
		{"no log", "2.14.0", newLog, noLog, "empty: starts-empty", nil},
		{"the module's commit is not blanked", "2.14.0", newLog, all(scribble(1), noSnapshots(1)),
			"refuses: commit-damaged", nil},
		{"blank without a sequence", "2.14.0", oneSegment, scribble(90), "starts 89: commits-stranded", []string{blanked}},
		{"no blank with a sequence", "2.14.0", withAutoInc, scribble(90), "starts 89: commits-stranded", nil},
		{"blank with a sequence before", "2.8.3", withAutoInc, scribble(90), "starts 89: commits-stranded", []string{blanked}},
		{"hotfix", "2.3.0-hotfix1", oneSegment, all(restart(100, 1), cut(100, -10)), "starts 99", nil},

		{"later", "2.99.0", newLog, all(), "starts 100", nil},
		{"later, flipped bit", "2.99.0", oneSegment, flip(30), "refuses: commit-damaged", []string{"mend: starts 99"}},
		{"later, no blank", "2.99.0", oneSegment, scribble(30), "refuses: commit-damaged", []string{"cut: starts 29"}},
		{"later, in another format", "2.99.0", oneSegment, header(0, 6, "\x02"), "unknown", nil},
		{"another major", "3.0.0", oneSegment, all(), "unknown", nil},
		{"another major, damaged", "3.0.0", oneSegment, flip(30), "unknown: commit-damaged", nil},
		{"before the first", "0.12.0", oneSegment, all(), "unknown", nil},
	})
}

func TestALaterReleaseIsJudgedAsTheCatalogsNewest(t *testing.T) {
	lines := strings.Fields(string(nodetest.ReadFile(t, "../../patterns/builtin/releases.jsonl")))
	n := nodetest.New(t)
	n.SetVersion("2.99.0")
	oneSegment(n)
	report := run(t, n, check.Options{})
	if as := report.Node.JudgedAs; as == "" || !strings.Contains(lines[len(lines)-1], as+`"`) {
		t.Errorf("it is judged as %q, and the catalog ends with %s: add it to releases.go", as, lines[len(lines)-1])
	}
	if said := fmt.Sprint(report.Skipped); strings.Count(said, "judged as "+report.Node.JudgedAs) != 1 {
		t.Errorf("got %s", said)
	}
}

func TestWhatRestsOnTransactionsIsAWarningOnALaterRelease(t *testing.T) {
	for _, c := range []struct {
		version       string
		withSnapshots bool
		severity      patterns.Severity
		state         check.DatabaseState
	}{
		{"2.14.0", false, patterns.Critical, check.DatabaseFails},
		{"2.99.0", false, patterns.Warning, check.DatabaseUnknown},
		{"2.99.0", true, patterns.Critical, check.DatabaseFails},
	} {
		n := nodetest.New(t)
		n.SetVersion(c.version)
		shop, lobby := schemasFirst(oneSegment)(n), n.Publish("lobby")
		nodetest.Remove(t, string(shop.Path))
		if err := os.CopyFS(string(shop.Path), os.DirFS(string(lobby.Path))); err != nil {
			t.Fatal(err)
		}
		if !c.withSnapshots {
			nodetest.Remove(t, shop.Path.Snapshots())
		}
		report := run(t, n, check.Options{})
		if expect(t, report, "refuses: foreign-data"); report.Severity != c.severity || report.Databases[0].State != c.state ||
			report.Incomplete != (c.severity == patterns.Warning) {
			t.Errorf("%+v: got %s and %s", c, report.Severity, report.Databases[0].State)
		}
	}
}

func TestAReplayedSegmentMustBeWritable(t *testing.T) {
	for version, want := range map[string]string{"2.8.3": "starts 149", "2.12.0": "refuses: database-permission-denied"} {
		n := nodetest.New(t)
		n.SetVersion(version)
		all(noSnapshots(99), shell("chmod 444 $1"))(t, threeSegments(n))
		giveAway(t, n)
		expect(t, run(t, n, check.Options{}), want)
	}
}

func TestTheConfiguredFormatOfTheCommitlog(t *testing.T) {
	for _, c := range []struct {
		version, format string
		damage          damage
		want            string
	}{
		{"2.8.3", "1", all(), "starts 99"},
		{"2.8.3", "2", all(), "refuses: log-format-differs"},
		{"2.8.3", "0", all(), "refuses: log-format-differs"},
		{"2.2.0", "2", all(), "starts 99"},
		{"2.8.3", "2", header(0, 6, "\x02"), "unknown"}, // and no recovery makes that a 1
	} {
		n := nodetest.New(t)
		n.SetVersion(c.version)
		c.damage(t, oneSegment(n))
		nodetest.WriteFile(t, n.Dir.Config(), "[commitlog]\nlog-format-version = "+c.format)
		expect(t, run(t, n, check.Options{}), c.want)
	}
}
