package literals

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// Few letters make the literals overlap each other, at every distance from the sampled positions.
func TestEachOccurrenceIsFoundOnce(t *testing.T) {
	random, total := rand.New(rand.NewPCG(1, 1)), 0
	for range 300 {
		text := make([]byte, 30+random.IntN(100))
		for i := range text {
			text[i] = "aaab\x00"[random.IntN(5)]
		}
		var literals []string
		var want []Hit
		shortest := MinLength + random.IntN(14)
		for i := range uint32(1 + random.IntN(10)) {
			length := shortest + random.IntN(12)
			start := random.IntN(len(text) - length + 1)
			literals = append(literals, string(text[start:start+length]))
			for end := range len(text) + 1 {
				if strings.HasSuffix(string(text[:end]), literals[i]) {
					want = append(want, Hit{i, uint32(end)})
				}
			}
		}
		got := New(literals).Scan(nil, text)
		slices.SortFunc(got, func(a, b Hit) int { return cmp.Or(cmp.Compare(a.Literal, b.Literal), cmp.Compare(a.End, b.End)) })
		if !slices.Equal(got, want) {
			t.Fatalf("%q in %q: got %v, want %v", literals, text, got, want)
		}
		total += len(got)
	}
	if total < 1000 {
		t.Errorf("only %d occurrences were tried", total)
	}
}
