package builtin

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"sidenote/patterns"
)

// An adviceFile is one file of advice/. docs/catalog.md describes the format.
type adviceFile struct {
	name, subsystem string

	Wrappers []string `toml:"wrappers"`
	Generic  []string `toml:"generic"`
	Ignore   []string `toml:"ignore"`
	Advice   []struct {
		wordings
		Slugs []string `toml:"slugs"`
	} `toml:"advice"`
	Records []wordings `toml:"record"`
}

type advice struct {
	Tags            []string          `toml:"tags"`
	Fault           string            `toml:"fault"`
	Title           string            `toml:"title"`
	Severity        patterns.Severity `toml:"severity"`
	Cause           string            `toml:"cause"`
	Steps           []string          `toml:"steps"`
	Role            patterns.Role     `toml:"role"`
	Generic         *bool             `toml:"generic"`
	Only            patterns.Scope    `toml:"only"`
	FixedIn         string            `toml:"fixed_in"`
	Examples        []string          `toml:"examples"`
	CounterExamples []string          `toml:"counter_examples"`
}

// wordings is advice with the wordings, if any, that are not among the facts.
type wordings struct {
	advice
	Slug     string            `toml:"slug"`
	Message  string            `toml:"message"`
	Messages map[string]string `toml:"messages"`
	Type     string            `toml:"type"`
}

func (a *advice) applyTo(r *patterns.Record) {
	r.Documentation, r.Solutions, r.FixedIn = a.Cause, a.Steps, a.FixedIn
	r.Fault, r.Title, r.Tags = a.Fault, a.Title, a.Tags
	r.Examples, r.CounterExamples = a.Examples, a.CounterExamples
	r.Severity = cmp.Or(a.Severity, r.Severity)
	r.Role = cmp.Or(a.Role, r.Role)
	r.Generic = cmp.Or(a.Generic, r.Generic)
	r.Only = cmp.Or(a.Only, r.Only)
}

func readAdvice() (written []adviceFile, err error) {
	err = eachFile("advice", func(name, subsystem string) error {
		written = append(written, adviceFile{name: name, subsystem: subsystem})
		return readTOML(name, &written[len(written)-1])
	})
	return written, err
}

// advise applies the advice files to the facts' records and adds their own.
func advise(records []patterns.Record, written []adviceFile, wrapper advice) ([]patterns.Record, error) {
	bySlug := make(map[string]int, len(records))
	for i := range records {
		bySlug[records[i].Slug] = i
	}
	ignored := map[string]bool{}
	var faults []error
	for _, file := range written {
		name, subsystem := file.name, file.subsystem
		change := func(slugs []string, apply func(*patterns.Record)) {
			for _, slug := range slugs {
				if i, ok := bySlug[slug]; ok {
					apply(&records[i])
				} else {
					faults = append(faults, fmt.Errorf("%s: no fact has the slug %s", name, slug))
				}
			}
		}
		change(file.Wrappers, func(r *patterns.Record) {
			if r.Role = patterns.Wrapper; r.Advice == "family" {
				wrapper.applyTo(r)
			}
		})
		change(file.Generic, func(r *patterns.Record) { r.Generic = new(true) })
		change(file.Ignore, func(r *patterns.Record) { ignored[r.Slug] = true })
		for _, a := range file.Advice {
			change(a.Slugs, func(r *patterns.Record) {
				if r.Advice == "specific" {
					faults = append(faults, fmt.Errorf("%s: %s already has advice", name, r.Slug))
				}
				r.Advice = "specific"
				a.applyTo(r)
			})
			records = a.appendTo(records, subsystem)
		}
		for _, w := range file.Records {
			records = w.appendTo(records, subsystem)
		}
	}
	records = slices.DeleteFunc(records, func(r patterns.Record) bool { return ignored[r.Slug] })
	return records, errors.Join(faults...)
}

func (w *wordings) appendTo(records []patterns.Record, subsystem string) []patterns.Record {
	messages := w.Messages
	if w.Slug != "" {
		messages = map[string]string{w.Slug: w.Message}
	}
	for _, slug := range slices.Sorted(maps.Keys(messages)) {
		record := newRecord(slug, messages[slug], cmp.Or(w.Type, "exception"), "")
		record.Subsystem, record.Advice = subsystem, "specific"
		w.applyTo(&record)
		records = append(records, record)
	}
	return records
}
