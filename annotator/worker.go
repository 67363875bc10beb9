package annotator

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"sidenote/annotator/internal/dialect"
	"sidenote/annotator/internal/frame"
	"sidenote/annotator/internal/scrub"
	"sidenote/patterns"
)

// A result is what a worker passes on about one entry.
type result struct {
	time  time.Time
	event int // in the job's events, or -1
	fact  fact
	// milestone is set for a line of the node's own log.
	milestone Milestone
	// writer is set where one stream carries several programs.
	writer string
}

// A verdict is what follows from an entry's own words, wherever and whenever it was logged.
type verdict struct {
	wanted bool
	// recognised is set if a record shows that the stream is SpacetimeDB's.
	recognised bool
}

// A worker annotates blocks. Until an entry turns out to be wanted it only
// borrows the block's memory, so that a healthy line allocates nothing.
type worker struct {
	options      *Options
	index        *patterns.Index
	matcher      *patterns.Matcher
	explanations map[*patterns.Record]*explanation
	names        map[string]string
	repeats      repeats
	arena        arena // where events' strings and slices go

	blockHits, ownHits []patterns.Hit
	module             dialect.ModuleDecoder
	clock              dialect.Clock
	uncoloured, masked []byte
}

func (w *worker) annotate(j *job, index *patterns.Index) {
	if w.index != index {
		w.index, w.matcher = index, index.NewMatcher()
		w.explanations, w.repeats = map[*patterns.Record]*explanation{}, repeats{}
	}
	j.results, j.events = j.results[:0], j.events[:0]
	w.arena = j.arena
	w.blockHits = w.matcher.Scan(w.blockHits, j.block.Text)
	hits := w.blockHits
	readAll := w.options.Select.Emit == All || w.options.hasWindow() || index.Exhaustive()
	var r entry
	passed := 0 // the first entry after the last that was read
	for i := range j.block.Entries {
		framed := &j.block.Entries[i]
		n := 0
		for n < len(hits) && hits[n].End <= uint32(framed.End) {
			n++
		}
		alwaysRead := framed.Level >= LevelWarn || framed.Kind == dialect.Own || framed.Kind == dialect.UnitStop
		if n > 0 || readAll || alwaysRead {
			w.noteLastTime(j, j.block.Entries[passed:i])
			r.load(&j.block, framed, hits[:n])
			w.read(j, &r)
			passed = i + 1
		}
		hits = hits[n:]
	}
	w.noteLastTime(j, j.block.Entries[passed:])
	if j.block.IsHuge() { // or each worker would keep buffers of that size
		w.module, w.uncoloured, w.masked, w.blockHits, w.ownHits = dialect.ModuleDecoder{}, nil, nil, nil, nil
	}
}

// noteLastTime passes on the last time among some healthy entries, which is all that [Event.After] needs of them.
func (w *worker) noteLastTime(j *job, healthy []frame.Entry) {
	for i := len(healthy) - 1; i >= 0 && w.options.Tracker != nil; i-- {
		var r entry
		r.load(&j.block, &healthy[i], nil)
		w.parse(&r)
		if at := w.timeOf(&r); !at.IsZero() {
			j.results = append(j.results, result{time: at, event: -1})
			return
		}
	}
}

func (w *worker) timeOf(r *entry) time.Time {
	if at := w.clock.Time(&r.parsed); !at.IsZero() {
		return at
	}
	return r.Envelope.Time
}

func (w *worker) read(j *job, r *entry) {
	if r.Kind == dialect.Own && w.passOn(j, r.text) {
		return
	}
	w.parse(r)
	f := result{event: -1, fact: r.readMarker(), writer: r.Envelope.Writer}
	next := len(j.events)
	j.events = append(j.events, Event{})
	e := &j.events[next]
	v := w.verdictOn(e, r, f.fact)
	if v.recognised && !j.stream.hasMatch.Load() {
		j.stream.hasMatch.Store(true)
	}
	if r.Kind == dialect.Node {
		f.milestone = r.milestone
	}
	if v.wanted || f.milestone != "" || w.options.needsHealthyTimes() {
		f.time = w.timeOf(r)
	}
	if v.wanted {
		f.event, e.Time = next, f.time
		w.locate(e, r, &j.stream.info)
		e.Source.Path = cmp.Or(j.block.Path, e.Source.Path)
	} else {
		j.events = j.events[:next]
	}
	if v.wanted || !f.time.IsZero() || f.fact != (fact{}) {
		j.results = append(j.results, f)
	}
}

