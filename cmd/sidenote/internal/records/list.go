// Package records searches and prints the catalog's records, for the commands explain and catalog.
package records

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"sidenote/annotator"
	"sidenote/cmd/sidenote/internal/ask"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// A Filter selects records. A field that is not set selects all.
type Filter struct {
	Subsystem, Advice string
	Severity          patterns.Severity
	// Words must all occur in a record's slug, fault, title, message or advice, in any letter case.
	Words []string
}

// Apply keeps the records that fit. It fails if none of them has the filter's subsystem.
func (f Filter) Apply(records []*patterns.Record) ([]*patterns.Record, error) {
	var subsystems []string
	for _, r := range records {
		if r.Subsystem != "" && !slices.Contains(subsystems, r.Subsystem) {
			subsystems = append(subsystems, r.Subsystem)
		}
	}
	if f.Subsystem != "" && !slices.Contains(subsystems, strings.ToLower(f.Subsystem)) {
		return nil, fmt.Errorf("no subsystem %q: there are %s", f.Subsystem, strings.Join(subsystems, ", "))
	}
	return slices.DeleteFunc(records, func(r *patterns.Record) bool { return !f.fits(r) }), nil
}

func (f Filter) fits(r *patterns.Record) bool {
	parts := []string{r.Slug, r.Fault, r.Title, r.ErrorMessage, r.MessagePattern, r.Documentation}
	parts = append(parts, r.Solutions...)
	all := strings.ToLower(strings.Join(parts, "\n"))
	isMissing := func(word string) bool { return !strings.Contains(all, strings.ToLower(word)) }
	return (f.Subsystem == "" || strings.ToLower(f.Subsystem) == r.Subsystem) &&
		(f.Advice == "" || f.Advice == r.Advice) &&
		(f.Severity == 0 || f.Severity == r.Severity) &&
		!slices.ContainsFunc(f.Words, isMissing)
}

// List prints a line for each record. For a person it starts with the title, and for a script with the slug.
func List(w io.Writer, records []*patterns.Record, forPerson bool) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, r := range records {
		first, last := r.Slug, titleOf(r)
		if forPerson {
			first, last = last, first
		}
		row := fmt.Sprintf("%s\t%s\t%s\n", first, r.Severity, last)
		_, _ = io.WriteString(table, text.Printable(row)) // the table holds its rows until Flush
	}
	return table.Flush()
}

// titleOf falls back on the message, since a user's record needs no title.
func titleOf(r *patterns.Record) string {
	return text.Clip(text.OneLine(cmp.Or(r.Title, messageOf(r))), 100)
}

// Export gives the records as they are written in errlookup's JSON, with further fields that say how each was found.
func Export(catalog *patterns.Catalog, answers []ask.Answer) (lines []any) {
	ids := ask.IDs(catalog.Records())
	for i := range answers {
		answer := &answers[i]
		line := struct {
			*patterns.Record
			Captures    annotator.Captures `json:"captures,omitempty"`
			Approximate bool               `json:"approximate,omitempty"`
			Seen        int                `json:"seen,omitempty"`
			Event       *annotator.Event   `json:"event,omitempty"`
		}{Approximate: answer.Approximate, Captures: answer.Event.Captures, Seen: answer.Seen}
		if answer.Record != nil {
			whole := *answer.Record
			whole.ID, whole.SchemaVersion = cmp.Or(ids[answer.Record], whole.DistinctID()), patterns.SchemaVersion
			whole.Solutions = append([]string{}, answer.Steps()...) // empty, never null
			line.Record = &whole
		}
		if answer.Seen > 0 {
			line.Event = &answer.Event
		}
		lines = append(lines, &line)
	}
	return lines
}
