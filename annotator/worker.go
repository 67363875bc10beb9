package annotator

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"sidenote/annotator/internal/dialect"
	"sidenote/internal/ascii"
	"sidenote/patterns"
)

// A result is what a worker passes on about an entry, beside its event. Of an unwanted event only the time counts.
type result struct {
	verdict
	fact fact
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
	job          *job
	index        *patterns.Index
	scanner      scanner
	explanations map[*patterns.Record]*explanation
	names        map[string]string
	repeats      repeats

	ownHits            []patterns.Hit
	parser             dialect.Parser
	clock              dialect.Clock
	uncoloured, masked []byte
}

func (w *worker) annotate(j *job, index *patterns.Index) {
	if w.index != index {
		w.index, w.scanner = index, scanner{matcher: index.NewMatcher()}
		w.explanations, w.repeats = map[*patterns.Record]*explanation{}, repeats{}
	}
	w.job = j
	readAll := w.options.Select.Emit == All || w.options.hasWindow() || index.Exhaustive()
	passed := 0 // the first entry after the last that was read
	for i, hits := range w.scanner.scan(j.entries) {
		e := &j.entries[i]
		if len(hits) > 0 || readAll || e.Level >= LevelWarn || e.Kind == dialect.Own || e.Kind == dialect.UnitStop {
			w.noteLastTime(j.entries[passed:i])
			w.read(&entry{framed: e, hits: hits})
			passed = i + 1
		}
	}
	w.noteLastTime(j.entries[passed:])
	if j.isHuge() { // or each worker would keep buffers of that size
		*w = worker{options: w.options}
	}
}

// noteLastTime passes on the last time among some healthy entries, which is all that [Event.After] needs of them.
func (w *worker) noteLastTime(healthy []framed) {
	for i := len(healthy) - 1; i >= 0 && w.options.Tracker != nil; i-- {
		r := &entry{framed: &healthy[i]}
		w.parse(r)
		if at := w.timeOf(r); !at.IsZero() {
			_, e := w.job.addResult()
			e.Time = at
			return
		}
	}
}

// timeOf gives an entry's own time, or else its transport's.
func (w *worker) timeOf(r *entry) time.Time { return cmp.Or(w.clock.Time(&r.parsed), r.Envelope.Time) }

func (w *worker) read(r *entry) {
	out, e := w.job.addResult()
	if r.Kind == dialect.Own {
		if *e, out.wanted = w.options.readBack(r.text); out.wanted {
			return
		}
	}
	w.parse(r)
	out.fact, out.writer = r.readMarker(), r.Envelope.Writer
	out.verdict = w.judgeOnce(e, r, out.fact)
	if out.wanted || r.milestone != "" && r.Kind == dialect.Node || w.options.needsHealthyTimes() {
		e.Time = w.timeOf(r)
	}
	if r.Kind == dialect.Node && (out.wanted || !e.Time.IsZero()) {
		out.milestone = r.milestone
	}
	if out.wanted {
		w.locate(e, r)
	}
}

// judge describes a wanted entry in e. It must look at nothing but the entry's statement, and what follows from that.
func (w *worker) judge(e *Event, r *entry, f fact) (v verdict) {
	options := w.options
	isMarker := f.snapshotSetAside || // only delivery can tell how severe that is
		options.Tracker != nil && (r.milestone != "" || f.replica != "" && f.database != "")
	mayMatch := w.index.Exhaustive() || slices.ContainsFunc(r.hits, isRecordHit)
	if mayMatch || !r.Level.BelowWarn() || options.Select.Emit == All || isMarker || r.severity() != 0 {
		w.clean(r)
		w.match(r)
	}
	v.recognised = len(r.matches) > 0 && (!r.matches[0].Doubtful || r.severity() > patterns.Info)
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

func (w *worker) parse(r *entry) {
	if r.Kind == dialect.ModuleJSON {
		r.parsed = w.parser.ParseModule(r.text)
		if len(r.parsed.Message) > dialect.MaxEntry {
			var clip dialect.Clip
			clip.Append(r.parsed.Message, dialect.MaxEntry)
			r.parsed.Message, r.Truncated = clip.Finish(dialect.MaxEntry), true
		}
		r.parsed.Message = dialect.TrimEnd(dialect.Uncoloured(&w.uncoloured, r.parsed.Message))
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
		w.ownHits = w.scanner.matcher.Scan(w.ownHits[:0], w.masked)
		r.parsed.Message, r.hits = message, w.ownHits
	}
}

func (w *worker) match(r *entry) {
	if r.isQuiet() || r.isUnreadable() || len(r.hits) == 0 && !w.index.Exhaustive() {
		return
	}
	r.matches = w.scanner.matcher.Match(w.withoutEchoes(r.parsed.Message), r.hits, patterns.Context{
		Module:    r.isModulesText(),
		Logged:    (r.Kind == dialect.Node || r.inModuleLog()) && r.Level != LevelPanic,
		BelowWarn: r.Level.BelowWarn(),
		File:      r.parsed.File, Line: r.parsed.Line,
	})
}

// withoutEchoes masks the SQL that a message only repeats, so that a query cannot pass for an error.
// Offsets stay the same.
func (w *worker) withoutEchoes(message string) string {
	// These two start with rarer bytes than the words below, so the search is faster.
	if !strings.Contains(message, `="`) && !strings.Contains(message, "xecuting") {
		return message
	}
	w.masked = append(w.masked[:0], message...)
	mask := func(start, end int) {
		for i := start; i < end; i++ {
			w.masked[i] = '_'
		}
	}
	const field, executing = `sql="`, "executing: `"
	for end := 0; strings.Contains(message[end:], field); {
		start := end + strings.Index(message[end:], field) + len(field)
		if end = ascii.ClosingQuote(message, start-1); end < 0 {
			end = len(message)
		}
		mask(start, end)
	}
	if i := strings.Index(message, executing); i >= 0 {
		mask(i+len(executing), strings.LastIndexByte(message, '`'))
	}
	return dialect.View(w.masked)
}
