package main

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"time"

	"github.com/spf13/cobra"

	"sidenote/cmd/sidenote/internal/child"
	"sidenote/cmd/sidenote/internal/spacetime"
)

// The statuses that a shell gives for a command that it cannot run.
const (
	exitCannotRun exitStatus = 126
	exitNotFound  exitStatus = 127
)

func newRun() *cobra.Command {
	var flags askFlags
	cmd := &cobra.Command{
		Use:   "run -- spacetime [ARG]...",
		Short: "Run the spacetime command, and explain its failures",
		Long: `Run starts a command, which keeps its own input, output, terminal and signals.
If the command fails, a note on stderr names the error. The note also says which
server, database and identity were used, which setting chose each, and where a
local module panicked. "spacetime start" replaces sidenote, and gets no note.

The exit status is the command's own, unless the command was not started:
  1    The config could not be read.
  2    sidenote's own arguments or the config have a mistake.
  126  The command cannot be run.
  127  The command was not found.`,
		Example: `  sidenote run -- spacetime publish shop
  alias spacetime='sidenote run -- spacetime'`,
		RunE: func(cmd *cobra.Command, args []string) error { return runCommand(cmd, &flags, args) },
	}
	cmd.Flags().SetInterspersed(false) // flags after the command's name are its own
	flags.register(cmd.Flags())
	return cmd
}

func runCommand(cmd *cobra.Command, flags *askFlags, args []string) error {
	if len(args) == 0 {
		return usagef("run needs a command, as in: sidenote run -- spacetime publish")
	}
	failure := spacetime.Failure{Command: spacetime.Parse(args[1:]), Started: time.Now()}
	run, startsNode := child.Run, failure.Command.Name == "start"
	if startsNode {
		run = child.Replace
	}
	result, err := run(args)
	if err != nil {
		warnf("%v", err)
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return exitNotFound
		}
		return exitCannotRun
	}
	const interrupted = 130 // what a command exits with when it has caught Ctrl-C
	if result.Status != 0 && result.Status != interrupted && !startsNode {
		failure.Output = result.Output
		if err := addNote(cmd, flags, failure); err != nil {
			warnf("no note: %v", err)
		}
	}
	return exitStatus(result.Status)
}

// addNote reads the service's config and the catalog only now, so that a success stays silent and does not wait.
func addNote(cmd *cobra.Command, flags *askFlags, failure spacetime.Failure) error {
	failure.Command.DataDirs = takeSystemConfig(cmd, true)["data-dir"]
	asker, err := flags.asker()
	if err != nil {
		return err
	}
	note, err := failure.Note(cmd.Context(), asker, terminalOf(os.Stderr))
	if err != nil {
		return err
	}
	_, err = os.Stderr.WriteString(note)
	return err
}
