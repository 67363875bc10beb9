package main

import (
	"path"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"sidenote/annotator"
	"sidenote/sources"
)

// journalFlags say which part of the journal to read.
type journalFlags struct {
	units, identifiers []string
	dir                string
}

func (j *journalFlags) register(flags *pflag.FlagSet) {
	flags.StringSliceVarP(&j.units, "unit", "u", nil, "read this systemd `unit` from the journal (repeatable)")
	flags.StringArrayVarP(&j.identifiers, "identifier", "t", nil, "read the journal's records with this syslog `identifier` (repeatable)")
	flags.StringVar(&j.dir, "journal-dir", "", "read the journal files in this `folder` instead of this machine's")
}

// given reports whether the journal is to be read.
func (j *journalFlags) given() bool { return len(j.units)+len(j.identifiers) > 0 || j.dir != "" }

func (j *journalFlags) query() (sources.JournalQuery, error) {
	query := sources.JournalQuery{Dir: j.dir, Identifiers: j.identifiers}
	for _, unit := range j.units {
		if unit = strings.TrimSpace(unit); unit == "" || strings.ContainsAny(unit, "*?[") {
			return query, usagef("--unit %q: give a unit's whole name, and repeat the flag for several", unit)
		}
		if !slices.Contains([]string{".service", ".scope", ".socket", ".mount", ".timer", ".target"}, path.Ext(unit)) {
			unit += ".service"
		}
		query.Units = append(query.Units, unit)
	}
	for _, identifier := range j.identifiers {
		if identifier == "" || identifier == "sidenote" {
			return query, usagef("--identifier %q: give the node's identifier; sidenote never reads its own records", identifier)
		}
	}
	return query, nil
}

// before gives a source that reads the journal once and then the files, and the
// journal's part of it. Without a journal flag it gives the files and nil.
func (j *journalFlags) before(files *sources.Saved, window *annotator.Options, onError func(error)) (annotator.Source, *sources.SavedJournal, error) {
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
