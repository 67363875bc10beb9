package report

import (
	"cmp"
	"path/filepath"
	"strings"
	"time"

	"sidenote/annotator"
	"sidenote/patterns"
)

// What is kept of an event's strings, in bytes, and of its lists.
const (
	maxMessage  = 2000
	maxName     = 200
	maxCaptures = 8
)

// An entry is an event while it waits to be compared with its neighbours in time.
type entry struct {
	*wording
	at       time.Time // its own time, or else the last before it
	timed    bool
	id       uint64
	offset   int64
	cursor   string
	database string
	reducer  string

	echoOf  *entry // the entry that counts for both
	echoed  bool
	trigger *Moment
	damage  damage
}

// A wording is what the entries of a storm share.
type wording struct {
	key                                groupKey
	template, message, firstLine       string
	fix, upgrade                       string
	host, replica, stream              string
	captures                           annotator.Captures
	also                               []string
	origin                             annotator.Origin
	source                             annotator.Place
	milestone                          annotator.Milestone
	severity                           patterns.Severity
	isTrap, isModulePanic, fromJournal bool
	databaseName, function             string
}

// A groupKey has a fingerprint only where the slug is missing or in doubt.
type groupKey struct{ slug, fingerprint string }

func newWording(e *annotator.Event) *wording {
	w := &wording{
		key:     groupKey{slug: clip(e.Slug, maxName)},
		message: clipMiddle(e.Message, maxMessage, "\n…\n"), fix: clip(e.Fix, maxMessage), upgrade: clip(e.Upgrade, maxMessage),
		host: clip(e.Host, maxName), replica: clip(e.Replica, maxName),
		databaseName: clip(cmp.Or(e.DatabaseName, e.Database), maxName), function: clip(e.Function, maxName),
		origin:    annotator.Origin{File: clip(e.Origin.File, maxName), Line: e.Origin.Line},
		milestone: annotator.Milestone(clip(string(e.Milestone), maxName)), severity: e.Severity,
		source: annotator.Place{Kind: annotator.SourceKind(clip(string(e.Source.Kind), maxName)),
			Path: clip(e.Source.Path, maxMessage), Unit: clip(e.Source.Unit, maxName)},
		fromJournal:   e.Source.Kind == annotator.FromJournal || e.Source.Cursor != "",
		isModulePanic: e.Level == annotator.LevelPanic && e.Milestone == "",
	}
	w.firstLine, _, _ = strings.Cut(w.message, "\n")
	// Files of one name are two nodes' logs, and never two copies of one node's.
	w.stream = filepath.Base(cmp.Or(w.source.Path, string(w.source.Kind)))
	if e.Severity != 0 && (e.Slug == "" || e.Confidence == annotator.Low) {
		w.template = annotator.Template(e.Message)
		w.key.fingerprint = cmp.Or(clip(e.Fingerprint, maxName), fingerprintOf(w.template))
	} else if e.Record != nil {
		w.template = clip(e.Record.Template, maxMessage)
	}
	if name, ok := trappedFunction(w.firstLine); ok && w.function == "" {
		w.isTrap, w.function = true, clip(name, maxName)
	}
	for _, c := range e.Captures[:min(len(e.Captures), maxCaptures)] {
		w.captures = append(w.captures, annotator.Capture{Name: clip(c.Name, maxName), Value: clip(c.Value, maxName)})
	}
	for _, other := range e.Also[:min(len(e.Also), maxCaptures)] {
		w.also = append(w.also, clip(other.Slug, maxName))
	}
	return w
}

// size estimates the memory that a wording holds.
func (w *wording) size() int {
	size := 600 + len(w.message) + len(w.template) + len(w.fix) + len(w.upgrade) + len(w.source.Path) + len(w.also)*maxName
	for _, c := range w.captures {
		size += 32 + len(c.Name) + len(c.Value)
	}
	return size
}

func (w *wording) name() string { return titleOf(w.key.slug, w.template) }

func (e *entry) when() When {
	if e.timed {
		return When{Time: e.at}
	}
	return When{After: e.at}
}

// at is for ordering only: it may not be the entry's own time.
func (w When) at() time.Time {
	if w.Time.IsZero() {
		return w.After
	}
	return w.Time
}

func isFatal(m annotator.Milestone) bool { return m == annotator.Crash || m == annotator.FailedStart }

// trappedFunction reads `reducer "join" runtime error: ...`, and the same of a view or a procedure.
func trappedFunction(line string) (name string, ok bool) {
	head, _, found := strings.Cut(line, `" runtime error: `)
	kind, name, quoted := strings.Cut(head, ` "`)
	return name, found && quoted && !strings.Contains(kind, ":")
}

// clip gives a copy of at most limit bytes and an ellipsis.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return strings.Clone(text)
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// clipMiddle keeps a message's end too, where the cause is.
func clipMiddle(message string, limit int, mark string) string {
	if len(message) <= limit {
		return strings.Clone(message)
	}
	return strings.ToValidUTF8(message[:limit/2]+mark+message[len(message)-limit/2:], "")
}
