package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"sidenote/annotator"
	"sidenote/cmd/sidenote/internal/progress"
	"sidenote/internal/incident"
	"sidenote/internal/node"
	"sidenote/internal/outfile"
	"sidenote/internal/paths"
	"sidenote/internal/text"
	"sidenote/sinks/report"
	"sidenote/sources"
)

type reportCommand struct {
	logCommand
	nodeFlags
	page, draft string
	top         int

	input   *sources.Saved
	reading report.Reading
	// monitors are of the data directories to check. The first is the node's.
	monitors []*node.Monitor
	// ownNode is set if no source was named.
	ownNode bool
	// logs are the paths to read, but for the node's stderr.
	logs []string
}

func newReport() *cobra.Command {
	var r reportCommand
	cmd := &cobra.Command{
		Use:   "report [FILE|DIR|-]...",
		Short: "Say what is wrong, since when, and what to do first",
		Long: `Report lists the problems in a node's logs and files, worst first, and says what
it could not see. Report reads the logs that replay reads, and sidenote's own
JSON lines. A data directory among the arguments is checked too, as a copy.

If you name no source, report takes the sources in /etc/sidenote/config.yaml, or
else finds this machine's data directory and the journal of spacetimedb.service.
The report then also says whether the node runs, and how much disk is free.

Exit status:
  0  The report was made, whatever it found.
  1  No node was found, a named input could not be read, or the run failed or was
     interrupted. With --fail-on, empty or unrecognised logs also give 1.
  2  The command line or the config has a mistake.
  3  A problem was as severe as --fail-on, even if the problem is over.`,
		Example: `  sidenote report
  sidenote report --since 2h --html report.html
  sidenote report --format markdown --top 1
  docker logs spacetimedb 2>&1 | sidenote report -
  sidenote report node.log --draft my-errors.yaml`,
		RunE: r.run,
	}
	flags := cmd.Flags()
	r.register(flags, formatMarkdown)
	r.registerWindow(flags)
	r.registerNode(flags, "Read the logs of the node whose data is in this `folder`, and check that node.")
	flags.StringVar(&r.page, "html", "", "Also write the report to this `file`, as a self-contained page.")
	flags.StringVar(&r.draft, "draft", "",
		"Add the unknown errors to this YAML `file`, as records that lack only a fix.")
	flags.IntVar(&r.top, "top", 5,
		"Show this `number` of problems in full, in the formats pretty and markdown. Further problems get a line each.")
	return cmd
}

func (r *reportCommand) run(cmd *cobra.Command, args []string) error {
	r.dropFollowSettings(cmd.Flags().Changed, args)
	if err := r.checkFlags(args); err != nil {
		return err
	}
	if err := r.findSources(cmd, args); err != nil {
		return err
	}
	ctx, options := cmd.Context(), &r.options
	if r.output.format == formatMarkdown && options.KeepSecrets {
		warnf("note: Markdown is for handing over, so this report is redacted in spite of no-redact")
		options.KeepSecrets = false
	}
	options.OwnEvents = true
	switch {
	case options.Select.Emit == annotator.Matched:
	case r.database != "":
		options.Select.Emit = annotator.All // healthy entries tell a healthy database from a mistyped one
	default:
		options.Select.Emit = annotator.Problems
	}
	options.OnUnread = func(u annotator.Unread) { r.unread = append(r.unread, u) }
	catalog, err := r.prepare(r.logs)
	if err != nil {
		return err
	}
	out, err := outfile.Open(r.output.file(), nil)
	if err != nil {
		return err
	}
	if err := r.openInput(args, out.OS()); err != nil {
		return err
	}
	tracker := incident.NewTracker(incident.Options{Select: options.Select, Catalog: catalog})
	options.Tracker = tracker
	pipeline, err := annotator.New(catalog, *options)
	if err != nil {
		return err
	}
	finishObserving := r.observe(ctx, tracker, catalog)
	bar := progress.Start(r.input.Progress)
	err = pipeline.Run(ctx, nil, versionReader{r.input, &r.reading.Versions})
	bar.Stop()
	if err := cmp.Or(finishObserving(), err); err != nil {
		return err
	}
	for _, u := range r.unread {
		r.blindSpot("Not understood: %v.", u)
	}
	r.reading.Unread = r.unreadable || len(r.unread) > 0
	if ctx.Err() != nil {
		r.blindSpot("Reading was interrupted, so this covers only the start of the logs.")
	}
	_, r.reading.Lines = pipeline.Progress()
	r.reading.Filters, r.reading.Labels, r.reading.Database = r.filters(), options.Labels, r.database
	r.reading.NoLines = r.reading.Lines == 0
	r.describe()
	switch blind := r.reading.NoLines && r.monitors == nil; {
	case blind && r.unreadable:
		return exitFailed
	case blind && r.ownNode:
		return fmt.Errorf("found no node to report on: name its logs, or give --data-dir or --unit\n%s",
			strings.Join(r.reading.BlindSpots, "\n"))
	case blind:
		r.noteIfEmpty(args, 0)
	}
	found := report.New(tracker.Account(r.reading.Scope), r.reading)
	// It prints first: when the disk is full, that is all that can work.
	err = r.print(ctx, found, out)
	if err := r.writeFiles(found); err != nil {
		return err
	}
	err = exitFailed.when(r.failsTheRun(found.Severity), err)
	return exitFailOn.when(r.failOn != 0 && found.Severity >= r.failOn, err)
}

