package builtin

import (
	"os"
	"reflect"
	"testing"

	"sidenote/patterns/builtin/internal/table"
)

func TestTheGeneratedRecordsAreThoseOfTheFiles(t *testing.T) {
	want := load(t)
	got, err := Records()
	if *update {
		text := table.Write(want)
		if err := os.WriteFile("records.tsv", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err = table.Read(text)
	}
	if err != nil || len(got) != len(want) {
		t.Fatalf("records.tsv has %d of %d records (%v): run this test with -update", len(got), len(want), err)
	}
	for i := range want {
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Fatalf("run this test with -update. If it still fails, the table lacks a field.\ngot  %+v\nwant %+v",
				got[i], want[i])
		}
	}
}
