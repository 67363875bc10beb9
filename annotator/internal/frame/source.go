package frame

import (
	"strings"

	"sidenote/annotator/internal/dialect"
)

// maxSource bounds the total length of a source's names.
const maxSource = 512

// A source collects the names in a prefix or a record that say where a line came from.
type source struct{ substream, writer []byte }

// reset starts from the transport that the line is already in, if any.
func (s *source) reset(l *line) {
	s.substream, s.writer = append(append(s.substream[:0], l.substream...), 0), append(s.writer[:0], l.Writer...)
}

func (s *source) addName(name string) {
	if len(s.substream)+len(name) > maxSource {
		return
	}
	s.substream = append(append(s.substream, name...), ' ')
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

func (s *source) giveTo(l *line) {
	l.substream, l.Writer = dialect.View(s.substream), dialect.View(s.writer)
}
