package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/incident"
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
		node = fmt.Sprintf("%s (%s)", strings.ReplaceAll(string(n.State), "-", " "), n.Evidence) +
			text.Labelled(", version ", n.Version)
		disk = "free space unknown at " + n.DataDir
		if n.Disk != nil {
			disk = fmt.Sprintf("%s free of %s at %s", text.Bytes(n.Disk.Free), text.Bytes(n.Disk.Total), n.DataDir)
			if n.Disk.OutOfInodes {
				disk += ", and no inode is left"
			}
		}
	}
	sources, more := text.FirstOf(r.Sources, 3)
	read := text.Join(" ", text.Count(r.Lines, "line"), text.Labelled("of ", strings.Join(sources, ", ")), more)
	if r.Duplicates > 0 {
		read += fmt.Sprintf("; %s counted once", text.Plural(r.Duplicates, "repeated entry", "repeated entries"))
	}
	crashes := "not checked"
	if r.Stderr == Read {
		crashes = "checked"
	}
	return present(fact{"node", node}, fact{"databases", r.databasesText()}, fact{"disk", disk},
		fact{"read", read}, fact{"only", strings.Join(r.Filters, " ")}, fact{"crashes", crashes})
}

// databasesText lists the databases, beginning with any that do not open.
func (r *Report) databasesText() string {
	var sound, others []string
	for _, d := range r.Databases {
		if d.State == check.DatabaseOpens {
			sound = append(sound, databaseText(d))
		} else {
			others = append(others, databaseText(d))
		}
	}
	shown, more := text.FirstOf(append(others, sound...), 8)
	return text.Join(", ", append(shown, more)...)
}

func (r *Report) madeText() string { return r.Time.Format("2006-01-02 15:04 UTC") }

// nodeVersion gives the node's version, or else the versions that the logs name, or "".
func (r *Report) nodeVersion() string {
	if r.Node != nil && r.Node.Version != "" {
		return r.Node.Version
	}
	return text.Clip(strings.Join(r.Versions, ", "), 60)
}

// A tally counts the values of one field, such as the host, in a problem's entries.
type tally struct {
	Label  string
	Counts incident.Tally
}

// talliesOf gives a problem's tallies, without the empty ones and the values that its example shows anyway.
func talliesOf(p *incident.Problem) []tally {
	tallies := []tally{{"hosts", p.Hosts}, {"databases", p.Databases}, {"reducers", p.Reducers}}
	for _, name := range slices.Sorted(maps.Keys(p.Values)) {
		values := p.Values[name]
		if len(values) > 1 || !strings.Contains(p.Example.Message, strings.TrimSuffix(values[0].Value, "…")) {
			words := strings.ReplaceAll(strings.TrimLeft(name, "_0123456789"), "_", " ")
			tallies = append(tallies, tally{cmp.Or(words, "value"), values})
		}
	}
	tallies = append(tallies, tally{"also logged as", p.Echoes})
	return slices.DeleteFunc(tallies, func(t tally) bool { return len(t.Counts) == 0 })
}

// adviceOf says why a problem came and, unless it is over, what to do. It leaves out the commands of a repair,
// since redaction could change a path in them.
func adviceOf(p *incident.Problem) []fact {
	facts := []fact{{"path", p.Path}, {"the node shows", evidenceOf(p)}, {"cause", p.Cause}}
	if p.State != incident.Over {
		facts = append(facts, fact{"fix", p.FirstStep})
		for _, step := range p.Steps[min(len(p.Steps), 1):] {
			facts = append(facts, fact{"then", step})
		}
		if p.Commands != nil {
			facts = append(facts, fact{"repair", text.WithDataDir("`sidenote check` prints the commands.", p.DataDir)})
		}
		facts = append(facts, fact{"upgrade", p.Upgrade})
	}
	return present(append(facts, fact{"note", strings.Join(p.Notes, " ")})...)
}

func evidenceOf(p *incident.Problem) string { return cmp.Or(p.Evidence, &annotator.Evidence{}).Detail }

