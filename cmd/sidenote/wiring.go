package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"sidenote/annotator"
	"sidenote/cmd/sidenote/internal/tally"
	"sidenote/internal/check/watch"
	"sidenote/internal/health"
	"sidenote/internal/outfile"
	"sidenote/patterns"
	"sidenote/sinks"
	"sidenote/sinks/metrics"
	"sidenote/sinks/otlp"
	"sidenote/sinks/webhook"
)

// A wiring joins the pipeline of replay or follow to its sinks and its health monitor.
// Call wire, openOutput and run in this order, and close at the end.
type wiring struct {
	flags    *sinkFlags
	failOn   patterns.Severity
	pipeline *annotator.Pipeline
	monitor  *health.Monitor
	// lag gives the bytes that are not read yet. It is set by serveMetrics.
	lag func() int64
	// catalog holds a func() (version string, records int).
	catalog atomic.Value

	watcher      *watch.Watcher // or nil
	tally        tally.Tally
	metrics      *metrics.Sink
	webhook      *webhook.Sink // or nil
	otlp         *otlp.Sink    // or nil
	file         *outfile.File
	output       annotator.Sink  // the file, the journal or both
	problems     *sinks.Problems // or nil
	outputHealth *health.Output
}

// wire checks the flags, and builds the pipeline and the sinks that need no file.
func wire(pipelineFlags *pipelineFlags, flags *sinkFlags) (*wiring, error) {
	pipeline, catalog, err := pipelineFlags.build()
	if err != nil {
		return nil, err
	}
	if err := flags.fleet.check(&pipelineFlags.options); err != nil {
		return nil, err
	}
	limitMemory(96 << 20)
	monitor := health.New(&pipelineFlags.options, warnf)
	w := &wiring{flags: flags, failOn: pipelineFlags.failOn, pipeline: pipeline, monitor: monitor}
	w.noteCatalog(catalog)
	w.outputHealth = monitor.Track(&health.Output{Name: "output", Title: "the output"})
	w.metrics = metrics.New(metrics.Options{
		MaxSlugs: flags.fleet.maxSlugs, Outputs: []string{"output", "state", "otlp", "webhook"}, Version: version,
		Catalog:  func() (string, int) { return w.catalog.Load().(func() (string, int))() },
		Progress: pipeline.Progress, Lag: func() int64 { return w.lag() },
		Blocked: monitor.Blocked, DiskFull: monitor.DiskFull, Health: monitor.Health,
	})
	monitor.Counter = w.metrics
	if err := w.openOTLP(); err != nil {
		return nil, err
	}
	return w, w.openWebhook()
}

func (w *wiring) openOTLP() (err error) {
	flags := &w.flags.fleet
	if !flags.export && flags.endpoint == "" {
		return nil
	}
	status := w.monitor.Track(&health.Output{Name: "otlp"})
	w.otlp, err = otlp.New(otlp.Options{
		Endpoint: flags.endpoint, Getenv: os.Getenv, Version: version, WhenRefused: flags.whenRefused,
		OnFailure: status.Failed, OnDrop: status.Dropped, OnIgnored: warn,
	})
	if err != nil {
		return usageError{err}
	}
	status.Title = "OTLP to " + w.otlp.Host()
	return nil
}

func (w *wiring) openWebhook() (err error) {
	options := w.flags.fleet.webhook
	if options.URL == "" {
		return nil
	}
	status := w.monitor.Track(&health.Output{Name: "webhook", Title: "the webhook", BestEffort: true})
	options.Version, options.OnFailure, options.OnDrop = version, status.Failed, status.Dropped
	w.webhook, err = webhook.New(options)
	if err != nil {
		return usagef("webhook: %w", err)
	}
	w.monitor.Alerts = w.webhook
	return nil
}

// openOutput opens the file or stdout, and the journal. onFailure is as for [outfile.Open].
func (w *wiring) openOutput(onFailure func(error)) (err error) {
	flags := &w.flags.output
	w.file, err = outfile.Open(flags.file(), onFailure)
	if err != nil {
		return err
	}
	written, err := w.flags.journalOut.beside(sinks.NewWriter(w.file, flags.formatFor(w.file.OS())), flags)
	w.output = selected{written}
	return err
}

