package frame

import (
	"cmp"
	"slices"
	"time"

	"sidenote/annotator/internal/dialect"
)

// Entries leave in the order of their first lines, so an open entry holds up
// those of other writers. It is ended once this many entries or bytes wait,
// its own included, or once the others' lines are this much later than its last.
const (
	maxQueued      = 1000
	maxQueuedBytes = 8 * MaxEntry
	maxSilence     = 200 * time.Millisecond
)

// maxSpare is how many drafts that are not in use may keep a buffer of some size.
const maxSpare = 8

// A draft is an entry that is in no block yet.
type draft struct {
	Entry
	position
	lane        []byte
	envelope    keptEnvelope
	text        clip
	open        bool
	holdsAny    bool // whether any line without a header continues it
	isTrap      bool
	inModuleLog bool
	// first and last number its lines among all of the stream's.
	first, last uint64
	lastTime    time.Time
}

// A joiner makes entries of lines.
type joiner struct {
	Config
	// HasEntries is set by the first entry, and Recognised by the first that has a shape of SpacetimeDB's.
	HasEntries, Recognised bool

	queue      []*draft // in the order of their first lines
	open       []*draft // at most one a lane
	spare      []*draft
	queued     int // bytes of the entries in the queue
	count      uint64
	block      *Block
	lastCursor string

	writers []writer
	// firstUnit is the first that systemd spoke of, and severalUnits says whether another followed.
	firstUnit    string
	severalUnits bool
}

// join adds a line to its lane's open entry, or begins an entry with it. Kind,
// level and starts are what the line looks like by itself.
func (j *joiner) join(l *line, kind dialect.Kind, level dialect.Level, starts bool) {
	if quoting, quoted := j.quotingEntry(l, kind, starts); quoting != nil {
		j.count++
		j.extend(quoting, &line{text: quoted, truncated: l.truncated})
		return
	}
	j.count++
	open := j.openIn(l.lane)
	if starts && !j.mayStart(l, kind, open) {
		kind, level, starts = dialect.Plain, 0, false
	}
	switch {
	case kind == dialect.Node:
		if frame, ok := dialect.FrameOf(l.text); ok {
			kind = dialect.Frame
			if open != nil && open.takesFrames() {
				l.text, starts = frame, false
			}
		}
	case kind == dialect.Crash:
		starts = open == nil || open.Kind != dialect.Crash || !dialect.IsCrashSequel(l.text)
	case !starts:
		if prompt, failure, ok := dialect.CutPrompt(l.text); ok && j.mayStart(l, dialect.Failure, open) {
			l.text = prompt
			j.join(l, dialect.Plain, 0, true)
			l.text = failure
			j.join(l, dialect.Failure, dialect.Error, true)
			return
		}
		starts = open == nil || !open.holdsAny && !dialect.ContinuesPlain(l.text)
	}
	switch {
	case !starts:
		j.extend(open, l)
	case l.text != "" || kind == dialect.Withheld:
		j.finish(open)
		j.begin(l, j.attribute(l, kind), cmp.Or(level, l.level))
	}
	j.release(l.Time)
}

func (d *draft) takesFrames() bool {
	d.isTrap = d.isTrap || d.Kind == dialect.Node && dialect.IsTrap(dialect.View(d.text.bytes))
	return d.isTrap
}

func (j *joiner) openIn(lane string) *draft {
	for _, d := range j.open {
		if string(d.lane) == lane {
			return d
		}
	}
	return nil
}