// checkFlags keeps a file from being overwritten, as by `--html node.log` when --html was taken for a switch.
func (r *reportCommand) checkFlags(args []string) error {
	if r.top < 0 {
		return usagef("--top %d: give a number from 0 up", r.top)
	}
	taken := append([]string{r.output.path}, args...)
	for _, flag := range [][2]string{{"--html", r.page}, {"--draft", r.draft}} {
		isSame := func(other string) bool { return paths.Absolute(other) == paths.Absolute(flag[1]) }
		if flag[1] != "" && (slices.ContainsFunc(taken, isSame) || strings.HasPrefix(flag[1], "-")) {
			return usagef("%s %s: name a file that this run does not otherwise read or write", flag[0], flag[1])
		}
		taken = append(taken, flag[1])
	}
	if info, err := os.Stat(r.page); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !isPage(r.page) {
		return usagef("--html %s: this file exists and is no HTML page, so it is not overwritten", r.page)
	}
	return nil
}

func isPage(path string) bool {
	const opening = "<!doctype html"
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // it was only read
	start, _ := io.ReadAll(io.LimitReader(file, int64(len(opening))))
	return strings.EqualFold(string(start), opening)
}

func (r *reportCommand) print(ctx context.Context, found *report.Report, out *outfile.File) error {
	var err error
	switch {
	case r.output.format == formatMarkdown:
		err = r.writeMarkdown(ctx, found, out)
	case r.output.isPretty(out.OS()):
		err = found.WriteText(out, terminalOf(out.OS()), r.top)
	default:
		err = found.WriteJSON(out)
	}
	return cmp.Or(err, out.Sync(context.WithoutCancel(ctx)))
}

// writeFiles writes the page and the drafts.
func (r *reportCommand) writeFiles(found *report.Report) error {
	var pageErr, draftErr error
	if r.page != "" {
		var page bytes.Buffer
		pageErr = found.WriteHTML(&page)
		if pageErr == nil {
			pageErr = os.WriteFile(r.page, page.Bytes(), 0o640)
		}
		if pageErr == nil {
			warnf("wrote %s", r.page)
		}
	}
	if r.draft != "" {
		var added int
		added, draftErr = found.AppendDrafts(r.draft)
		if draftErr == nil && added > 0 {
			warnf("added %s to %s: fill in the solutions, and load the file with --catalog", text.Count(added, "draft"),
				r.draft)
		} else if draftErr == nil {
			warnf("found no new unknown error to add to %s", r.draft)
		}
	}
	return errors.Join(pageErr, draftErr)
}

func (r *reportCommand) filters() (filters []string) {
	o := &r.options
	add := func(given bool, flag string, value any) {
		if given {
			filters = append(filters, fmt.Sprint(flag, " ", value))
		}
	}
	add(!o.Since.IsZero(), "--since", o.Since.UTC().Format(time.RFC3339))
	add(!o.Until.IsZero(), "--until", o.Until.UTC().Format(time.RFC3339))
	add(r.database != "", "--database", r.database)
	add(o.Select.Min != 0, "--min-severity", o.Select.Min)
	add(o.Select.Emit == annotator.Matched, "--emit", o.Select.Emit)
	add(len(o.Select.Mute) > 0, "--mute", strings.Join(o.Select.Mute, ","))
	return filters
}
