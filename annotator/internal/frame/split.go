package frame

import (
	"slices"
	"strings"

	"sidenote/annotator/internal/dialect"
)

// This file joins the lines that a transport has split.

const (
	// maxPartials and maxPartialBytes bound the split lines that wait for their ends.
	maxPartials     = 64
	maxPartialBytes = 4 * MaxEntry
	// dockerSplit is the size at which Docker splits a line.
	dockerSplit = 16 << 10
	// dockerTimeSize tells the time of `docker logs -t` from a node's, which has microseconds.
	dockerTimeSize = len("2006-01-02T15:04:05.000000000Z")
)

// A partial is the start of a line that its transport has split.
type partial struct {
	lane string
	position
	envelope keptEnvelope
	text     clip
}

func (f *Framer) partialIn(lane string) int {
	return slices.IndexFunc(f.partials, func(p *partial) bool { return p.lane == lane })
}

// rejoin joins the pieces of a split line, and passes whole lines on.
func (f *Framer) rejoin(l *line, more bool) {
	i := f.partialIn(l.lane)
	if i < 0 && !more {
		f.unwrapped(l)
		return
	}
	if i < 0 {
		p := &partial{lane: strings.Clone(l.lane), position: l.position}
		p.envelope.keep(l.Envelope)
		i, f.partials = len(f.partials), append(f.partials, p)
	}
	f.partials[i].text.append(l.text, MaxEntry)
	if !more {
		f.releasePartial(i)
	}
	for len(f.partials) > maxPartials || f.partialBytes() > maxPartialBytes {
		f.partials[0].text.cut = true
		f.releasePartial(0)
	}
}

func (f *Framer) partialBytes() (size int) {
	for _, p := range f.partials {
		size += len(p.text.bytes)
	}
	return size
}

func (f *Framer) releasePartial(i int) {
	p := f.partials[i]
	f.partials = slices.Delete(f.partials, i, i+1)
	text := dialect.View(p.text.finish(MaxEntry))
	l := line{text: text, lane: p.lane, position: p.position, Envelope: p.envelope.view(), truncated: p.text.cut}
	f.unwrapped(&l)
}

// endFalseSplit ends a line that only seemed split, because a tool has taken the newlines out of Docker's records.
func (f *Framer) endFalseSplit(next *line) {
	i := f.partialIn(next.lane)
	if i < 0 || len(f.partials[i].text.bytes) >= dockerSplit {
		return
	}
	if !f.partials[i].envelope.time.Equal(next.Time) || dialect.GlanceAtNode(next.text) != 0 {
		f.releasePartial(i)
	}
}

// readCRI reads Kubernetes' `TIME stdout|stderr F|P TEXT`, where P says that the line goes on.
func (f *Framer) readCRI(l *line) bool {
	stamp, rest := dialect.CutStamp(l.untrimmed)
	if stamp == "" || !strings.HasPrefix(rest, " stdout ") && !strings.HasPrefix(rest, " stderr ") {
		return false
	}
	stream, rest, _ := strings.Cut(rest[1:], " ")
	tag, text, _ := strings.Cut(rest, " ")
	if tag != "F" && tag != "P" {
		return false
	}
	l.text, l.lane, l.Time = text, stream, dialect.ParseStamp(stamp)
	f.rejoin(l, tag == "P")
	return true
}

// withoutRepeats takes out the time that `docker logs -t` repeats before each piece of a split line.
func withoutRepeats(text, stamp string) string {
	if len(text) < dockerSplit/2 || len(stamp) != dockerTimeSize {
		return text
	}
	return strings.ReplaceAll(text, stamp+" ", "")
}
