package main

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"

	"sidenote/annotator"
	"sidenote/internal/text"
	"sidenote/patterns"
	"sidenote/sinks"
)

type startingPoint string

const (
	fromStart startingPoint = "start"
	fromEnd   startingPoint = "end"
)

type follow struct {
	pipeline   pipelineFlags
	output     outputFlags
	fleet      fleetFlags
	journal    journalFlags
	journalOut journalOut
	dataDir    string
	files      []string
	stateDir   string
	from       startingPoint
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
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd.Context()) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.dataDir, "data-dir", "", "follow the node's log and all module logs in this `folder`")
	flags.StringArrayVar(&f.files, "file", nil, "follow the files that match this `glob`, a FIFO, or - for stdin (repeatable)")
	flags.StringVar(&f.stateDir, "state", "", "keep the positions in this `folder` (default: $STATE_DIRECTORY, or ~/.local/state/sidenote)")
	flags.Var(oneOf(&f.from, fromStart, fromEnd), "from", "where to begin on a first start")
	flags.StringVar(&f.pipeline.options.Host, "host", "", "the events' host `name` (default: this machine's)")
	f.pipeline.register(flags)
	f.output.register(flags)
	f.fleet.registerService(flags)
	f.journal.register(flags)
	f.journalOut.register(flags)
	return cmd
}

func (f *follow) run(ctx context.Context) (err error) {
	hangups := catchHangups()
	hostname, _ := os.Hostname() // without one, events have no host
	f.pipeline.options.Host = cmp.Or(f.pipeline.options.Host, hostname)
	pipeline, catalog, err := f.pipeline.build()
	if err != nil {
		return err
	}
	fleet, err := f.fleet.open(pipeline, &f.pipeline.options)
	if err != nil {
		return err
	}
	defer fleet.close(ctx, &err)

	// The state is locked first, so that a second instance leaves the output alone.
	var in inputs
	defer in.close()
	if err := f.openInputs(&in, fleet.failed("state")); err != nil {
		return err
	}
	output, err := f.openOutput(fleet.failed("output"))
	if err != nil {
		return err
	}
	written, err := f.journalOut.beside(output, &f.output)
	if err != nil {
		return err
	}
	var seen tally
	outputs := sinks.Tee{fleet.around(written), &seen}
	if err := fleet.serve(catalog, in.lag); err != nil {
		return err
	}
	fleet.watch(ctx, in.folders...)

	reload := func() {
		if err := output.Reopen(); err != nil {
			warnf("warning: cannot reopen the output: %v", err)
		}
		if catalog := f.reloadCatalog(pipeline); catalog != nil {
			fleet.setCatalog(catalog)
		}
	}
	// Waiting for a sink is no hang, and a restart would not help.
	alive := func(within time.Duration) bool { return fleet.watchdog.Blocked() > 0 || in.progressed(within) }
	go func() {
		<-in.ready
		attend(ctx, hangups, reload, alive)
	}()

	if err := pipeline.Run(ctx, outputs, in.sources...); err != nil {
		return err
	}
	return seen.verdict(f.pipeline.failOn)
}

func (f *follow) openOutput(onFailure func(error)) (*sinks.Output, error) {
	path, stdout := f.output.file(), os.Stdout
	if path != "" {
		stdout = nil // which is no terminal
	}
	log := sinkLog{name: "the output", meanwhile: "reading waits while it is retried"}
	return sinks.OpenOutput(path, f.output.formatFor(stdout), func(err error) {
		log.failed(err)
		onFailure(err)
	})
}

// reloadCatalog gives the catalog that is now in use, or nil if the old one stays.
func (f *follow) reloadCatalog(pipeline *annotator.Pipeline) *patterns.Catalog {
	catalog, err := f.pipeline.catalog.load()
	if err == nil {
		err = pipeline.SetCatalog(catalog)
	}
	if err != nil {
		warnf("warning: the reload failed, so the old catalog stays: %v", err)
		return nil
	}
	warnf("reloaded %s", text.Count(len(catalog.Records()), "record"))
	return catalog
}
