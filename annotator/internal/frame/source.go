package frame

import (
	"strings"

	"sidenote/annotator/internal/dialect"
)

// maxSource bounds the total length of a source's names.
const maxSource = 512

// A source collects the names that a prefix or a record has for where its line came from.
type source struct{ lane, writer []byte }

// reset starts from the transport that the line is already in, if any.
func (s *source) reset(l *line) {
	s.lane, s.writer = append(append(s.lane[:0], l.lane...), 0), append(s.writer[:0], l.Writer...)
}

func (s *source) addName(name string) {
	if len(s.lane)+len(name) > maxSource {
		return
	}
	s.lane = append(append(s.lane, name...), ' ')
	switch name {
	case "stdout", "stderr", "STDOUT", "STDERR", "out", "OUT":
		return
	}
	if len(s.writer) > 0 {
		s.writer = append(s.writer, ' ')
	}
	name, _, _ = strings.Cut(name, "[") // a program is the same across restarts
	s.writer = append(s.writer, name...)
}

func (s *source) giveTo(l *line) { l.lane, l.Writer = dialect.View(s.lane), dialect.View(s.writer) }
