package annotator

import (
	"math/rand/v2"
	"strings"
	"testing"

	"sidenote/annotator/internal/dialect"
	"sidenote/patterns"
)

var scanned = []string{"disk", "is full", "no room for the", "no room for them", "a table that was never made", "aaaaaaaa"}

func newTestScanner(t testing.TB, engine patterns.Engine) *scanner {
	catalog, _ := patterns.NewCatalog(nil)
	index, err := catalog.Compile(engine, scanned...)
	if err != nil {
		t.Fatal(err)
	}
	return &scanner{matcher: index.NewMatcher()}
}

// checkScan holds each entry's hits to those of a scan of its whole text.
func checkScan(t *testing.T, s *scanner, messages ...string) {
	var entries []framed
	for _, message := range messages {
		e := framed{text: "2026-03-01T10:00:00.000000Z  INFO crates/core/src/lib.rs:12: call " + message}
		e.Kind = dialect.Node
		entries = append(entries, e)
	}
	for i, hits := range s.scan(entries) {
		got, want := make([]int, len(scanned)), make([]int, len(scanned))
		for _, hit := range hits {
			got[hit.Literal]++
		}
		for _, hit := range s.matcher.Scan(nil, []byte(entries[i].text)) {
			want[hit.Literal]++
		}
		for literal := range scanned {
			if got[literal] < want[literal] || want[literal] == 0 && got[literal] > 0 {
				t.Fatalf("%q among %q: got %v, want %v", messages[i], messages, got, want)
			}
		}
	}
}

func TestALineHasItsHitsHoweverItDiffersFromTheSample(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	draw := func(pieces int) (text string) {
		for range random.IntN(pieces) {
			word := scanned[random.IntN(len(scanned))]
			text += [...]string{word, word[1:], word[:len(word)-1], " ", "\n", "0"}[random.IntN(6)]
		}
		return text
	}
	for _, engine := range []patterns.Engine{patterns.Go, patterns.DefaultEngine()} {
		s := newTestScanner(t, engine)
		for range 2000 {
			sample := draw(12)
			messages := []string{sample, sample}
			for range 10 {
				from := random.IntN(len(sample) + 1)
				to := from + random.IntN(min(3, len(sample)-from)+1)
				messages = append(messages, sample[:from]+draw(3)+sample[to:])
			}
			clear(s.samples[:])
			checkScan(t, s, messages...)
		}
	}
}

func TestOnlyTheValuesOfAKnownCallAreScanned(t *testing.T) {
	s, words := newTestScanner(t, patterns.Go), strings.Repeat("fixed words ", 20)
	checkScan(t, s, words+"1"+words, words+"2"+words)
	if checkScan(t, s, words+"3"+words); len(s.stretches) > 3*patterns.MaxHitLength {
		t.Errorf("it scanned %q", s.stretches)
	}
}

func FuzzScan(f *testing.F) {
	f.Add("the disk is full, so no room for them", "the dish is full, so no room for the rest")
	s := newTestScanner(f, patterns.DefaultEngine())
	f.Fuzz(func(t *testing.T, sample, line string) {
		clear(s.samples[:])
		checkScan(t, s, sample, sample, line, line+sample, sample+line)
	})
}
