package sinks

import "sidenote/internal/text"

// Printable spells out the characters that could steer a terminal or reorder its text.
//
// Deprecated: [Pretty] and [Terminal] do this for all that they are given.
func Printable(s string) string { return text.Printable(s) }

// AppendEscapingControls appends JSON with DEL and the C1 controls escaped.
//
// Deprecated: [JSON] does this for every event.
func AppendEscapingControls(dst, line []byte) []byte { return text.AppendPrintableJSON(dst, line) }
