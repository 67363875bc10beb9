package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"sidenote/annotator"
	"sidenote/internal/incident"
	"sidenote/internal/text"
	"sidenote/patterns"
	"sidenote/sinks"
)

// How much a terminal is shown. JSON and the page have everything.
const (
	exampleLines = 3 // at each end
	exampleWidth = 400
	briefLines   = 30
	momentLines  = 12
	// screenLines is the length from which the top has probably scrolled away.
	screenLines = 30
)

const plain, bold, dim, green = "", sinks.Bold, sinks.Dim, sinks.Green

var labelStyles = map[string]string{"path": dim, "fix": green, "then": green, "repair": green}

// A screen collects a report's text. All that it is given is made printable.
type screen struct {
	sinks.Terminal
	strings.Builder
}

// WriteText writes the report for people: the worst top problems in full, and a line for each further one.
func (r *Report) WriteText(w io.Writer, terminal sinks.Terminal, top int) error {
	s := &screen{Terminal: terminal}
	s.prose("", plain, "", bold, r.Summary)
	for _, f := range r.facts() {
		s.prose("  ", dim, fmt.Sprintf("%-10s", f.Label), plain, f.Text)
	}
	open, over := r.split()
	top = min(top, len(open))
	for i, p := range open[:top] {
		s.line()
		if p.Publish == nil {
			s.problem("", i, p)
			continue
		}
		if i == 0 || open[i-1].Publish == nil || *open[i-1].Publish != *p.Publish {
			s.line(s.Paint(bold, publishText(p.Publish)+":"))
		}
		s.problem("  ", i, p)
	}
	s.brief(open[top:], top)
	s.over(over)
	s.timeline(r)
	s.footer(r)
	_, err := io.WriteString(w, s.String())
	return err
}

func (s *screen) problem(indent string, i int, p *incident.Problem) {
	s.line(indent, s.heading(i, p))
	indent += "   "
	s.prose(indent, dim, "where: ", plain, p.Place)
	if !isOnlyFinding(p) {
		s.line(indent, occurrences(p), s.Paint(dim, sparkline(p.Series)))
		for _, line := range excerpt(p.Example.Message) {
			s.line(indent, s.Paint(dim, "| "), s.Paint(plain, text.ClipMiddle(line, exampleWidth, " … ")))
		}
	}
	for _, f := range adviceOf(p) {
		if f.Label != "then" || i == 0 { // `sidenote explain` has the further steps of the others
			s.prose(indent, cmp.Or(labelStyles[f.Label], bold), f.Label+": ", plain, f.Text)
		}
	}
	if !isOnlyFinding(p) {
		for _, t := range talliesOf(p) {
			s.prose(indent, dim, t.Label+": ", plain, countsText(t.Counts))
		}
		s.line(indent, s.Paint(dim, "example: "+position(p.Example)))
	}
}

// isOnlyFinding reports whether a problem was found in the node alone, and so has no log entries.
func isOnlyFinding(p *incident.Problem) bool {
	return p.Example.Source.Kind == annotator.FromSidenote && p.Last.At().IsZero()
}

// over gives no advice, since nothing needs doing.
func (s *screen) over(problems []*incident.Problem) {
	if len(problems) > 0 {
		s.line("\n", s.Paint(bold, "Over"))
	}
	shown, more := text.FirstOf(problems, briefLines)
	for _, p := range shown {
		when := text.Times(p.Count)
		if !p.Last.At().IsZero() {
			when += ", last " + p.Last.Text()
		}
		s.prose("  ", plain, "- ", plain, text.OneLine(headline(p))+": "+when+"; "+stateText(p)+".")
		s.prose("    ", dim, "", dim, evidenceOf(p))
	}
	s.prose("  ", dim, "", dim, more)
}

// excerpt gives a message's first lines and its last, where the cause is, without a panic's backtrace.
func excerpt(message string) []string {
	lines := slices.DeleteFunc(strings.Split(message, "\n"),
		func(line string) bool { return strings.TrimSpace(line) == "" })
	if end := slices.IndexFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, "note: run with") || strings.EqualFold(line, "stack backtrace:")
	}); end > 0 {
		lines = lines[:end]
	}
	if len(lines) > 2*exampleLines+2 {
		return slices.Concat(lines[:exampleLines], []string{"…"}, lines[len(lines)-exampleLines:])
	}
	return lines
}

