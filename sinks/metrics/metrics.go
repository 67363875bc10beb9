// Package metrics counts events, and serves the counts to Prometheus with a health check.
//
// Start with [New], give the [Sink] to a pipeline, and serve [Sink.Handler].
// docs/fleets.md lists the series. Their number is bounded, and no label holds text from a log.
package metrics

import (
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
	bySlug        map[series]*slugCount
	byFault       map[series]*slugCount
	named         map[string]bool
	unknown, gaps int64
}

type series struct {
	slug     string
	severity patterns.Severity
}

type slugCount struct {
	count int64
	last  time.Time
}

// New returns a sink with all counts at zero.
func New(options Options) *Sink {
	return &Sink{
		options: options, started: time.Now(),
		bySlug: map[series]*slugCount{}, byFault: map[series]*slugCount{}, named: map[string]bool{},
	}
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
		// Each slug has one fault, so the bound on slugs holds for faults too.
		slug := s.labelFor(e.Slug)
		fault := slug
		if e.Fault != "" && slug != otherSlug {
			fault = label(e.Fault)
		}
		count(s.bySlug, series{slug, e.Severity}, now)
		count(s.byFault, series{fault, e.Severity}, now)
	}
	return nil
}

func count(counts map[series]*slugCount, key series, now time.Time) {
	seen := counts[key]
	if seen == nil {
		seen = new(slugCount)
		counts[key] = seen
	}
	seen.count, seen.last = seen.count+1, now
}

// label makes any name fit, since Prometheus refuses a whole scrape for one bad byte.
func label(name string) string { return strings.ToValidUTF8(text.Clip(name, maxLabel), "\ufffd") }

// Flush does nothing: counts start again with the process.
func (*Sink) Flush(context.Context) error { return nil }

func (s *Sink) labelFor(slug string) string {
	if slug == "" {
		return unknownSlug
	}
	slug = label(slug)
	if s.named[slug] {
		return slug
	}
	limit := s.options.MaxSlugs
	if strings.HasPrefix(slug, ownPrefix) {
		limit += spareSlugs
	}
	if len(s.named) >= limit {
		return otherSlug
	}
	s.named[slug] = true
	return slug
}
