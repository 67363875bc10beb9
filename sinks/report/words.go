package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"sidenote/annotator"
	"sidenote/internal/text"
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
			disk = fmt.Sprintf("%s free of %s at %s", text.Bytes(n.Disk.Free), text.Bytes(n.Disk.Total), n.DataDir)
			if n.Disk.OutOfInodes {
				disk += ", and no inode is left"
			}
		}
	}
	const named = 3
	read := text.Plural(r.Lines, "line", "lines")
	if len(r.Sources) > 0 {
		read += " of " + strings.Join(r.Sources[:min(len(r.Sources), named)], ", ")
	}
	if len(r.Sources) > named {
		read += fmt.Sprintf(" and %d more", len(r.Sources)-named)
	}
	if r.Duplicates > 0 {
		read += fmt.Sprintf("; %s counted once", text.Plural(r.Duplicates, "repeated entry", "repeated entries"))
	}
	stderr := map[Coverage]string{Read: "among the sources", NotRead: "not among the sources, so a crash would not show",
		Uncertain: "perhaps not among the sources, so a crash might not show"}[r.Stderr]
	return present(fact{"node", node}, fact{"disk", disk}, fact{"read", read}, fact{"only", strings.Join(r.Filters, " ")}, fact{"stderr", stderr})
}

// factsOf says whom and what a problem concerns.
func factsOf(p *Problem) []fact {
	facts := []fact{{"hosts", countsText(p.Hosts)}, {"databases", countsText(p.Databases)}, {"reducers", countsText(p.Reducers)}}
	for _, name := range slices.Sorted(maps.Keys(p.Values)) {
		facts = append(facts, fact{"{" + name + "}", countsText(p.Values[name])})
	}
	return present(append(facts, fact{"also logged as", countsText(p.Echoes)})...)
}

func headline(p *Problem) string {
	switch {
	case p.Milestone != "":
		return fmt.Sprintf("%s (a %s, and the node has been up since)", p.Name(), milestoneText(p.Milestone))
	case p.Publish != nil:
		return fmt.Sprintf("%s (%s, right after a publish)", p.Name(), p.Severity)
	default:
		return fmt.Sprintf("%s (%s)", p.Name(), p.Severity)
	}
}

// badge is a problem's severity, or the worse thing that it did.
func badge(p *Problem) string { return cmp.Or(milestoneText(p.Milestone), p.Severity.String()) }

func spanText(p *Problem) string {
	first, last := p.First.Text(), p.Last.Text()
	if first == last {
		return first
	}
	day := p.First.At().Format(time.DateOnly) + " "
	return "first " + first + ", last " + strings.Replace(last, day, "", 1)
}

// noFix stands where a problem has no steps.
func noFix(p *Problem) string {
	if p.Slug == "" {
		return "No record knows this error (fingerprint " + p.Fingerprint + "). `--draft FILE` writes one for you to fill in."
	}
	return "Its record has no fix yet."
}

func publishText(p *Publish) string {
	return "Set off by the publish of " + cmp.Or(text.ShortName(p.Database), "a database") + " at " + p.When.Text()
}

// detail is what follows a moment's kind.
func detail(m *Moment) string {
	parts := []string{cmp.Or(m.Problem, text.ShortName(m.Database))}
	if m.Host != "" {
		parts = append(parts, "on "+m.Host)
	}
	if m.Count > 1 {
		parts = append(parts, fmt.Sprintf("(%d times, last: %s)", m.Count, m.Last.Text()))
	}
	if m.Abrupt {
		parts = append(parts, "(the end of the run before it is not in these logs)")
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}

func position(e Example) string {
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
		part := text.Clip(strings.ReplaceAll(text.ShortName(c.Value), "\n", " "), 60)
		if c.Count > 1 {
			part += " ×" + text.Number(c.Count)
		}
		parts = append(parts, part)
	}
	if len(counts) > shown {
		parts = append(parts, "and more")
	}
	return strings.Join(parts, ", ")
}

func stepText(a Axis) string {
	switch s := a.Seconds; {
	case s >= 86400:
		return text.Plural(s/86400, "day", "days")
	case s >= 3600:
		return text.Plural(s/3600, "hour", "hours")
	case s >= 60:
		return text.Plural(s/60, "minute", "minutes")
	default:
		return text.Plural(s, "second", "seconds")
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
