package patterns

import (
	"strings"
	"testing"
)

func guesserOf(records ...Record) *Guesser {
	catalog, _ := NewCatalog(records)
	return catalog.NewGuesser()
}

var guessable = []Record{
	disk, wrap, known("segment", "the segment `{name}` has a checksum mismatch at offset {n}, and cannot be replayed."),
	known("index", "the segment `{name}` has a checksum mismatch in its index"), known("short", "Snapshot torn"),
	known("node", "the replica panicked unexpectedly", only(OutsideModule)),
	{Slug: "mine", MessagePattern: `the dragon (?P<dragon>\w+) has no lair anywhere`},
}

func TestGuess(t *testing.T) {
	guesser := guesserOf(guessable...)
	for text, want := range map[string]string{
		"The Segment 'a' has a checksum\n  mismatch at offset 7, and cannot be replayed":  "segment a 7",
		"the segment “a” has a check\nsum mismatch at offset ..., and cannot be replayed": "segment a ",
		"the segment a has a checksum mismatch at offs":                                   "segment a ",
		"the segment ... mismatch at offset 7, and cannot be replayed":                    "segment  7",
		"the segment a has checksum mismatch at offset 7, and cannot be replayed":         "segment a 7",
		"checksum mismatch at offset 7, and cannot be replayed":                           "segment  7",
		`I get "the segment a has a checksum mismatch in" on every start`:                 "index a",
		"the segment a has a checksum mismatch":                                           "segment a  or index",
		"A very long label that wraps anything: There is no space on the disk":            "disk",
		"The dragon Ember has no lair":                                                    "mine ",
		"Error: snapshot torn":                                                            "short",
		"my snapshot torn in two":                                                         "",
		"there is no space on the board":                                                  "",
	} {
		var got []string
		if guesses := guesser.Guess(text, inStderr); len(guesses) > 0 {
			got = []string{guesses[0].Record.Slug}
			for _, value := range guesses[0].Captures {
				got = append(got, text[value.Start:value.End])
			}
			for _, rival := range guesses[0].Rivals {
				got = append(got, "or", rival.Record.Slug)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", text, strings.Join(got, " "), want)
		}
	}
	for _, text := range []string{"snapshot torn", "The replica panicked unexpectedly"} {
		if len(guesser.Guess(text, inStderr)) != 1 || len(guesser.Guess(text, inModuleLog)) != 0 {
			t.Errorf("%q should fit only outside a module's log", text)
		}
	}
}

// Whatever the pattern and the text, a guess lies inside the text.
func FuzzGuess(f *testing.F) {
	f.Add("(.+?) replica (.+?)s checksum mismatch: (.+?)", "x replica 7s ... mismatch:\n y")
	f.Fuzz(func(_ *testing.T, pattern, text string) {
		guesser := guesserOf(append([]Record{{Slug: "any", MessagePattern: pattern}}, guessable...)...)
		for _, guess := range guesser.Guess(text, inStderr) {
			for _, span := range append(guess.Fixed, guess.Captures...) {
				_ = text[span.Start:span.End]
			}
		}
	})
}
