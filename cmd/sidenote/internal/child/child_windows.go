package child

import (
	"errors"
	"os"
	"os/signal"
)

// Replace runs a command on this process's own streams. Windows cannot replace a process.
func Replace(args []string) (Result, error) { return run(args, nil) }

func catchSignals() chan os.Signal {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt)
	return signals
}

// forward has nothing to do: the console sends Ctrl-C to the command too.
func forward(<-chan os.Signal, *os.Process, *relay) {}

func statusOf(state *os.ProcessState) int { return state.ExitCode() }

// openTerminal fails, so that the command keeps its console.
func openTerminal(*os.File) (output, input *os.File, _ error) { return nil, nil, errors.ErrUnsupported }

func (r *relay) handOver() {}