// showProblems makes an output that a person watches tell of each problem once.
func (w *wiring) showProblems() {
	out := w.file.OS()
	info, err := out.Stat()
	isKept := w.flags.output.file() != "" || bool(w.flags.journalOut) ||
		err == nil && info.Mode()&fs.ModeSocket != 0 // as the journal is, under systemd
	if w.flags.output.isPretty(out) && !isKept {
		w.problems = sinks.NewProblems(sinks.NewWriter(w.file, nil), terminalOf(out))
		w.output = w.problems
	}
}

// serveMetrics answers on --listen for as long as the process lives.
func (w *wiring) serveMetrics(lag func() int64) error {
	address := w.flags.fleet.listen
	if address == "" {
		return nil
	}
	if _, _, err := net.SplitHostPort(address); err != nil {
		return usagef("--listen %s: expected HOST:PORT, such as 127.0.0.1:9464", address)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	w.lag = lag
	if w.watcher != nil {
		w.metrics.SetNode(func() metrics.Node { return metricsOf(w.watcher.Status()) })
	}
	warnf("serving metrics on http://%s/metrics", listener.Addr())
	server := &http.Server{
		Handler:     w.metrics.Handler(),
		ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 5 * time.Minute,
	}
	go func() { warnf("warning: metrics are no longer served: %v", server.Serve(listener)) }()
	return nil
}

// noteCatalog leaves the hashing of all records to the first scrape, so that it does not delay the start.
func (w *wiring) noteCatalog(catalog *patterns.Catalog) {
	w.catalog.Store(sync.OnceValues(func() (string, int) { return catalog.Version(), len(catalog.Records()) }))
}

// run reads the sources into the sinks, and meanwhile watches the disks of these folders.
func (w *wiring) run(ctx context.Context, folders []string, sources ...annotator.Source) error {
	if w.webhook != nil || w.flags.fleet.listen != "" {
		go w.monitor.Run(ctx, folders)
	}
	// The sinks that never block come first, so that they get the events at which another is stuck.
	counting, durable := sinks.Tee{&w.tally}, sinks.Tee{w.output}
	if w.flags.fleet.listen != "" {
		counting = append(counting, w.metrics)
	}
	all := sinks.Tee{selected{counting}}
	if w.watcher != nil {
		all = append(all, w.watcher)
	}
	if w.webhook != nil {
		all = append(all, w.webhook)
	}
	if w.otlp != nil {
		durable = append(durable, selected{w.otlp})
	}
	return w.pipeline.Run(ctx, w.monitor.Watch(append(all, durable...)), sources...)
}

// selected hides from a sink the events that are only there to be related to others.
type selected struct{ annotator.Sink }

func (s selected) Write(ctx context.Context, events []annotator.Event) error {
	for i := range events {
		if events[i].Unselected {
			events = slices.DeleteFunc(slices.Clone(events), func(e annotator.Event) bool { return e.Unselected })
			break
		}
	}
	if len(events) == 0 {
		return nil
	}
	return s.Sink.Write(ctx, events)
}

// close sends the last notifications. Given the command's own result, it returns the final one.
func (w *wiring) close(ctx context.Context, result error) error {
	if w.problems != nil && result == nil {
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		result = w.problems.Close(closing)
	}
	if result != nil {
		w.outputHealth.Ended(result)
	}
	if w.webhook != nil {
		w.webhook.Close(ctx)
	}
	lost := w.monitor.SumUpDrops()
	switch {
	case result != nil && !stdoutClosed(result):
		return result
	case result != nil && (w.otlp != nil || w.webhook != nil || bool(w.flags.journalOut)):
		return errors.New("stdout was closed, which ended the other outputs too: add --output " + os.DevNull)
	case lost:
		return exitFailed
	case w.tally.Reached(w.failOn):
		return exitFailOn
	default:
		return result
	}
}
