// Package child runs a command as if sidenote were not there, and keeps the end of what it wrote to stderr.
package child

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
)

// A Result says how a command ended.
type Result struct {
	// Status is its exit status.
	Status int
	// Output is the end of its stderr, with its stdout where both go to one place.
	Output string
}

// Run runs a command on this process's stdin and stdout, and passes signals on to it.
// If a signal ends the command, it ends this process too.
func Run(args []string) (Result, error) { return run(args, startRelay(os.Stderr)) }

// run keeps no output if r is nil.
func run(args []string, r *relay) (Result, error) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if r != nil {
		cmd.Stderr = r.input
		if isSameFile(os.Stdout, os.Stderr) {
			cmd.Stdout = r.input // separate routes would reorder the lines
		}
	}
	signals := catchSignals()
	err := cmd.Start()
	if err == nil {
		go forward(signals, cmd.Process, r)
		err = cmd.Wait()
	}
	signal.Stop(signals)
	close(signals)
	var result Result
	if r != nil {
		result.Output = r.finish()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		result.Status, err = statusOf(exit.ProcessState), nil
	}
	return result, err
}

func isSameFile(a, b *os.File) bool {
	infoA, errA := a.Stat()
	infoB, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
