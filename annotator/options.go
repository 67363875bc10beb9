package annotator

import (
	"regexp"
	"strings"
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
	Engine      patterns.Engine // by default, the fastest that runs here
	Workers     int             // by default, one a core and at most eight
	Emit        Emit
	MinSeverity patterns.Severity
	// Mute lists slugs and faults that are no problem here. With [All] their entries pass unannotated.
	Mute []string
	// Since and Until bound the entries' times, each inclusive, where they are set.
	Since, Until time.Time
	// Database keeps only one database's events, and critical ones of the whole
	// node. It is a name from DatabaseNames, or an identity or the start of one.
	Database string
	// DatabaseNames gives names to identities.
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
	// OwnEvents passes on the events that an earlier run wrote as JSON lines.
	// Otherwise they are skipped. They are never annotated again.
	OwnEvents bool
}

// needsEveryTime reports whether the times of healthy entries matter too.
func (o *Options) needsEveryTime() bool {
	return o.Milestones || !o.Since.IsZero() || !o.Until.IsZero()
}

// wants applies the selections that need nothing but the event.
func (o *Options) wants(e *Event) bool {
	switch {
	case o.Milestones && e.Milestone != "":
		return true
	case e.Severity < o.MinSeverity:
		return false
	case o.Emit == All:
		return true
	case o.Emit == Matched:
		return e.Slug != "" && !o.mutes(e.Slug)
	default:
		return e.Severity != 0 && !o.mutes(e.Slug)
	}
}

func (o *Options) wantsDatabase(e *Event) bool {
	if o.Database == "" {
		return true
	}
	if e.Database == "" {
		return e.Replica == "" && (e.Severity == patterns.Critical || o.Milestones)
	}
	identity := strings.TrimPrefix(strings.ToLower(o.Database), "0x")
	return strings.EqualFold(e.DatabaseName, o.Database) || strings.HasPrefix(e.Database, identity)
}
