package incident

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

const (
	// maxValues bounds a tally.
	maxValues = 16
	// MaxSteps bounds an axis.
	MaxSteps = 48
)

// A Count says how often a value was seen. Among very many values it is a lower bound.
type Count struct {
	Value string `json:"value"`
	Count int64  `json:"count"`

	credit int64
}

// A Tally finds the common values of any number, after Misra and Gries: a value that
// makes up more than a seventeenth is never lost. Up to maxValues it is exact.
type Tally []Count

func (t *Tally) add(value string) {
	if value == "" {
		return
	}
	if i := slices.IndexFunc(*t, func(c Count) bool { return c.Value == value }); i >= 0 {
		(*t)[i].Count++
		(*t)[i].credit++
		return
	}
	if len(*t) < maxValues {
		*t = append(*t, Count{strings.Clone(value), 1, 1})
		return
	}
	spent := slices.IndexFunc(*t, func(c Count) bool { return c.credit == 0 })
	if spent >= 0 {
		(*t)[spent] = Count{strings.Clone(value), 1, 1}
		return
	}
	for i := range *t {
		(*t)[i].credit--
	}
}

// sort puts the most common value first.
func (t Tally) sort() {
	slices.SortStableFunc(t, func(a, b Count) int { return cmp.Compare(b.Count, a.Count) })
}

// A histogram counts times in steps that grow as needed, since the span is not known beforehand.
type histogram struct {
	seconds int64
	counts  map[int64]int64 // by the step's first second
}

// widerStep gives the next step. Each divides the next, so merging them is exact.
func widerStep(seconds int64) int64 {
	for _, step := range [...]int64{1, 5, 15, 30, 60, 300, 900, 1800, 3600, 3 * 3600, 6 * 3600} {
		if step > seconds {
			return step
		}
	}
	return 2 * seconds
}

func floorTo(second, step int64) int64 { return second - (second%step+step)%step }

func (h *histogram) add(at time.Time) {
	if !at.IsZero() {
		h.addAt(at.Unix(), 1)
	}
}

func (h *histogram) merge(other histogram) {
	for second, n := range other.counts {
		h.addAt(second, n)
	}
}

func (h *histogram) addAt(second, n int64) {
	if h.counts == nil {
		h.seconds, h.counts = 1, map[int64]int64{}
	}
	for h.counts[floorTo(second, h.seconds)] += n; len(h.counts) > MaxSteps; {
		narrow := h.counts
		h.seconds, h.counts = widerStep(h.seconds), map[int64]int64{}
		for second, n := range narrow {
			h.counts[floorTo(second, h.seconds)] += n
		}
	}
}

// series spreads the counts over an axis that covers them.
func (h *histogram) series(axis Axis) []int64 {
	if h.counts == nil {
		return nil
	}
	series := make([]int64, axis.Steps)
	for second, n := range h.counts {
		series[(second-axis.Start.Unix())/axis.Seconds] += n
	}
	return series
}

// An Axis divides the time that a report covers into equal steps.
type Axis struct {
	Start   time.Time `json:"start"`
	Seconds int64     `json:"step_seconds"`
	Steps   int       `json:"steps"`
}

func axisOver(from, to time.Time) Axis {
	if from.IsZero() {
		return Axis{}
	}
	for step := int64(1); ; step = widerStep(step) {
		start := floorTo(from.Unix(), step)
		if steps := (to.Unix()-start)/step + 1; steps <= MaxSteps {
			return Axis{time.Unix(start, 0).UTC(), step, int(steps)}
		}
	}
}

// TimeAt gives the time at which a step begins.
func (a Axis) TimeAt(step int) time.Time {
	return time.Unix(a.Start.Unix()+int64(step)*a.Seconds, 0).UTC()
}
