package builtin

import (
	"slices"
	"testing"

	"sidenote/patterns"
)

func TestAUsersStepIsNotTried(t *testing.T) {
	records := load(t)
	at := slices.IndexFunc(records, func(r patterns.Record) bool { return r.Tried != "" })
	if at < 0 {
		t.Fatal("no record has been tried")
	}
	changed := patterns.Record{Repo: Repo, Slug: records[at].Slug, Solutions: []string{"Call the night shift."}}

	catalog, _ := patterns.NewCatalog([]patterns.Record{records[at], changed})
	if overridden := catalog.Records()[0]; overridden.Tried != "" || overridden.Solutions[0] != changed.Solutions[0] {
		t.Errorf("a user's step %q counts as tried on %q", overridden.Solutions[0], overridden.Tried)
	}
}
