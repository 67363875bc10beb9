package main

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/mod/semver"

	"sidenote/annotator"
	"sidenote/internal/node"
	"sidenote/sources"
)

// nodeUnit is the unit of SpacetimeDB's guide to self-hosting.
const nodeUnit = "spacetimedb.service"

// maxBlindSpots bounds the unreadable files that a report names. Stderr gets all of them.
const maxBlindSpots = 10

// A versionReader is a source that also notes the versions of the nodes whose logs it has read.
type versionReader struct {
	annotator.Source
	versions *[]string
}

func (v versionReader) Read(ctx context.Context, in *annotator.Intake) error {
	err := v.Source.Read(ctx, in)
	nodes, _ := in.Sync() // the pipeline reports a sink's failure itself
	for _, n := range nodes {
		if semver.IsValid("v"+n.Version) && !slices.Contains(*v.versions, n.Version) {
			*v.versions = append(*v.versions, n.Version)
		}
	}
	slices.Sort(*v.versions)
	return err
}

// dropFollowSettings clears what the config has set for follow. The config's output is follow's file of events,
// and the config's node is not meant if logs were given as arguments.
func (r *reportCommand) dropFollowSettings(typed func(flag string) bool, args []string) {
	clearIf(&r.output.path, !typed("output"))
	clearIf(&r.output.format, !typed("format"))
	if len(args) == 0 {
		return
	}
	clearIf(&r.dataDir, !typed("data-dir"))
	clearIf(&r.nodeURL, !typed("data-dir") && !typed("node-url"))
	clearIf(&r.stderr, !typed("stderr"))
	clearIf(&r.journal.Units, !typed("unit"))
	clearIf(&r.journal.Identifiers, !typed("identifier"))
	// The config may still say where the journal of a typed unit is.
	clearIf(&r.journal.Dir, !typed("journal-dir") && !typed("unit") && !typed("identifier"))
}

func clearIf[T any](setting *T, condition bool) {
	if condition {
		*setting = *new(T)
	}
}

// findSources settles the logs, and the data directory: the one that was named or, if nothing was, this machine's.
func (r *reportCommand) findSources(cmd *cobra.Command, args []string) error {
	const withoutDataDir = "The node's own logs, its disk and whether it runs are unknown without `--data-dir`"
	r.ownNode = len(args)+len(r.stderr) == 0 && r.dataDir == "" && !r.journal.given()
	globs := takeSystemConfig(cmd, r.ownNode)["file"]
	if in, err := os.Stdin.Stat(); r.ownNode && err == nil && (in.Mode()&fs.ModeNamedPipe != 0 || in.Mode().IsRegular()) {
		warnf("reporting on this machine's node; to read stdin instead, run `sidenote report -`")
	}
	switch {
	case r.dataDir != "":
		if info, err := os.Stat(r.dataDir); err != nil {
			return fmt.Errorf("--data-dir: %w", err)
		} else if !info.IsDir() {
			return usagef("--data-dir %s: this is no folder; give a log file as an argument", r.dataDir)
		} else if err := node.Dir(r.dataDir).Require(": give a folder of logs as an argument"); err != nil {
			return usagef("--data-dir: %w", err)
		}
	case r.ownNode:
		if err := r.findDataDir(); err != nil {
			r.blindSpot("%s: %v", withoutDataDir, err)
		}
	case len(args) == 0: // --unit or --stderr names a source, so the node is not looked for
		r.blindSpot("%s.", withoutDataDir)
	}
	r.logs = slices.Clone(args)
	for _, glob := range globs {
		files := filesMatching(glob)
		if len(files) == 0 {
			r.blindSpot("Not read: no file matches %s", glob)
		}
		r.logs = append(r.logs, files...)
	}
	if r.dataDir != "" {
		r.logs = slices.Insert(r.logs, 0, r.dataDir)
	}
	return r.findMonitors(args)
}

// openInput opens the logs and the journal. An unreadable input fails the run
// if it was named, and is only a blind spot if sidenote looked for it.
func (r *reportCommand) openInput(args []string, out *os.File) error {
	fail := func(err error) {
		r.cannotRead(err)
		r.blindSpot("Not read: %v", err)
	}
	r.reading.JournalNamed = r.journal.given()
	onlyNode := r.ownNode || len(args)+len(r.stderr) == 0
	fileError, journalError, guessJournal := fail, fail, r.ownNode || onlyNode && !r.journal.given()
	if onlyNode {
		fileError = func(err error) { r.blindSpot("Not read: %v", err) }
	}
	if guessJournal {
		journalError = func(err error) { r.blindSpot("Not read from the journal: %v", err) }
	}
	if guessJournal && !r.journal.given() && len(r.stderr) == 0 {
		r.journal.Units = []string{nodeUnit}
	}
	r.input = sources.NewSaved(r.logs, os.Stdin, out, fileError)
	r.input.AddStderr(r.stderr...)
	r.input.Skip(r.page)
	r.input.Skip(r.draft)
	err := r.journal.addTo(r.input, r.options.Since, r.options.Until, journalError)
	if err != nil && guessJournal {
		journalError(err)
		r.journal = journalFlags{} // so that it is not tried again
		return nil
	}
	return err
}

func (r *reportCommand) blindSpot(format string, args ...any) {
	switch spots := &r.reading.BlindSpots; {
	case len(*spots) < maxBlindSpots:
		*spots = append(*spots, fmt.Sprintf(format, args...))
	case len(*spots) == maxBlindSpots:
		*spots = append(*spots, "Still more could not be read.")
	}
}

// describe notes what has been read.
func (r *reportCommand) describe() {
	if !r.input.JournalUntil.IsZero() {
		name := "the journal"
		if of := slices.Concat(r.journal.Units, r.journal.Identifiers); len(of) > 0 {
			name += " of " + strings.Join(of, " and ")
		}
		r.reading.Sources, r.reading.JournalUntil = []string{name}, r.input.JournalUntil
	}
	for _, stream := range r.input.Streams() {
		r.reading.Sources = append(r.reading.Sources, cmp.Or(stream.Path, "stdin"))
		r.reading.Channels = append(r.reading.Channels, stream.Channel)
	}
}
