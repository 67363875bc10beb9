package annotator

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"sidenote/annotator/internal/frame"
	"sidenote/patterns"
)

// A Source reads streams of log text into an [Intake].
type Source interface {
	// Read returns when there is no more, or soon after ctx is done. What it
	// has handed over by then is still delivered.
	Read(ctx context.Context, in *Intake) error
}

// A Sink takes events, in order, from one goroutine. An error ends the run.
type Sink interface {
	// Write takes a batch, and shows it without waiting for another. The slice is reused afterwards.
	Write(ctx context.Context, events []Event) error
	// Flush returns when all that was written would survive a crash.
	Flush(ctx context.Context) error
}

// drainTime is how long a sink may take to finish once a run has been told to stop.
const drainTime = 10 * time.Second

// A Pipeline annotates what its sources read.
type Pipeline struct {
	options      Options
	index        atomic.Pointer[patterns.Index]
	bytes, lines atomic.Int64
}

// New compiles the catalog for a pipeline.
func New(catalog *patterns.Catalog, options Options) (*Pipeline, error) {
	options.Engine = cmp.Or(options.Engine, patterns.DefaultEngine())
	options.Workers = cmp.Or(options.Workers, min(runtime.GOMAXPROCS(0), 8))
	p := &Pipeline{options: options}
	if err := p.SetCatalog(catalog); err != nil {
		return nil, err
	}
	return p, nil
}

// SetCatalog replaces the catalog, also during a run. On an error the old one stays.
func (p *Pipeline) SetCatalog(catalog *patterns.Catalog) error {
	index, err := catalog.Compile(p.options.Engine, landmarkLiterals()...)
	if err == nil {
		p.index.Store(index)
	}
	return err
}

// Progress gives how much has been read so far.
func (p *Pipeline) Progress() (bytes, lines int64) { return p.bytes.Load(), p.lines.Load() }

// A job is a block on its way through the pipeline.
type job struct {
	block    frame.Block
	stream   *Stream
	findings []finding
	events   []Event
	done     chan struct{}
}

// Run reads all sources at once, until they end or ctx is done, and flushes the
// sink. A source that fails stops the others.
func (p *Pipeline) Run(ctx context.Context, sink Sink, sources ...Source) error {
	// Each source may hold a block that it is still filling.
	blocks := 2*p.options.Workers + 1 + len(sources)
	in := &Intake{pipeline: p, free: make(chan *job, blocks), work: make(chan *job, blocks), steps: make(chan step, blocks)}
	for range blocks {
		in.free <- &job{done: make(chan struct{}, 1)}
	}
	sinkCtx, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(drainTime, abandon) })()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	var readers, stages sync.WaitGroup
	for range p.options.Workers {
		stages.Go(func() {
			w := worker{options: &p.options}
			for j := range in.work {
				w.annotate(j, p.index.Load())
				j.done <- struct{}{}
			}
		})
	}
	out := &delivery{ctx: sinkCtx, sink: sink, options: &p.options, nodes: Nodes{}}
	stages.Go(func() {
		for next := range in.steps {
			if next(out); out.err != nil {
				stop()
			}
		}
		out.flush()
	})
	failures := make([]error, len(sources))
	for i, source := range sources {
		readers.Go(func() {
			if failures[i] = source.Read(ctx, in); failures[i] != nil {
				stop()
			}
		})
	}
	readers.Wait()
	close(in.work)
	close(in.steps)
	stages.Wait()
	if out.err != nil {
		return out.err
	}
	return errors.Join(failures...)
}
