package compile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"sidenote/patterns"
)

// An adviceFile is one file of advice/. docs/catalog.md describes the format.
type adviceFile struct {
	name, subsystem string

	Wrappers []string             `toml:"wrappers"`
	Generic  []string             `toml:"generic"`
	Ignore   []string             `toml:"ignore"`
	Advice   []adviceForSlugs     `toml:"advice"`
	Records  []adviceWithMessages `toml:"record"`
	// Names gives a fault and a title to single records, such as those with their family's advice.
	Names map[string][2]string `toml:"names"`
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

// adviceWithMessages is advice with the messages, if any, that are not among the facts. Each becomes a record.
type adviceWithMessages struct {
	advice
	Slug     string            `toml:"slug"`
	Message  string            `toml:"message"`
	Messages map[string]string `toml:"messages"`
	Type     string            `toml:"type"`
}

// adviceForSlugs is advice for facts too.
type adviceForSlugs struct {
	adviceWithMessages
	Slugs []string `toml:"slugs"`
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

// AdviceSlugs lists the slugs of the facts that a file of advice/ names, and those of the records that it adds.
func AdviceSlugs(text []byte) (named, added []string, err error) {
	var file adviceFile
	if err := decodeTOML(text, &file); err != nil {
		return nil, nil, err
	}
	named = slices.Concat(file.Wrappers, file.Generic, file.Ignore)
	for _, a := range file.Advice {
		named = append(named, a.Slugs...)
		added = a.appendSlugs(added)
	}
	for _, a := range file.Records {
		added = a.appendSlugs(added)
	}
	return named, added, nil
}

func readAdvice(files fs.FS) (adviceFiles []adviceFile, err error) {
	err = eachFile(files, "advice", func(name, subsystem string) error {
		adviceFiles = append(adviceFiles, adviceFile{name: name, subsystem: subsystem})
		return readTOML(files, name, &adviceFiles[len(adviceFiles)-1])
	})
	return adviceFiles, err
}

// advise applies the advice files to the facts' records and adds their own.
func advise(records []patterns.Record, adviceFiles []adviceFile, wrapper advice) ([]patterns.Record, error) {
	facts := len(records)
	bySlug := make(map[string]int, facts)
	for i := range records {
		bySlug[records[i].Slug] = i
	}
	ignored := map[string]bool{}
	var faults []error
	for _, file := range adviceFiles {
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
			r.Role = patterns.Wrapper
			if r.Advice == "family" {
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
		for _, a := range file.Records {
			records = a.appendTo(records, subsystem)
		}
	}
	for i := facts; i < len(records); i++ {
		bySlug[records[i].Slug] = i
	}
	faults = append(faults, applyNames(records, bySlug, adviceFiles))
	records = slices.DeleteFunc(records, func(r patterns.Record) bool { return ignored[r.Slug] })
	return records, errors.Join(faults...)
}

// applyNames comes last, so that it wins over the names of shared advice.
func applyNames(records []patterns.Record, bySlug map[string]int, adviceFiles []adviceFile) error {
	var unknown []string
	for _, file := range adviceFiles {
		for slug, name := range file.Names {
			if i, ok := bySlug[slug]; ok {
				records[i].Fault, records[i].Title = name[0], name[1]
			} else {
				unknown = append(unknown, slug)
			}
		}
	}
	if len(unknown) > 0 {
		slices.Sort(unknown)
		return fmt.Errorf("[names]: no record has the slugs %s", unknown)
	}
	return nil
}

// appendSlugs lists the messages of both spellings, `slug` with `message` and `messages.SLUG`, in order.
func (a *adviceWithMessages) appendSlugs(slugs []string) []string {
	first := len(slugs)
	if _, twice := a.Messages[a.Slug]; a.Slug != "" && !twice {
		slugs = append(slugs, a.Slug)
	}
	for slug := range a.Messages {
		slugs = append(slugs, slug)
	}
	slices.Sort(slugs[first:])
	return slugs
}

func (a *adviceWithMessages) appendTo(records []patterns.Record, subsystem string) []patterns.Record {
	for _, slug := range a.appendSlugs(nil) {
		record := newRecord(slug, cmp.Or(a.Messages[slug], a.Message), cmp.Or(a.Type, "exception"), "")
		record.Subsystem, record.Advice = subsystem, "specific"
		a.applyTo(&record)
		records = append(records, record)
	}
	return records
}
