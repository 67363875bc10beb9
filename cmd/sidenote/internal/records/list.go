// Package records searches and prints the catalog's records, for the commands explain and catalog.
package records

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"sidenote/internal/text"
	"sidenote/patterns"
)

// A Filter selects records. A field that is not set selects all.
type Filter struct {
	Subsystem, Advice string
	Severity          patterns.Severity
	// Words must all occur in a record's slug, message or advice, in any letter case.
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
	parts := append([]string{r.Slug, r.ErrorMessage, r.MessagePattern, r.Documentation}, r.Solutions...)
	all := strings.ToLower(strings.Join(parts, "\n"))
	isMissing := func(word string) bool { return !strings.Contains(all, strings.ToLower(word)) }
	return (f.Subsystem == "" || strings.ToLower(f.Subsystem) == r.Subsystem) &&
		(f.Advice == "" || f.Advice == r.Advice) &&
		(f.Severity == 0 || f.Severity == r.Severity) &&
		!slices.ContainsFunc(f.Words, isMissing)
}

// List prints a line for each record.
func List(w io.Writer, records []*patterns.Record) error {
	var rows strings.Builder
	for _, r := range records {
		message := text.Clip(text.OneLine(cmp.Or(r.ErrorMessage, r.MessagePattern)), 100)
		fmt.Fprintf(&rows, "%s\t%s\t%s\n", r.Slug, r.Severity, message)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, text.Printable(rows.String())); err != nil {
		return err
	}
	return table.Flush()
}

// Export prints the records as JSON lines, in errlookup's format.
func Export(w io.Writer, records []*patterns.Record) error {
	out := bufio.NewWriter(w)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for _, record := range records {
		whole := *record
		whole.ID, whole.SchemaVersion = cmp.Or(whole.ID, whole.DeriveID()), patterns.SchemaVersion
		whole.Solutions = append([]string{}, whole.Solutions...) // empty, never null
		if err := encoder.Encode(&whole); err != nil {
			return err
		}
	}
	return out.Flush()
}