func (j *joiner) begin(l *line, kind dialect.Kind, level dialect.Level) {
	var d *draft
	if n := len(j.spare); n > 0 {
		d, j.spare = j.spare[n-1], j.spare[:n-1]
	} else {
		d = new(draft)
	}
	d.Entry = Entry{Offset: l.offset, Kind: kind, Level: level, Truncated: l.truncated}
	d.position, d.lane = l.position, append(d.lane[:0], l.lane...)
	d.first, d.last, d.lastTime = j.count, j.count, l.Time
	d.open, d.isTrap, d.inModuleLog = true, false, j.isModuleLog(l, kind)
	d.holdsAny = kind.HoldsAnyLine() || l.level != 0 || dialect.OpensList(l.text)
	d.envelope.keep(l.Envelope)
	d.text.append(l.text, d.limit())
	j.queued += len(d.text.bytes)
	j.queue, j.open = append(j.queue, d), append(j.open, d)
	switch kind {
	case dialect.ModuleJSON, dialect.Own, dialect.Withheld, dialect.SpreadJSON, dialect.Frame:
		j.finish(d)
	default:
	}
}

// limit leaves JSON whole, to be cut once it is decoded.
func (d *draft) limit() int {
	if d.Kind == dialect.ModuleJSON || d.Kind == dialect.Own {
		return MaxLine
	}
	return MaxEntry
}

func (j *joiner) extend(d *draft, l *line) {
	j.queued -= len(d.text.bytes)
	d.text.append("\n", MaxEntry)
	d.text.append(l.text, MaxEntry)
	j.queued += len(d.text.bytes)
	d.last, d.lastTime, d.Truncated = j.count, l.Time, d.Truncated || l.truncated
}

func (j *joiner) finish(d *draft) {
	if d != nil && d.open {
		d.open = false
		i := slices.Index(j.open, d)
		j.open = append(j.open[:i], j.open[i+1:]...)
	}
}

// end ends a lane's entry.
func (j *joiner) end(lane string) {
	j.finish(j.openIn(lane))
	j.release(time.Time{})
}

func (j *joiner) endAll() {
	for len(j.open) > 0 {
		j.finish(j.open[0])
	}
	j.release(time.Time{})
}

// release moves ended entries into the block. It stops only where no line of a
// released entry comes after the first line of a held one, so that reading on
// from there repeats nothing.
func (j *joiner) release(now time.Time) {
	for i := len(j.open) - 1; i >= 0 && !now.IsZero(); i-- {
		if d := j.open[i]; d.last != j.count && !d.lastTime.IsZero() && now.Sub(d.lastTime) > maxSilence {
			j.finish(d)
		}
	}
	ready, reach := 0, uint64(0)
	for size := j.queued; len(j.queue)-ready > maxQueued || size > maxQueuedBytes; ready++ {
		d := j.queue[ready]
		// Among many open entries, more of it is likely to come.
		d.Truncated = d.Truncated || d.open && size > maxQueuedBytes && len(j.open) > 1 && d.last > d.first
		j.finish(d)
		size -= len(d.text.bytes)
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
	for _, d := range j.queue[:ready] {
		j.queued -= len(d.text.bytes)
		text := dialect.TrimEnd(dialect.View(d.text.finish(d.limit())))
		d.Truncated = d.Truncated || d.text.cut
		if d.Kind == dialect.Plain && dialect.IsSpreadJSON(text) {
			d.Kind, d.Level = dialect.SpreadJSON, dialect.Warn
		}
		j.emit(d.Entry, text, &d.envelope)
		d.text.reset()
		if len(j.spare) >= maxSpare && cap(d.text.bytes) > smallBuffer/16 {
			d.text = clip{}
		}
		j.spare = append(j.spare, d)
	}
	j.queue = append(j.queue[:0], j.queue[ready:]...)
}

func (j *joiner) emit(e Entry, text string, envelope *keptEnvelope) {
	j.HasEntries, j.Recognised = true, j.Recognised || dialect.IsRecognised(e.Kind, text)
	if j.Skip(e.Kind, e.Level, text) {
		return
	}
	if j.block == nil {
		j.block = j.Take()
	}
	j.block.add(e, text, envelope)
	if len(j.block.Text) >= blockSize || len(j.block.Entries) == blockEntries {
		j.Flush()
	}
}

// Flush hands over the block that is being filled.
func (j *joiner) Flush() {
	if j.block != nil {
		j.Give(j.block)
		j.block = nil
	}
}
