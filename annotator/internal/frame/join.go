package frame

import (
	"cmp"
	"slices"
	"time"

	"sidenote/annotator/internal/dialect"
	"sidenote/annotator/internal/export"
	"sidenote/internal/cues"
)

// Entries leave in the order of their first lines, so an open entry holds up the entries of other writers.
// The open entry is ended once this many entries or bytes are queued, or once its writer has been silent this long.
const (
	maxQueued      = 1000
	maxQueuedBytes = 8 * dialect.MaxEntry
	maxSilence     = 200 * time.Millisecond
)

// maxFree is how many unused pending entries may keep a large buffer.
const maxFree = 8

// A pending entry has not been emitted yet.
type pending struct {
	Entry
	at          export.Position
	substream   string
	strings     []byte // the text of substream and envelope
	text        dialect.Clip
	open        bool
	holdsAny    bool // every line without a header continues the entry
	isTrap      bool
	inModuleLog bool
	// first and last are the numbers of the entry's first and last line in the stream.
	first, last uint64
	lastTime    time.Time
}

// A joiner makes entries of lines.
type joiner struct {
	channel  Channel
	receiver func(e *Entry, text string)
	// HasEntries is set by the first entry, and Recognised by the first entry in a format of SpacetimeDB's.
	HasEntries, Recognised bool

	queue  []*pending // in the order of their first lines
	open   []*pending // at most one for each substream
	free   []*pending
	queued int    // bytes of the entries in the queue
	count  uint64 // of the lines so far

	writers []writer
	// firstUnit is the first unit that systemd named, and severalUnits is set if systemd named another.
	firstUnit    string
	severalUnits bool
}

// join adds a line to its substream's open entry, or begins an entry.
// Kind, level and starts describe the line without its context.
func (j *joiner) join(l *line, kind dialect.Kind, level dialect.Level, starts bool) {
	quoting, quoted := j.quotingEntry(l, kind, starts)
	j.count++
	if quoting != nil {
		l.Text, l.Time = quoted, time.Time{}
		j.extend(quoting, l)
		return
	}
	open := j.openIn(l.Substream)
	if starts && !j.mayStart(l, kind, open) {
		kind, level, starts = dialect.Plain, 0, false
	}
	switch {
	case kind == dialect.Node:
		if frame, ok := dialect.FrameOf(l.Text); ok {
			kind = dialect.Frame
			if open != nil && open.takesFrames() {
				l.Text, starts = frame, false
			}
		}
	case kind == dialect.Crash:
		starts = open == nil || open.Kind != dialect.Crash || !dialect.MayContinueCrash(l.Text)
	case !starts:
		if prompt, failure, ok := dialect.CutPrompt(l.Text); ok && j.mayStart(l, dialect.Failure, open) {
			l.Text = prompt
			j.join(l, dialect.Plain, 0, true)
			l.Text = failure
			j.join(l, dialect.Failure, dialect.Error, true)
			return
		}
		starts = open == nil || !open.holdsAny && !dialect.ContinuesPlain(l.Text)
	}
	switch {
	case !starts:
		j.extend(open, l)
	case l.Text != "" || kind == dialect.Withheld:
		j.finish(open)
		j.begin(l, j.attribute(l, kind), cmp.Or(level, l.Priority))
	}
	j.release(l.Time)
}

func (p *pending) takesFrames() bool {
	p.isTrap = p.isTrap || p.Kind == dialect.Node && dialect.IsTrap(dialect.View(p.text.Bytes))
	return p.isTrap
}

func (p *pending) isError() bool {
	return dialect.IsRecognised(p.Kind, dialect.View(p.text.Bytes)) && !p.Level.BelowWarn() || p.takesFrames()
}

func (j *joiner) openIn(substream string) *pending {
	for _, p := range j.open {
		if p.substream == substream {
			return p
		}
	}
	return nil
}

