// Package catalog turns findings into records, and merges those of a
// SpacetimeDB release into the built-in catalog's facts.
package catalog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"sidenote/cmd/sidenote-extract/internal/scan"
	"sidenote/patterns"
	"sidenote/patterns/builtin"
)

// A message is all findings of one pattern.
type message struct {
	scan.Finding
	pattern, subsystem string
	files              []string // of all the findings
}

// distance is 0 for a message of the node, and grows with its subsystem's distance from the node.
func (m *message) distance() int {
	outside := []string{"module-rust", "module-typescript", "module-csharp", "module-cpp", "cli", "sdk"}
	return 1 + slices.Index(outside, m.subsystem)
}

// severity raises a panic in SpacetimeDB's node, which may take every database down.
func (m *message) severity(repo string) patterns.Severity {
	if m.Type == "panic" && repo == builtin.Repo && m.distance() == 0 {
		return patterns.Critical
	}
	return m.Severity
}

// merge makes one message of all findings with the same pattern. Its place is the file that is closest to the node.
// Shorter messages come first, so that they get the plainer slugs.
func merge(found []scan.Finding) (messages []*message) {
	for _, f := range found {
		messages = append(messages, &message{f, patterns.PatternOf(f.Message), Subsystem(f.File), nil})
	}
	slices.SortStableFunc(messages, func(a, b *message) int {
		return cmp.Or(a.distance()-b.distance(), len(a.pattern)-len(b.pattern), cmp.Compare(a.pattern, b.pattern),
			len(a.Names)-len(b.Names), cmp.Compare(a.File, b.File))
	})
	first := map[string]*message{}
	for _, m := range messages {
		first[m.pattern] = cmp.Or(first[m.pattern], m)
		first[m.pattern].files = append(first[m.pattern].files, m.File)
	}
	return slices.DeleteFunc(messages, func(m *message) bool { return m != first[m.pattern] })
}

// filesExcept sorts files, without repeats and without main.
func filesExcept(files []string, main string) []string {
	distinct := slices.Compact(slices.Sorted(slices.Values(files)))
	return slices.DeleteFunc(distinct, func(file string) bool { return file == main })
}

// Records makes one record of each distinct pattern, in the order of the source.
func Records(repo string, found []scan.Finding) []patterns.Record {
	var records []patterns.Record
	taken := slugs{}
	for _, m := range merge(found) {
		record := patterns.Record{
			Repo: repo, Slug: taken.claim(m.Message, ""),
			ErrorMessage: m.Message, MessagePattern: m.pattern, CaptureNames: m.Names,
			ErrorType: m.Type, ErrorClass: m.Class, Severity: m.severity(repo),
			FilePath: m.File, LineNumber: m.Line, OtherFiles: filesExcept(m.files, m.File),
			Solutions: []string{}, SchemaVersion: patterns.SchemaVersion,
		}
		record.ID = record.DeriveID()
		records = append(records, record)
	}
	slices.SortStableFunc(records, func(a, b patterns.Record) int {
		return cmp.Or(cmp.Compare(a.FilePath, b.FilePath), cmp.Compare(a.LineNumber, b.LineNumber))
	})
	return records
}

// JSONLines gives records, facts or releases as JSON lines.
func JSONLines[T patterns.Record | builtin.Fact | builtin.Release](values []T) []byte {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, value := range values {
		_ = encoder.Encode(value) // plain data cannot fail
	}
	return lines.Bytes()
}
