package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"sidenote/cmd/sidenote/internal/progress"
	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/sinks/report"
)

type topCommand struct {
	nodeCommand
	window time.Duration
}

func newTop() *cobra.Command {
	var t topCommand
	cmd := &cobra.Command{
		Use:   "top [DATA_DIR]",
		Short: "Say why a database is slow, frozen or growing",
		Long: `Top compares two readings of the node's metrics, and says which reducer takes the
time, which table grows, and what to do. --node-url alone is enough. With the data
directory, top also shows the databases' names, and which reducer writes the most
to the commitlog.

Exit status:
  0  The metrics were read, whatever they showed.
  1  The node could not be found or asked, or top was interrupted.
  2  The command line or the config has a mistake.`,
		Example: `  sidenote top
  sidenote top --database arena --for 30s
  sidenote top --node-url http://127.0.0.1:3000 --format json`,
		Args: cobra.MaximumNArgs(1),
		RunE: t.run,
	}
	t.register(cmd.Flags())
	cmd.Flags().DurationVar(&t.window, "for", 5*time.Second,
		"Wait for this `time` between the two readings, from 100ms to 1h.")
	return cmd
}

func (t *topCommand) run(cmd *cobra.Command, args []string) error {
	if t.window < 100*time.Millisecond || t.window > time.Hour {
		return usagef("--for %s: give a time from 100ms to 1h", t.window)
	}
	if cmd.Flags().Changed("node-url") && !cmd.Flags().Changed("data-dir") && len(args) == 0 {
		t.dataDir = "" // the config's may be another node's
	} else if err := t.chooseNode(cmd, args); err != nil {
		return err
	}
	if err := t.loadOverrides(); err != nil {
		return err
	}
	ctx := cmd.Context()
	dir, status, err := t.findNode(ctx)
	if err != nil {
		return err
	}
	bar := progress.Wait(t.window)
	profile, err := check.Top(ctx, dir, status, t.options, t.database, t.window)
	bar.Stop()
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted, so there is no result")
	case errors.Is(err, node.ErrNoDatabase), errors.Is(err, node.ErrAmbiguous):
		return usagef("--database %s: %w", t.database, err)
	case err != nil:
		return fmt.Errorf("cannot read the metrics of %s: %w", status.Probe, err)
	case t.output.isPretty(os.Stdout):
		return report.WriteTop(os.Stdout, terminalOf(os.Stdout), profile)
	}
	return printJSON(profile)
}

// findNode gives a status that has a probe, and the data directory if there is one.
func (t *topCommand) findNode(ctx context.Context) (_ node.Dir, status node.Status, err error) {
	if t.dataDir == "" && t.nodeURL != "" {
		status.Probe, err = t.probe()
		return "", status, err
	}
	monitor, err := t.requireNode("sidenote top DATA_DIR, or give --node-url")
	if err != nil {
		return "", status, err
	}
	if status = monitor.Status(ctx); !status.Answered {
		err = fmt.Errorf("the node of %s cannot be asked: %w\n`sidenote report` says whether the node is down, and why",
			monitor.Dir, cmp.Or(status.PingError, errors.New("it is "+string(status.State))))
	}
	return monitor.Dir, status, err
}
