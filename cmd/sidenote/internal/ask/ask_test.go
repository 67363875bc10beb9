package ask

import (
	"slices"
	"testing"

	"sidenote/patterns"
)

func TestAFaultsNameLeadsWithItsCommonWording(t *testing.T) {
	records := []patterns.Record{
		{Slug: "rare", Advice: "specific", Tags: []string{"rare"}},
		{Slug: "family", Advice: "family"},
		{Slug: "wrapper", Advice: "specific", Role: patterns.Wrapper},
		{Slug: "common", Advice: "specific"},
	}
	for i := range records {
		records[i].Fault, records[i].MessagePattern = "gate-stuck", "the gate is stuck: "+records[i].Slug
	}
	catalog, problems := patterns.NewCatalog(records)
	if problems != nil {
		t.Fatal(problems)
	}
	var got []string
	for _, answer := range (Asker{Catalog: catalog}).Name("gate-stuck") {
		got = append(got, answer.Record.Slug)
	}
	if want := []string{"common", "wrapper", "family", "rare"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
