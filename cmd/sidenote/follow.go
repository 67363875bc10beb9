package main

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/internal/observe"
	"sidenote/internal/text"
	"sidenote/patterns"
	"sidenote/sinks"
	"sidenote/sinks/metrics"
	"sidenote/sinks/otlp"
	"sidenote/sources"
)

type follow struct {
	wiring
	nodeFlags
	globs    []string
	stateDir string
	from     string
	listen   string
	maxSlugs int

	sources []annotator.Source
	files   *sources.Files // nil if it follows none
	state   *sources.State // nil if it reads only pipes
	// folders are on the disks that the node and sidenote write to.
	folders []string
	// catalogFacts gives the version and the size of the catalog that was loaded last.
	catalogFacts atomic.Pointer[func() (string, int)]
}

func newFollow() *cobra.Command {
	f := follow{from: "end"}
	cmd := &cobra.Command{
		Use:   "follow",
		Short: "Name each error as a node logs it, and tell when the node is down",
		Long: `Follow runs beside a node, and writes an event with advice for each error that the
node logs. Given the data directory, follow also watches the node and its files.
Follow keeps its place in the logs across rotations and restarts. SIGHUP reloads
the catalogs and reopens the output.

If you name no source, follow takes the sources in /etc/sidenote/config.yaml, or
else finds this machine's data directory. A node writes its crashes only to
stderr, so give --unit or --stderr together with --data-dir.

Exit status:
  0  SIGTERM or Ctrl-C stopped follow, or stdin was the only source and ended.
  1  Follow could not start, or an output did not take all events.
  2  The command line or the config has a mistake.
  3  Follow ended, and an event had been as severe as --fail-on.`,
		Example: `  sidenote follow
  sidenote follow --data-dir /stdb/data --output /var/log/sidenote/events.jsonl
  spacetime start 2>&1 | sidenote follow --file -`,
		Args: cobra.NoArgs,
		RunE: f.run,
	}
	flags := cmd.Flags()
	f.registerNode(flags, "Watch the node whose data is in this `folder`, and follow its log and all module logs.")
	flags.StringArrayVar(&f.globs, "file", nil,
		"Follow the files that match this `glob`. A FIFO works too, and - is stdin (repeatable).")
	flags.StringVar(&f.stateDir, "state", "", "Keep the positions in the logs, and the open alerts, in this `folder`. "+
		"The default is the first of $STATE_DIRECTORY, $XDG_STATE_HOME/sidenote and ~/.local/state/sidenote (on "+
		"Windows, %LocalAppData%\\sidenote).")
	flags.Var(oneOf(&f.from, "start", "end"), "from", "Begin here the first time that a source is followed.")
	flags.StringVar(&f.options.Host, "host", "",
		"Give the events this host `name`. The default is this machine's name.")
	flags.StringVar(&f.listen, "listen", "",
		"Serve /metrics and /healthz on this `address`, such as 127.0.0.1:9464.")
	flags.IntVar(&f.maxSlugs, "metrics-max-slugs", 200,
		"Give at most this `number` of slugs their own series in the metrics.")
	// Follow obeys the OTEL_* variables without --otlp. Replay does not: a shell may have them for another program.
	f.sinks.export = otlp.Requested(os.Getenv)
	f.registerBackupDir(flags)
	f.sinks.register(flags)
	f.register(flags)
	return cmd
}

func (f *follow) run(cmd *cobra.Command, _ []string) (err error) {
	// This comes first, since a SIGHUP that is not caught ends the process.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)

	if f.maxSlugs < 0 {
		return usagef("--metrics-max-slugs cannot be negative")
	}
	ctx := cmd.Context()
	takeSystemConfig(cmd, !f.hasSource())
	hostname, _ := os.Hostname() // without one, events have no host
	f.options.Host = cmp.Or(f.options.Host, hostname)
	if !f.hasSource() {
		if err := f.findDataDir(); err != nil {
			return fmt.Errorf("%w\nName the logs with --data-dir, --file or --unit", err)
		}
		warnf("following %s", f.dataDir)
	}
	monitor, err := f.nodeMonitor()
	if err != nil {
		return err
	}
	f.options.Live, f.catalog.engine = true, cmp.Or(f.catalog.engine, patterns.DefaultEngine())
	f.options.OnUnread = func(u annotator.Unread) { warnf("warning: %v", u) }
	f.sinks.whenRefused = f.refusalPolicy()
	catalog, err := f.prepare(nil)
	if err != nil {
		return err
	}
	if err := f.wire(catalog); err != nil {
		return err
	}
	defer func() { err = f.close(ctx, err) }()

	// The state is locked first, so that a second instance leaves the output alone.
	ready := make(chan struct{})
	if err := f.openInputs(func() { close(ready) }); err != nil {
		return err
	}
	if err := f.openOutput(f.outputHealth.Failed); err != nil {
		return err
	}
	f.showProblems()
	if monitor != nil {
		f.watch(monitor, catalog)
	}
	// This comes second, so that no alert of the last run is judged before the node has been looked at.
	if f.webhook != nil && f.state != nil {
		if err := f.webhook.Remember(filepath.Join(f.stateDir, "state.chat.json")); err != nil {
			warn(err)
		}
	}
	f.noteCatalog(catalog)
	if err := f.serveMetrics(); err != nil {
		return err
	}
	go func() {
		<-ready
		if f.problems != nil && isTerminal(os.Stderr) {
			warnf("watching, and quiet while all is well; Ctrl-C stops it")
		}
		f.monitor.ReportToSystemd(ctx, f.progressed)
		for range hangups {
			if ctx.Err() == nil {
				f.monitor.Reloading(f.reload)
			}
		}
	}()
	return f.runPipeline(ctx, f.folders, f.sources...)
}

