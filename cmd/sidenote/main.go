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
	postponeFirstCollection()
	signal.Ignore(syscall.SIGPIPE) // so that a closed stdout is an error that can be handled
	started := false
	root := newRoot()
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		started = true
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

// postponeFirstCollection lets the heap reach 20 MB, not 4, before garbage is first collected. Loading the catalog
// leaves little garbage, and a short run never reaches 20 MB.
func postponeFirstCollection() {
	const postponing = 500
	afterCollection := func(usual int) {
		if current := debug.SetGCPercent(usual); current != postponing {
			debug.SetGCPercent(current) // the command has chosen its own since
		}
	}
	runtime.AddCleanup(new(*byte), afterCollection, debug.SetGCPercent(postponing))
}

// limitMemory makes Go collect garbage early, where it would let a large heap double.
// The limit gives way to a heap that has outgrown it, which Go would otherwise collect without pause.
func limitMemory(bytes int64) {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	limit := bytes
	if used := int64(live[0].Value.Uint64()); used > bytes {
		limit = used * 7 / 5
	}
	debug.SetMemoryLimit(limit)
	runtime.AddCleanup(new(*byte), limitMemory, bytes) // again after the next collection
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
