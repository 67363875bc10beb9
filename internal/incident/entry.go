package incident

import (
	"slices"
	"strings"
	"time"
	"unsafe"

	"sidenote/annotator"
	"sidenote/internal/slab"
	"sidenote/internal/text"
)

// What is kept of an event's strings, in bytes, and of its lists.
const (
	maxMessage = 2000
	maxName    = 200
	maxItems   = 8
)

// An entry is an event while it waits to be compared with its neighbours in time.
// It shares what it can with others, since a report holds some hundred thousand.
type entry struct {
	*content
	*words
	*subject
	at     time.Time // its own time, or else the last before it
	id     uint64
	offset int64
	cursor string
	timed  bool
	damage damageAge

	echoOf  *entry    // the entry that counts for both
	echoes  *[]string // the names of the entries that this one counts for, or nil
	trigger *Moment
}

// A subject starts as the event's own, and is completed from related entries.
// Entries share it, so one that differs gets a new one.
type subject struct {
	group, database, reducer string
	otherDatabase            bool
}

// setDatabase also says whether the database is not the one asked for.
func (e *entry) setDatabase(database string, other bool) {
	e.setSubject(subject{e.group, database, e.reducer, other})
}

// takeGroup gives an entry another's group and database.
func (e *entry) takeGroup(other *entry) {
	e.setSubject(subject{other.group, other.database, e.reducer, other.otherDatabase})
}

func (e *entry) setSubject(s subject) {
	if s != *e.subject {
		e.subject = new(s)
	}
}

// A content is an event in short. Entries that differ only in their words share that of the first.
type content struct {
	annotator.Event
	firstWords   words
	firstSubject subject
	log          logKey
	// traits is the part of a likeness that the words do not decide.
	traits likeness
}

// words are an entry's own message and values.
type words struct {
	message  string
	captures annotator.Captures
	likeness likeness
}

func newEntry(e *annotator.Event) *entry {
	next := new(entry)
	next.fill(e, newContent(e))
	next.cursor = keepShort(nil, e.Source.Cursor)
	return next
}

func (e *entry) fill(event *annotator.Event, c *content) {
	e.content, e.words, e.subject = c, &c.firstWords, &c.firstSubject
	e.offset, e.timed = event.Source.Offset, !event.Time.IsZero()
	if e.timed {
		e.at, e.id = event.Time.UTC(), text.Hash(event.ID)+uint64(event.Time.UnixMicro())
	} else {
		// Without a time in it, the same line at the same offset may well be another entry.
		e.at, e.id = event.After.UTC(), text.Hash(event.ID, event.Host, event.Source.Path)
	}
}

// event gives the entry's content with its own words.
func (e *entry) event() *annotator.Event {
	event := e.Event
	event.Message, event.Captures = e.message, e.captures
	return &event
}

// detached gives a copy of an entry that outlasts its batch, and is no echo.
func (e *entry) detached() *entry {
	kept := *e
	kept.words = new(wordsOf(e.event(), e.content, nil, nil))
	kept.cursor, kept.echoOf = strings.Clone(e.cursor), nil
	return &kept
}

// wordsOf copies an event's words into slabs, which may be nil.
func wordsOf(e *annotator.Event, c *content, texts *slab.Slab[byte], lists *slab.Slab[annotator.Capture]) words {
	w := words{captures: keepCaptures(e.Captures, texts, lists)}
	if len(e.Message) <= maxMessage {
		w.message = slab.String(texts, e.Message)
	} else {
		w.message = text.ClipMiddle(e.Message, maxMessage, "\n…\n")
	}
	w.likeness = c.traits.with(w.firstLine())
	return w
}

func (w *words) firstLine() string {
	first, _, _ := strings.Cut(w.message, "\n")
	return first
}

// size estimates the memory that words hold.
func (w *words) size() int {
	size := int(unsafe.Sizeof(*w)) + len(w.message)
	for _, c := range w.captures {
		size += int(unsafe.Sizeof(c)) + len(c.Name) + len(c.Value)
	}
	return size
}

// newContent keeps none of the event's memory. One that was read back from JSON may have any string at any length.
func newContent(e *annotator.Event) *content {
	c := &content{Event: *e}
	// A program that makes its own events may give them no group.
	if e.Group == "" {
		c.Group = e.Slug + e.Fingerprint
	}
	for _, name := range []*string{&c.Slug, &c.Fault, &c.Title, &c.Fingerprint, &c.Group, &c.ID, &c.Host, &c.Replica,
		&c.Database, &c.DatabaseName, &c.Function, &c.Origin.File, &c.Source.Unit, &c.Source.Cursor} {
		*name = text.Clip(*name, maxName)
	}
	for _, prose := range []*string{&c.Fix, &c.Upgrade, &c.Source.Path} {
		*prose = text.Clip(*prose, maxMessage)
	}
	c.Cause, c.Template = strings.Clone(e.Cause), strings.Clone(e.Template)
	c.Highlight, c.Also, c.Trace = slices.Clone(e.Highlight), nil, nil
	if len(e.Message) > maxMessage {
		c.Truncated, c.Highlight = true, nil
	}
	for _, also := range e.Also[:min(len(e.Also), maxItems)] {
		also.Fix, also.Captures = strings.Clone(also.Fix), keepCaptures(also.Captures, nil, nil)
		c.Also = append(c.Also, also)
	}
	for _, frame := range e.Trace[:min(len(e.Trace), maxItems)] {
		c.Trace = append(c.Trace, text.Clip(frame, maxName))
	}
	c.log, c.traits = logOf(&c.Event), traitsOf(&c.Event)
	c.firstSubject = subject{c.Group, DatabaseOf(&c.Event), c.Function, c.OtherDatabase}
	c.firstWords = wordsOf(e, c, nil, nil)
	c.Message, c.Captures = c.firstWords.message, c.firstWords.captures
	return c
}

// Shorten gives a copy of an event that is small enough to keep.
func Shorten(e *annotator.Event) annotator.Event { return newContent(e).Event }

func keepShort(texts *slab.Slab[byte], name string) string {
	if len(name) > maxName {
		return text.Clip(name, maxName)
	}
	return slab.String(texts, name)
}

func keepCaptures(
	all annotator.Captures, texts *slab.Slab[byte], lists *slab.Slab[annotator.Capture],
) annotator.Captures {
	kept := lists.Copy(all[:min(len(all), maxItems)]...)
	for i, c := range kept {
		kept[i] = annotator.Capture{Name: keepShort(texts, c.Name), Value: keepShort(texts, c.Value)}
	}
	return kept
}

// size estimates the memory that a content holds.
func (c *content) size() int {
	const fixed = 1200
	return fixed + c.firstWords.size() + len(c.Template) + len(c.Fix) + len(c.Cause) +
		(2*len(c.Also)+len(c.Trace))*maxName
}

// name is what an entry is listed by, under the problem or the moment that it belongs to.
func (c *content) name() string {
	if c.Slug != "" {
		return c.Slug
	}
	return "unknown “" + text.OneLine(text.Clip(c.Template, 100)) + "”"
}

func (c *content) isModulePanic() bool { return c.Level == annotator.LevelPanic && c.Milestone == "" }

func (c *content) subsystem() string {
	if c.Matched == nil {
		return ""
	}
	return c.Matched.Subsystem
}

func (c *content) tags() []string {
	if c.Matched == nil {
		return nil
	}
	return c.Matched.Tags
}

func (e *entry) when() When {
	if e.timed {
		return When{Time: e.at}
	}
	return When{After: e.at}
}
