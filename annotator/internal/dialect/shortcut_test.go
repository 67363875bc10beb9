package dialect

import (
	"math/rand/v2"
	"testing"
)

func TestTheUsualHeaderReadsAsAnyOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	parts := []string{"a.rs:1: ", "/b/c.rs:", "span: ", "s{a=1", "}: ", " ", ":", "\n", "7", "1234567890", ".rs", "word"}
	usual := 0
	for range 50_000 {
		text := "2026-03-01T10:00:00.123456Z" + []string{" ERROR ", "  WARN ", " INFO "}[random.IntN(3)]
		for range random.IntN(6) {
			text += parts[random.IntN(len(parts))]
		}
		if want := parseAnyNode(text); ParseNode(text) != want || NodeMessage(text) != want.Message {
			t.Fatalf("%q: got %+v and %q, want %+v", text, ParseNode(text), NodeMessage(text), want)
		}
		if place, _ := cutUsualHeader(text); place != "" {
			usual++
		}
	}
	if usual < 1000 {
		t.Errorf("only %d headers were usual", usual)
	}
}

func TestAClockGivesEachEntryItsOwnTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var clock Clock
	for range 20_000 {
		stamp := []byte("2026-02-28T23:59:59.123456Z")
		for range random.IntN(3) {
			stamp[random.IntN(len(stamp))] = "0123456789 +-Z"[random.IntN(14)]
		}
		var e Entry
		e.Stamp, _ = CutStamp(string(stamp))
		if got, want := clock.Time(&e), e.Time(); got != want {
			t.Fatalf("%s: got %v, want %v", stamp, got, want)
		}
	}
}
