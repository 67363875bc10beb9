package main

import (
	"context"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"sidenote/annotator"
	"sidenote/sinks"
	"sidenote/sources"
)

type replay struct {
	pipeline   pipelineFlags
	output     outputFlags
	fleet      fleetFlags
	journal    journalFlags
	journalOut journalOut
}

func newReplay() *cobra.Command {
	var r replay
	cmd := &cobra.Command{
		Use:   "replay [FILE|DIR|-]...",
		Short: "Annotate saved logs or a pipe",
		Long: `Replay reads logs once and names each error in them. It tells their format by
itself: the node's log, module logs, stderr, journalctl, Docker and Kubernetes,
plain or compressed. Of a data directory it reads only the logs. With no
argument and no journal flag it reads stdin.`,
		Example: `  sidenote replay ~/.local/share/spacetime/data
  spacetime start 2>&1 | sidenote replay --emit all
  sidenote replay --unit spacetimedb --since 2h
  journalctl -u spacetimedb -f --all -o json | sidenote replay`,
		RunE: func(cmd *cobra.Command, args []string) error { return r.run(cmd.Context(), args) },
	}
	r.pipeline.register(cmd.Flags())
	r.pipeline.registerWindow(cmd.Flags())
	r.output.register(cmd.Flags())
	r.fleet.register(cmd.Flags())
	r.journal.register(cmd.Flags())
	r.journalOut.register(cmd.Flags())
	return cmd
}

func (r *replay) run(ctx context.Context, args []string) (err error) {
	if len(args) == 0 && !r.journal.given() {
		args = []string{"-"}
		if isTerminal(os.Stdin) {
			warnf("reading stdin: paste a log and press Ctrl-D, or name a file")
		}
	}
	r.pipeline.options.OwnEvents = r.pipeline.options.Emit == annotator.All
	pipeline, _, err := r.pipeline.build()
	if err != nil {
		return err
	}
	addSpareProcs()
	fleet, err := r.fleet.open(pipeline, &r.pipeline.options)
	if err != nil {
		return err
	}
	defer fleet.close(ctx, &err)
	fleet.watch(ctx)
	out, err := r.output.open()
	if err != nil {
		return err
	}
	unreadable := false
	onError := func(err error) {
		unreadable = true
		warnf("%v", err)
	}
	saved := sources.NewSaved(args, os.Stdin, out, onError)
	source, _, err := r.journal.before(saved, &r.pipeline.options, onError)
	if err != nil {
		return err
	}
	var seen tally
	bar := startProgress(saved.Progress)
	written, err := r.journalOut.beside(sinks.NewWriter(bar.clearing(out), r.output.formatFor(out)), &r.output)
	if err == nil {
		err = pipeline.Run(ctx, sinks.Tee{fleet.around(written), &seen}, source)
	}
	bar.stop()
	if err != nil {
		return err
	}
	if r.output.isPretty(out) || isTerminal(os.Stderr) {
		_, lines := pipeline.Progress()
		warnf("%s", seen.summary(lines))
	}
	if unreadable {
		return exitFailed
	}
	return seen.verdict(r.pipeline.failOn)
}

// addSpareProcs lets reading and writing go on while the workers are in libhs,
// where each keeps its place in Go's scheduler. It must follow the building of
// the pipeline, which counts its workers by those places.
func addSpareProcs() {
	if cores := runtime.GOMAXPROCS(0); cores > 1 && cores <= 8 {
		runtime.GOMAXPROCS(cores + 2)
	}
}
