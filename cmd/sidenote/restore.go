package main

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"sidenote/internal/backup"
	"sidenote/internal/node"
	"sidenote/internal/paths"
)

func newRestore() *cobra.Command {
	var dataDir, until string
	o := backup.RestoreOptions{Progress: showProgress}
	cmd := &cobra.Command{
		Use:   "restore FROM TO",
		Short: "Bring back a backup, or undo a bad call or a publish that deleted the data",
		Long: `Restore writes a new data directory, TO, checks it, and prints the lines that put
it, or one database, in the node's place. FROM is a folder of backups, of which
the newest sound one is taken, or one backup, or a data directory, live or not.
Neither FROM nor the node is changed.` + copyStatuses,
		Example: `  sidenote restore /mnt/backups /stdb/restored
  sidenote restore /stdb/data /stdb/restored --database shop --until "2026-03-01 10:00"
  sidenote restore /stdb/data /stdb/restored --replica 1`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			// A config's filters are meant for logs, and must not cut a database.
			typed := cmd.Flags().Changed
			clearIf(&o.Database, !typed("database"))
			clearIf(&o.Replica, !typed("replica"))
			if o.From, o.To = args[0], args[1]; o.From == "" || o.To == "" {
				return usagef("a folder's path is empty")
			}
			if dataDir != "" {
				o.DataDir = node.Dir(paths.Real(dataDir))
			}
			if typed("until") {
				if err := parseUntil(until, &o.Until); err != nil {
					return usagef("--until %s: this is no transaction's number, and %w", until, err)
				}
			}
			r, err := backup.Restore(cmd.Context(), o)
			return printCopy(r, true, err)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Database, "database", "", "restore one database, by its `name`, its identity or the start of that")
	flags.StringVar(&o.Replica, "replica", "", "bring back the replica of this `number`, which --delete-data left behind")
	flags.StringVar(&until, "until", "", "keep nothing after this `transaction`, or after this time (UTC)")
	flags.StringVar(&dataDir, "data-dir", "", "the node's data directory, a `folder` (default: the one that was copied)")
	return cmd
}

func parseUntil(typed string, until *backup.Until) error {
	if number, err := strconv.ParseUint(strings.ReplaceAll(strings.TrimSpace(typed), ",", ""), 10, 64); err == nil {
		until.Transaction = &number
		return nil
	}
	return moment{value: &until.Time, endOfDay: true}.Set(typed)
}
