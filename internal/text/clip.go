// Package text shortens, counts and escapes text for people to read.
package text

import (
	"slices"
	"strings"
)

const ellipsis = "…"

// Clip keeps the start of a text. The result is a copy of at most limit bytes, its ellipsis included.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return strings.Clone(text)
	}
	return strings.ToValidUTF8(text[:max(0, limit-len(ellipsis))], "") + ellipsis
}

// ClipMiddle also keeps the end, where an error's cause is, and puts mark
// between the two. The result is a copy of at most limit bytes, the mark included.
func ClipMiddle(text string, limit int, mark string) string {
	if len(text) <= limit {
		return strings.Clone(text)
	}
	half := max(0, limit-len(mark)) / 2
	return strings.ToValidUTF8(text[:half], "") + mark + strings.ToValidUTF8(text[len(text)-half:], "")
}

// OneLine turns every run of white space into one space.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Join is [strings.Join] without the empty parts.
func Join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

// Labelled puts a label before a value. It gives "" if the value is empty.
func Labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + value
}
