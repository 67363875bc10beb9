package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	systemd "github.com/coreos/go-systemd/v22/journal"

	"sidenote/annotator"
	"sidenote/internal/health"
	"sidenote/internal/incident"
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

	tally        tally
	metrics      *metrics.Sink   // or nil
	webhook      *webhook.Sender // or nil
	otlp         *otlp.Sink      // or nil
	file         *outfile.File
	sink         annotator.Sink  // the file, the journal or both
	problems     *sinks.Problems // or nil
	outputHealth *health.Output
}

// wire checks the flags, and builds the pipeline and the sinks that need no file.
func (w *wiring) wire(catalog *patterns.Catalog) (err error) {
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
	w.monitor = health.New(w.tracker.Trouble, warnf)
	w.outputHealth = w.monitor.Track(&health.Output{Name: "output", Title: "the output"})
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
		return usagef("stdout is the journal here, so --journal-out with --output - would write every event twice: " +
			"drop either flag")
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

// runPipeline reads the sources into the sinks, and meanwhile watches the disks of these folders.
func (w *wiring) runPipeline(ctx context.Context, folders []string, sources ...annotator.Source) error {
	if w.webhook != nil || w.metrics != nil {
		go w.monitor.Run(ctx, folders)
	}
	// The sinks that never block come first, so that they still get an event on which another sink blocks.
	all := sinks.Tee{&w.tally}
	if w.metrics != nil {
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
