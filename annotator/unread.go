package annotator

import "cmp"

// minToJudge is how many lines must be unrecognised in a stream that has not ended, or was not read from its start.
const minToJudge = 50

// Unread says that a stream's lack of errors means nothing.
type Unread struct {
	// Path is empty for stdin.
	Path  string
	Cause string
	// Failed is set if some of it could not be read. Otherwise it was read, and nothing in it was SpacetimeDB's.
	Failed bool
}

func (u Unread) Error() string { return cmp.Or(u.Path, "stdin") + ": " + u.Cause }

// tellIfUnread passes on, once, that the stream is no text or no log of SpacetimeDB's.
func (s *Stream) tellIfUnread(ended bool) {
	options, framer := &s.in.pipeline.options, s.framer
	if options.OnUnread == nil || s.info.Kind == FromJournal || !ended && !options.Live {
		return
	}
	unread := Unread{Path: cmp.Or(framer.Path, s.info.Path), Cause: framer.Unread, Failed: framer.Unread != ""}
	if !unread.Failed {
		isWhole := s.info.Offset == 0 && (ended || s.info.Kind == FromFile)
		isEmpty := framer.Lines == 0 || s.info.Channel == Stderr && !framer.HasEntries
		if framer.Recognised || isEmpty || !isWhole && framer.Lines < minToJudge {
			return
		}
		unread.Cause = "sidenote recognises nothing in it as SpacetimeDB's: " +
			"no entry of a node or a module, no known error"
	}
	// This comes in its turn, so the workers have matched all that was handed over.
	s.in.steps <- func(*delivery) {
		if !s.toldUnread && (unread.Failed || !s.hasMatch.Load()) {
			s.toldUnread = true
			options.OnUnread(unread)
		}
	}
}
