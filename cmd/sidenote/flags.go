package main

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"sidenote/annotator"
	"sidenote/cmd/sidenote/internal/ask"
	"sidenote/internal/node"
	"sidenote/internal/node/controldb"
	"sidenote/internal/text"
	"sidenote/patterns"
	"sidenote/patterns/builtin"
	"sidenote/sources"
)

// catalogFlags say which records to load, and how to search for them.
type catalogFlags struct {
	paths     []string
	noBuiltin bool
	engine    patterns.Engine
}

func (c *catalogFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&c.paths, "catalog", nil,
		"Also load the records at this `path`, which is a file or a folder (repeatable).")
	flags.BoolVar(&c.noBuiltin, "no-builtin", false, "Leave the built-in records out.")
	flags.Var(oneOf(&c.engine, patterns.Hyperscan, patterns.Go), "engine",
		"Match with this engine. By default, sidenote takes the engine that is faster for the input.")
}

// load builds the catalog, and warns of the records that it skips.
func (c *catalogFlags) load() (*patterns.Catalog, error) {
	catalog, problems, err := c.read()
	const shown = 10
	for _, problem := range problems[:min(len(problems), shown)] {
		if problem.Warning {
			warnf("warning: %s", problem)
		} else {
			warnf("warning: skipped %s", problem)
		}
	}
	if len(problems) > shown {
		warnf("warning: the records have %d more problems, which `sidenote catalog check` lists", len(problems)-shown)
	}
	return catalog, err
}

func (c *catalogFlags) read() (*patterns.Catalog, []patterns.Problem, error) {
	var records []patterns.Record
	if !c.noBuiltin {
		records = builtin.Records()
	}
	for _, path := range c.paths {
		more, err := patterns.Load(path)
		if err != nil {
			return nil, nil, fmt.Errorf("catalog: %w", err)
		}
		if len(more) == 0 {
			warnf("warning: %s holds no records", path)
		}
		records = append(records, more...)
	}
	catalog, problems := patterns.NewCatalog(records)
	return catalog, problems, nil
}

// askFlags are those of the commands that answer for one error.
type askFlags struct {
	catalogFlags
	redact []*regexp.Regexp
}

const redactUsage = "Also redact what this `regexp` matches, or only its groups if it has any (repeatable)."

func (a *askFlags) register(flags *pflag.FlagSet) {
	a.catalogFlags.register(flags)
	flags.Var(regexps{&a.redact}, "redact", redactUsage)
}

func (a *askFlags) asker() (ask.Asker, error) {
	catalog, err := a.load()
	return ask.Asker{Catalog: catalog, Engine: a.engine, Redact: a.redact}, err
}

// A logCommand is what replay, follow and report share: their common flags, and what they could not read.
type logCommand struct {
	catalog  catalogFlags
	options  annotator.Options
	output   outputFlags
	journal  journalFlags
	stderr   []string
	failOn   patterns.Severity
	database string

	unread     []annotator.Unread // the inputs that were not understood
	unreadable bool               // whether an input that was named could not be read
}

func (c *logCommand) register(flags *pflag.FlagSet, moreFormats ...formatName) {
	c.catalog.register(flags)
	c.output.registerFormat(flags, moreFormats...)
	flags.StringVarP(&c.output.path, "output", "o", "", "Append to this `file` instead of writing to stdout.")
	flags.StringArrayVar(&c.stderr, "stderr", nil,
		"Read this `file` as the node's stderr, where the node writes its crashes (repeatable).")
	flags.StringSliceVarP(&c.journal.Units, "unit", "u", nil, "Read this systemd `unit` from the journal (repeatable).")
	flags.StringArrayVarP(&c.journal.Identifiers, "identifier", "t", nil,
		"Read the journal's records that have this syslog `identifier` (repeatable).")
	flags.StringVar(&c.journal.Dir, "journal-dir", "",
		"Read the journal files in this `folder` instead of this machine's journal.")
	o := &c.options
	o.Select.Emit = annotator.Problems
	flags.Var(oneOf(&o.Select.Emit, annotator.Problems, annotator.Matched, annotator.All), "emit",
		"Choose the entries that become events: known errors and all warnings or worse (problems), only known errors "+
			"(matched), or every entry (all). A report takes all as problems.")
	flags.Var(severityValue{&o.Select.Min}, "min-severity",
		"Leave out the events below this severity: info, warning, error or critical.")
	flags.Var(failOnValue{severityValue{&c.failOn}}, "fail-on", "Exit with status 3 if an event had this severity or "+
		"worse: info, warning, error or critical. The default is none, which never gives status 3.")
	flags.StringSliceVar(&o.Select.Mute, "mute", nil,
		"Treat the slug, fault, group or fingerprint with this `name` as no problem (repeatable).")
	flags.Var(pairs{&o.Labels}, "label", "Add this label to every event, or to a report's JSON (repeatable).")
	flags.Var(pairs{&o.DatabaseNames}, "database-name", "Give a database a name, as `IDENTITY=NAME` (repeatable).")
	flags.Var(regexps{&o.Redact}, "redact", redactUsage)
	flags.BoolVar(&o.KeepSecrets, "no-redact", false,
		"Leave tokens, passwords and what --redact matches in the output. Markdown is always redacted.")
}

// registerWindow adds the flags that narrow saved logs.
func (c *logCommand) registerWindow(flags *pflag.FlagSet) {
	flags.Var(moment{value: &c.options.Since}, "since", "Leave out the entries before this time, such as '2026-03-01 "+
		"10:00', 'today', or '2h' for two hours ago. A time without a zone is UTC.")
	flags.Var(moment{value: &c.options.Until, endOfDay: true}, "until",
		"Leave out the entries after this time, which is written as for --since. A date includes its whole day.")
	flags.StringVar(&c.database, "database", "",
		"Keep only the database with this `name`, identity or start of an identity.")
}