func (j *joiner) begin(l *line, kind dialect.Kind, level dialect.Level) {
	var p *pending
	if n := len(j.free); n > 0 {
		p, j.free = j.free[n-1], j.free[:n-1]
	} else {
		p = new(pending)
	}
	p.Entry = Entry{Offset: l.At.Offset, Kind: kind, Level: level, Truncated: l.Truncated, Envelope: l.Envelope}
	p.at, p.strings = l.At, p.strings[:0]
	p.substream = dialect.CopyTo(&p.strings, l.Substream)
	p.Envelope.MoveTo(&p.strings)
	p.first, p.last, p.lastTime = j.count, j.count, l.Time
	p.open, p.isTrap, p.inModuleLog = true, false, j.isModuleLog(l, kind)
	p.holdsAny = kind.HoldsAnyLine() || l.Priority != 0 || cues.List.Ends(l.Text)
	p.text.Append(l.Text, p.limit())
	j.queued += len(p.text.Bytes)
	j.queue, j.open = append(j.queue, p), append(j.open, p)
	switch kind {
	case dialect.ModuleJSON, dialect.Own, dialect.Withheld, dialect.SpreadJSON, dialect.Frame:
		j.finish(p)
	default:
	}
}

// limit leaves JSON whole, to be cut once it is decoded.
func (p *pending) limit() int {
	if p.Kind == dialect.ModuleJSON || p.Kind == dialect.Own {
		return dialect.MaxLine
	}
	return dialect.MaxEntry
}

func (j *joiner) extend(p *pending, l *line) {
	j.queued -= len(p.text.Bytes)
	p.text.Append("\n", dialect.MaxEntry)
	p.text.Append(l.Text, dialect.MaxEntry)
	j.queued += len(p.text.Bytes)
	p.last, p.lastTime, p.Truncated = j.count, l.Time, p.Truncated || l.Truncated
}

func (j *joiner) finish(p *pending) {
	if p != nil && p.open {
		p.open = false
		i := slices.Index(j.open, p)
		j.open = append(j.open[:i], j.open[i+1:]...)
	}
}

func (j *joiner) endAll() {
	for len(j.open) > 0 {
		j.finish(j.open[0])
	}
	j.release(time.Time{})
}

// release emits the ended entries. Entries whose lines interleave leave together,
// so that resuming at the first held entry repeats nothing.
func (j *joiner) release(now time.Time) {
	for i := len(j.open) - 1; i >= 0 && !now.IsZero(); i-- {
		if p := j.open[i]; p.last != j.count && !p.lastTime.IsZero() && now.Sub(p.lastTime) > maxSilence {
			j.finish(p)
		}
	}
	ready, reach := 0, uint64(0)
	for size := j.queued; len(j.queue)-ready > maxQueued || size > maxQueuedBytes; ready++ {
		p := j.queue[ready]
		// An entry that was still growing among other open entries probably loses lines here.
		p.Truncated = p.Truncated || p.open && size > maxQueuedBytes && len(j.open) > 1 && p.last > p.first
		j.finish(p)
		size -= len(p.text.Bytes)
	}
	for i := 0; i < len(j.queue) && !j.queue[i].open; i++ {
		reach = max(reach, j.queue[i].last)
		if i+1 == len(j.queue) || j.queue[i+1].first > reach {
			ready = max(ready, i+1)
		}
	}
	if ready == 0 {
		return
	}
	for _, p := range j.queue[:ready] {
		j.queued -= len(p.text.Bytes)
		text := dialect.TrimEnd(p.text.Finish(p.limit()))
		p.Truncated = p.Truncated || p.text.Cut
		if p.Kind == dialect.Plain && dialect.IsSpreadJSON(text) {
			p.Kind, p.Level = dialect.SpreadJSON, dialect.Warn
		}
		j.emit(&p.Entry, text)
		p.text.Reset()
		if len(j.free) >= maxFree && cap(p.text.Bytes) > dialect.SmallBuffer/16 {
			p.text = dialect.Clip{}
		}
		j.free = append(j.free, p)
	}
	j.queue = append(j.queue[:0], j.queue[ready:]...)
}

func (j *joiner) emit(e *Entry, text string) {
	j.HasEntries, j.Recognised = true, j.Recognised || dialect.IsRecognised(e.Kind, text)
	j.receiver(e, text)
}
