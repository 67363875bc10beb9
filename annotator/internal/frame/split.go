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
	// dockerTimeSize tells the time of `docker logs -t` from a node's time, which has only microseconds.
	dockerTimeSize = len("2006-01-02T15:04:05.000000000Z")
)

// A partial is the start of a line that its transport has split.
type partial struct {
	first line // the first piece's substream, position and envelope
	text  clip
}

func (f *Framer) partialIn(substream string) int {
	return slices.IndexFunc(f.partials, func(p *partial) bool { return p.first.substream == substream })
}

// rejoin joins the pieces of a split line, and passes whole lines on.
func (f *Framer) rejoin(l *line, more bool) {
	i := f.partialIn(l.substream)
	if i < 0 && !more {
		f.unwrapped(l)
		return
	}
	if i < 0 {
		first := line{substream: strings.Clone(l.substream), at: l.at, Envelope: l.Envelope.copyTo(new([]byte))}
		i, f.partials = len(f.partials), append(f.partials, &partial{first: first})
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
	p.first.text = p.text.finish(MaxEntry)
	p.first.truncated = p.text.cut
	f.unwrapped(&p.first)
}

// endFalseSplit ends a line that only seemed split, because a tool has taken the newlines out of Docker's records.
func (f *Framer) endFalseSplit(next *line) {
	i := f.partialIn(next.substream)
	if i < 0 || len(f.partials[i].text.bytes) >= dockerSplit {
		return
	}
	if !f.partials[i].first.Time.Equal(next.Time) || dialect.NodeLevel(next.text) != 0 {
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
	l.text, l.substream, l.Time = text, stream, dialect.ParseStamp(stamp)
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
