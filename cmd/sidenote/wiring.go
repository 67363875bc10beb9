package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"sidenote/annotator"
	"sidenote/cmd/sidenote/internal/tally"
	"sidenote/internal/check"
	"sidenote/internal/health"
	"sidenote/internal/incident"
	"sidenote/internal/node"
	"sidenote/internal/observe"
	"sidenote/internal/outfile"
	"sidenote/patterns"
	"sidenote/sinks"
	"sidenote/sinks/metrics"
	"sidenote/sinks/otlp"
	"sidenote/sinks/webhook"
)

// A wiring joins the pipeline of replay or follow to its sinks, its tracker and its health monitor.
// Call wire, openOutput and run in this order, and close at the end.
type wiring struct {
	flags    *sinkFlags
	failOn   patterns.Severity
	pipeline *annotator.Pipeline
	tracker  *incident.Tracker
	monitor  *health.Monitor
	// observing is for the node's observer.
	observing check.Options
	// lag gives the bytes that are not read yet. It is set by serveMetrics.
	lag func() int64
	// catalog holds a func() (version string, records int).
	catalog atomic.Value

	tally        tally.Tally
	metrics      *metrics.Sink
	webhook      *webhook.Sender // or nil
	otlp         *otlp.Sink      // or nil
	file         *outfile.File
	output       annotator.Sink  // the file, the journal or both
	problems     *sinks.Problems // or nil
	outputHealth *health.Output
}

// wire checks the flags, and builds the pipeline and the sinks that need no file.
func wire(pipelineFlags *pipelineFlags, flags *sinkFlags, logs []string) (*wiring, error) {
	catalog, err := pipelineFlags.prepare(logs)
	if err != nil {
		return nil, err
	}
	options := pipelineFlags.options
	if err := flags.fleet.check(&options.Select); err != nil {
		return nil, err
	}
	limitMemory(96 << 20)
	tracker := incident.NewTracker(incident.Options{
		Select: options.Select, Catalog: catalog, Live: true, Host: options.Host, Labels: options.Labels,
	})
	if options.Live || flags.fleet.webhook.URL != "" { // a plain replay is quicker without
		options.Tracker = tracker
	}
	pipeline, err := annotator.New(catalog, options)
	if err != nil {
		return nil, err
	}
	monitor := health.New(tracker.Trouble, warnf)
	w := &wiring{
		flags: flags, failOn: pipelineFlags.failOn, pipeline: pipeline, tracker: tracker, monitor: monitor,
		observing: check.Options{Catalog: catalog, Names: options.DatabaseNames, NoRecoveries: true},
	}
	w.noteCatalog(catalog)
	w.outputHealth = monitor.Track(&health.Output{Name: "output", Title: "the output"})
	w.metrics = metrics.New(metrics.Options{
		MaxSlugs: flags.fleet.maxSlugs, Outputs: []string{"output", "state", "otlp", "webhook"}, Version: version,
		Catalog:  func() (string, int) { return w.catalog.Load().(func() (string, int))() },
		Progress: pipeline.Progress, Lag: func() int64 { return w.lag() },
		Blocked: monitor.Blocked, DiskFull: monitor.DiskFull, Health: monitor.Health, Node: tracker.Node,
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
	w.webhook, err = webhook.New(w.tracker, options)
	if err != nil {
		return usagef("webhook: %w", err)
	}
	return nil
}

// openOutput opens the file or stdout, and the journal. onFailure is as for [outfile.Open].
func (w *wiring) openOutput(onFailure func(error)) (err error) {
	flags := &w.flags.output
	w.file, err = outfile.Open(flags.file(), onFailure)
	if err != nil {
		return err
	}
	w.output, err = w.flags.journalOut.beside(sinks.NewWriter(w.file, flags.formatFor(w.file.OS())), flags)
	return err
}

// showProblems makes an output that a person watches tell of each problem once.
func (w *wiring) showProblems() {
	out := w.file.OS()
	info, err := out.Stat()
	isKept := w.flags.output.file() != "" || bool(w.flags.journalOut) ||
		err == nil && info.Mode()&fs.ModeSocket != 0 // as the journal is, under systemd
	if w.flags.output.isPretty(out) && !isKept {
		w.problems = sinks.NewProblems(w.tracker, w.file, terminalOf(out))
		w.output = w.problems
	}
}

// watch has the tracker observe a node, and gives the source of the events that tell of it.
// The observer outlasts the pipeline, whose last entries are held against the node too.
func (w *wiring) watch(monitor *node.Monitor, statePath string) annotator.Source {
	announcer, err := w.tracker.NewAnnouncer(string(monitor.Dir), statePath)
	if err != nil {
		warn(err)
	}
	w.observing.Created = announcer.Created
	observer := observe.New(monitor, w.observing, announcer.HasRun)
	w.tracker.Consult(observer)
	var skips skipWarnings
	go func() {
		warn(observer.Run(context.Background(), true, func(o *check.Observation) {
			w.tracker.Observe(o)
			skips.note(o)
		}))
	}()
	return announcer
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
	all := sinks.Tee{&w.tally}
	if w.flags.fleet.listen != "" {
		all = append(all, w.metrics)
	}
	all = append(all, w.output)
	if w.otlp != nil {
		all = append(all, w.otlp)
	}
	return w.pipeline.Run(ctx, w.monitor.Watch(all), sources...)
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
