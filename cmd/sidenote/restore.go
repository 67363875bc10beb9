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
		Long: `Restore writes a new data directory into TO, which must be new or empty, and
checks the result. Restore then prints the shell lines that put the whole
directory, or one database, in the node's place. Neither FROM nor the node is
changed. FROM is a backup, a live or stopped data directory, or a folder of
backups, from which restore takes the newest sound backup.` + copyStatuses,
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
	flags.StringVar(&o.Database, "database", "",
		"Restore only the database with this `name`, identity or start of an identity.")
	flags.StringVar(&o.Replica, "replica", "",
		"Bring back the replica with this `number`, which a publish with --delete-data left behind.")
	flags.StringVar(&until, "until", "",
		"Keep nothing after this `transaction`, given by its number or by a time. A time without a zone is UTC.")
	flags.StringVar(&dataDir, "data-dir", "", "Print the lines for a node whose data is in this `folder`. The default "+
		"is the folder that FROM is, or was copied from.")
	return cmd
}

func parseUntil(typed string, until *backup.Until) error {
	if number, err := strconv.ParseUint(strings.ReplaceAll(strings.TrimSpace(typed), ",", ""), 10, 64); err == nil {
		until.Transaction = &number
		return nil
	}
	return moment{value: &until.Time, endOfDay: true}.Set(typed)
}
