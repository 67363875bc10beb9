// Command sidenote names the errors in SpacetimeDB's logs and says how to fix them.
package main

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"

	"github.com/spf13/cobra"

	"sidenote/cmd/internal/manual"
	"sidenote/internal/text"
)

func main() {
	signal.Ignore(syscall.SIGPIPE) // so that a closed stdout is an error that can be handled
	started := false
	root := newRoot()
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		started = true
		if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" {
			paceCollector(500, cmd.Name()) // loading the catalog leaves little garbage, so a short run never collects
		}
		if cmd.Name() != "run" { // which waits for a failure, so that a success stays silent
			takeSystemRedact(cmd)
		}
		return applyConfig(cmd)
	}
	cmd, err := root.ExecuteC()
	if err != nil && !started {
		err = usageError{err}
	}
	os.Exit(int(statusOf(cmd, err)))
}

// paceCollector lets the heap grow by this percentage until the next collection, and later by 60 %. Near a limit it
// collects earlier. The limit gives way to a heap that needs more, or Go would collect without pause.
func paceCollector(percent int, command string) {
	live, limit := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, int64(96<<20)
	metrics.Read(live)
	if command == "report" {
		limit = 72 << 20 // a little more than its history and the catalog hold
	}
	if used := int64(live[0].Value.Uint64()); used > limit {
		limit = used * 7 / 5
	}
	debug.SetGCPercent(percent)
	debug.SetMemoryLimit(limit)
	runtime.AddCleanup(new(*byte), func(command string) { paceCollector(60, command) }, command)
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
		stoppable(newReplay(), errInterrupted),
		stoppable(newFollow(), nil),
		stoppable(newReport(), errInterrupted),
		stoppable(newCheck(), errInterrupted),
		stoppable(newTop(), errInterrupted),
		stoppable(newBackup(), nil),
		stoppable(newRestore(), nil),
		newExplain(),
		newRun(),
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

func warn(err error) { warnf("warning: %v", err) }
