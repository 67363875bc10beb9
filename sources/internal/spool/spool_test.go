package spool

import (
	"fmt"
	"io"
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

func readSections(s *Spool) (sections []string, gaps []Gap) {
	for gap, ok := s.NextSection(); ok; gap, ok = s.NextSection() {
		text, _ := io.ReadAll(s) // it ends only with io.EOF
		sections, gaps = append(sections, string(text)), append(gaps, gap)
	}
	return sections, gaps
}

func TestEveryLineComesOutWholeOrIsCountedInAGap(t *testing.T) {
	text := numberedLines(6000)
	for seed := range uint64(15) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := New(limit, func() bool { return true })
		// The reader has begun a line when it falls behind.
		_, _ = io.WriteString(s, text[:3])
		begun := make([]byte, 3)
		_, _ = s.Read(begun)
		for piece := range slices.Chunk([]byte(text[3:]), 1+random.IntN(1<<(4+seed%15))) {
			_, _ = s.Write(piece)
			if s.size > limit+chunkSize {
				t.Fatalf("seed %d: it holds %d bytes", seed, s.size)
			}
		}
		s.Close()
		sections, gaps := readSections(s)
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
		s := New(limit, mayDrop.Load)
		go func() {
			_, _ = io.WriteString(s, numberedLines(6000))
			done.Store(true)
		}()
		time.Sleep(time.Hour) // on a fake clock
		waited := !done.Load()
		mayDrop.Store(true)
		time.Sleep(2 * checkInterval)
		if !waited || !done.Load() {
			t.Errorf("waited: %t; went on: %t", waited, done.Load())
		}
	})
}

func TestEachWriterIsASectionAndNothingIsLost(t *testing.T) {
	want := []string{"no newline", numberedLines(6000), strings.Repeat("y", 3*limit), "last\n"}
	s := New(limit, func() bool { return false })
	go func() {
		defer s.Close()
		for _, text := range want {
			_, _ = io.WriteString(s, text)
			s.EndSection()
			s.EndSection()
		}
	}()
	if got, gaps := readSections(s); !slices.Equal(got, want) || len(slices.Compact(gaps)) != 1 {
		t.Errorf("got %d sections, after the gaps %v", len(got), gaps)
	}
	if _, err := io.WriteString(s, "late"); err == nil {
		t.Error("a closed spool took more")
	}
}
