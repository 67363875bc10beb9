package incident

import (
	"strings"
	"time"

	"sidenote/annotator"
	"sidenote/internal/text"
)

// What is kept of an event's strings, in bytes, and of its lists.
const (
	maxMessage = 2000
	maxName    = 200
	maxItems   = 8
)

// An entry is an event while it waits to be compared with its neighbours in time.
type entry struct {
	*content
	at     time.Time // its own time, or else the last before it
	timed  bool
	id     uint64
	offset int64
	cursor string

	// These start as the event's own, and are completed from related entries.
	group, database, reducer string
	otherDatabase            bool

	echoOf  *entry   // the entry that counts for both
	echoes  []string // the names of the entries that this one counts for
	trigger *Moment
	damage  damageAge
}

// A content is an event in short. The entries of a storm share one.
type content struct {
	likeness likeness
	annotator.Event
	firstLine string
	log       logKey
}

func newEntry(e *annotator.Event, c *content) *entry {
	next := &entry{
		content: c, at: e.Time.UTC(), timed: !e.Time.IsZero(), id: hash(e.ID) + uint64(e.Time.UnixMicro()),
		offset: e.Source.Offset, cursor: text.Clip(e.Source.Cursor, maxName),
		group: c.Group, database: DatabaseOf(&c.Event), reducer: c.Function, otherDatabase: c.OtherDatabase,
	}
	if !next.timed {
		// Without a time in it, the same line at the same offset may well be another entry.
		next.at, next.id = e.After.UTC(), hash(e.ID, e.Host, e.Source.Path)
	}
	return next
}

// newContent keeps none of a long message's memory. An event that was read back
// from JSON may have any of its strings at any length.
func newContent(e *annotator.Event) *content {
	c := &content{Event: *e, log: logOf(e)}
	// Any of the strings may be a part of the message, which matters only if that is long.
	clip := text.Clip
	if len(e.Message) <= maxMessage {
		clip = clipIfLong
	} else {
		c.Message, c.Truncated, c.Highlight = text.ClipMiddle(e.Message, maxMessage, "\n…\n"), true, nil
	}
	c.firstLine, _, _ = strings.Cut(c.Message, "\n")
	// A program that makes its own events may give them no group.
	if e.Group == "" {
		c.Group = e.Slug + e.Fingerprint
	}
	for _, name := range []*string{&c.Slug, &c.Fault, &c.Title, &c.Fingerprint, &c.Group, &c.ID, &c.Host, &c.Replica,
		&c.Database, &c.DatabaseName, &c.Function, &c.Origin.File, &c.Source.Unit, &c.Source.Cursor} {
		*name = clip(*name, maxName)
	}
	for _, prose := range []*string{&c.Fix, &c.Upgrade, &c.Source.Path} {
		*prose = clipIfLong(*prose, maxMessage)
	}
	c.Captures, c.Also, c.Trace = clipCaptures(e.Captures, clip), nil, nil
	for _, also := range e.Also[:min(len(e.Also), maxItems)] {
		also.Captures = clipCaptures(also.Captures, clip)
		c.Also = append(c.Also, also)
	}
	for _, frame := range e.Trace[:min(len(e.Trace), maxItems)] {
		c.Trace = append(c.Trace, text.Clip(frame, maxName))
	}
	return c
}

// Shorten gives a copy of an event that is small enough to keep.
func Shorten(e *annotator.Event) annotator.Event { return newContent(e).Event }

func clipIfLong(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return text.Clip(s, limit)
}

func clipCaptures(all annotator.Captures, clip func(string, int) string) (kept annotator.Captures) {
	for _, c := range all[:min(len(all), maxItems)] {
		kept = append(kept, annotator.Capture{Name: clip(c.Name, maxName), Value: clip(c.Value, maxName)})
	}
	return kept
}

// size estimates the memory that a content holds.
func (c *content) size() int {
	const fixed = 1000
	return fixed + len(c.Message) + len(c.Template) + len(c.Fix) + len(c.Cause) +
		(len(c.Captures)+len(c.Also)+len(c.Trace))*maxName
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
