package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"sidenote/annotator"
	"sidenote/cmd/sidenote/internal/progress"
	"sidenote/internal/text"
	"sidenote/patterns"
	"sidenote/sources"
)

func newReplay() *cobra.Command {
	var w wiring
	cmd := &cobra.Command{
		Use:   "replay [FILE|DIR|-]...",
		Short: "Name each error in saved logs or a pipe",
		Long: `Replay reads logs once, and writes an event with advice for each error. Replay
recognises the node's log, module logs, stderr, and the formats of journalctl,
Docker and Kubernetes, plain or compressed. In a data directory, replay reads only
the logs. If you name no source, replay reads stdin.

Exit status:
  0  The logs were read, whatever they held.
  1  An input could not be read, an output other than the webhook failed, or the
     run was interrupted. With --fail-on, empty or unrecognised logs also give 1.
  2  The command line or the config has a mistake.
  3  An event was as severe as --fail-on.`,
		Example: `  sidenote replay ~/.local/share/spacetime/data
  spacetime start 2>&1 | sidenote replay --emit all
  sidenote replay --unit spacetimedb --since 2h
  journalctl -u spacetimedb -f --all -o json | sidenote replay`,
		RunE: w.replay,
	}
	w.register(cmd.Flags())
	w.registerWindow(cmd.Flags())
	w.sinks.register(cmd.Flags())
	return cmd
}

func (w *wiring) replay(cmd *cobra.Command, args []string) (err error) {
	takeSystemConfig(cmd, false)
	if len(args)+len(w.stderr) == 0 && !w.journal.given() {
		args = []string{"-"}
		if isTerminal(os.Stdin) {
			warnf("reading stdin: paste a log and press Ctrl-D, or name a file")
		}
	}
	w.options.OwnEvents = w.options.Select.Emit == annotator.All
	w.options.OnUnread = func(u annotator.Unread) {
		w.unread = append(w.unread, u)
		warnf("%v", u)
	}
	catalog, err := w.prepare(args)
	if err != nil {
		return err
	}
	if err := w.wire(catalog); err != nil {
		return err
	}
	defer func() { err = w.close(cmd.Context(), err) }()
	if err := w.openOutput(nil); err != nil {
		return err
	}
	out := w.file.OS()
	saved := sources.NewSaved(args, os.Stdin, out, w.cannotRead)
	saved.AddStderr(w.stderr...)
	if err := w.journal.addTo(saved, w.options.Since, w.options.Until, w.cannotRead); err != nil {
		return err
	}
	bar := progress.Start(saved.Progress)
	if isTerminal(out) {
		w.sink = bar.HiddenFor(w.sink)
	}
	err = w.runPipeline(cmd.Context(), nil, saved)
	bar.Stop()
	_, lines := w.pipeline.Progress()
	w.noteIfEmpty(args, lines)
	if err == nil && (w.output.isPretty(out) || isTerminal(os.Stderr)) {
		warnf("%s", w.tally.summary(lines, w.unreadable || len(w.unread) > 0))
	}
	return exitFailed.when(w.failsTheRun(w.tally.worst), err)
}

// summary says in one line what was found in so many lines. If some input was unread, it gives no all-clear.
func (t *tally) summary(lines int64, someUnread bool) string {
	var parts []string
	for severity := patterns.Critical; severity >= patterns.Info; severity-- {
		if n := t.bySeverity[severity]; n > 0 {
			parts = append(parts, text.Number(n)+" "+severity.String())
		}
	}
	found := strings.Join(parts, ", ")
	switch {
	case len(parts) == 0 && someUnread:
		found = "no verdict, since not all of the input was understood"
	case len(parts) == 0:
		found = "nothing to report"
	case t.unknown > 0:
		found += " (" + text.Number(t.unknown) + " unknown)"
	}
	return fmt.Sprintf("%s read: %s", text.Count(lines, "line"), found)
}
