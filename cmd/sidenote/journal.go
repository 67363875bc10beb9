package main

import (
	"fmt"
	"path"
	"slices"
	"strings"

	systemd "github.com/coreos/go-systemd/v22/journal"
	"github.com/spf13/pflag"

	"sidenote/annotator"
	"sidenote/sinks"
	"sidenote/sources"
)

// journalFlags say which part of the journal to read.
type journalFlags struct {
	units, identifiers []string
	dir                string
}

func (j *journalFlags) register(flags *pflag.FlagSet) {
	flags.StringSliceVarP(&j.units, "unit", "u", nil, "read this systemd `unit` from the journal (repeatable)")
	flags.StringArrayVarP(&j.identifiers, "identifier", "t", nil,
		"read the journal's records with this syslog `identifier` (repeatable)")
	flags.StringVar(&j.dir, "journal-dir", "", "read the journal files in this `folder` instead of this machine's")
}

// given reports whether the journal is to be read.
func (j *journalFlags) given() bool { return len(j.units)+len(j.identifiers) > 0 || j.dir != "" }

func (j *journalFlags) query() (sources.JournalQuery, error) {
	query := sources.JournalQuery{Dir: j.dir, Identifiers: j.identifiers}
	for _, unit := range j.units {
		unit = strings.TrimSpace(unit)
		if unit == "" || strings.ContainsAny(unit, "*?[") {
			return query, usagef("--unit %q: give a unit's whole name, and repeat the flag for several", unit)
		}
		if !slices.Contains([]string{".service", ".scope", ".socket", ".mount", ".timer", ".target"}, path.Ext(unit)) {
			unit += ".service"
		}
		query.Units = append(query.Units, unit)
	}
	for _, identifier := range j.identifiers {
		if identifier == "" || identifier == "sidenote" {
			return query, usagef("--identifier %q: give the node's identifier; sidenote never reads its own records",
				identifier)
		}
	}
	return query, nil
}

// before gives a source that reads the journal once and then the files, and the
// journal's part of it. Without a journal flag it gives the files and nil.
func (j *journalFlags) before(files *sources.Saved, window *annotator.Options,
	onError func(error)) (annotator.Source, *sources.SavedJournal, error) {
	if !j.given() {
		return files, nil, nil
	}
	query, err := j.query()
	if err != nil {
		return nil, nil, err
	}
	journal, err := sources.NewSavedJournal(query, window.Since, window.Until, onError)
	if err != nil {
		return nil, nil, err
	}
	return journal.Then(files), journal, nil
}

// live gives a source that follows the journal. dataDir is the data directory that is followed too, or "".
func (j *journalFlags) live(state *sources.State, dataDir string, fromStart bool) (*sources.LiveJournal, error) {
	query, err := j.query()
	if err != nil {
		return nil, err
	}
	return sources.NewLiveJournal(query, state, dataDir, fromStart, warn)
}

// journalOut is the flag that writes events to the journal.
type journalOut bool

func (j *journalOut) register(flags *pflag.FlagSet) {
	flags.BoolVar((*bool)(j), "journal-out", false,
		"write events to the journal instead of stdout; --output still gets them too")
}

// beside gives the sink for events, where text is the one that writes to the output.
// Under systemd stdout is the journal, so that would have every event twice.
func (j journalOut) beside(text annotator.Sink, output *outputFlags) (annotator.Sink, error) {
	if !j {
		return text, nil
	}
	if isJournal, _ := systemd.StdoutIsJournalStream(); isJournal && output.path == "-" {
		return nil, usagef(
			"stdout is the journal here, so --journal-out with --output - would write every event twice: drop one")
	}
	journal, err := sinks.NewJournal(warn)
	switch {
	case err != nil:
		return nil, fmt.Errorf("--journal-out: %w", err)
	case output.path == "":
		return journal, nil
	default:
		return sinks.Tee{text, journal}, nil
	}
}
