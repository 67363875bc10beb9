package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/incident"
	"sidenote/internal/text"
)

// A Handover is what [Report.WriteMarkdown] adds to a report, for a reader who cannot see the machine.
type Handover struct {
	// Version is sidenote's, and System what it runs on.
	Version, System string
	// Problems are given in full, and the others in a line each.
	Problems []*incident.Problem
	// Surroundings has the entries around their examples.
	Surroundings *Surroundings
	// Redact is applied to all text, since paths and findings have not been through a pipeline.
	Redact func(string) string
}

// WriteMarkdown writes the report for a colleague or a bug report.
func (r *Report) WriteMarkdown(w io.Writer, h Handover) error {
	d := &document{redact: h.Redact}
	d.heading(1, "sidenote report")
	d.paragraph("Summary", r.Summary)
	d.paragraph("First", r.FirstStep)
	d.facts(append([]fact{
		{"made", r.madeText()}, {"sidenote", h.Version}, {"SpacetimeDB", cmp.Or(r.nodeVersion(), "version unknown")},
		{"sidenote ran on", h.System},
	}, r.facts()...))

	var others []string
	for i, p := range r.Problems {
		if slices.Contains(h.Problems, p) {
			d.heading(2, fmt.Sprintf("%d. %s", i+1, named(p)))
			d.problem(p, h.Surroundings)
		} else {
			others = append(others, headline(p)+": "+occurrences(p))
		}
	}
	d.list("Further problems", others)
	d.list("Findings in the node's files and process", linesOf(r.Findings, findingText))
	d.list("Latest starts, stops, publishes and crashes", linesOf(r.Timeline[max(0, len(r.Timeline)-momentLines):],
		func(m *incident.Moment) string { return m.Text() + " " + milestoneText(m.Kind) + " " + detail(m) }))
	d.list("Blind spots", r.BlindSpots)
	d.WriteString("\n---\n\nSecrets of known shapes are redacted. Names, paths and players' text are not: " +
		"read this before you share it. All times are UTC. The built-in advice is model-written.\n")
	_, err := io.WriteString(w, strings.TrimLeft(d.String(), "\n"))
	return err
}

func (d *document) problem(p *incident.Problem, around *Surroundings) {
	facts := []fact{{"severity", badge(p)}, {"where", p.Place}, {"when", occurrences(p)}}
	if p.Publish != nil {
		facts = append(facts, fact{"publish", publishText(p.Publish)})
	}
	for _, t := range talliesOf(p) {
		facts = append(facts, fact{t.Label, countsText(t.Counts)})
	}
	d.facts(facts)
	for _, f := range adviceOf(p) {
		d.paragraph(strings.ToUpper(f.Label[:1])+f.Label[1:], f.Text)
	}
	if isOnlyFinding(p) {
		return
	}
	d.paragraph("Latest entry", position(p.Example))
	if entries := around.passages[p]; entries != nil {
		d.block(strings.Join(entries, "\n"))
		return
	}
	d.block(p.Example.Message)
	d.paragraph("No lines around it", whyAlone(p.Example.Source))
}

func whyAlone(source annotator.Place) string {
	switch source.Kind {
	case annotator.FromStdin:
		return "It came through a pipe, which cannot be read twice. Save the log to a file, and name that."
	case annotator.FromSidenote:
		return "It is an event of sidenote's own."
	default:
		return "Its log could not be read again: it is a pipe, has changed, or was not among the sources."
	}
}

func occurrences(p *incident.Problem) string {
	if isOnlyFinding(p) {
		return stateText(p)
	}
	return text.Join("; ", stateText(p), text.Times(p.Count)+", "+spanText(p))
}

func findingText(f check.Finding) string {
	about := f.Severity.String() + text.Labelled(", database ", f.Label()) + text.Labelled(", at ", f.Path)
	return fmt.Sprintf("%s [%s] (%s): %s", f.Title, f.Slug, about, f.Detail)
}

func linesOf[T any](items []T, line func(T) string) (lines []string) {
	for _, item := range items {
		lines = append(lines, line(item))
	}
	return lines
}
