package patterns

import (
	"runtime"
	"testing"
)

func TestHyperscanTakesOverOnceTheInputIsLarge(t *testing.T) {
	if DefaultEngine() != Hyperscan {
		t.Skip("Hyperscan cannot run here")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // so that a scan waits for the compilation
	catalog, _ := NewCatalog([]Record{disk})
	index, err := catalog.Compile(Auto)
	if err != nil {
		t.Fatal(err)
	}
	matcher := index.NewMatcher()
	const text = "there is no space on the disk"
	early := matcher.Scan(nil, []byte(text))
	if index.database.Load() != nil {
		t.Error("one line has had the database compiled")
	}
	matcher.Scan(nil, make([]byte, largeInput))
	if matcher.hyperscan == nil {
		t.Error("a large input is still scanned by the Go engine")
	}
	if len(matcher.Match(text, early, inStderr)) != 1 || len(matcher.MatchText(text, inStderr)) != 1 {
		t.Error("the hits of the two engines do not both lead to the record")
	}
}
