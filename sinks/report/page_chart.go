package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"sidenote/internal/incident"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// bars gives a series as the path of an SVG that is one unit a step wide, and 10 high.
func bars(series []int64) string {
	var path strings.Builder
	for i, n := range series {
		if n > 0 {
			fmt.Fprintf(&path, "M%d 10h.85v-%.1fh-.85z", i, 2+8*float64(n)/float64(slices.Max(series)))
		}
	}
	return path.String()
}

// A chart is the problems over time, with the moments above them. Lengths are percentages.
type chart struct {
	From, To, Step string
	Peak           int64
	Columns        []column
	Marks          []mark
}

type column struct {
	Title string
	Parts []part
}

type part struct {
	Severity patterns.Severity
	Height   float64
}

type mark struct {
	*incident.Moment
	Left float64
}

func (r *Report) chart() *chart {
	axis := r.Axis
	if axis.Steps == 0 {
		return nil
	}
	from, to := incident.When{Time: axis.Start}, incident.When{Time: axis.TimeAt(axis.Steps)}
	c := &chart{From: from.Text(), To: to.Text(), Step: text.Duration(time.Duration(axis.Seconds) * time.Second)}
	counts, totals := make([][patterns.Critical + 1]int64, axis.Steps), make([]int64, axis.Steps)
	add := func(severity patterns.Severity, series []int64) {
		for step, n := range series {
			counts[step][severity] += n
			totals[step] += n
		}
	}
	for _, p := range r.Problems {
		add(p.Severity, p.Series)
	}
	for severity := patterns.Warning; severity <= patterns.Critical; severity++ {
		add(severity, r.account.UnlistedSeries[severity])
	}
	c.Peak = slices.Max(totals)
	if c.Peak == 0 {
		return nil
	}
	for step := range counts {
		next := column{Title: incident.When{Time: axis.TimeAt(step)}.Text()}
		for severity := patterns.Critical; severity > patterns.Info; severity-- {
			if n := counts[step][severity]; n > 0 {
				next.Title += fmt.Sprintf(", %s %s", text.Number(n), severity)
				next.Parts = append(next.Parts, part{severity, percent(float64(n), float64(c.Peak))})
			}
		}
		c.Columns = append(c.Columns, next)
	}
	for _, m := range r.Timeline {
		if at := m.At(); !at.IsZero() {
			seconds := float64(at.UnixMilli()-axis.Start.UnixMilli()) / 1000
			c.Marks = append(c.Marks, mark{m, percent(seconds, float64(axis.Seconds)*float64(axis.Steps))})
		}
	}
	return c
}

func percent(part, whole float64) float64 { return float64(int(10000*part/whole)) / 100 }
