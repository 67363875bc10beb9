package main

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"sidenote/annotator"
	"sidenote/cmd/sidenote/internal/progress"
	"sidenote/sources"
)

type replay struct {
	sinkFlags
	pipeline pipelineFlags
	journal  journalFlags
	stderr   stderrFlag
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
	r.stderr.register(cmd.Flags())
	r.journalOut.register(cmd.Flags())
	return cmd
}

func (r *replay) run(ctx context.Context, args []string) (err error) {
	if len(args)+len(r.stderr) == 0 && !r.journal.given() {
		args = []string{"-"}
		if isTerminal(os.Stdin) {
			warnf("reading stdin: paste a log and press Ctrl-D, or name a file")
		}
	}
	r.pipeline.options.OwnEvents = r.pipeline.options.Select.Emit == annotator.All
	var unread []annotator.Unread
	r.pipeline.options.OnUnread = func(u annotator.Unread) {
		unread = append(unread, u)
		warnf("%v", u)
	}
	w, err := wire(&r.pipeline, &r.sinkFlags, args)
	if err != nil {
		return err
	}
	defer func() { err = w.close(ctx, err) }()
	if err := w.openOutput(nil); err != nil {
		return err
	}
	out := w.file.OS()
	unreadable := false
	onError := func(err error) {
		unreadable = true
		warnf("%v", err)
	}
	saved := sources.NewSaved(args, os.Stdin, out, onError)
	saved.AddStderr(r.stderr...)
	source, _, err := r.journal.before(saved, &r.pipeline.options, onError)
	if err != nil {
		return err
	}
	bar := progress.Start(saved.Progress)
	if isTerminal(out) {
		w.output = bar.HiddenFor(w.output)
	}
	err = w.run(ctx, nil, source)
	bar.Stop()
	unreadable = unreadable || failsTheRun(unread, r.pipeline.failOn != 0 && !w.tally.Reached(r.pipeline.failOn))
	if err == nil && (r.output.isPretty(out) || isTerminal(os.Stderr)) {
		_, lines := w.pipeline.Progress()
		warnf("%s", w.tally.Summary(lines, unreadable || len(unread) > 0))
	}
	if unreadable && (err == nil || stdoutClosed(err)) {
		return exitFailed
	}
	return err
}

// failsTheRun reports whether inputs that were not understood make the exit status 1.
// Those that were only not recognised do where a 0 would say that --fail-on found nothing.
func failsTheRun(unread []annotator.Unread, passesFailOn bool) bool {
	return slices.ContainsFunc(unread, func(u annotator.Unread) bool { return u.Failed || passesFailOn })
}
