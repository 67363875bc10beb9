package dialect

import (
	"math/rand/v2"
	"testing"
)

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
		if got, want := clock.Time(&e), e.time(); got != want {
			t.Fatalf("%s: got %v, want %v", stamp, got, want)
		}
	}
}
