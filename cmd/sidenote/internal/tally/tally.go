// Package tally counts events by severity, for the summary of a replay and for --fail-on.
package tally

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sidenote/annotator"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// A Tally is a sink that only counts.
type Tally struct {
	bySeverity [patterns.Critical + 1]int64
	unknown    int64
}

// Write implements [annotator.Sink].
func (t *Tally) Write(_ context.Context, events []annotator.Event) error {
	for i := range events {
		e := &events[i]
		t.bySeverity[e.Severity]++
		if e.Severity != 0 && e.Slug == "" {
			t.unknown++
		}
	}
	return nil
}

// Flush implements [annotator.Sink].
func (*Tally) Flush(context.Context) error { return nil }

// Summary says in one line what was found in so many lines. If some input was unread, it gives no all-clear.
func (t *Tally) Summary(lines int64, someUnread bool) string {
	var parts []string
	for severity := patterns.Critical; severity >= patterns.Info; severity-- {
		if n := t.bySeverity[severity]; n > 0 {
			parts = append(parts, text.Number(n)+" "+severity.String())
		}
	}
	found := strings.Join(parts, ", ")
	switch {
	case len(parts) == 0 && someUnread:
		found = "no verdict, since not all of the input was understood"
	case len(parts) == 0:
		found = "nothing to report"
	case t.unknown > 0:
		found += " (" + text.Number(t.unknown) + " unknown)"
	}
	return fmt.Sprintf("%s read: %s", text.Count(lines, "line"), found)
}

// Reached reports whether an event was this severe or worse. None reaches the zero severity.
func (t *Tally) Reached(severity patterns.Severity) bool {
	return severity != 0 && slices.Max(t.bySeverity[severity:]) > 0
}
