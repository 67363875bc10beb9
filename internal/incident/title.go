package incident

import (
	"cmp"
	"fmt"
	"strings"

	"sidenote/annotator"
	"sidenote/internal/text"
)

// maxTitle bounds a title that is taken from a message.
const maxTitle = 120

// TitleOf gives one line for people: the record's title, or else the error's own words.
func TitleOf(e *annotator.Event) string {
	if e.Confidence == annotator.High && e.Title != "" {
		return e.Title
	}
	words := strings.TrimSpace(e.Message)
	if first, rest, more := strings.Cut(words, "\n"); more && e.Milestone == annotator.Crash {
		words = cmp.Or(strings.TrimSpace(rest), first) // a panic's first line only says where
	}
	words, _, _ = strings.Cut(words, "\n")
	return cmp.Or(text.Clip(text.OneLine(words), maxTitle), e.Slug, "An error without a message")
}

// FixOf gives an event's first step, or else what can be said of an error that no record knows.
func FixOf(e *annotator.Event) string {
	switch {
	case e.Fix != "":
		return e.Fix
	case e.Slug != "":
		return "This error's record has no fix yet."
	case e.IsRefusal():
		return "The module's own code refused the call. If it is meant to, `--mute " + e.Group + "` hides this."
	case e.InModule:
		return "These are the module's own words, so look at its code. " +
			"`sidenote report --draft FILE` writes a record for your fix."
	default:
		return "No record knows this error (fingerprint " + e.Fingerprint + "). `sidenote report --format markdown` " +
			"gives a hand-over for a bug report, and `--draft FILE` a record to fill in."
	}
}

// PlaceOf says where an error happened: "database shop, in buy at src/lib.rs:41".
func PlaceOf(e *annotator.Event) string {
	database := text.ShortName(cmp.Or(e.DatabaseName, e.Database))
	owner, code := cmp.Or(text.Labelled("database ", database), text.Labelled("replica ", e.Replica)), ""
	// The node's own source line helps only with a crash, and that of a trap not at all.
	if e.Origin.Line > 0 && (e.InModule && !e.Trap || e.Milestone == annotator.Crash) {
		code = fmt.Sprintf("at %s:%d", e.Origin.File, e.Origin.Line)
	}
	return text.Join(", ", owner, text.Join(" ", text.Labelled("in ", e.Function), code))
}
