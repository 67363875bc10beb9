package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"sidenote/cmd/sidenote/internal/progress"
	"sidenote/internal/backup"
	"sidenote/internal/node"
	"sidenote/internal/text"
	"sidenote/patterns"
)

const copyStatuses = "\n\nExit status: 0 sound, 1 failed, 2 wrong usage, 3 copied whole, but the files have\na critical finding."

func newBackup() *cobra.Command {
	var n nodeFlags
	o := backup.Options{Progress: showProgress}
	cmd := &cobra.Command{
		Use:   "backup DEST",
		Short: "Copy a running node with its keys, and check the copy",
		Long: `Backup adds a copy of the node to the folder DEST, named by the time. The node may
be running, and is not changed. Files that the last backup has already are linked
to, and take no room. sidenote restore brings a backup back.` + copyStatuses,
		Example: `  sidenote backup /mnt/backups --keep 7
  sidenote backup /mnt/backups --prune`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := n.chooseNode(cmd, nil); err != nil {
				return err
			}
			switch o.Dest = append(args, n.backupDir)[0]; {
			case o.Dest == "":
				return usagef("backup needs a folder to keep the backups in, as its argument or as backup-dir in the config")
			case o.Keep < 0 || o.Keep == 0 && cmd.Flags().Changed("keep"):
				return usagef("--keep %d: give a number from 1 up, or leave it out to keep all", o.Keep)
			}
			if err := n.requireDataDir("sidenote backup DEST --data-dir DATA_DIR"); err != nil {
				return err
			}
			o.DataDir = node.Dir(n.dataDir)
			r, err := backup.Make(cmd.Context(), o)
			return printCopy(r, o.Prune, err)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&n.dataDir, "data-dir", "", "the node's data directory, a `folder` (default: look for it)")
	flags.StringVar(&n.backupDir, "backup-dir", "", "DEST, as a `folder` in a config")
	flags.StringVar(&o.Keys, "keys", "", "the `folder` of the signing keys (default: where the node has them)")
	flags.IntVar(&o.Keep, "keep", 0, "after a sound backup, remove all but this `number` of the newest sound ones")
	flags.BoolVar(&o.Prune, "prune", false, "also print the lines that remove old history from the node")
	return cmd
}

func showProgress(position func() (done, total int64)) (stop func()) {
	return progress.Start(position).Stop
}

// printCopy writes the notes as comments if the output may be pasted or piped into a shell.
func printCopy(r *backup.Result, isForShell bool, err error) error {
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	if errors.As(err, new(backup.UsageError)) {
		return usageError{err}
	} else if r == nil {
		return fmt.Errorf("%w\nNo copy was made", err)
	}
	var out strings.Builder
	for _, note := range r.Notes {
		if isForShell {
			out.WriteString("# ")
		}
		out.WriteString(text.Printable(strings.ReplaceAll(note, "\n", `\n`)) + "\n")
	}
	if r.Commands != nil {
		out.WriteString("\n" + strings.Join(r.Commands, "\n") + "\n")
	}
	_, writeErr := os.Stdout.WriteString(out.String())
	err = exitFailOn.when(r.Copy.Severity == patterns.Critical, cmp.Or(err, writeErr))
	return exitFailed.when(!r.IsSound(), err)
}
