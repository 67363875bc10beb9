package builtin

import (
	"flag"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write records.tsv, and add new slugs to slugs.txt")

// Alerts hang on slugs, so slugs.txt keeps every one that was ever given.
func TestSlugsStay(t *testing.T) {
	data, err := os.ReadFile("slugs.txt")
	if err != nil {
		t.Fatal(err)
	}
	given, unlisted := strings.Fields(string(data)), map[string]bool{}
	for _, r := range load(t) {
		unlisted[r.Slug] = true
	}
	for _, slug := range given {
		if !unlisted[slug] {
			t.Errorf("%s is gone", slug)
		}
		delete(unlisted, slug)
	}
	if !*update && len(unlisted) > 0 {
		t.Fatalf("new slugs, which -update lists: %s", slices.Sorted(maps.Keys(unlisted)))
	}
	if *update {
		given = slices.AppendSeq(given, maps.Keys(unlisted))
		slices.Sort(given)
		if err := os.WriteFile("slugs.txt", []byte(strings.Join(given, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
