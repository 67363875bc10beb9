package main

import (
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/internal/node/controldb"
	"sidenote/patterns"
	"sidenote/sinks/report"
)

type checkCommand struct {
	nodeCommand
	noProbe bool
	failOn  patterns.Severity
}

func newCheck() *cobra.Command {
	c := checkCommand{failOn: patterns.Critical}
	cmd := &cobra.Command{
		Use:   "check [DATA_DIR]",
		Short: "Say whether each database will open, and what a start would lose",
		Long: `Check reads a data directory, which may be live, stopped or a copy. For each
database, check says whether the next start will open the database, what that
start will lose, what is lost already, and what takes the disk. Check changes
nothing: a recovery is printed as commands for you to run.

Exit status, of which the first that fits applies:
  2  The command line or the config has a mistake.
  1  A file could not be read, or the check failed or was interrupted.
  3  A finding is as severe as --fail-on, which is critical by default.
  1  What a start will do is unknown, and no finding is critical.
  0  The check was made.`,
		Example: `  sidenote check
  sidenote check /backups/monday --deep --fail-on error
  sidenote check --database shop --format json`,
		Args: cobra.MaximumNArgs(1),
		RunE: c.run,
	}
	flags := cmd.Flags()
	c.register(flags)
	flags.BoolVar(&c.options.Deep, "deep", false,
		"Verify every segment and snapshot, and not only the files that the next start reads.")
	flags.Var(failOnValue{severityValue{&c.failOn}}, "fail-on", "Exit with status 3 if a finding has this severity or "+
		"worse: info, warning, error or critical. With none, no finding gives status 3.")
	flags.BoolVar(&c.noProbe, "no-probe", false, "Do not connect to the node.")
	c.registerBackupDir(flags)
	return cmd
}

func (c *checkCommand) run(cmd *cobra.Command, args []string) error {
	if err := c.chooseNode(cmd, args); err != nil {
		return err
	}
	monitor, err := c.requireNode("sidenote check DATA_DIR")
	if err != nil {
		return err
	}
	monitor.NoProbe, c.options.BackupDir, c.options.Progress = c.noProbe, c.backupDir, showProgress
	if c.database != "" {
		// A control database that cannot be read is a finding, whichever database is meant.
		if control, err := controldb.Read(monitor.Dir.ControlDB()); err == nil {
			if c.options.Databases, err = node.Resolve(c.database, control.Databases); err != nil {
				return usagef("--database %s: %w", c.database, err)
			}
		}
	}
	if err := c.loadOverrides(); err != nil {
		return err
	}
	o, err := check.Run(cmd.Context(), monitor, c.options)
	switch {
	case cmd.Context().Err() != nil:
		return errors.New("the check was interrupted, so there is no result")
	case err != nil:
		return err
	case c.output.isPretty(os.Stdout):
		err = report.WriteCheck(os.Stdout, terminalOf(os.Stdout), o)
	default:
		err = printJSON(o)
	}
	switch {
	case err != nil && !stdoutClosed(err):
		return err
	case slices.ContainsFunc(o.Skipped, func(s check.Skip) bool { return s.Reason == check.Unreadable }):
		return exitFailed
	case c.failOn != 0 && o.Severity >= c.failOn:
		return exitFailOn
	case o.Incomplete && o.Severity < patterns.Critical: // what is unknown may be worse
		return exitFailed
	}
	return nil
}
