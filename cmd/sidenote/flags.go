package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"sidenote/annotator"
	"sidenote/cmd/sidenote/internal/ask"
	"sidenote/internal/node"
	"sidenote/internal/node/controldb"
	"sidenote/patterns"
	"sidenote/patterns/builtin"
)

// catalogFlags say which records to load, and how to search for them.
type catalogFlags struct {
	paths     []string
	noBuiltin bool
	engine    patterns.Engine
}

func (c *catalogFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&c.paths, "catalog", nil,
		"also load the records at this `path`, a file or a folder (repeatable)")
	flags.BoolVar(&c.noBuiltin, "no-builtin", false, "leave the built-in records out")
	flags.Var(oneOf(&c.engine, patterns.Hyperscan, patterns.Go), "engine", "the matching engine")
	flags.Lookup("engine").DefValue = string(patterns.DefaultEngine()) // c.engine stays empty, for a lazy start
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
		warnf("warning: %d more like these, which `sidenote catalog check` lists", len(problems)-shown)
	}
	return catalog, err
}

func (c *catalogFlags) read() (_ *patterns.Catalog, _ []patterns.Problem, err error) {
	var records []patterns.Record
	if !c.noBuiltin {
		records, err = builtin.Records()
		if err != nil {
			return nil, nil, fmt.Errorf("built-in catalog: %w", err)
		}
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

// pipelineFlags are those of every command that reads logs.
type pipelineFlags struct {
	catalog  catalogFlags
	options  annotator.Options
	failOn   patterns.Severity
	database string
}

func (p *pipelineFlags) register(flags *pflag.FlagSet) {
	p.catalog.register(flags)
	o := &p.options
	o.Select.Emit = annotator.Problems
	flags.Var(oneOf(&o.Select.Emit, annotator.Problems, annotator.Matched, annotator.All), "emit",
		"which entries become events")
	flags.Var(severityValue{&o.Select.Min}, "min-severity",
		"leave out what is less severe: info, warning, error or critical")
	flags.Var(failOnValue{severityValue{&p.failOn}}, "fail-on", "exit with status 3 if an event was this severe or worse")
	flags.StringSliceVar(&o.Select.Mute, "mute", nil,
		"treat this `name` as no problem: a slug, fault, group or fingerprint (repeatable)")
	flags.Var(pairs{&o.Labels}, "label", "add a label to every event (repeatable)")
	flags.Var(pairs{&o.DatabaseNames}, "database-name", "name a database, as `IDENTITY=NAME` (repeatable)")
	flags.Var(regexps{&o.Redact}, "redact", "also redact what this `regexp` matches, or only its groups (repeatable)")
	flags.BoolVar(&o.KeepSecrets, "no-redact", false, "leave tokens and passwords in the output")
}

// registerWindow adds the flags that narrow saved logs.
func (p *pipelineFlags) registerWindow(flags *pflag.FlagSet) {
	flags.Var(moment{value: &p.options.Since}, "since",
		`leave out entries before this time (UTC), such as "2026-03-01 10:00" or "2h"`)
	flags.Var(moment{value: &p.options.Until, endOfDay: true}, "until", "leave out entries after this time")
	flags.StringVar(&p.database, "database", "",
		"keep one database, by its `name`, its identity or the start of that")
}

// prepare checks the flags against each other, against the catalog, and against
// the data directories among the logs. The options are then ready for a pipeline.
func (p *pipelineFlags) prepare(logs []string) (*patterns.Catalog, error) {
	o := &p.options
	o.Engine = p.catalog.engine
	if !o.Until.IsZero() && o.Until.Before(o.Since) {
		return nil, usagef("--since %s is after --until %s", o.Since.Format(time.RFC3339), o.Until.Format(time.RFC3339))
	}
	if err := cmp.Or(p.checkDatabaseNames(), p.selectDatabase(logs)); err != nil {
		return nil, err
	}
	catalog, err := p.catalog.load()
	if err != nil {
		return nil, err
	}
	for i, name := range o.Select.Mute {
		name = strings.TrimSpace(name) // as in "a, b"
		o.Select.Mute[i] = name
		isNamed := func(r *patterns.Record) bool { return r.Slug == name || r.Fault == name }
		if !ask.IsHash(name) && !strings.HasPrefix(name, "sidenote-") && !slices.ContainsFunc(catalog.Records(), isNamed) {
			warnf("warning: --mute %s: no record has this slug or fault", name)
		}
	}
	return catalog, nil
}

func (p *pipelineFlags) checkDatabaseNames() error {
	names := map[string]string{}
	for typed, name := range p.options.DatabaseNames {
		identity, ok := node.ParseIdentity(typed)
		if !ok || len(identity) != 64 {
			return usagef("database-name: %q is not an identity, which has 64 hex digits and comes before the name", typed)
		}
		names[identity] = name
	}
	p.options.DatabaseNames = names
	return nil
}

// selectDatabase refuses a name that nothing knows, since a mistyped one would seem healthy.
func (p *pipelineFlags) selectDatabase(logs []string) error {
	if p.database == "" {
		return nil
	}
	var known []controldb.Database
	for identity, name := range p.options.DatabaseNames {
		known = append(known, controldb.Database{Identity: identity, Names: []string{name}})
	}
	for _, dir := range dataDirsOf(logs) {
		if control, err := controldb.Read(dir.ControlDB()); err == nil { // `sidenote check` tells why not
			known = append(known, control.Databases...)
		}
	}
	identities, err := node.Resolve(p.database, known)
	switch start, isIdentity := node.ParseIdentity(p.database); {
	case errors.Is(err, node.ErrNoDatabase) && isIdentity: // the logs may know one that has been deleted
		identities = []string{start}
	case err != nil && known == nil:
		return usagef("--database %s: logs hold only identities; give that (`spacetime list` shows it), "+
			"add the data directory, or name it with --database-name IDENTITY=%[1]s", p.database)
	case err != nil:
		return usagef("--database %s: %w", p.database, err)
	}
	p.options.Select.Databases = identities
	return nil
}
