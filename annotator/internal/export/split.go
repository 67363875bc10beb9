package export

import (
	"slices"
	"strings"

	"sidenote/annotator/internal/dialect"
)

// This file joins the lines that a transport has split.

const (
	// maxPartials and maxPartialBytes bound the split lines that wait for their ends.
	maxPartials     = 64
	maxPartialBytes = 4 * dialect.MaxEntry
	// DockerSplit is the size at which Docker splits a line.
	DockerSplit = 16 << 10
)

// A partial is the start of a split line. Its record has the first piece's substream, position and envelope.
type partial struct {
	Record
	text dialect.Clip
}

// SplitLine finds the oldest unfinished line that Kubernetes or Docker has marked as split in its own file.
func (r *Reader) SplitLine() (offset int64, found bool) {
	for _, p := range r.partials {
		if !p.InExport || p.Cursor == "" && len(p.text.Bytes) >= DockerSplit {
			return p.At.Offset, true
		}
	}
	return 0, false
}

func (r *Reader) partialIn(substream string) int {
	return slices.IndexFunc(r.partials, func(p *partial) bool { return p.Substream == substream })
}

// rejoin joins the pieces of a split line, and passes whole lines on.
func (r *Reader) rejoin(piece *Record, more bool) {
	i := r.partialIn(piece.Substream)
	if i < 0 && !more {
		r.Emit(*piece)
		return
	}
	if i < 0 {
		first := Record{Substream: strings.Clone(piece.Substream), At: piece.At, Envelope: piece.Envelope}
		first.MoveTo(new([]byte))
		i, r.partials = len(r.partials), append(r.partials, &partial{Record: first})
	}
	r.partials[i].text.Append(piece.Text, dialect.MaxEntry)
	if !more {
		r.releasePartial(i, false)
	}
	for len(r.partials) > maxPartials || r.partialBytes() > maxPartialBytes {
		r.releasePartial(0, true)
	}
}

func (r *Reader) partialBytes() (size int) {
	for _, p := range r.partials {
		size += len(p.text.Bytes)
	}
	return size
}

func (r *Reader) releasePartial(i int, early bool) {
	p := r.partials[i]
	r.partials = slices.Delete(r.partials, i, i+1)
	p.Text = p.text.Finish(dialect.MaxEntry)
	p.Truncated = early || p.text.Cut
	r.Emit(p.Record)
}

// readDocker reads a record of Docker's own files, where text without a final newline goes on in the next record.
// But a short line only seems split if a tool has taken the newlines out.
func (r *Reader) readDocker(next *Record) {
	i := r.partialIn(next.Substream)
	if i >= 0 && len(r.partials[i].text.Bytes) < DockerSplit &&
		(!r.partials[i].Time.Equal(next.Time) || dialect.NodeLevel(next.Text) != 0) {
		r.releasePartial(i, false)
	}
	r.rejoin(next, !strings.HasSuffix(next.Text, "\n"))
}

// readCRI reads Kubernetes' `TIME stdout|stderr F|P TEXT`, where P says that the line goes on.
func (r *Reader) readCRI(line *Record) bool {
	stamp, rest := dialect.CutStamp(line.Stored)
	if stamp == "" || !strings.HasPrefix(rest, " stdout ") && !strings.HasPrefix(rest, " stderr ") {
		return false
	}
	stream, rest, _ := strings.Cut(rest[1:], " ")
	tag, text, _ := strings.Cut(rest, " ")
	if tag != "F" && tag != "P" {
		return false
	}
	line.Text, line.Substream, line.Time = text, stream, dialect.ParseStamp(stamp)
	r.rejoin(line, tag == "P")
	return true
}
