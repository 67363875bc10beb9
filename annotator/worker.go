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
	muted bool
	// writer is set where one stream carries several programs.
	writer string
}

// A worker annotates blocks. Until an entry turns out to be wanted it only
// borrows the block's memory, so that a healthy line allocates nothing.
type worker struct {
	options *Options
	index   *patterns.Index
	matcher *patterns.Matcher
	refs    map[*patterns.Record]*RecordRef
	names   map[string]string

	blockHits, ownHits []patterns.Hit
	module             dialect.ModuleDecoder
	uncoloured, masked []byte
}

func (w *worker) annotate(j *job, index *patterns.Index) {
	if w.index != index {
		w.index, w.matcher, w.refs = index, index.NewMatcher(), map[*patterns.Record]*RecordRef{}
	}
	j.results, j.events = j.results[:0], j.events[:0]
	w.blockHits = w.matcher.Scan(w.blockHits, j.block.Text)
	hits := w.blockHits
	readAll := w.options.Emit == All || w.options.needsEveryTime() || index.Exhaustive()
	for i := range j.block.Entries {
		framed := &j.block.Entries[i]
		n := 0
		for n < len(hits) && hits[n].End <= uint32(framed.End) {
			n++
		}
		if n > 0 || readAll || framed.Level >= LevelWarn || framed.Kind == dialect.Own || framed.Kind == dialect.UnitStop {
			text := dialect.View(j.block.Text[framed.Start:framed.End])
			w.read(j, &entry{Entry: framed, text: text, envelope: j.block.Envelope(framed), hits: hits[:n]})
		}
		hits = hits[n:]
	}
	if j.block.IsHuge() { // or each worker would keep buffers of that size
		w.module, w.uncoloured, w.masked, w.blockHits, w.ownHits = dialect.ModuleDecoder{}, nil, nil, nil, nil
	}
}

func (w *worker) read(j *job, r *entry) {
	if r.Kind == dialect.Own && w.passOn(j, r.text) {
		return
	}
	w.parse(r)
	f := result{event: -1, fact: r.readMarker(), writer: r.envelope.Writer}
	mayMatch := w.index.Exhaustive() || slices.ContainsFunc(r.hits, isRecordHit)
	if mayMatch || !r.Level.Routine() || w.options.Emit == All || r.milestone != "" || f.fact.replica != "" {
		w.clean(r)
		w.match(r)
	}
	if len(r.matches) > 0 && (!r.matches[0].Doubtful || r.severity() > patterns.Info) {
		j.stream.hasMatch.Store(true)
	}
	f.muted = w.options.dropMuted(r)
	verdict := Event{Severity: r.severity(), Milestone: r.milestone}
	if len(r.matches) > 0 {
		verdict.Slug = r.matches[0].Record.Slug
	} else if r.isUnreadable() {
		verdict.Slug = unreadable[r.Kind].slug
	}
	isRelated := verdict.Severity != 0 || r.milestone != "" || f.fact.replica != ""
	wanted := w.options.wants(&verdict, f.muted) || w.options.Related && isRelated
	if wanted || w.options.needsEveryTime() {
		f.time = r.parsed.Time()
		if f.time.IsZero() {
			f.time = r.envelope.Time
		}
	}
	if wanted {
		verdict.Time = f.time
		f.event, j.events = len(j.events), append(j.events, verdict)
		e := &j.events[f.event]
		w.describe(e, r, &j.stream.info)
		e.Replica = cmp.Or(e.Replica, w.intern(f.fact.replica))
	}
	if wanted || !f.time.IsZero() || f.fact != (fact{}) {
		j.results = append(j.results, f)
	}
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
		message, cut := frame.Clip(r.parsed.Message)
		w.uncoloured = scrub.Colour(w.uncoloured[:0], message)
		r.parsed.Message = strings.TrimRight(dialect.View(w.uncoloured), " \t\r\n")
		r.Truncated = r.Truncated || cut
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
		Module:  r.isModulesText(),
		Logged:  (r.Kind == dialect.Node || r.inModuleLog()) && r.Level != LevelPanic,
		Routine: r.Level.Routine(),
		File:    r.parsed.File, Line: r.parsed.Line,
	})
}
