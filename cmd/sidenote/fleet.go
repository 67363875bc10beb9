package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"sidenote/annotator"
	"sidenote/cmd/sidenote/internal/watchdog"
	"sidenote/patterns"
	"sidenote/sinks"
	"sidenote/sinks/metrics"
	"sidenote/sinks/otlp"
	"sidenote/sinks/webhook"
)

// A fleet is the outputs for operators: metrics, OTLP and a webhook, any of which may be off.
type fleet struct {
	flags    *fleetFlags
	options  *annotator.Options
	watchdog *watchdog.Watchdog
	metrics  *metrics.Sink
	otlp     *otlp.Sink
	webhook  *webhook.Sink
	catalog  atomic.Value // a func() (string, int)
	lag      func() int64

	otlpLog, webhookLog sinkLog
}

// open checks the flags and makes the sinks. The fleet must be closed.
func (flags *fleetFlags) open(pipeline *annotator.Pipeline, options *annotator.Options) (_ *fleet, err error) {
	if err := flags.check(options); err != nil {
		return nil, err
	}
	f := &fleet{flags: flags, options: options}
	f.watchdog = watchdog.New(f.tell)
	f.metrics = metrics.New(metrics.Options{
		MaxSlugs: flags.maxSlugs, Outputs: []string{"output", "state", "otlp", "webhook"}, Version: version,
		Catalog:  func() (string, int) { return f.catalog.Load().(func() (string, int))() },
		Progress: pipeline.Progress, Lag: func() int64 { return f.lag() },
		Blocked: f.watchdog.Blocked, DiskFull: f.watchdog.DiskFull, Health: f.watchdog.Health,
	})
	if flags.export || flags.endpoint != "" {
		if f.otlp, err = otlp.New(otlp.Options{
			Endpoint: flags.endpoint, Getenv: os.Getenv, Version: version,
			OnFailure: func(err error) { f.failed("otlp")(err); f.otlpLog.failed(err) },
			OnDrop:    func(n int, reason error) { f.metrics.Dropped("otlp", n); f.otlpLog.drop(n, reason) },
		}); err != nil {
			return nil, usageError{err}
		}
		f.otlpLog.name, f.otlpLog.meanwhile = "OTLP to "+f.otlp.Host(), "reading waits while it is retried"
	}
	if hook := flags.webhook; hook.URL != "" {
		f.webhookLog.name, f.webhookLog.meanwhile, hook.Version = "the webhook", "reading goes on", version
		hook.OnFailure = func(err error) { f.metrics.Failed("webhook", err); f.webhookLog.failed(err) }
		hook.OnDrop = func(n int, reason error) { f.metrics.Dropped("webhook", n); f.webhookLog.drop(n, reason) }
		if f.webhook, err = webhook.New(hook); err != nil {
			return nil, usagef("webhook: %w", err)
		}
	}
	return f, nil
}

// around gives the run's whole sink. What cannot block comes first, so that it hears of the events that the rest stick at.
func (f *fleet) around(output annotator.Sink) annotator.Sink {
	all, durable := sinks.Tee{}, sinks.Tee{output}
	if f.flags.listen != "" {
		all = append(all, f.metrics)
	}
	if f.webhook != nil {
		all = append(all, f.webhook)
	}
	if f.otlp != nil {
		durable = append(durable, f.otlp)
	}
	return append(all, f.watchdog.Watch(durable))
}

// watch looks after the run and these folders' disks, until ctx is done.
func (f *fleet) watch(ctx context.Context, folders ...string) {
	if f.webhook != nil || f.flags.listen != "" {
		go f.watchdog.Run(ctx, folders)
	}
}

// serve answers on --listen for as long as the process lives.
func (f *fleet) serve(catalog *patterns.Catalog, lag func() int64) error {
	if f.flags.listen == "" {
		return nil
	}
	if _, _, err := net.SplitHostPort(f.flags.listen); err != nil {
		return usagef("--listen %s: expected HOST:PORT, such as 127.0.0.1:9464", f.flags.listen)
	}
	listener, err := net.Listen("tcp", f.flags.listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	f.lag = lag
	f.setCatalog(catalog)
	warnf("serving metrics on http://%s/metrics", listener.Addr())
	server := &http.Server{Handler: f.metrics.Handler(), ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 5 * time.Minute}
	go func() { warnf("warning: metrics are no longer served: %v", server.Serve(listener)) }()
	return nil
}

// setCatalog leaves the hashing of all records to the first scrape, so that it does not delay the start.
func (f *fleet) setCatalog(catalog *patterns.Catalog) {
	f.catalog.Store(sync.OnceValues(func() (string, int) { return catalog.Version(), len(catalog.Records()) }))
}

// failed gives the hook for a durable output's failures, which takes nil when it works again.
func (f *fleet) failed(name string) func(error) {
	return func(err error) {
		f.metrics.Failed(name, err)
		f.watchdog.Failed(name, err)
	}
}

// tell hands the watchdog's event straight to the webhook, since the pipeline may be stuck.
func (f *fleet) tell(e annotator.Event) {
	if f.webhook != nil && !slices.Contains(f.options.Mute, e.Slug) {
		e.Host, e.Labels = f.options.Host, f.options.Labels
		_ = f.webhook.Write(context.Background(), []annotator.Event{e}) // it never fails
	}
}

// close sends the last notifications, also of a full disk that ended the run,
// and fails a run whose events the OTLP receiver refused.
func (f *fleet) close(ctx context.Context, result *error) {
	if *result != nil {
		f.watchdog.Failed("output", *result)
	}
	if f.webhook != nil {
		f.webhook.Close(ctx)
	}
	f.webhookLog.sum()
	if f.otlpLog.sum() > 0 && (*result == nil || errors.Is(*result, exitFailOn)) {
		*result = exitFailed
	}
}
