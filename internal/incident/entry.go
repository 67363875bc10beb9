package incident

import (
	"cmp"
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
	// settled is set once it has been counted. It then holds no memory of a batch.
	settled bool

	echoOf  *entry    // the entry that counts for both
	echoes  *[]string // the names of the entries that this one counts for, or nil
	trigger *Moment
}

// A subject starts as the event's own, and is completed from related entries.
// Entries share it, so one that differs gets a new one.
type subject struct {
	group, reducer string
	owner
}

// database gives the name of an entry's database, or else its identity, or "".
func (o owner) database() string { return cmp.Or(o.label, o.identity) }

func (e *entry) setOwner(o owner) { e.setSubject(subject{e.group, e.reducer, o}) }

// takeGroup gives an entry another's group and database.
func (e *entry) takeGroup(other *entry) { e.setSubject(subject{other.group, e.reducer, other.owner}) }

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
	// selected is set if the user wants to hear of it, whichever database it is about.
	selected bool
}

// words are an entry's own message and values.
type words struct {
	message   string
	captures  annotator.Captures
	signature signature
}

func newEntry(e *annotator.Event) *entry {
	next := new(entry)
	next.fill(e, newContent(e))
	next.cursor, next.settled = keepShort(nil, e.Source.Cursor), true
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

// event gives the entry's content with its own words, time and subject.
func (e *entry) event() *annotator.Event {
	event := e.Event
	event.Message, event.Captures, event.Function = e.message, e.captures, e.reducer
	event.Database, event.DatabaseName, event.Group = e.identity, e.label, e.group
	if e.timed {
		event.Time = e.at
	}
	return &event
}

// detached gives a copy of an entry that outlasts its batch, and is no echo.
func (e *entry) detached() *entry {
	if e.settled {
		return e
	}
	kept := *e
	kept.words = new(wordsOf(e.event(), e.content, nil, nil))
	kept.cursor, kept.echoOf, kept.settled = strings.Clone(e.cursor), nil, true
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
	w.signature = signatureOf(&c.Event, w.firstLine())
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
	// Events that an early release saved have no group.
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
	c.log = logOf(&c.Event)
	c.firstSubject = subject{c.Group, c.Function, owner{c.Database, c.DatabaseName}}
	c.firstWords = wordsOf(e, c, nil, nil)
	c.Message, c.Captures = c.firstWords.message, c.firstWords.captures
	return c
}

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

func (c *content) hasTag(tag string) bool {
	return c.Matched != nil && slices.Contains(c.Matched.Tags, tag)
}

func (e *entry) when() When {
	if e.timed {
		return When{Time: e.at}
	}
	return When{After: e.at}
}
