// Command sidenote tells what is wrong with a SpacetimeDB node, and what to do.
package main

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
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
		Short: "Find out what is wrong with a SpacetimeDB node, and what to do",
		Long: `sidenote tells you what is wrong with a SpacetimeDB node, and what to do. It names
the errors in the node's logs, checks the node's files, shows why a game is slow,
sends alerts and makes backups. sidenote needs no config, and never changes the
node. Start with "sidenote report".

The built-in advice is model-written. Back up before any step that changes data.
Each command's help lists the command's flags, defaults and exit statuses.`,
		SilenceErrors: true,
		SilenceUsage:  true,
		Version:       version,
	}
	root.PersistentFlags().String("config", "",
		"Read flags from this YAML `file`, whose keys are the flags' names. The command line wins.")
	root.PersistentFlags().BoolP("help", "h", false, "Show this help.")
	root.Flags().BoolP("version", "v", false, "Print the version number.")
	wrapped := fmt.Sprint("FlagUsagesWrapped ", terminalOf(os.Stdout).Width)
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), "FlagUsages", wrapped))

	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Find out what is wrong:", stoppable(newReport(), errInterrupted), stoppable(newCheck(), errInterrupted),
		stoppable(newTop(), errInterrupted), newExplain())
	group("Watch a node and read logs:", stoppable(newFollow(), nil), stoppable(newReplay(), errInterrupted))
	group("Keep the data safe:", stoppable(newBackup(), nil), stoppable(newRestore(), nil))
	group("Get help while you develop:", newRun(), newCatalog())
	root.AddCommand(newVersion())
	manual.TakeOver(root)
	return root
}

// warnf writes a diagnostic. Its arguments may hold text from a log.
func warnf(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "sidenote: "+text.Printable(fmt.Sprintf(format, args...)))
}

func warn(err error) { warnf("warning: %v", err) }
