package annotator

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"sidenote/annotator/internal/redact"
	"sidenote/patterns"
)

// A Source reads streams of log text into an [Intake].
type Source interface {
	// Read returns when there is no more, or soon after ctx is done. What it
	// has handed over by then is still delivered.
	Read(ctx context.Context, in *Intake) error
}

// A Sink takes events, in order, from one goroutine. An error ends the run.
// Its methods should return soon after their context is done.
type Sink interface {
	// Write takes a batch, and shows it without waiting for another. The events are valid until it returns.
	Write(ctx context.Context, events []Event) error
	// Flush returns when all that was written would survive a crash.
	Flush(ctx context.Context) error
}

const (
	// drainTime is how long a sink may take to finish once a run has been told to stop.
	drainTime = 8 * time.Second
	// flushDelay is how long after its last write a sink is flushed, if no source has asked for that.
	flushDelay = 250 * time.Millisecond
)

// Options configure a [Pipeline]. The zero value emits every problem, redacted.
type Options struct {
	Engine  patterns.Engine // by default Go's, which starts sooner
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

// redact replaces a text's secrets, unless they are to be kept.
func (o *Options) redact(text string) string {
	if o.KeepSecrets {
		return text
	}
	return redact.Text(text, o.Redact)
}

func (o *Options) redactEach(texts []string) {
	for i := range texts {
		texts[i] = o.redact(texts[i])
	}
}

// A Pipeline annotates what its sources read.
type Pipeline struct {
	options      Options
	catalog      atomic.Pointer[patterns.Catalog]
	index        atomic.Pointer[patterns.Index]
	bytes, lines atomic.Int64
}

// New compiles the catalog for a pipeline.
func New(catalog *patterns.Catalog, options Options) (*Pipeline, error) {
	options.Engine = cmp.Or(options.Engine, patterns.Go)
	options.Workers = cmp.Or(options.Workers, min(runtime.GOMAXPROCS(0), 8))
	p := &Pipeline{options: options}
	if err := p.SetCatalog(catalog); err != nil {
		return nil, err
	}
	return p, nil
}

// SetCatalog replaces the catalog, also during a run. On an error the old one stays.
func (p *Pipeline) SetCatalog(catalog *patterns.Catalog) error {
	index, err := catalog.Compile(p.options.Engine, markers...)
	if err == nil {
		p.index.Store(index)
		p.catalog.Store(catalog)
	}
	return err
}

// Redact treats a text as the pipeline treats an entry's message.
func (p *Pipeline) Redact(text string) string { return p.options.redact(text) }

// Progress gives how much has been read so far.
func (p *Pipeline) Progress() (bytes, lines int64) { return p.bytes.Load(), p.lines.Load() }

// Run reads all sources at once, until they end or ctx is done, and flushes the
// sink. A source that fails stops the others. The sink may be nil if there is a tracker.
func (p *Pipeline) Run(ctx context.Context, sink Sink, sources ...Source) error {
	// The sink's context outlasts ctx, so that what has been read is still delivered.
	sinkCtx, stopSink := context.WithCancel(context.WithoutCancel(ctx))
	defer stopSink()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(drainTime, stopSink) })()
	ctx, stopSources := context.WithCancel(ctx)
	defer stopSources()

	in := p.newIntake(len(sources))
	var readers, stages sync.WaitGroup
	for range p.options.Workers {
		stages.Go(func() { p.work(in.work) })
	}
	out := &delivery{ctx: sinkCtx, sink: sink, options: &p.options, nodes: Nodes{}}
	stages.Go(func() { out.run(in.steps, stopSources) })
	failures := make([]error, len(sources))
	for i, source := range sources {
		readers.Go(func() {
			failures[i] = source.Read(ctx, in)
			if failures[i] != nil {
				stopSources()
			}
		})
	}
	readers.Wait()
	close(in.work)
	close(in.steps)
	stages.Wait()
	return cmp.Or(out.err, errors.Join(failures...))
}

// newIntake makes all the jobs of a run. Their number bounds its memory.
func (p *Pipeline) newIntake(sources int) *Intake {
	// With fewer, cores would wait for each other to wake. Each source may hold one that it is still filling.
	jobs := min(4*p.options.Workers-2, 20) + sources
	in := &Intake{pipeline: p, free: make(chan *job, jobs), work: make(chan *job, jobs), steps: make(chan step, jobs)}
	for range jobs {
		in.free <- &job{done: make(chan struct{}, 1)}
	}
	return in
}

func (p *Pipeline) work(jobs <-chan *job) {
	w := worker{options: &p.options}
	for j := range jobs {
		w.annotate(j, p.index.Load())
		j.done <- struct{}{}
	}
}
