//go:build unix

package realnode

import (
	"cmp"
	"strings"
	"testing"
)

var controlFixes = []fix{
	{
		name: "damaged control database", slug: "control-db-corrupted",
		provoke: damageControlDB,
		says:    []string{"replace only `control-db` from a backup"}, follow: restoreControlDB,
	},
	{
		name: "damaged control database, without a backup", slug: "control-db-corrupted", step: 1,
		needs: spacetimeCommand, provoke: damageControlDB, symptom: (*site).query,
		follow: func(s *site) {
			s.expectInStep("`sidenote explain check-control-db-missing`")
			s.step = strings.Join(s.explain("check-control-db-missing").Solutions, " ")
			s.expectInStep("rename `replicas`, start the node, and publish to each identity")
			s.sh("mkdir aside; mv data/control-db data/replicas aside")
			s.publish(s.owner.database)
			s.typed("spacetime rename", "rename", "rename --to trial "+s.owner.database)
			s.stop()
			fresh := s.glob("data/replicas/*")[0]
			s.sh("rm -r " + fresh + "; mv aside/replicas/1 " + fresh)
		},
	},
	{
		name: "publish after losing the control database", slug: "snapshot-has-incorrect-database-identity-expected",
		step: 1, needs: spacetimeCommand,
		provoke: func(s *site) {
			s.stop()
			s.sh("rm -r data/control-db")
			s.command = publishModule
		},
		symptom: func(s *site) string { return cmp.Or(s.start(), s.runCommand()) },
		says:    []string{"put back only `control-db`"},
		follow: func(s *site) {
			s.stop()
			s.sh("rm -r data/control-db; cp -a backup/control-db data")
		},
	},
}

func damageControlDB(s *site) {
	s.stop()
	s.changeFile(s.glob("data/control-db/snap.*")[0], func(data []byte) []byte { return data[:4] })
}

func restoreControlDB(s *site) {
	s.stop()
	s.typed("sidenote backup <folder>", "<folder>", "as-it-was --data-dir data || [ $? = 3 ]")
	s.sh("rm -r data/control-db; cp -a backup/control-db data")
	s.checkAsTold()
}

// The step warns of a backup from before a database was cleared. This shows that the warning is needed.
func TestOldControlDatabaseServesClearedRows(t *testing.T) {
	s := newBench(t).site(t, oneSegment)
	s.publish("trial?clear=true")
	if rows := s.rows(); rows != 0 {
		t.Fatalf("%d rows are left after clearing", rows)
	}
	s.step = builtinBySlug(t)["control-db-corrupted"].Solutions[0]
	s.expectInStep("if the backup is newer than")
	restoreControlDB(s)
	if report := s.sh("sidenote check data --format pretty --fail-on none"); !strings.Contains(report, "belong to no database") {
		t.Errorf("sidenote check does not tell of the newer replica:\n%s", report)
	}
	s.expectRows(allRows, allRows)
}
