package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

// An exitStatus ends a command that has already said why.
type exitStatus int

const (
	exitFailed exitStatus = 1
	exitUsage  exitStatus = 2
	exitFailOn exitStatus = 3
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// when gives this status if the condition holds, and else err. A failure wins, but a reader that has left does not.
func (s exitStatus) when(condition bool, err error) error {
	if condition && (err == nil || stdoutClosed(err)) {
		return s
	}
	return err
}

// A usageError is a mistake on the command line or in the config.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// statusOf prints a command's error, if it needs printing, and gives the exit status.
func statusOf(cmd *cobra.Command, err error) exitStatus {
	var status exitStatus
	failOn := cmd.Flags().Lookup("fail-on")
	switch {
	case err == nil:
		return 0
	case errors.As(err, &status):
		return status
	case stdoutClosed(err) && (failOn == nil || failOn.Value.String() == ""):
		return 0 // the reader has seen all that it wanted
	case stdoutClosed(err):
		warnf("stdout was closed before the end, so --fail-on cannot pass")
		return exitFailed
	case errors.As(err, new(usageError)):
		warnf("%v\nRun '%s --help' for usage.", err, cmd.CommandPath())
		return exitUsage
	default:
		warnf("%v", err)
		return exitFailed
	}
}

// stdoutClosed reports whether the reader has left, as `head` does.
func stdoutClosed(err error) bool {
	failed, ok := errors.AsType[*os.PathError](err)
	return ok && failed.Path == os.Stdout.Name() && errors.Is(failed, syscall.EPIPE)
}

// stopTime keeps a stop within the 10 s after which Docker kills a process.
// It is longer than the pipeline waits for its sinks, so that they can give their own reason.
const stopTime = 9500 * time.Millisecond

// errInterrupted is the result of a command that has an end of its own, if a signal comes first.
var errInterrupted = errors.New("interrupted, so the result is incomplete")

// stoppable lets SIGINT and SIGTERM end a command's context, and leaves the command stopTime to show what it has.
// Its result is then ifStopped, unless that is nil or the command fails. A second signal ends the process at once.
func stoppable(cmd *cobra.Command, ifStopped error) *cobra.Command {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stopCatching := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		context.AfterFunc(ctx, func() {
			stopCatching()
			time.AfterFunc(stopTime, giveUp)
		})
		cmd.SetContext(ctx)
		err := run(cmd, args)
		if ctx.Err() != nil && (err == nil || stdoutClosed(err)) {
			return cmp.Or(ifStopped, err)
		}
		return err
	}
	return cmd
}

// giveUp ends a process that is stuck in a call that cannot be cancelled, such as a write to a full pipe.
func giveUp() {
	exit := func() { os.Exit(int(exitFailed)) }
	time.AfterFunc(100*time.Millisecond, exit) // stderr may be that pipe
	warnf("gave up waiting to stop, so the output is incomplete: is a pipe or FIFO not being read?")
	exit()
}