// verdictOn judges an entry, unless it is a repeat. It describes a wanted one in e.
func (w *worker) verdictOn(e *Event, r *entry, f fact) verdict {
	if r.Level.BelowWarn() { // a storm is one of warnings and errors
		return w.judge(e, r, f)
	}
	said := statement{r.Kind, r.Level, r.parsed.Line, r.parsed.Function, r.parsed.File, r.parsed.Message}
	repeat, known := w.repeats.find(&said)
	if repeat == nil {
		return w.judge(e, r, f)
	}
	if !known {
		usual := w.arena
		w.arena = arena{} // the event outlasts the job
		repeat.verdict = w.judge(&repeat.event, r, f)
		w.arena = usual
	}
	*e = repeat.event
	return repeat.verdict
}

// judge must look at nothing but the entry's statement, and what follows from that.
func (w *worker) judge(e *Event, r *entry, f fact) verdict {
	options := w.options
	isMarker := f.storage == snapshotSetAside || // only delivery can tell how severe that is
		options.Tracker != nil && (r.milestone != "" || f.replica != "" && f.database != "")
	mayMatch := w.index.Exhaustive() || slices.ContainsFunc(r.hits, isRecordHit)
	if mayMatch || !r.Level.BelowWarn() || options.Select.Emit == All || isMarker || r.severity() != 0 {
		w.clean(r)
		w.match(r)
	}
	v := verdict{recognised: len(r.matches) > 0 && (!r.matches[0].Doubtful || r.severity() > patterns.Info)}
	muted := options.Select.dropMuted(r) && options.Select.Emit != All
	e.Severity, e.Milestone = r.severity(), r.milestone
	if len(r.matches) > 0 {
		e.Slug = r.matches[0].Record.Slug
	} else if r.isUnreadable() {
		e.Slug = unreadable[r.Kind].slug
	}
	v.wanted = options.Select.admits(e) && !muted || isMarker || options.Tracker != nil && e.Severity != 0
	if v.wanted {
		w.describe(e, r)
		e.Replica = cmp.Or(e.Replica, w.intern(f.replica))
	}
	return v
}

// passOn takes an event that sidenote wrote earlier as it is.
func (w *worker) passOn(j *job, text string) bool {
	var e Event
	if json.Unmarshal([]byte(text), &e) != nil {
		return false
	}
	w.options.redactSaved(&e)
	restore(&e)
	j.results = append(j.results, result{time: e.Time, event: len(j.events)})
	j.events = append(j.events, e)
	return true
}

func (w *worker) parse(r *entry) {
	if r.Kind == dialect.ModuleJSON {
		r.parsed = w.module.Decode(r.text)
		if len(r.parsed.Message) > dialect.MaxEntry {
			var clip dialect.Clip
			clip.Append(r.parsed.Message, dialect.MaxEntry)
			r.parsed.Message, r.Truncated = clip.Finish(dialect.MaxEntry), true
		}
		w.uncoloured = scrub.Colour(w.uncoloured[:0], r.parsed.Message)
		r.parsed.Message = dialect.TrimEnd(dialect.View(w.uncoloured))
	} else {
		r.parsed = dialect.Parse(r.Kind, r.text)
	}
	if r.Kind == dialect.Node || r.Kind == dialect.Frame || r.Kind == dialect.Crash {
		r.parsed.File = dialect.FromCrates(r.parsed.File)
	}
}

// clean makes the message fit to be passed on. If that changes it, its hits are found anew.
func (w *worker) clean(r *entry) {
	message := r.parsed.Message
	if !utf8.ValidString(message) {
		message = strings.ToValidUTF8(message, "\ufffd")
	}
	message = w.options.redact(message)
	if message != r.parsed.Message || r.Kind == dialect.ModuleJSON && !r.isQuiet() {
		w.masked = append(w.masked[:0], message...)
		w.ownHits = w.matcher.Scan(w.ownHits, w.masked)
		r.parsed.Message, r.hits = message, w.ownHits
	}
}

func (w *worker) match(r *entry) {
	if r.isQuiet() || r.isUnreadable() || len(r.hits) == 0 && !w.index.Exhaustive() {
		return
	}
	text := r.parsed.Message
	var echoes bool
	w.masked, echoes = scrub.Echoes(w.masked, text)
	if echoes {
		text = dialect.View(w.masked)
	}
	r.matches = w.matcher.Match(text, r.hits, patterns.Context{
		Module:    r.isModulesText(),
		Logged:    (r.Kind == dialect.Node || r.inModuleLog()) && r.Level != LevelPanic,
		BelowWarn: r.Level.BelowWarn(),
		File:      r.parsed.File, Line: r.parsed.Line,
	})
}
