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
	pattern    string
	otherFiles []string
}

// severity raises a panic in SpacetimeDB's node, which may take every database down.
func (m *message) severity(repo string) patterns.Severity {
	if m.Type == "panic" && repo == builtin.Repo && distanceFromNode(Subsystem(m.File)) == 0 {
		return patterns.Critical
	}
	return m.Severity
}

// merge makes one message of all findings with the same pattern. Its place is the file that is closest to the node.
// Shorter messages come first, so that they get the plainer slugs.
func merge(found []scan.Finding) []*message {
	distances := map[string]int{}
	for _, f := range found {
		if _, known := distances[f.File]; !known {
			distances[f.File] = distanceFromNode(Subsystem(f.File))
		}
	}
	found = slices.Clone(found)
	slices.SortStableFunc(found, func(a, b scan.Finding) int {
		return cmp.Or(distances[a.File]-distances[b.File], len(a.Names)-len(b.Names), cmp.Compare(a.File, b.File))
	})
	var messages []*message
	byPattern := map[string]*message{}
	for _, f := range found {
		pattern := patterns.PatternOf(f.Message)
		if m := byPattern[pattern]; m != nil {
			m.otherFiles = append(m.otherFiles, f.File)
			continue
		}
		byPattern[pattern] = &message{Finding: f, pattern: pattern}
		messages = append(messages, byPattern[pattern])
	}
	slices.SortFunc(messages, func(a, b *message) int {
		return cmp.Or(distances[a.File]-distances[b.File], len(a.pattern)-len(b.pattern),
			cmp.Compare(a.pattern, b.pattern))
	})
	return messages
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
			FilePath: m.File, LineNumber: m.Line, OtherFiles: filesExcept(m.otherFiles, m.File),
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
