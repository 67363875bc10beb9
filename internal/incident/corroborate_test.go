package incident

import (
	"strings"
	"testing"
	"time"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/patterns"
)

func TestLaterDamageDoesNotMakeAFirstSnapshotALoss(t *testing.T) {
	damage := check.Finding{Slug: "check-commit-damaged", Database: "c200", Severity: patterns.Critical}
	for name, test := range map[string]struct {
		lastWrite, emptied time.Time
		want               patterns.Severity
	}{
		"it was written to since":   {at(60), time.Time{}, patterns.Info},
		"it has not opened since":   {at(2), time.Time{}, patterns.Critical},
		"it has started empty once": {at(60), at(2), patterns.Critical},
	} {
		o := &check.Observation{Findings: []check.Finding{damage}, Databases: []check.Database{{
			Identity: "c200", Launches: []time.Time{at(0)}, FirstSnapshot: at(1), LastWrite: test.lastWrite, Emptied: test.emptied,
		}}}
		e := &annotator.Event{
			Slug: snapshotExists, Fault: commitlogMissing, Severity: patterns.Critical, Time: at(2), Database: "c200", ReplicaPath: "replicas/1",
		}
		if corroborate(e, nil, o); e.Severity != test.want {
			t.Errorf("%s: got %s, want %s", name, e.Severity, test.want)
		}
	}
}

func TestDamageIsNotBothNewAndOld(t *testing.T) {
	p := &Problem{example: newEntry(&annotator.Event{})}
	p.damages[newDamage], p.damages[undatedDamage] = 1, 1
	if notes := p.notes(); len(notes) != 1 || !strings.Contains(notes[0], "is new") {
		t.Errorf("got %q", notes)
	}
}
