package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"sidenote/annotator"
	"sidenote/internal/check/watch"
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
	// node is set by the commands that run beside one.
	node    *localNode
	catalog catalogFlags
	options annotator.Options
	failOn  patterns.Severity
}

func (p *pipelineFlags) register(flags *pflag.FlagSet) {
	p.catalog.register(flags)
	o := &p.options
	o.Emit = annotator.Problems
	flags.Var(oneOf(&o.Emit, annotator.Problems, annotator.Matched, annotator.All), "emit",
		"which entries become events")
	flags.Var(severityValue{&o.MinSeverity}, "min-severity",
		"leave out what is less severe: info, warning, error or critical")
	flags.Var(severityValue{&p.failOn}, "fail-on", "exit with status 3 if an event was this severe or worse")
	flags.StringSliceVar(&o.Mute, "mute", nil,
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
	flags.StringVar(&p.options.Database, "database", "",
		"keep one database, by its `name`, its identity or the start of that")
}

const hexDigits = "0123456789abcdef"

// build checks the flags against each other and against the catalog.
func (p *pipelineFlags) build() (*annotator.Pipeline, *patterns.Catalog, error) {
	o := p.options
	o.Engine = p.catalog.engine
	if !o.Until.IsZero() && o.Until.Before(o.Since) {
		since, until := o.Since.Format(time.RFC3339), o.Until.Format(time.RFC3339)
		return nil, nil, usagef("--since %s is after --until %s", since, until)
	}
	names, err := p.databaseNames()
	if err != nil {
		return nil, nil, err
	}
	o.DatabaseNames = names
	catalog, err := p.catalog.load()
	if err != nil {
		return nil, nil, err
	}
	for i, slug := range o.Mute {
		slug = strings.TrimSpace(slug) // as in "a, b"
		o.Mute[i] = slug
		isNamed := func(r *patterns.Record) bool { return r.Slug == slug || r.Fault == slug }
		isHash := len(slug) == 16 && strings.Trim(slug, "0123456789abcdef") == ""
		if !isHash && !strings.HasPrefix(slug, "sidenote-") && !slices.ContainsFunc(catalog.Records(), isNamed) {
			warnf("warning: --mute %s: no record has this slug or fault", slug)
		}
	}
	if p.node != nil {
		p.node.options.Catalog = catalog
		o.Witness = watch.NewWitness(p.node.dir, p.node.options)
	}
	pipeline, err := annotator.New(catalog, o)
	return pipeline, catalog, err
}

// databaseNames checks --database-name and --database, and gives the names by bare identity.
func (p *pipelineFlags) databaseNames() (map[string]string, error) {
	names := map[string]string{}
	for key, name := range p.options.DatabaseNames {
		identity := bareIdentity(key)
		if len(identity) != 64 || strings.Trim(identity, hexDigits) != "" {
			return nil, usagef("database-name: %q is not an identity, "+
				"which has 64 hex digits and comes before the name", key)
		}
		names[identity] = name
	}
	return names, nil
}

func bareIdentity(text string) string { return strings.TrimPrefix(strings.ToLower(text), "0x") }
