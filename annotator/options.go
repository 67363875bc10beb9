package annotator

import (
	"regexp"
	"time"

	"sidenote/patterns"
)

// Emit selects the entries that become events.
type Emit string

// The selections.
const (
	// Problems are the matched entries, and unmatched warnings, errors and panics.
	Problems Emit = "problems"
	// Matched are the entries with a slug.
	Matched Emit = "matched"
	// All is every entry.
	All Emit = "all"
)

// Options configure a [Pipeline]. The zero value emits every problem, redacted.
type Options struct {
	Engine      patterns.Engine // by default, Hyperscan once the input proves large
	Workers     int             // by default, one a core and at most eight
	Emit        Emit
	MinSeverity patterns.Severity
	// Mute lists the slugs, faults, groups and fingerprints that are no problem here.
	// With [All] their entries pass unannotated.
	Mute []string
	// Since and Until bound the entries' times, each inclusive, where they are set.
	Since, Until time.Time
	// Database keeps only one database's events, and critical ones of the whole
	// node. It is a name, or an identity or the start of one.
	Database string
	// DatabaseNames gives names to identities, in place of those that the node has.
	DatabaseNames map[string]string
	Labels        map[string]string
	Host          string
	// KeepSecrets turns all redaction off.
	KeepSecrets bool
	// Redact adds to the built-in shapes of secrets. Of a pattern with groups, only those are replaced.
	Redact []*regexp.Regexp
	// Milestones also emits starts, stops and publishes, and sets [Event.After].
	// Database then lets events of no database pass, which may follow from its publish.
	Milestones bool
	// Related also emits what a sink needs to relate events to each other: the
	// problems and milestones that the other options leave out, and the lines that
	// tell a replica's database. These have [Event.Unselected] set. It sets [Event.After].
	Related bool
	// Borrow promises that the sink keeps nothing that is made from an entry's text past its Write: the message,
	// captures, names, ids, and advice that quotes them. Their memory is then used again, which is faster in a storm.
	Borrow bool
	// Witness, if set, examines each problem.
	Witness Witness
	// OwnEvents passes on the events that an earlier run wrote as JSON lines.
	// Otherwise they are skipped. They are never annotated again.
	OwnEvents bool
	// OnUnread is told of each stream that is no text, or holds nothing of SpacetimeDB's, when the
	// stream ends. With Live it is told as soon as the stream is idle. It is called from the sink's goroutine.
	OnUnread func(Unread)
	Live     bool
}

// relates reports whether the sink relates events to each other, for which it needs [Event.After].
func (o *Options) relates() bool { return o.Milestones || o.Related }

func (o *Options) hasWindow() bool { return !o.Since.IsZero() || !o.Until.IsZero() }

// lends reports whether nothing keeps events, which a window and a witness may do too.
func (o *Options) lends() bool { return o.Borrow && !o.hasWindow() && o.Witness == nil }

// needsHealthyTimes reports whether the times of healthy entries matter too.
func (o *Options) needsHealthyTimes() bool { return o.relates() || o.hasWindow() }

// wants applies the selections that need nothing but the event.
func (o *Options) wants(e *Event, muted bool) bool {
	switch {
	case o.Milestones && e.Milestone != "" && !muted:
		return true
	case e.Severity < o.MinSeverity:
		return false
	case o.Emit == All:
		return true
	case o.Emit == Matched:
		return e.Slug != "" && !muted
	default:
		return e.Severity != 0 && !muted
	}
}
