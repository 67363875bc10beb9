package incident

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"sidenote/annotator"
	"sidenote/internal/slab"
	"sidenote/patterns"
)

func emptyTracker() *Tracker { return NewTracker(Options{}) }

// Add is Write for one event.
func (t *Tracker) Add(e *annotator.Event) { _ = t.Write(context.Background(), []annotator.Event{*e}) }

func TestSeriesAreExactForAnySpan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		c, span := emptyTracker(), float64(random.Int64N(1<<random.IntN(31))+1)
		c.room = 20_000
		events := make([]annotator.Event, 300)
		for i := range events {
			events[i] = annotator.Event{Time: at((random.Float64() - 0.9) * span), Slug: "one", Severity: patterns.Error, ID: fmt.Sprint(i)}
		}
		for i := range events {
			c.Add(&events[i])
		}
		r := c.Account(Scope{})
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
	c, padding := emptyTracker(), strings.Repeat(" ", 1000)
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
	r := c.Account(Scope{})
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
	h := emptyTracker()
	for i, e := range []annotator.Event{crash("Full"), {Milestone: annotator.Start}, known("Full", patterns.Critical), down, back} {
		e.Time, e.ID = at(float64(100*i)), fmt.Sprint(i)
		h.Add(&e)
	}
	s := h.Account(Scope{})
	if p := s.Problems; len(p) != 2 || p[0].Slug != "Full" || p[0].State != Unknown || p[1].State != Over || s.EndsInFailure {
		t.Errorf("got %+v and %+v", p[0], p[1])
	}
}

func at(seconds float64) time.Time {
	return time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC).Add(time.Duration(seconds*1e6) * time.Microsecond)
}

func TestATrackerKeepsNothingOfAnEventOrOfAnEarlierBatch(t *testing.T) {
	h := emptyTracker()
	h.room = 50 << 10
	var memory slab.Slab[byte]
	for i := range 2000 {
		memory.Reset()
		lend := func(format string, args ...any) string { return slab.String(&memory, fmt.Sprintf(format, args...)) }
		kind := min(i/2, 2) // two entries each of kinds 0 and 1, and then many more
		h.Add(&annotator.Event{
			Time: at(float64(i)), Severity: patterns.Error, Slug: "s", ID: lend("%d", i), Group: lend("g%d", kind),
			Message: lend("message %04d", i), Fix: lend("fix %d", kind), Database: lend("db%d", kind),
			Captures: annotator.Captures{{Name: lend("n%d", kind), Value: lend("v%04d", i)}},
			Source:   annotator.Place{Cursor: lend("c%04d", i)},
		})
	}
	s := h.Account(Scope{})
	p := s.Problems[1]
	got := fmt.Sprintln(p.Group, p.Example.Message, p.Example.Source.Cursor, p.Steps, p.Databases, p.Values)
	if want := "g0 message 0001 c0001 [fix 0] [{db0 2 2}] map[n0:[{v0000 1 1} {v0001 1 1}]]\n"; got != want || !s.Batched {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestACrashIsOverSinceTheFirstStartAfterIt(t *testing.T) {
	h := emptyTracker()
	for i, e := range []annotator.Event{start, crash("Full"), start, {Milestone: annotator.Stop}, start} {
		e.Time, e.ID = at(float64(60*i)), fmt.Sprint(i)
		h.Add(&e)
	}
	if p := h.Account(Scope{}).Problems[0]; p.State != Over || !p.Since.Time.Equal(at(120)) {
		t.Errorf("it is %s since %v", p.State, p.Since)
	}
}

func TestRecordsOfOneSlugInTwoRepositoriesKeepTheirOwnAdvice(t *testing.T) {
	h := emptyTracker()
	for i, repo := range []string{"shop", "bank"} {
		h.Add(&annotator.Event{
			Time: at(float64(i)), ID: repo, Severity: patterns.Error, Slug: "s", Group: "one fault", Message: repo,
			Record: &annotator.RecordRef{Repo: repo}, Matched: &patterns.Record{Solutions: []string{"Mend the " + repo}},
		})
	}
	if p := h.Account(Scope{}).Problems[0]; p.Example.Message != "bank" || p.Steps[0] != "Mend the bank" {
		t.Errorf("%q has the steps %q", p.Example.Message, p.Steps)
	}
}

func TestABatchLetsGoOfWhatOnlyAnEarlierOneNeeded(t *testing.T) {
	h, long := emptyTracker(), strings.Repeat("a", maxMessage-10)
	for i := 0; !h.account.Batched; i++ {
		h.Add(&annotator.Event{Severity: patterns.Error, Slug: "long", Message: fmt.Sprint(i, long), ID: fmt.Sprint(i)})
	}
	for i := 0; h.batch.size < batchBytes/4; i++ {
		h.Add(&annotator.Event{Severity: patterns.Error, Slug: "short", ID: fmt.Sprint(i)})
	}
	if spare := h.batch.textSlab.Spare(); spare > 0 {
		t.Errorf("%d bytes wait for long messages", spare)
	}
}
