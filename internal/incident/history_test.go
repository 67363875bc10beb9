package incident

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"sidenote/annotator"
	"sidenote/patterns"
)

func emptyHistory() *History {
	catalog, _ := patterns.NewCatalog(nil)
	return NewHistory(catalog, false)
}

func TestSeriesAreExactForAnySpan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		c, span := emptyHistory(), float64(random.Int64N(1<<random.IntN(31))+1)
		c.room = 20_000
		events := make([]annotator.Event, 300)
		for i := range events {
			events[i] = annotator.Event{Time: at((random.Float64() - 0.9) * span), Slug: "one", Severity: patterns.Error, ID: fmt.Sprint(i)}
		}
		for i := range events {
			c.Add(&events[i])
		}
		r := c.Summary(nil)
		want := make([]int64, r.Axis.Steps)
		for _, e := range events {
			want[(e.Time.Unix()-r.Axis.Start.Unix())/r.Axis.Seconds]++
		}
		if got := r.Problems[0].Series; !slices.Equal(got, want) || len(got) > MaxSteps {
			t.Fatalf("over %.0f s: got %v, want %v", span, got, want)
		}
	}
}

func TestMemoryIsBoundedAndWhatMattersSurvives(t *testing.T) {
	const flood = 60_000
	c, padding := emptyHistory(), strings.Repeat(" ", 1000)
	c.room = 1 << 20
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heap()
	for i := range flood {
		name := fmt.Sprint(i)
		e := annotator.Event{Time: at(float64(i)), Message: name + padding, Fingerprint: name, Severity: patterns.Error, ID: name}
		switch {
		case i%10 == 1:
			e.Slug, e.Fingerprint, e.Captures = "known", "", annotator.Captures{{Name: "who", Value: name}}
			if i > flood/2 && i%20 == 1 {
				e.Captures[0].Value = "late and common"
			}
		case i%10 == 2 && i > flood/2:
			e.Fingerprint = "late and common"
		case i%10 == 3:
			e.Severity, e.Milestone = 0, annotator.Start
		case i == flood-1:
			e.Severity = patterns.Critical
		}
		c.Add(&e)
	}
	if grown := heap() - before; grown > 12<<20 {
		t.Errorf("holds %d bytes", grown)
	}
	r := c.Summary(nil)
	if p := r.Problems; p[0].Severity != patterns.Critical || p[1].Count != flood/10 || p[2].Count != flood/20 || p[1].Values["who"][0].Value != "late and common" {
		t.Errorf("the first problems are %+v, %+v and %+v", p[0], p[1], p[2])
	}
	total := r.Unlisted
	for _, p := range r.Problems {
		total += p.Count
	}
	if total != flood*9/10 || r.Unlisted == 0 || !r.Batched || r.DroppedMoments != 5000 {
		t.Errorf("%d entries are accounted for, %d unlisted, %d moments dropped", total, r.Unlisted, r.DroppedMoments)
	}
}

func TestAFaultThatGoesOnAfterItsCrashIsNotOver(t *testing.T) {
	h := emptyHistory()
	for i, e := range []annotator.Event{crash("Full"), {Milestone: annotator.Start}, known("Full", patterns.Critical), down, back} {
		e.Time, e.ID = at(float64(100*i)), fmt.Sprint(i)
		h.Add(&e)
	}
	s := h.Summary(nil)
	if p := s.Problems; len(p) != 2 || p[0].Slug != "Full" || p[0].State != Unknown || p[1].State != Over || s.EndsInFailure {
		t.Errorf("got %+v and %+v", p[0], p[1])
	}
}

func at(seconds float64) time.Time {
	return time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC).Add(time.Duration(seconds*1e6) * time.Microsecond)
}
