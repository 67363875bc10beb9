package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"sidenote/annotator"
)

// A fact is a labelled line, the same on a terminal and on the page.
type fact struct{ Label, Text string }

func present(facts ...fact) []fact {
	return slices.DeleteFunc(facts, func(f fact) bool { return f.Text == "" })
}

// facts say what the report rests on.
func (r *Report) facts() []fact {
	var node, disk string
	if n := r.Node; n != nil {
		node, disk = fmt.Sprintf("%s (%s)", n.State, n.Evidence), "free space unknown at "+n.DataDir
		if n.Disk != nil {
			disk = fmt.Sprintf("%s free of %s at %s", bytesText(n.Disk.Free), bytesText(n.Disk.Total), n.DataDir)
			if n.Disk.OutOfInodes {
				disk += ", and no inode is left"
			}
		}
	}
	const named = 3
	read := plural(r.Lines, "line", "lines")
	if len(r.Sources) > 0 {
		read += " of " + strings.Join(r.Sources[:min(len(r.Sources), named)], ", ")
	}
	if len(r.Sources) > named {
		read += fmt.Sprintf(" and %d more", len(r.Sources)-named)
	}
	if r.Duplicates > 0 {
		read += fmt.Sprintf("; %s counted once", plural(r.Duplicates, "repeated entry", "repeated entries"))
	}
	stderr := map[Coverage]string{Read: "among the sources", NotRead: "not among the sources, so a crash would not show",
		Uncertain: "perhaps not among the sources, so a crash might not show"}[r.Stderr]
	return present(fact{"node", node}, fact{"disk", disk}, fact{"read", read}, fact{"only", strings.Join(r.Filters, " ")}, fact{"stderr", stderr})
}

// facts say whom and what a problem concerns.
func (p *Problem) facts() []fact {
	facts := []fact{{"hosts", countsText(p.Hosts)}, {"databases", countsText(p.Databases)}, {"reducers", countsText(p.Reducers)}}
	for _, name := range slices.Sorted(maps.Keys(p.Values)) {
		facts = append(facts, fact{"{" + name + "}", countsText(p.Values[name])})
	}
	return present(append(facts, fact{"also logged as", countsText(p.Echoes)})...)
}

func (p *Problem) title() string { return titleOf(p.Slug, p.Template) }

// titleOf is what a problem goes by: its slug, or the start of its template.
func titleOf(slug, template string) string {
	if slug != "" {
		return slug
	}
	return "unknown “" + strings.Join(strings.Fields(clip(template, 100)), " ") + "”"
}

func (p *Problem) headline() string {
	switch {
	case p.Milestone != "":
		return fmt.Sprintf("%s (a %s, and the node has been up since)", p.title(), milestoneText(p.Milestone))
	case p.Publish != nil:
		return fmt.Sprintf("%s (%s, right after a publish)", p.title(), p.Severity)
	default:
		return fmt.Sprintf("%s (%s)", p.title(), p.Severity)
	}
}

// badge is a problem's severity, or the worse thing that it did.
func (p *Problem) badge() string { return cmp.Or(milestoneText(p.Milestone), p.Severity.String()) }

func (p *Problem) spanText() string {
	first, last := p.First.text(), p.Last.text()
	if first == last {
		return first
	}
	day := p.First.at().Format(time.DateOnly) + " "
	return "first " + first + ", last " + strings.Replace(last, day, "", 1)
}

// noFix stands where a problem has no steps.
func (p *Problem) noFix() string {
	if p.Slug == "" {
		return "No record knows this error (fingerprint " + p.Fingerprint + "). `--draft FILE` writes one for you to fill in."
	}
	return "Its record has no fix yet."
}

func (p *Publish) text() string {
	return "Set off by the publish of " + cmp.Or(shortName(p.Database), "a database") + " at " + p.When.text()
}

// text never passes the time before an entry off as its own.
func (w When) text() string {
	switch {
	case !w.Time.IsZero():
		return w.Time.Format(time.DateTime)
	case !w.After.IsZero():
		return "after " + w.After.Format(time.DateTime)
	default:
		return "time unknown"
	}
}

// detail is what follows a moment's kind.
func (m *Moment) detail() string {
	parts := []string{cmp.Or(m.Problem, shortName(m.Database))}
	if m.Host != "" {
		parts = append(parts, "on "+m.Host)
	}
	if m.Count > 1 {
		parts = append(parts, fmt.Sprintf("(%d times, last: %s)", m.Count, m.Last.text()))
	}
	if m.Abrupt {
		parts = append(parts, "(the end of the run before it is not in these logs)")
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}

func (e Example) position() string {
	s := e.Source
	position := fmt.Sprintf("%s, byte %d", cmp.Or(s.Path, "stdin"), s.Offset)
	if s.Kind != annotator.FromFile && s.Kind != annotator.FromStdin {
		position = strings.TrimSpace(string(s.Kind) + " " + s.Unit)
		if s.Cursor != "" {
			position += ", cursor " + s.Cursor
		}
	}
	if e.Origin.Line > 0 {
		position += fmt.Sprintf(", from %s:%d", e.Origin.File, e.Origin.Line)
	}
	return position
}

func milestoneText(m annotator.Milestone) string { return strings.ReplaceAll(string(m), "-", " ") }

func countsText(counts []Count) string {
	const shown = 4
	var parts []string
	for _, c := range counts[:min(len(counts), shown)] {
		part := clip(strings.ReplaceAll(shortName(c.Value), "\n", " "), 60)
		if c.Count > 1 {
			part += " ×" + number(c.Count)
		}
		parts = append(parts, part)
	}
	if len(counts) > shown {
		parts = append(parts, "and more")
	}
	return strings.Join(parts, ", ")
}

// shortName cuts an identity to a start that --database takes.
func shortName(name string) string {
	if len(name) == 64 && strings.Trim(name, "0123456789abcdef") == "" {
		return name[:16]
	}
	return name
}

func plural(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return number(n) + " " + many
}

func times(n int64) string {
	if n == 1 {
		return "once"
	}
	return number(n) + " times"
}

func number(n int64) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}

func bytesText(n uint64) string {
	size, units := float64(n)/1024, "KMGTPE"
	for size >= 1024 {
		size, units = size/1024, units[1:]
	}
	return fmt.Sprintf("%.1f %ciB", size, units[0])
}

func (a Axis) stepText() string {
	switch s := a.Seconds; {
	case s >= 86400:
		return plural(s/86400, "day", "days")
	case s >= 3600:
		return plural(s/3600, "hour", "hours")
	case s >= 60:
		return plural(s/60, "minute", "minutes")
	default:
		return plural(s, "second", "seconds")
	}
}

func entriesIn(problems []*Problem) (n int64) {
	for _, p := range problems {
		n += p.Count
	}
	return n
}

// opensPublish reports whether a problem is the first under its publish.
func (r *Report) opensPublish(i int) bool {
	publish := r.Problems[i].Publish
	return publish != nil && (i == 0 || r.Problems[i-1].Publish == nil || *r.Problems[i-1].Publish != *publish)
}