// refusalPolicy keeps OTLP's receiver from ending a run that reads a pipe, which would break the pipe's writer.
func (f *follow) refusalPolicy() otlp.RefusalPolicy {
	named := slices.Concat(f.stderr, f.globs)
	files := slices.DeleteFunc(slices.Clone(named), sources.IsPipe)
	switch {
	case len(files) == len(named):
		return otlp.Fail
	case len(files) > 0 || f.dataDir != "" || f.journal.given():
		return otlp.Retry // no position may pass an event that was not delivered
	default:
		return otlp.Drop // a pipe's events cannot wait for long, and the other outputs need not
	}
}

// showProblems prints each problem once instead of every event, if a person is watching the output.
func (f *follow) showProblems() {
	out := f.file.OS()
	info, err := out.Stat()
	isKept := f.output.file() != "" || f.sinks.toJournal ||
		err == nil && info.Mode()&fs.ModeSocket != 0 // as the journal is, under systemd
	if f.output.isPretty(out) && !isKept && f.options.Select.Emit != annotator.All {
		f.problems = sinks.NewProblems(f.tracker, f.file, terminalOf(out))
		f.sink = f.problems
	}
}

// watch starts to observe the node, and adds the source of the events about the node's state.
// The observer outlasts the pipeline, since the last entries are checked against the node too.
func (f *follow) watch(monitor *node.Monitor, catalog *patterns.Catalog) {
	announcer, err := f.tracker.NewAnnouncer(string(monitor.Dir), filepath.Join(f.stateDir, "state.node.json"))
	if err != nil {
		warn(err)
	}
	f.sources = append(f.sources, announcer)
	observer := observe.New(monitor, check.Options{
		Catalog: catalog, Names: f.options.DatabaseNames, BackupDir: f.backupDir, NoRecoveries: true,
		Created: announcer.Created, Stopped: announcer.Stopped,
	}, announcer.HasRun)
	f.tracker.Consult(observer)
	var skips skipWarnings
	go func() {
		warn(observer.Run(context.Background(), true, func(o *check.Observation) {
			f.tracker.Observe(o)
			skips.note(o)
		}))
	}()
}

// serveMetrics answers on --listen for as long as the process lives.
func (f *follow) serveMetrics() error {
	if f.listen == "" {
		return nil
	}
	if _, _, err := net.SplitHostPort(f.listen); err != nil {
		return usagef("--listen %s: expected HOST:PORT, such as 127.0.0.1:9464", f.listen)
	}
	listener, err := net.Listen("tcp", f.listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	lag := func() int64 { return 0 }
	if f.files != nil {
		lag = f.files.Lag
	}
	f.metrics = metrics.New(metrics.Options{
		MaxSlugs: f.maxSlugs, Outputs: []string{"output", "state", "otlp", "webhook"}, Version: version,
		Catalog:  func() (string, int) { return (*f.catalogFacts.Load())() },
		Progress: f.pipeline.Progress, Lag: lag, Counts: f.monitor.Counts,
		Blocked: f.monitor.Blocked, DiskFull: f.monitor.DiskFull, Health: f.monitor.Health, Node: f.tracker.Node,
	})
	warnf("serving metrics on http://%s/metrics", listener.Addr())
	server := &http.Server{
		Handler:     f.metrics.Handler(),
		ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 5 * time.Minute,
	}
	go func() { warnf("warning: metrics are no longer served: %v", server.Serve(listener)) }()
	return nil
}

// noteCatalog leaves the hashing of all records to the first scrape, so that it does not delay the start.
func (f *follow) noteCatalog(catalog *patterns.Catalog) {
	f.catalogFacts.Store(new(sync.OnceValues(func() (string, int) { return catalog.Version(), len(catalog.Records()) })))
}

// reload reopens the output and loads the catalogs again.
func (f *follow) reload() {
	if err := f.file.Reopen(); err != nil {
		warnf("warning: cannot reopen the output: %v", err)
	}
	catalog, err := f.catalog.load()
	if err == nil {
		err = f.pipeline.SetCatalog(catalog)
	}
	if err != nil {
		warnf("warning: the reload failed, so the old catalog stays: %v", err)
		return
	}
	f.noteCatalog(catalog)
	warnf("reloaded %s", text.Count(len(catalog.Records()), "record"))
}
