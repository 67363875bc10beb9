package incident

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"sidenote/annotator"
	"sidenote/internal/text"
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
	damage  damageAge
}

// A wording is what the entries of a storm share.
type wording struct {
	key                          groupKey
	template, message, firstLine string
	fix, upgrade                 string
	record                       *patterns.Record // or nil
	fault, damageTag             string
	log                          logKey
	replica                      string
	captures                     annotator.Captures
	also                         []string
	origin                       annotator.Origin
	source                       annotator.Place
	milestone                    annotator.Milestone
	severity                     patterns.Severity
	isTrap, isModulePanic        bool
	databaseName, function       string
}

// A groupKey has a fingerprint only where the slug is missing or in doubt.
type groupKey struct{ repo, slug, fingerprint string }

func newWording(e *annotator.Event, record *patterns.Record) *wording {
	w := &wording{
		key:     groupKey{slug: text.Clip(e.Slug, maxName)},
		message: text.ClipMiddle(e.Message, maxMessage, "\n…\n"), fix: text.Clip(e.Fix, maxMessage), upgrade: text.Clip(e.Upgrade, maxMessage),
		record: record, log: logOf(e), replica: text.Clip(e.Replica, maxName),
		databaseName: text.Clip(cmp.Or(e.DatabaseName, e.Database), maxName), function: text.Clip(e.Function, maxName),
		origin:    annotator.Origin{File: text.Clip(e.Origin.File, maxName), Line: e.Origin.Line},
		milestone: annotator.Milestone(text.Clip(string(e.Milestone), maxName)), severity: e.Severity,
		source: annotator.Place{Kind: annotator.SourceKind(text.Clip(string(e.Source.Kind), maxName)),
			Path: text.Clip(e.Source.Path, maxMessage), Unit: text.Clip(e.Source.Unit, maxName)},
		isTrap:        e.Trap,
		isModulePanic: e.Level == annotator.LevelPanic && e.Milestone == "",
	}
	w.firstLine, _, _ = strings.Cut(w.message, "\n")
	if e.Record != nil {
		w.key.repo, w.template = text.Clip(e.Record.Repo, maxName), text.Clip(e.Record.Template, maxMessage)
	}
	if e.Fingerprint != "" {
		w.key.fingerprint, w.template = text.Clip(e.Fingerprint, maxName), e.Template
	}
	if record != nil {
		w.fault = record.Fault
		if i := slices.IndexFunc(record.Tags, func(tag string) bool { return tag == foundTag || tag == passedTag }); i >= 0 {
			w.damageTag = record.Tags[i]
		}
	}
	for _, c := range e.Captures[:min(len(e.Captures), maxCaptures)] {
		w.captures = append(w.captures, annotator.Capture{Name: text.Clip(c.Name, maxName), Value: text.Clip(c.Value, maxName)})
	}
	for _, other := range e.Also[:min(len(e.Also), maxCaptures)] {
		w.also = append(w.also, text.Clip(other.Slug, maxName))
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

func (w *wording) name() string { return nameOf(w.key.slug, w.template) }

func (e *entry) when() When {
	if e.timed {
		return When{Time: e.at}
	}
	return When{After: e.at}
}
