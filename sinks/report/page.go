package report

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // for the page's parts
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"sidenote/internal/text"
	"sidenote/patterns"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// WriteHTML writes the report as one page that loads nothing, and runs no script but its own.
func (r *Report) WriteHTML(w io.Writer) error {
	script := strings.ReplaceAll(pageJS, "\r", "") // as a browser has it when it checks the hash
	sum := sha256.Sum256([]byte(script))
	page, err := template.New("page").Funcs(template.FuncMap{
		"css":        func() template.CSS { return template.CSS(pageCSS) },
		"script":     func() template.JS { return template.JS(script) },
		"scriptHash": func() string { return base64.StdEncoding.EncodeToString(sum[:]) },
		"spans":      spans, "number": text.Number[int64], "plural": text.Plural[int64], "entriesIn": entriesIn, "bars": bars,
		"counts": countsText, "kind": milestoneText, "when": When.Text, "detail": detail,
		"title": named, "badge": badge, "span": spanText, "noFix": noFix,
		"problemFacts": factsOf, "publish": publishText, "position": position,
		"facts": r.facts, "opensPublish": r.opensPublish, "chart": r.chart,
	}).Parse(pageHTML)
	if err != nil {
		return err
	}
	var html bytes.Buffer
	if err := page.Execute(&html, r); err != nil {
		return err
	}
	_, err = io.WriteString(w, text.Printable(strings.ReplaceAll(html.String(), "\r\n", "\n")))
	return err
}

// A span is a piece of advice: prose, or what stood between backticks.
type span struct {
	Text string
	Code bool
}

func spans(advice string) (parts []span) {
	if strings.Count(advice, "`")%2 == 1 {
		return []span{{Text: advice}}
	}
	for i, text := range strings.Split(advice, "`") {
		parts = append(parts, span{text, i%2 == 1})
	}
	return parts
}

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
	*Moment
	Left float64
}

func (r *Report) chart() *chart {
	axis := r.Axis
	if axis.Steps == 0 {
		return nil
	}
	c := &chart{From: When{Time: axis.Start}.Text(), To: When{Time: axis.TimeAt(axis.Steps)}.Text(), Step: stepText(axis)}
	counts, totals := make([][patterns.Critical + 1]int64, axis.Steps), make([]int64, axis.Steps)
	for _, p := range r.Problems {
		for step, n := range p.Series {
			counts[step][p.Severity] += n
			totals[step] += n
		}
	}
	c.Peak = slices.Max(totals)
	for step := range counts {
		next := column{Title: When{Time: axis.TimeAt(step)}.Text()}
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
			c.Marks = append(c.Marks, mark{m, percent(float64(at.UnixMilli()-axis.Start.UnixMilli())/1000, float64(axis.Seconds)*float64(axis.Steps))})
		}
	}
	return c
}

func percent(part, whole float64) float64 { return float64(int(10000*part/whole)) / 100 }
