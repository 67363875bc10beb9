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

// A finding is what a worker passes on about one entry.
type finding struct {
	time    time.Time
	event   int // in the job's events, or -1
	lesson  lesson
	replica string
	record  *patterns.Record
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

// A reading is an entry while a worker looks at it.
type reading struct {
	*frame.Entry
	text      string // with its header
	parsed    dialect.Entry
	envelope  frame.Envelope
	hits      []patterns.Hit
	milestone Milestone
	matches   []patterns.Match
}

func (w *worker) annotate(j *job, index *patterns.Index) {
	if w.index != index {
		w.index, w.matcher, w.refs = index, index.NewMatcher(), map[*patterns.Record]*RecordRef{}
	}
	j.findings, j.events = j.findings[:0], j.events[:0]
	w.blockHits = w.matcher.Scan(w.blockHits, j.block.Text)
	hits := w.blockHits
	readAll := w.options.Emit == All || w.options.needsEveryTime() || index.Exhaustive()
	for i := range j.block.Entries {
		entry := &j.block.Entries[i]
		n := 0
		for n < len(hits) && hits[n].End <= uint32(entry.End) {
			n++
		}
		if n > 0 || readAll || entry.Level >= LevelWarn || entry.Kind == dialect.Own {
			text := dialect.View(j.block.Text[entry.Start:entry.End])
			w.read(j, &reading{Entry: entry, text: text, envelope: j.block.Envelope(entry), hits: hits[:n]})
		}
		hits = hits[n:]
	}
}

func (w *worker) read(j *job, r *reading) {
	if r.Kind == dialect.Own && w.passOn(j, r.text) {
		return
	}
	f := finding{event: -1}
	w.parse(r)
	w.findLandmark(r, &f)
	w.match(r)
	if len(r.matches) > 0 && slices.Contains(w.options.Mute, r.matches[0].Record.Slug) {
		if r.matches = nil; w.options.Emit != All {
			return
		}
		r.Kind = muted
	}
	verdict := Event{Severity: severityOf(r), Milestone: r.milestone}
	if len(r.matches) > 0 {
		f.record, verdict.Slug = r.matches[0].Record, r.matches[0].Record.Slug
	} else if r.Kind == dialect.Withheld {
		verdict.Slug = withheldSlug
	}
	wanted := w.options.wants(&verdict)
	if wanted || w.options.needsEveryTime() {
		if f.time = r.parsed.Time(); f.time.IsZero() {
			f.time = r.envelope.Time
		}
	}
	if wanted {
		verdict.Time = f.time
		f.event, j.events = len(j.events), append(j.events, verdict)
		f.replica = w.describe(&j.events[f.event], r, &j.stream.info)
	}
	if wanted || !f.time.IsZero() || f.lesson != (lesson{}) {
		j.findings = append(j.findings, f)
	}
}

// muted stands for the kind of an entry that is passed on without a verdict.
const muted = dialect.Frame

// passOn takes an event that sidenote wrote earlier as it is.
func (w *worker) passOn(j *job, text string) bool {
	var e Event
	if json.Unmarshal([]byte(text), &e) != nil {
		return false
	}
	if w.options.wants(&e) {
		j.findings, j.events = append(j.findings, finding{time: e.Time, event: len(j.events)}), append(j.events, e)
	}
	return true
}

// parse finds the message and cleans it. If that changes it, its hits are found anew.
func (w *worker) parse(r *reading) {
	if r.Kind == dialect.ModuleJSON {
		r.parsed = w.module.Decode(r.text)
		w.uncoloured = scrub.Colour(w.uncoloured[:0], r.parsed.Message)
		message := strings.TrimRight(dialect.View(w.uncoloured), " \t\r\n")
		var cut bool
		r.parsed.Message, cut = frame.Clip(message)
		r.Truncated = r.Truncated || cut
	} else {
		r.parsed = dialect.Parse(r.Kind, r.text)
	}
	if r.Kind == dialect.Node || r.Kind == dialect.Frame || r.Kind == dialect.Crash {
		r.parsed.File = dialect.FromCrates(r.parsed.File)
	}
	message := r.parsed.Message
	if !utf8.ValidString(message) {
		message = strings.ToValidUTF8(message, "\ufffd")
	}
	if !w.options.KeepSecrets {
		message = scrub.Secrets(message)
	}
	if message != r.parsed.Message || r.Kind == dialect.ModuleJSON && !r.isQuiet() {
		w.masked = append(w.masked[:0], message...)
		w.ownHits = w.matcher.Scan(w.ownHits, w.masked)
		r.parsed.Message, r.hits = message, w.ownHits
	}
}

func (r *reading) inModuleLog() bool {
	return r.Kind == dialect.ModuleJSON || r.Kind == dialect.ModuleText
}

func (r *reading) inUsersSource() bool {
	return strings.HasPrefix(r.parsed.File, "src/") || strings.HasPrefix(r.parsed.File, `src\`)
}

// inAnotherProgram reports whether a panic's place shows that it was not the node's.
func (r *reading) inAnotherProgram() bool {
	return r.inUsersSource() || slices.ContainsFunc([]string{"crates/cli/", "crates/update/", "crates/codegen/", "crates/sdk/", "sdks/rust/", "spacetimedb-sdk-"},
		func(part string) bool { return strings.Contains(r.parsed.File, part) })
}

// isQuiet reports whether an entry is no problem, whatever it says.
func (r *reading) isQuiet() bool {
	return r.Kind == dialect.Frame || r.inModuleLog() && r.Level.Routine()
}

func (w *worker) findLandmark(r *reading, f *finding) {
	switch r.Kind {
	case dialect.Crash:
		if !r.inAnotherProgram() {
			r.milestone = Crash
		}
	case dialect.FailedStart:
		r.milestone = FailedStart
	case dialect.Node, dialect.Banner:
		for _, hit := range r.hits {
			if int(hit.Literal) >= len(landmarks) {
				continue
			}
			mark := &landmarks[hit.Literal]
			if rest, ok := strings.CutPrefix(r.parsed.Message, mark.opening); ok {
				if r.milestone = mark.milestone; mark.read != nil {
					f.lesson = mark.read(rest)
				}
				return
			}
		}
	default:
	}
}

func (w *worker) match(r *reading) {
	if r.isQuiet() || len(r.hits) == 0 && !w.index.Exhaustive() {
		return
	}
	text := r.parsed.Message
	var echoes bool
	if w.masked, echoes = scrub.Echoes(w.masked, text); echoes {
		text = dialect.View(w.masked)
	}
	r.matches = w.matcher.Match(text, r.hits, patterns.Context{
		Module:  r.inModuleLog() || r.Kind == dialect.Crash && r.inUsersSource(),
		Logged:  (r.Kind == dialect.Node || r.inModuleLog()) && r.Level != LevelPanic,
		Routine: r.Level.Routine(),
		File:    r.parsed.File, Line: r.parsed.Line,
	})
}

func severityOf(r *reading) patterns.Severity {
	var ofLevel patterns.Severity
	switch {
	case r.isQuiet():
		return 0
	case r.milestone == Crash || r.milestone == FailedStart:
		return patterns.Critical
	case r.Level >= LevelWarn:
		ofLevel = patterns.Warning + patterns.Severity(r.Level-LevelWarn)
	}
	if len(r.matches) == 0 {
		return ofLevel
	}
	first := &r.matches[0]
	if first.Doubtful && first.Record.Builtin { // a guess neither raises an alarm nor silences one
		return cmp.Or(min(ofLevel, patterns.Error), min(first.Record.Severity, patterns.Error))
	}
	// An error that stops something critical, such as a database's start, is critical too.
	if first.Record.Severity == patterns.Error && slices.ContainsFunc(r.matches[1:], func(m patterns.Match) bool {
		return m.Record.Severity == patterns.Critical && m.Record.Advice == "specific" && m.Fixed[0].Start < first.Fixed[0].Start
	}) {
		return patterns.Critical
	}
	return cmp.Or(first.Record.Severity, ofLevel, patterns.Error)
}
