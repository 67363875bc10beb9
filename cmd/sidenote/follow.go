package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"sidenote/annotator"
	"sidenote/sinks"
	"sidenote/sources"
)

type startingPoint string

const (
	fromStart startingPoint = "start"
	fromEnd   startingPoint = "end"
)

type follow struct {
	pipeline   pipelineFlags
	output     outputFlags
	journal    journalFlags
	journalOut journalOut
	dataDir    string
	files      []string
	stateDir   string
	from       startingPoint
}

func newFollow() *cobra.Command {
	f := follow{from: fromEnd}
	cmd := &cobra.Command{
		Use:   "follow",
		Short: "Annotate a running node's logs as they are written",
		Long: `Follow runs beside a node and names each error as it is logged. It keeps its
place across rotations and restarts. With no source named, it finds this
machine's node. SIGHUP reloads the catalogs and reopens the output.`,
		Example: `  sidenote follow
  sidenote follow --data-dir /stdb/data --output /var/log/sidenote/events.jsonl
  spacetime start 2>&1 | sidenote follow --file -`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd.Context()) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.dataDir, "data-dir", "", "follow the node's log and all module logs in this `folder`")
	flags.StringArrayVar(&f.files, "file", nil, "follow the files that match this `glob`, a FIFO, or - for stdin (repeatable)")
	flags.StringVar(&f.stateDir, "state", "", "keep the positions in this `folder` (default: $STATE_DIRECTORY, or ~/.local/state/sidenote)")
	flags.Var(oneOf(&f.from, fromStart, fromEnd), "from", "where to begin on a first start")
	flags.StringVar(&f.pipeline.options.Host, "host", "", "the events' host `name` (default: this machine's)")
	f.pipeline.register(flags)
	f.output.register(flags)
	f.journal.register(flags)
	f.journalOut.register(flags)
	return cmd
}

func (f *follow) run(ctx context.Context) error {
	hostname, _ := os.Hostname() // without one, events have no host
	f.pipeline.options.Host = cmp.Or(f.pipeline.options.Host, hostname)
	pipeline, _, err := f.pipeline.build()
	if err != nil {
		return err
	}
	state, err := f.openState()
	if err != nil {
		return err
	}
	defer func() { _ = state.Close() }() // the lock ends with the process anyway
	out, err := f.output.open()
	if err != nil {
		return err
	}

	var seen tally
	written, err := f.journalOut.beside(sinks.NewWriter(out, f.output.formatFor(out)), &f.output)
	if err != nil {
		return err
	}
	outputs := sinks.Tee{written, &seen}

	var inputs []annotator.Source
	if f.journal.given() {
		journal, err := f.journal.live(state, f.dataDir, f.from == fromStart)
		if err != nil {
			return err
		}
		inputs = append(inputs, journal)
	}
	inputs = append(inputs, sources.NewSaved(f.files, os.Stdin, out, warn))

	if err := pipeline.Run(ctx, outputs, inputs...); err != nil {
		return err
	}
	return seen.verdict(f.pipeline.failOn)
}

func warn(err error) { warnf("warning: %v", err) }

func (f *follow) openState() (*sources.State, error) {
	if f.stateDir == "" {
		var err error
		if f.stateDir, err = defaultStateDir(); err != nil {
			return nil, fmt.Errorf("no place for the state (%w): name a folder with --state", err)
		}
	}
	return sources.OpenState(f.stateDir, warn)
}

func defaultStateDir() (string, error) {
	if dirs := filepath.SplitList(os.Getenv("STATE_DIRECTORY")); len(dirs) > 0 {
		return dirs[0], nil
	}
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "sidenote"), nil
	}
	if runtime.GOOS == "windows" {
		dir, err := os.UserCacheDir() // %LocalAppData%
		return filepath.Join(dir, "sidenote"), err
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state", "sidenote"), err
}
