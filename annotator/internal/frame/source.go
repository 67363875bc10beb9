package frame

import (
	"strings"

	"sidenote/annotator/internal/dialect"
)

const (
	// maxSource bounds the names of one line's source, together.
	maxSource = 512
	// maxName bounds the name of a field or a column that has a meaning.
	maxName = 32
)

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

// appendFolded appends a name's letters in lower case, so that `@timeStamp` and `time_stamp` are one.
func appendFolded(dst []byte, name string) []byte {
	for _, c := range []byte(name[:min(len(name), maxName)]) {
		if isAlphanumeric(c) {
			dst = append(dst, c|0x20)
		}
	}
	return dst
}
