package main

import (
	"cmp"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"sidenote/annotator"
	"sidenote/patterns"
	"sidenote/patterns/builtin"
	"sidenote/sinks"
)

// catalogFlags say which records to load, and how to search for them.
type catalogFlags struct {
	paths     []string
	noBuiltin bool
	engine    patterns.Engine
}

func (c *catalogFlags) register(flags *pflag.FlagSet) {
	c.engine = patterns.DefaultEngine()
	flags.StringArrayVar(&c.paths, "catalog", nil, "also load the records at this `path`, a file or a folder (repeatable)")
	flags.BoolVar(&c.noBuiltin, "no-builtin", false, "leave the built-in records out")
	flags.Var(oneOf(&c.engine, patterns.Hyperscan, patterns.Go), "engine", "the matching engine")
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
		if records, err = builtin.Records(); err != nil {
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
	catalog catalogFlags
	options annotator.Options
	failOn  patterns.Severity
}

func (p *pipelineFlags) register(flags *pflag.FlagSet) {
	p.catalog.register(flags)
	o := &p.options
	o.Emit = annotator.Problems
	flags.Var(oneOf(&o.Emit, annotator.Problems, annotator.Matched, annotator.All), "emit", "which entries become events")
	flags.Var(severityValue{&o.MinSeverity}, "min-severity", "leave out what is less severe: info, warning, error or critical")
	flags.Var(severityValue{&p.failOn}, "fail-on", "exit with status 3 if an event was this severe or worse")
	flags.StringSliceVar(&o.Mute, "mute", nil, "treat this `slug` as no problem (repeatable)")
	flags.Var(pairs{&o.Labels}, "label", "add a label to every event (repeatable)")
	flags.Var(pairs{&o.DatabaseNames}, "database-name", "name a database, as `IDENTITY=NAME` (repeatable)")
	flags.BoolVar(&o.KeepSecrets, "no-redact", false, "leave tokens and passwords in the output")
}

// registerWindow adds the flags that narrow saved logs.
func (p *pipelineFlags) registerWindow(flags *pflag.FlagSet) {
	flags.Var(moment{value: &p.options.Since}, "since", `leave out entries before this time (UTC), such as "2026-03-01 10:00" or "2h"`)
	flags.Var(moment{value: &p.options.Until, endOfDay: true}, "until", "leave out entries after this time")
	flags.StringVar(&p.options.Database, "database", "", "keep one database, by its `identity`, the start of it, or a name from --database-name")
}

const hexDigits = "0123456789abcdef"

// build checks the flags against each other and against the catalog.
func (p *pipelineFlags) build() (*annotator.Pipeline, *patterns.Catalog, error) {
	o := p.options
	o.Engine = p.catalog.engine
	if !o.Until.IsZero() && o.Until.Before(o.Since) {
		return nil, nil, usagef("--since %s is after --until %s", o.Since.Format(time.RFC3339), o.Until.Format(time.RFC3339))
	}
	o.DatabaseNames = map[string]string{}
	known := strings.Trim(bareIdentity(o.Database), hexDigits) == ""
	for key, name := range p.options.DatabaseNames {
		identity := bareIdentity(key)
		if len(identity) != 64 || strings.Trim(identity, hexDigits) != "" {
			return nil, nil, usagef("database-name: %q is not an identity, which has 64 hex digits and comes before the name", key)
		}
		o.DatabaseNames[identity], known = name, known || strings.EqualFold(name, o.Database)
	}
	if !known {
		return nil, nil, usagef("--database %s: logs hold only identities; give that (`spacetime list` shows it), or name it with --database-name IDENTITY=%[1]s", o.Database)
	}
	defer debug.SetGCPercent(debug.SetGCPercent(400)) // most of what loading allocates stays, so collecting it only delays the start
	catalog, err := p.catalog.load()
	if err != nil {
		return nil, nil, err
	}
	for i, slug := range o.Mute {
		slug = strings.TrimSpace(slug) // as in "a, b"
		o.Mute[i] = slug
		if !strings.HasPrefix(slug, "sidenote-") && !slices.ContainsFunc(catalog.Records(), func(r *patterns.Record) bool { return r.Slug == slug }) {
			warnf("warning: --mute %s: no record has this slug", slug)
		}
	}
	pipeline, err := annotator.New(catalog, o)
	return pipeline, catalog, err
}

func bareIdentity(text string) string { return strings.TrimPrefix(strings.ToLower(text), "0x") }

type formatName string

const (
	formatJSON   formatName = "json"
	formatPretty formatName = "pretty"
)

// outputFlags say where events go, and in which format.
type outputFlags struct {
	path   string
	format formatName
}

func (o *outputFlags) register(flags *pflag.FlagSet) {
	flags.StringVarP(&o.path, "output", "o", "", "append to this `file` instead of writing to stdout")
	flags.Var(oneOf(&o.format, formatJSON, formatPretty), "format", "the output's format (default: pretty on a terminal, else json)")
}

// file gives the path to append to, or "" for stdout.
func (o *outputFlags) file() string {
	if o.path == "-" {
		return ""
	}
	return o.path
}

// open gives stdout, or the file to append to.
func (o *outputFlags) open() (*os.File, error) {
	if o.file() == "" {
		return os.Stdout, nil
	}
	return sinks.OpenAppend(o.path)
}

func (o *outputFlags) isPretty(out *os.File) bool {
	return o.format == formatPretty || o.format == "" && isTerminal(out)
}

func (o *outputFlags) formatFor(out *os.File) sinks.Format {
	if o.isPretty(out) {
		return sinks.Pretty(terminalOf(out))
	}
	return sinks.JSON()
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func terminalOf(out *os.File) sinks.Terminal {
	const widest = 110                         // longer lines of prose are hard to read
	width, _, _ := term.GetSize(int(out.Fd())) // zero where there is no terminal
	return sinks.Terminal{
		Colour: isTerminal(out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb",
		Width:  min(cmp.Or(width, widest), widest),
	}
}
