package patterns

import (
	"fmt"
	"runtime"
	"testing"
)

func TestHyperscanIsForALargeInput(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	for bytes, want := range map[int64]Engine{0: Go, 300e6: Go, 500e6: DefaultEngine()} {
		if got := EngineFor(bytes); got != want {
			t.Errorf("%d bytes: got %s, want %s", bytes, got, want)
		}
	}
}

// libhs compiles so many in parts, and each part has a literal of its own that belongs to no record.
func TestEachOfManyRecordsIsFound(t *testing.T) {
	records := make([]Record, 13_000)
	for i := range records {
		records[i] = Record{Slug: fmt.Sprint("r", i), MessagePattern: fmt.Sprintf("gate %05d jams", i)}
	}
	catalog, _ := NewCatalog(records)
	index, err := catalog.Compile(DefaultEngine())
	if err != nil {
		t.Fatal(err)
	}
	matcher := index.NewMatcher()
	for _, r := range records {
		if got := matcher.MatchText("\xff\xfe: "+r.MessagePattern, inStderr); len(got) != 1 || got[0].Record.Slug != r.Slug {
			t.Fatalf("%s: got %v", r.Slug, got)
		}
	}
}
