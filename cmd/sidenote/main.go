// Command sidenote names the errors in SpacetimeDB's logs and says how to fix them.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"sidenote/cmd/internal/manual"
	"sidenote/internal/text"
)

func main() {
	signal.Ignore(syscall.SIGPIPE) // so that a closed stdout is an error that can be handled
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:]))
}

// An exitStatus ends a command that has already said why.
type exitStatus int

const (
	exitFailed exitStatus = 1
	exitUsage  exitStatus = 2
	exitFailOn exitStatus = 3
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// A usageError is a mistake on the command line or in the config.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func run(ctx context.Context, args []string) int {
	started := false
	root := newRoot()
	root.SetArgs(args)
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		started = true
		return applyConfig(cmd)
	}
	cmd, err := root.ExecuteContextC(ctx)
	var status exitStatus
	switch {
	case err == nil, stdoutClosed(err):
		return 0
	case errors.As(err, &status):
		return int(status)
	case !started, errors.As(err, new(usageError)):
		warnf("%v\nRun '%s --help' for usage.", err, cmd.CommandPath())
		return int(exitUsage)
	default:
		warnf("%v", err)
		return int(exitFailed)
	}
}

// stdoutClosed reports whether the reader has left, as `head` does.
func stdoutClosed(err error) bool {
	failed, ok := errors.AsType[*os.PathError](err)
	return ok && failed.Path == os.Stdout.Name() && errors.Is(failed, syscall.EPIPE)
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "sidenote",
		Short: "Name the errors in SpacetimeDB's logs, and say how to fix them",
		Long: `sidenote reads the logs of a SpacetimeDB node and says, for each error, which
known error it is and how to fix it. The built-in advice is model-written.

Exit status: 0 done, 1 failed, 2 wrong usage, 3 --fail-on was met.`,
		SilenceErrors: true,
		SilenceUsage:  true,
		Version:       version,
	}
	root.PersistentFlags().String("config", "", "read flags from this YAML `file`; the command line wins")
	root.AddCommand(
		newReplay(),
		newFollow(),
		newReport(),
		newExplain(),
		newCatalog(),
		newVersion(),
	)
	manual.TakeOver(root)
	return root
}

// warnf writes a diagnostic. Its arguments may hold text from a log.
func warnf(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "sidenote: "+text.Printable(fmt.Sprintf(format, args...)))
}