// prepare checks the flags against each other, against the catalog, and against
// the data directories among the logs. The options are then ready for a pipeline.
func (c *logCommand) prepare(logs []string) (*patterns.Catalog, error) {
	o := &c.options
	_, size := sources.NewSaved(logs, nil, nil, func(error) {}).Progress() // the run itself tells of failures
	o.Engine = cmp.Or(c.catalog.engine, patterns.EngineFor(size))
	if !o.Until.IsZero() && o.Until.Before(o.Since) {
		return nil, usagef("--since %s is after --until %s", o.Since.Format(time.RFC3339), o.Until.Format(time.RFC3339))
	}
	if err := cmp.Or(c.checkDatabaseNames(), c.selectDatabase(logs)); err != nil {
		return nil, err
	}
	catalog, err := c.catalog.load()
	if err != nil {
		return nil, err
	}
	for i, name := range o.Select.Mute {
		name = strings.TrimSpace(name) // as in "a, b"
		o.Select.Mute[i] = name
		isNamed := func(r *patterns.Record) bool { return r.Slug == name || r.Fault == name }
		needsRecord := !ask.IsHash(name) && !strings.HasPrefix(name, "sidenote-")
		if needsRecord && !slices.ContainsFunc(catalog.Records(), isNamed) {
			warnf("warning: --mute %s: no record has this slug or fault", name)
		}
	}
	return catalog, nil
}

func (c *logCommand) checkDatabaseNames() error {
	names := map[string]string{}
	for typed, name := range c.options.DatabaseNames {
		identity, ok := node.ParseIdentity(typed)
		if !ok || len(identity) != 64 {
			return usagef("database-name: %q is not an identity, which has 64 hex digits and comes before the name",
				typed)
		}
		names[identity] = name
	}
	c.options.DatabaseNames = names
	return nil
}

// selectDatabase refuses an unknown name, since a mistyped database would seem healthy.
func (c *logCommand) selectDatabase(logs []string) error {
	if c.database == "" {
		return nil
	}
	var known []controldb.Database
	for identity, name := range c.options.DatabaseNames {
		known = append(known, controldb.Database{Identity: identity, Names: []string{name}})
	}
	for _, dir := range dataDirsOf(logs) {
		if control, err := controldb.Read(dir.ControlDB()); err == nil { // `sidenote check` tells why not
			known = append(known, control.Databases...)
		}
	}
	identities, err := node.Resolve(c.database, known)
	switch start, isIdentity := node.ParseIdentity(c.database); {
	case errors.Is(err, node.ErrNoDatabase) && isIdentity: // the logs may hold a deleted database
		identities = []string{start}
	case err != nil && known == nil:
		return usagef("--database %s: logs hold only identities. Give the identity, which `spacetime list` shows, "+
			"or add the data directory, or add --database-name IDENTITY=%[1]s", c.database)
	case err != nil:
		return usagef("--database %s: %w", c.database, err)
	}
	c.options.Select.Databases = identities
	return nil
}

// failsTheRun reports whether the inputs make the exit status 1, given the worst severity that was found.
// An input that was only not recognised does so where a 0 would say that --fail-on found nothing.
func (c *logCommand) failsTheRun(worst patterns.Severity) bool {
	fails := func(u annotator.Unread) bool { return u.Failed || worst < c.failOn }
	return c.unreadable || slices.ContainsFunc(c.unread, fails)
}

// noteIfEmpty keeps --fail-on from passing logs without a line. An empty stderr, or a quiet journal, is good news.
func (c *logCommand) noteIfEmpty(logs []string, lines int64) {
	if lines == 0 && len(logs) > 0 && c.failOn != 0 && !c.journal.given() && !c.unreadable {
		c.cannotRead(fmt.Errorf("%s: no line to read, so --fail-on cannot pass", text.List(logs)))
	}
}

// cannotRead is told of an input that was named and cannot be read.
func (c *logCommand) cannotRead(err error) {
	c.unreadable = true
	warnf("%v", err)
}

// journalFlags say which part of the journal to read, as typed.
type journalFlags sources.JournalQuery

// given reports whether the journal is to be read.
func (j *journalFlags) given() bool { return len(j.Units)+len(j.Identifiers) > 0 || j.Dir != "" }

func (j *journalFlags) query() (sources.JournalQuery, error) {
	query := sources.JournalQuery{Dir: j.Dir, Identifiers: j.Identifiers}
	for _, unit := range j.Units {
		unit = strings.TrimSpace(unit)
		if unit == "" || strings.ContainsAny(unit, "*?[") {
			return query, usagef("--unit %q: give a unit's whole name, and repeat the flag for several", unit)
		}
		if !slices.Contains([]string{".service", ".scope", ".socket", ".mount", ".timer", ".target"}, path.Ext(unit)) {
			unit += ".service"
		}
		query.Units = append(query.Units, unit)
	}
	for _, identifier := range j.Identifiers {
		if identifier == "" || identifier == "sidenote" {
			return query, usagef("--identifier %q: give the node's identifier; sidenote never reads its own records",
				identifier)
		}
	}
	return query, nil
}

// addTo has saved read the journal too, if a flag asks for it.
func (j *journalFlags) addTo(saved *sources.Saved, since, until time.Time, onError func(error)) error {
	query, err := j.query()
	if err != nil || !j.given() {
		return err
	}
	return saved.AddJournal(query, since, until, onError)
}
