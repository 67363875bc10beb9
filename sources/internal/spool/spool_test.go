package spool

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const limit = 4 * chunkSize

func numberedLines(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "line %d %s\n", i, strings.Repeat("x", i%200))
	}
	return text.String()
}

// start runs a spool between two channels.
func start(t *testing.T, mayDrop func() bool) (in, out chan Chunk) {
	in, out = make(chan Chunk), make(chan Chunk)
	go Relay(t.Context(), in, out, limit, mayDrop)
	return in, out
}

// readSections gives the texts between the breaks, and the gap before each.
func readSections(out <-chan Chunk) (sections []string, gaps []Gap) {
	sections, gaps = []string{""}, []Gap{{}}
	for chunk := range out {
		if chunk.IsBreak {
			sections, gaps = append(sections, ""), append(gaps, chunk.Gap)
		}
		sections[len(sections)-1] += string(chunk.Text)
	}
	return sections, gaps
}

func TestEveryLineComesOutWholeOrIsCountedInAGap(t *testing.T) {
	text := numberedLines(6000)
	for seed := range uint64(15) {
		random := rand.New(rand.NewPCG(seed, 0))
		in, out := start(t, func() bool { return true })
		// The reader has begun a line when it falls behind.
		in <- Chunk{Text: []byte(text[:3])}
		begun := (<-out).Text
		for piece := range slices.Chunk([]byte(text[3:]), 1+random.IntN(1<<(4+seed%15))) {
			in <- Chunk{Text: piece}
		}
		close(in)
		sections, gaps := readSections(out)
		if held := len(strings.Join(sections, "")); held > limit+chunkSize {
			t.Fatalf("seed %d: it held %d bytes", seed, held)
		}
		if len(sections) != 2 {
			t.Fatalf("seed %d: %d sections", seed, len(sections))
		}
		first, last, gap := string(begun)+sections[0], sections[1], gaps[1]
		dropped := strings.TrimSuffix(strings.TrimPrefix(text, first), last)
		want := Gap{int64(len(dropped)), int64(strings.Count(dropped, "\n"))}
		if gap != want || !strings.HasSuffix(first, "\n") || !strings.HasPrefix(last, "line ") {
			t.Errorf("seed %d: a gap of %v, want %v, before %.20q", seed, gap, want, last)
		}
	}
}

func TestAFullSpoolWaitsUntilItMayDrop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mayDrop, done atomic.Bool
		in, out := start(t, mayDrop.Load)
		go func() {
			for line := range strings.Lines(numberedLines(6000)) {
				in <- Chunk{Text: []byte(line)}
			}
			close(in)
			done.Store(true)
		}()
		time.Sleep(time.Hour) // on a fake clock
		waited := !done.Load()
		mayDrop.Store(true)
		time.Sleep(2 * checkInterval)
		if !waited || !done.Load() {
			t.Errorf("waited: %t; went on: %t", waited, done.Load())
		}
		readSections(out)
	})
}

func TestEachWriterIsASectionAndNothingIsLost(t *testing.T) {
	want := []string{"no newline", numberedLines(6000), strings.Repeat("y", 3*limit), "last\n"}
	in, out := start(t, func() bool { return false })
	go func() {
		defer close(in)
		for _, text := range want {
			in <- Chunk{Text: []byte(text)}
			in <- Chunk{IsBreak: true}
			in <- Chunk{IsBreak: true}
		}
	}()
	if got, gaps := readSections(out); !slices.Equal(got, append(want, "")) || len(slices.Compact(gaps)) != 1 {
		t.Errorf("got %d sections, after the gaps %v", len(got), gaps)
	}
}

func TestAStopTakesNoMoreAndDeliversWhatIsHeld(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	in, out := make(chan Chunk), make(chan Chunk)
	go Relay(ctx, in, out, limit, func() bool { return false })
	want := numberedLines(1500)
	in <- Chunk{Text: []byte(want)}
	stop()
	if got, _ := readSections(out); !slices.Equal(got, []string{want}) {
		t.Errorf("got %d sections, the first of %d bytes", len(got), len(got[0]))
	}
}
