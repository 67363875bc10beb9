// Package metrics counts events, and serves the counts to Prometheus with a health check.
//
// Start with [New], give the [Sink] to a pipeline, and serve [Sink.Handler].
// docs/reference/outputs.md lists the series. Their number is bounded, and no label holds text from a log.
package metrics

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// The slug label of events that have no slug, and of those beyond MaxSlugs.
const (
	unknownSlug = "_unknown"
	otherSlug   = "_other"
)

const (
	// ownPrefix starts the slugs of sidenote's own events, which have room for spareSlugs series beyond MaxSlugs.
	ownPrefix  = "sidenote-"
	spareSlugs = 20
	// maxLabel bounds a label's value, in bytes.
	maxLabel = 200
)

// Options say where a [Sink] finds what it does not count itself. The
// functions are called for each request, from any goroutine, and must be set.
type Options struct {
	// MaxSlugs bounds the slugs that get series of their own.
	MaxSlugs int
	// Outputs names the sinks that get series, and Counts gives the figures of each.
	Outputs []string
	Counts  func(output string) (failures, dropped int64, failing bool)
	Version string
	// Catalog gives the loaded catalog's version and size.
	Catalog func() (version string, records int)
	// Progress gives how much has been read, and Lag the bytes that have not.
	Progress func() (bytes, lines int64)
	Lag      func() int64
	// Blocked gives for how long the durable sinks have been holding reading up.
	Blocked func() time.Duration
	// DiskFull reports whether a disk that the node or sidenote writes to is full.
	DiskFull func() bool
	// Health gives what is wrong with sidenote itself, or nil.
	Health func() error
	// Node gives the latest observation of the node, or nil, and whether the node is up.
	Node func() (_ *check.Observation, isUp bool)
}

// A Sink is an [annotator.Sink] that only counts. It is safe for concurrent use.
type Sink struct {
	options Options
	started time.Time

	mutex         sync.Mutex
	bySeverity    [patterns.Critical + 1]int64
	counts        map[series]count
	named         map[string]bool
	unknown, gaps int64
}

// A series counts the events of one severity, and of one slug or one fault.
type series struct {
	by, name string // by is "slug" or "fault"
	severity patterns.Severity
}

type count struct {
	events int64
	last   time.Time
}

// New returns a sink with all counts at zero.
func New(options Options) *Sink {
	return &Sink{options: options, started: time.Now(), counts: map[series]count{}, named: map[string]bool{}}
}

// Write implements [annotator.Sink].
func (s *Sink) Write(_ context.Context, events []annotator.Event) error {
	now := time.Now()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for i := range events {
		e := &events[i]
		s.bySeverity[e.Severity]++
		if e.Severity == 0 {
			continue
		}
		if e.Slug == "" {
			s.unknown++
		} else if strings.HasPrefix(e.Slug, ownPrefix) && strings.HasSuffix(e.Slug, "-gap") {
			s.gaps++
		}
		slug, fault := s.labelsOf(e)
		for _, key := range []series{{"slug", slug, e.Severity}, {"fault", fault, e.Severity}} {
			s.counts[key] = count{s.counts[key].events + 1, now}
		}
	}
	return nil
}

// label makes any name fit, since Prometheus refuses a whole scrape for one bad byte.
func label(name string) string { return strings.ToValidUTF8(text.Clip(name, maxLabel), "\ufffd") }

// Flush does nothing: counts start again with the process.
func (*Sink) Flush(context.Context) error { return nil }

// labelsOf bounds the slugs. Each has one fault, so the bound holds for faults too.
func (s *Sink) labelsOf(e *annotator.Event) (slug, fault string) {
	slug, limit := cmp.Or(label(e.Slug), unknownSlug), s.options.MaxSlugs
	if strings.HasPrefix(slug, ownPrefix) {
		limit += spareSlugs
	}
	if e.Slug != "" && !s.named[slug] {
		if len(s.named) >= limit {
			return otherSlug, otherSlug
		}
		s.named[slug] = true
	}
	return slug, cmp.Or(label(e.Fault), slug)
}
