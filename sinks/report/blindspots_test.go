package report

import (
	"strings"
	"testing"

	"sidenote/internal/incident"
)

func TestWhoHasNamedTheJournalIsNotToldToAddIt(t *testing.T) {
	for named, want := range map[bool]int{false: 2, true: 0} {
		r := &Report{Reading: Reading{JournalNamed: named, Unlogged: true}, Stderr: NotRead, account: new(incident.Account)}
		spots := r.blindSpots()
		if len(spots) != 2 || strings.Count(strings.Join(spots, " "), "Add `--unit`") != want {
			t.Errorf("named is %v: got %q", named, spots)
		}
	}
}
