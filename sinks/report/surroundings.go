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
	passages map[*incident.Problem]*passage
	// recent are the latest entries of the log that is being read.
	recent []annotator.Event
	done   func()
}

// A passage is an example and its neighbours. It has no lines until the example is found.
type passage struct {
	lines []string
	// wanted counts the entries that are still to follow.
	wanted int
}

// NewSurroundings returns a sink that calls done when it needs no more.
func NewSurroundings(problems []*incident.Problem, done func()) *Surroundings {
	s := &Surroundings{passages: map[*incident.Problem]*passage{}, done: done}
	for _, p := range problems {
		if p.Example.Source.Kind == annotator.FromFile || p.Example.Source.Kind == annotator.FromJournal {
			s.passages[p] = &passage{wanted: entriesAfter}
		}
	}
	return s
}

// Write implements [annotator.Sink].
func (s *Surroundings) Write(_ context.Context, events []annotator.Event) error {
	for i := range events {
		s.add(&events[i])
	}
	for _, passage := range s.passages {
		if passage.wanted > 0 {
			return nil
		}
	}
	s.done()
	return nil
}

// Flush implements [annotator.Sink].
func (*Surroundings) Flush(context.Context) error { return nil }

func (s *Surroundings) add(e *annotator.Event) {
	if len(s.recent) > 0 && s.recent[0].Source.Path != e.Source.Path {
		s.recent = nil
	}
	for p, passage := range s.passages {
		switch {
		case passage.wanted == 0:
		case passage.lines != nil && p.Example.Source.Path != e.Source.Path:
			passage.wanted = 0
		case passage.lines != nil:
			passage.lines, passage.wanted = append(passage.lines, entryText("  ", e, neighbourBytes)), passage.wanted-1
		case isExample(e, &p.Example):
			for _, before := range s.recent {
				passage.lines = append(passage.lines, entryText("  ", &before, neighbourBytes))
			}
			passage.lines = append(passage.lines, entryText("> ", e, exampleBytes))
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

// text gives "" if a problem's example was not found again.
func (s *Surroundings) text(p *incident.Problem) string {
	if passage := s.passages[p]; passage != nil {
		return strings.Join(passage.lines, "\n")
	}
	return ""
}
