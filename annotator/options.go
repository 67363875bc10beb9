package annotator

import (
	"regexp"
	"time"

	"sidenote/patterns"
)

// Options configure a [Pipeline]. The zero value emits every problem, redacted.
type Options struct {
	Engine  patterns.Engine // by default, Hyperscan once the input proves large
	Workers int             // by default, one a core and at most eight
	Select  Selector
	// Since and Until bound the entries' times, each inclusive, where they are set.
	Since, Until time.Time
	// DatabaseNames gives names to identities, in place of those that the node has.
	DatabaseNames map[string]string
	Labels        map[string]string
	Host          string
	// KeepSecrets turns all redaction off.
	KeepSecrets bool
	// Redact adds to the built-in shapes of secrets. Of a pattern with groups, only those are replaced.
	Redact []*regexp.Regexp
	// Tracker, if set, is given each batch before the sink, and may correct its events. It gets every problem and
	// milestone, selected or not, and the entries that tell a replica's database or a stream's last time.
	Tracker Sink
	// OwnEvents passes on the events that an earlier run wrote as JSON lines.
	// Otherwise they are skipped. They are never annotated again.
	OwnEvents bool
	// OnUnread is told of each stream that is no text, or holds nothing of SpacetimeDB's, when the
	// stream ends. With Live it is told as soon as the stream is idle. It is called from the sink's goroutine.
	OnUnread func(Unread)
	Live     bool
}

func (o *Options) hasWindow() bool { return !o.Since.IsZero() || !o.Until.IsZero() }

// needsHealthyTimes reports whether the times of healthy entries matter too.
func (o *Options) needsHealthyTimes() bool { return o.Tracker != nil || o.hasWindow() }
