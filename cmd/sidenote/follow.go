package main

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"sidenote/annotator"
	"sidenote/internal/health"
	"sidenote/internal/text"
	"sidenote/sinks/otlp"
	"sidenote/sources"
)

type startingPoint string

const (
	fromStart startingPoint = "start"
	fromEnd   startingPoint = "end"
)

type follow struct {
	sinkFlags
	pipeline pipelineFlags
	journal  journalFlags
	dataDir  string
	files    []string
	stderr   stderrFlag
	nodeURL  nodeURLFlag
	stateDir string
	from     startingPoint
}

func newFollow() *cobra.Command {
	f := follow{from: fromEnd}
	cmd := &cobra.Command{
		Use:   "follow",
		Short: "Annotate a running node's logs as they are written",
		Long: `Follow runs beside a node and names each error as it is logged. It keeps its
place across rotations and restarts. With no source named, it finds this
machine's node. SIGHUP reloads the catalogs and reopens the output.`,
		Example: `  sidenote follow
  sidenote follow --data-dir /stdb/data --output /var/log/sidenote/events.jsonl
  spacetime start 2>&1 | sidenote follow --file -`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !f.hasSource() {
				applySystemConfig(cmd)
			}
			return f.run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.dataDir, "data-dir", "", "follow the node's log and all module logs in this `folder`")
	flags.StringArrayVar(&f.files, "file", nil,
		"follow the files that match this `glob`, a FIFO, or - for stdin (repeatable)")
	flags.StringVar(&f.stateDir, "state", "",
		"keep the positions in this `folder` (default: $STATE_DIRECTORY, or ~/.local/state/sidenote)")
	flags.Var(oneOf(&f.from, fromStart, fromEnd), "from", "where to begin on a first start")
	flags.StringVar(&f.pipeline.options.Host, "host", "", "the events' host `name` (default: this machine's)")
	f.pipeline.register(flags)
	f.output.register(flags)
	f.fleet.registerService(flags)
	f.journal.register(flags)
	f.stderr.register(flags)
	f.nodeURL.register(flags)
	f.journalOut.register(flags)
	return cmd
}

func (f *follow) run(ctx context.Context) (err error) {
	// This comes first, since a SIGHUP that is not caught ends the process.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)

	// Beside a node, memory counts for more than the collector's time.
	debug.SetGCPercent(40)

	hostname, _ := os.Hostname() // without one, events have no host
	f.pipeline.options.Host = cmp.Or(f.pipeline.options.Host, hostname)
	monitor, err := f.findNode()
	if err != nil {
		return err
	}
	f.pipeline.options.Live = true
	f.pipeline.options.OnUnread = func(u annotator.Unread) { warnf("warning: %v", u) }
	f.fleet.whenRefused = f.refusalPolicy()
	w, err := wire(&f.pipeline, &f.sinkFlags, nil)
	if err != nil {
		return err
	}
	defer func() { err = w.close(ctx, err) }()

	// The state is locked first, so that a second instance leaves the output alone.
	in := inputs{overflow: w.monitor}
	defer in.close()
	if err := f.openInputs(&in, w.monitor.Track(&health.Output{Name: "state"}).Failed); err != nil {
		return err
	}
	if err := w.openOutput(w.outputHealth.Failed); err != nil {
		return err
	}
	if f.pipeline.options.Select.Emit != annotator.All {
		w.showProblems()
	}
	if w.webhook != nil && in.state != nil {
		if err := w.webhook.Remember(filepath.Join(f.stateDir, "state.chat.json")); err != nil {
			warn(err)
		}
	}
	if monitor != nil {
		in.sources = append(in.sources, w.watch(monitor, filepath.Join(f.stateDir, "state.node.json")))
	}
	if err := w.serveMetrics(in.lag); err != nil {
		return err
	}
	go func() {
		<-in.ready
		w.monitor.ReportToSystemd(ctx, in.progressed)
		for range hangups {
			if ctx.Err() == nil {
				w.monitor.Reloading(func() { f.reload(w) })
			}
		}
	}()
	return w.run(ctx, in.folders, in.sources...)
}

// refusalPolicy keeps OTLP's receiver from ending a run that reads a pipe, which would break the pipe's writer.
func (f *follow) refusalPolicy() otlp.RefusalPolicy {
	named := slices.Concat(f.stderr, f.files)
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

// reload reopens the output and loads the catalogs again.
func (f *follow) reload(w *wiring) {
	if err := w.file.Reopen(); err != nil {
		warnf("warning: cannot reopen the output: %v", err)
	}
	catalog, err := f.pipeline.catalog.load()
	if err == nil {
		err = w.pipeline.SetCatalog(catalog)
	}
	if err != nil {
		warnf("warning: the reload failed, so the old catalog stays: %v", err)
		return
	}
	w.noteCatalog(catalog)
	warnf("reloaded %s", text.Count(len(catalog.Records()), "record"))
}