func (s *screen) heading(i int, p *incident.Problem) string {
	return fmt.Sprintf("%d. %s %s", i+1, s.Paint(sinks.SeverityStyle(p.Severity), badge(p)), s.Paint(bold, named(p)))
}

func (s *screen) brief(problems []*incident.Problem, before int) {
	if len(problems) == 0 {
		return
	}
	s.line()
	shown, more := text.FirstOf(problems, briefLines)
	for i, p := range shown {
		s.line(s.heading(before+i, p), " ×", text.Number(p.Count), s.Paint(dim, ", last: "+p.Last.Text()))
	}
	s.prose("", dim, "", dim, more)
	s.line(s.Paint(dim, fmt.Sprintf("--top %d or --html FILE shows all in full.", before+len(problems))))
}

func (s *screen) timeline(r *Report) {
	moments := r.Timeline
	if len(moments) == 0 {
		return
	}
	s.line("\n", s.Paint(bold, "Timeline"), s.Paint(dim, " (all times are UTC)"))
	if earlier := len(moments) - momentLines; earlier > 0 {
		s.line("  ", s.Paint(dim, fmt.Sprintf("%d earlier, which --html FILE shows", earlier)))
		moments = moments[earlier:]
	}
	width := 0
	for _, m := range moments {
		width = max(width, len(m.Text()))
	}
	for _, m := range moments {
		style := plain
		if incident.IsFatal(m.Kind) {
			style = sinks.SeverityStyle(patterns.Critical)
		}
		s.line(s.Paint(dim, fmt.Sprintf("  %*s  ", width, m.Text())), s.Paint(style, milestoneText(m.Kind)), " ",
			s.Paint(plain, detail(m)))
		for _, group := range m.Groups {
			if p := r.problemOf(group.Value); p != nil {
				s.prose(strings.Repeat(" ", width+6), dim, "set off ", plain, p.Title+timesText(group.Count))
			}
		}
	}
}

func (s *screen) footer(r *Report) {
	if len(r.Noise)+len(r.BlindSpots) > 0 {
		s.line()
	}
	if len(r.Noise) > 0 {
		kinds, entries := make([]incident.Count, len(r.Noise)), int64(0)
		for i, p := range r.Noise {
			kinds[i] = incident.Count{Value: cmp.Or(p.Slug, p.Title), Count: p.Count}
			entries += p.Count
		}
		s.prose("", dim, "Harmless: ", dim, text.Plural(entries, "entry", "entries")+" ("+countsText(kinds)+")")
	}
	for _, spot := range r.BlindSpots {
		s.prose("", sinks.SeverityStyle(patterns.Warning), "Blind spot: ", plain, spot)
	}
	inView := strings.Count(s.String(), "\n") <= screenLines && r.account.First != nil &&
		r.account.First == r.account.Worst
	if r.FirstStep != "" && !inView {
		s.line()
		s.prose("", green, "First: ", plain, r.FirstStep)
	}
}

// line writes parts that are painted already, or hold nothing from a log.
func (s *screen) line(parts ...string) {
	s.WriteString(strings.TrimRight(strings.Join(parts, ""), " ") + "\n")
}

// prose writes wrapped text after a label, unless there is none.
func (s *screen) prose(indent, labelStyle, label, style, text string) {
	if text == "" {
		return
	}
	lead := indent + s.Paint(labelStyle, label)
	for line := range strings.SplitSeq(s.Wrap(text, len(indent)+min(len(label), 16)), "\n") {
		s.line(lead, s.Paint(style, line))
		lead = ""
	}
}

// sparkline draws a series, at half its resolution if it is long.
func sparkline(series []int64) string {
	if len(series) < 2 {
		return ""
	}
	perBar := 1 + len(series)/(incident.MaxSteps/2+1)
	sums := make([]int64, (len(series)+perBar-1)/perBar)
	for step, n := range series {
		sums[step/perBar] += n
	}
	bars, peak := []rune("·▁▂▃▄▅▆▇█"), cmp.Or(slices.Max(sums), 1)
	line := []rune("  ")
	for _, n := range sums {
		line = append(line, bars[(n*8+peak-1)/peak])
	}
	return string(line)
}
