package report

import (
	"context"
	"slices"
	"strings"

	"sidenote/annotator"
	"sidenote/internal/incident"
	"sidenote/internal/text"
	"sidenote/sinks"
)

// These bounds keep five problems within the 64 KiB that an issue on GitHub may have.
const (
	entriesBefore  = 10
	entriesAfter   = 5
	neighbourBytes = 300
	exampleBytes   = 3000
)

// Surroundings is the sink that keeps the entries around some problems' examples, when their logs are
// read a second time. Its pipeline needs [annotator.All].
type Surroundings struct {
	// passages has each example that was found, with its neighbours.
	passages map[*incident.Problem][]string
	// unfinished has the problems whose passages lack something, and how many entries are still to follow the example.
	unfinished map[*incident.Problem]int
	// recent are the latest entries of the log that is being read.
	recent []annotator.Event
	done   func()
}

// NewSurroundings returns a sink that calls done when it needs no more.
func NewSurroundings(problems []*incident.Problem, done func()) *Surroundings {
	s := &Surroundings{passages: map[*incident.Problem][]string{}, unfinished: map[*incident.Problem]int{}, done: done}
	for _, p := range problems {
		if p.Example.Source.Kind == annotator.FromFile || p.Example.Source.Kind == annotator.FromJournal {
			s.unfinished[p] = entriesAfter
		}
	}
	return s
}

// Write implements [annotator.Sink].
func (s *Surroundings) Write(_ context.Context, events []annotator.Event) error {
	for i := range events {
		s.add(&events[i])
	}
	if len(s.unfinished) == 0 {
		s.done()
	}
	return nil
}

// Flush implements [annotator.Sink].
func (*Surroundings) Flush(context.Context) error { return nil }

func (s *Surroundings) add(e *annotator.Event) {
	if len(s.recent) > 0 && s.recent[0].Source.Path != e.Source.Path {
		s.recent = nil
	}
	for p := range s.unfinished {
		switch isFound := s.passages[p] != nil; {
		case isFound && p.Example.Source.Path != e.Source.Path:
			delete(s.unfinished, p)
		case isFound:
			s.passages[p] = append(s.passages[p], entryText("  ", e, neighbourBytes))
			if s.unfinished[p]--; s.unfinished[p] == 0 {
				delete(s.unfinished, p)
			}
		case isExample(e, &p.Example):
			before := linesOf(s.recent, func(e annotator.Event) string { return entryText("  ", &e, neighbourBytes) })
			s.passages[p] = append(before, entryText("> ", e, exampleBytes))
		}
	}
	if len(s.recent) == entriesBefore {
		s.recent = slices.Delete(s.recent, 0, 1)
	}
	s.recent = append(s.recent, e.Clone())
}

// isExample also compares the time and the first words, since the log may have been rotated meanwhile.
func isExample(e *annotator.Event, example *incident.Example) bool {
	a, b := &e.Source, &example.Source
	return a.Offset == b.Offset && a.Cursor == b.Cursor && a.Path == b.Path && e.Time.Equal(example.Time) &&
		strings.HasPrefix(e.Message, example.Message[:min(len(example.Message), 40)])
}

// entryText marks each line of the example, and indents further lines so that none can pose as an entry.
func entryText(mark string, e *annotator.Event, limit int) string {
	head := sinks.Header(e)
	if e.Origin.Line > 0 {
		head += ":"
	}
	entry := strings.Join(append([]string{text.Join(" ", head, strings.TrimSpace(e.Message))}, e.Trace...), "\n")
	return mark + text.ClipMiddle(strings.ReplaceAll(entry, "\n", "\n"+mark+"    "), limit, " … ")
}
