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

	systemd "github.com/coreos/go-systemd/v22/journal"

	"sidenote/annotator"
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
// Call wire, openOutput and runPipeline in this order, and close at the end.
type wiring struct {
	logCommand
	sinks sinkFlags

	pipeline *annotator.Pipeline
	tracker  *incident.Tracker
	monitor  *health.Monitor
	// catalogFacts holds a func() (version string, records int).
	catalogFacts atomic.Value

	tally        tally
	metrics      *metrics.Sink
	webhook      *webhook.Sender // or nil
	otlp         *otlp.Sink      // or nil
	file         *outfile.File
	sink         annotator.Sink  // the file, the journal or both
	problems     *sinks.Problems // or nil
	outputHealth *health.Output
}

// wire checks the flags, and builds the pipeline and the sinks that need no file.
// For the metrics, lag gives the bytes that are not read yet.
func (w *wiring) wire(catalog *patterns.Catalog, lag func() int64) (err error) {
	o := &w.options
	if err := w.sinks.check(&o.Select); err != nil {
		return err
	}
	w.tracker = incident.NewTracker(incident.Options{
		Select: o.Select, Catalog: catalog, Live: true, Host: o.Host, Labels: o.Labels,
	})
	if o.Live || w.sinks.webhook.URL != "" { // a plain replay is quicker without
		o.Tracker = w.tracker
	}
	if w.pipeline, err = annotator.New(catalog, *o); err != nil {
		return err
	}
	w.noteCatalog(catalog)
	w.monitor = health.New(w.tracker.Trouble, warnf)
	w.outputHealth = w.monitor.Track(&health.Output{Name: "output", Title: "the output"})
	w.metrics = metrics.New(metrics.Options{
		MaxSlugs: w.sinks.maxSlugs, Outputs: []string{"output", "state", "otlp", "webhook"}, Version: version,
		Catalog:  func() (string, int) { return w.catalogFacts.Load().(func() (string, int))() },
		Progress: w.pipeline.Progress, Lag: lag, Counts: w.monitor.Counts,
		Blocked: w.monitor.Blocked, DiskFull: w.monitor.DiskFull, Health: w.monitor.Health, Node: w.tracker.Node,
	})
	if w.sinks.export || w.sinks.endpoint != "" {
		status := w.monitor.Track(&health.Output{Name: "otlp"})
		w.otlp, err = otlp.New(otlp.Options{
			Endpoint: w.sinks.endpoint, Getenv: os.Getenv, Version: version, WhenRefused: w.sinks.whenRefused,
			OnFailure: status.Failed, OnDrop: status.Dropped, OnIgnored: warn,
		})
		if err != nil {
			return usageError{err}
		}
		status.Title = "OTLP to " + w.otlp.Host()
	}
	if hook := w.sinks.webhook; hook.URL != "" {
		status := w.monitor.Track(&health.Output{Name: "webhook", Title: "the webhook", BestEffort: true})
		hook.Version, hook.OnFailure, hook.OnDrop = version, status.Failed, status.Dropped
		if w.webhook, err = webhook.New(w.tracker, hook); err != nil {
			return usagef("webhook: %w", err)
		}
	}
	return nil
}

// openOutput opens the file or stdout, and the journal. onFailure is as for [outfile.Open].
func (w *wiring) openOutput(onFailure func(error)) (err error) {
	w.file, err = outfile.Open(w.output.file(), onFailure)
	if err != nil {
		return err
	}
	format := sinks.JSON()
	if w.output.isPretty(w.file.OS()) {
		format = sinks.Pretty(terminalOf(w.file.OS()))
	}
	w.sink = sinks.NewWriter(w.file, format)
	if !w.sinks.toJournal {
		return nil
	}
	if isJournal, _ := systemd.StdoutIsJournalStream(); isJournal && w.output.path == "-" {
		return usagef(
			"stdout is the journal here, so --journal-out with --output - would write every event twice: drop either flag")
	}
	journal, err := sinks.NewJournal(warn)
	switch {
	case err != nil:
		return fmt.Errorf("--journal-out: %w", err)
	case w.output.path == "": // under systemd stdout is the journal, which would have every event twice
		w.sink = journal
	default:
		w.sink = sinks.Tee{w.sink, journal}
	}
	return nil
}

// showProblems prints each problem once instead of every event, if a person is watching the output.
func (w *wiring) showProblems() {
	out := w.file.OS()
	info, err := out.Stat()
	isKept := w.output.file() != "" || w.sinks.toJournal ||
		err == nil && info.Mode()&fs.ModeSocket != 0 // as the journal is, under systemd
	if w.output.isPretty(out) && !isKept {
		w.problems = sinks.NewProblems(w.tracker, w.file, terminalOf(out))
		w.sink = w.problems
	}
}

// watch starts to observe a node, and gives the source of the events about the node's state.
// The observer outlasts the pipeline, since the last entries are checked against the node too.
func (w *wiring) watch(monitor *node.Monitor, checks check.Options, statePath string) annotator.Source {
	announcer, err := w.tracker.NewAnnouncer(string(monitor.Dir), statePath)
	if err != nil {
		warn(err)
	}
	checks.Created, checks.Stopped = announcer.Created, announcer.Stopped
	observer := observe.New(monitor, checks, announcer.HasRun)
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
func (w *wiring) serveMetrics() error {
	address := w.sinks.listen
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
	w.catalogFacts.Store(sync.OnceValues(func() (string, int) { return catalog.Version(), len(catalog.Records()) }))
}

// runPipeline reads the sources into the sinks, and meanwhile watches the disks of these folders.
func (w *wiring) runPipeline(ctx context.Context, folders []string, sources ...annotator.Source) error {
	if w.webhook != nil || w.sinks.listen != "" {
		go w.monitor.Run(ctx, folders)
	}
	// The sinks that never block come first, so that they still get an event on which another sink blocks.
	all := sinks.Tee{&w.tally}
	if w.sinks.listen != "" {
		all = append(all, w.metrics)
	}
	all = append(all, w.sink)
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
		w.outputHealth.SetFailure(result)
	}
	if w.webhook != nil {
		w.webhook.Close(ctx)
	}
	lost := w.monitor.SumUpDrops()
	switch {
	case result != nil && !stdoutClosed(result):
		return result
	case result != nil && (w.otlp != nil || w.webhook != nil || w.sinks.toJournal):
		return errors.New("stdout was closed, which ended the other outputs too: add --output " + os.DevNull)
	case lost:
		return exitFailed
	case w.failOn != 0 && w.tally.worst >= w.failOn:
		return exitFailOn
	default:
		return result
	}
}

// A tally is a sink that counts events by severity, for the summary of a replay and for --fail-on.
type tally struct {
	bySeverity [patterns.Critical + 1]int64
	worst      patterns.Severity
	unknown    int64
}

func (t *tally) Write(_ context.Context, events []annotator.Event) error {
	for i := range events {
		e := &events[i]
		t.bySeverity[e.Severity]++
		t.worst = max(t.worst, e.Severity)
		if e.Severity != 0 && e.Slug == "" {
			t.unknown++
		}
	}
	return nil
}

func (*tally) Flush(context.Context) error { return nil }
