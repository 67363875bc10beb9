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
	"sidenote/internal/text"
	"sidenote/patterns"
)

const copyStatuses = `

Exit status:
  0  The copy is sound.
  1  The command failed, or the copy is whole but could not be checked.
  2  The command line or the config has a mistake.
  3  The copy is whole, but its files have a critical finding.`

func newBackup() *cobra.Command {
	var n nodeFlags
	o := backup.Options{Progress: showProgress}
	cmd := &cobra.Command{
		Use:   "backup DEST",
		Short: "Copy a running node with its keys, and check the copy",
		Long: `Backup copies the node into a new folder in DEST, which is named by the time. The
node may be running, and is not changed. A file that the last backup already has
becomes a hard link, and takes no room. "sidenote restore" brings a backup back.` + copyStatuses,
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
				return usagef("--keep %d: give a number from 1 up, or leave --keep out to keep all backups", o.Keep)
			}
			monitor, err := n.requireNode("sidenote backup DEST --data-dir DATA_DIR")
			if err != nil {
				return err
			}
			o.DataDir = monitor.Dir
			r, err := backup.Make(cmd.Context(), o)
			return printCopy(r, o.Prune, err)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&n.dataDir, "data-dir", "", "Copy the node whose data is in this `folder`."+dataDirDefault)
	flags.StringVar(&n.backupDir, "backup-dir", "", "Take this `folder` as DEST. A config names DEST in this way.")
	flags.StringVar(&o.Keys, "keys", "",
		"Copy the signing keys from this `folder`. By default, backup looks for the node's keys.")
	flags.IntVar(&o.Keep, "keep", 0, "After a sound backup, keep this `number` of the newest sound backups, and "+
		"remove older backups unless they hold data that the kept backups lack. By default, all backups stay.")
	flags.BoolVar(&o.Prune, "prune", false, "Also print the shell lines that remove old history from the node.")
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