// problemOf gives a group's problem, or nil if it is not listed.
func (r *Report) problemOf(group string) *incident.Problem {
	if i := slices.IndexFunc(r.Problems, func(p *incident.Problem) bool { return p.Group == group }); i >= 0 {
		return r.Problems[i]
	}
	return nil
}

// spans splits advice at its backticks, so every second piece is code. With an odd backtick, all is prose.
func spans(advice string) []string {
	if strings.Count(advice, "`")%2 == 1 {
		return []string{advice}
	}
	return strings.Split(advice, "`")
}

// named is a problem's title, with its slug for those who search or script.
func named(p *incident.Problem) string {
	title := strings.TrimRight(p.Title, ".")
	if p.Slug == "" {
		return "“" + title + "”"
	}
	return title + " [" + p.Slug + "]"
}

// headline is [named] with the problem's severity and place.
func headline(p *incident.Problem) string {
	details := text.Join(", ", badge(p), p.Place)
	if p.Publish != nil {
		details += ", right after a publish"
	}
	return named(p) + " (" + details + ")"
}

// stateText says whether a problem is over, and since when. It is "" if that is not known.
func stateText(p *incident.Problem) string {
	switch {
	case p.State == incident.Ongoing:
		return "ongoing"
	case !p.LogGoesOn.IsZero():
		layout := "15:04"
		if p.Last.At().Format(time.DateOnly) != p.LogGoesOn.Format(time.DateOnly) {
			layout = time.DateOnly + " " + layout
		}
		last, end := p.Last.At().Format(layout), p.LogGoesOn.Format(layout)
		return "Last seen " + last + "; the log goes on to " + end + " without it"
	case p.State != incident.Over:
		return ""
	case p.Since.Time.IsZero():
		return "over"
	default:
		return "over since " + p.Since.Text()
	}
}

// badge is "crash" or "failed start" if the problem caused that, and otherwise its severity.
func badge(p *incident.Problem) string {
	return cmp.Or(milestoneText(p.Milestone), p.Severity.String())
}

func spanText(p *incident.Problem) string {
	first, last := p.First.Text(), p.Last.Text()
	if first == last {
		return first
	}
	day := p.First.At().Format(time.DateOnly) + " "
	return "first " + first + ", last " + strings.Replace(last, day, "", 1)
}

func publishText(p *incident.Publish) string {
	return "Set off by the publish of " + cmp.Or(text.ShortName(p.Database), "a database") + " at " + p.Text()
}

// detail is what follows a moment's kind.
func detail(m *incident.Moment) string {
	words := cmp.Or(m.Title, text.ShortName(m.Database)) + text.Labelled(" on ", m.Host)
	if m.Count > 1 {
		words += fmt.Sprintf(" (%d times, last: %s)", m.Count, m.Last.Text())
	}
	if m.Abrupt {
		words += " (the end of the run before it is not in these logs)"
	}
	return strings.TrimSpace(words)
}

func position(e incident.Example) string {
	s := e.Source
	position := fmt.Sprintf("%s, byte %d", cmp.Or(s.Path, "stdin"), s.Offset)
	if s.Kind != annotator.FromFile && s.Kind != annotator.FromStdin {
		position = strings.TrimSpace(string(s.Kind)+" "+s.Unit) + text.Labelled(", cursor ", s.Cursor)
	}
	if e.Origin.Line > 0 {
		position += fmt.Sprintf(", from %s:%d", e.Origin.File, e.Origin.Line)
	}
	return position
}

func milestoneText(m annotator.Milestone) string { return strings.ReplaceAll(string(m), "-", " ") }

// timesText follows what was counted, and is "" for once.
func timesText(count int64) string {
	if count == 1 {
		return ""
	}
	return " ×" + text.Number(count)
}

func countsText(counts []incident.Count) string {
	const shown = 4
	parts := linesOf(counts[:min(len(counts), shown)], func(c incident.Count) string {
		return text.Clip(text.OneLine(text.ShortName(c.Value)), 60) + timesText(c.Count)
	})
	if len(counts) > shown {
		parts = append(parts, "and more")
	}
	return strings.Join(parts, ", ")
}
