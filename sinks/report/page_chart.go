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

// A chart is the problems over time, with the moments above them.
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
	Count    int64
}

type mark struct {
	*incident.Moment
	Left float64 // in percent
}

// chart gives nil if no entry has a time.
func (r *Report) chart() *chart {
	axis := r.Axis
	from, to := incident.When{Time: axis.Start}, incident.When{Time: axis.TimeAt(axis.Steps)}
	c := &chart{From: from.Text(), To: to.Text(), Step: text.Duration(time.Duration(axis.Seconds) * time.Second)}
	for step := range axis.Steps {
		next, total := column{Title: incident.When{Time: axis.TimeAt(step)}.Text()}, int64(0)
		for severity := patterns.Critical; severity > patterns.Info; severity-- {
			if series := r.account.Series(severity); series != nil && series[step] > 0 {
				next.Title += fmt.Sprintf(", %s %s", text.Number(series[step]), severity)
				next.Parts, total = append(next.Parts, part{severity, series[step]}), total+series[step]
			}
		}
		c.Columns, c.Peak = append(c.Columns, next), max(c.Peak, total)
	}
	if c.Peak == 0 {
		return nil
	}
	for _, m := range r.Timeline {
		if at := m.At(); !at.IsZero() {
			start := axis.Start.UnixMilli()
			c.Marks = append(c.Marks, mark{m, percent(at.UnixMilli()-start, to.Time.UnixMilli()-start)})
		}
	}
	return c
}

func percent(part, whole int64) float64 {
	return float64(int(10000*float64(part)/float64(whole))) / 100
}
