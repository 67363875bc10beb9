package main

import (
	"context"
	"fmt"
	"strings"

	"sidenote/annotator"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// A tally is a sink that counts events, for the summary and for --fail-on.
type tally struct {
	bySeverity [patterns.Critical + 1]int64
	unknown    int64
}

func (t *tally) Write(_ context.Context, events []annotator.Event) error {
	for i := range events {
		e := &events[i]
		if t.bySeverity[e.Severity]++; e.Severity != 0 && e.Slug == "" {
			t.unknown++
		}
	}
	return nil
}

func (*tally) Flush(context.Context) error { return nil }

func (t *tally) summary(lines int64) string {
	var parts []string
	for severity := patterns.Critical; severity >= patterns.Info; severity-- {
		if n := t.bySeverity[severity]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, severity))
		}
	}
	found := strings.Join(parts, ", ")
	if len(parts) == 0 {
		found = "nothing to report"
	} else if t.unknown > 0 {
		found += fmt.Sprintf(" (%d unknown)", t.unknown)
	}
	return fmt.Sprintf("%s read: %s", text.Count(lines, "line"), found)
}

func (t *tally) verdict(failOn patterns.Severity) error {
	for severity := failOn; failOn != 0 && severity <= patterns.Critical; severity++ {
		if t.bySeverity[severity] > 0 {
			return exitFailOn
		}
	}
	return nil
}
