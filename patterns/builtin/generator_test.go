package builtin

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sidenote/patterns"
)

// This file joins the facts and the advice to records, which generated_test.go writes to records.tsv.

// generate builds the records from the files of this folder.
func generate(files fs.FS) ([]patterns.Record, error) {
	var families map[string]advice
	if err := readTOML(files, "families.toml", &families); err != nil {
		return nil, err
	}
	records, err := readFacts(files, families)
	if err != nil {
		return nil, err
	}
	adviceFiles, err := readAdvice(files)
	if err != nil {
		return nil, err
	}
	records, err = advise(records, adviceFiles, families["wrapper"])
	separateIDs(records)
	markDrastic(records)
	return records, errors.Join(err, markTried(files, records))
}

var drastic = regexp.MustCompile(`(?i)\b(stop|restart|kill|shut down|reboot) (the |all |its |any |that )?` +
	`(client|node|writ|server|process|game|machine)|--delete-data|spacetime (delete|logout)|DELETE FROM|server clear|` +
	`keep (its )?clients (away|from)|\brm |\b(restore|go back to) (a|the|its|from)( \w+)? backup`)

// markDrastic tags the records whose first step interrupts a game or gives up data, so that a guess can hold it back.
func markDrastic(records []patterns.Record) {
	for i := range records {
		if r := &records[i]; r.Only != patterns.InCheck && len(r.Solutions) > 0 && drastic.MatchString(r.Solutions[0]) {
			r.Tags = append(slices.Clip(r.Tags), "drastic")
		}
	}
}

// patternOfCues gives a regexp for the texts that hold all cues of one list, in any order.
func patternOfCues(lists [][]string, words map[string]string) string {
	var ways []string
	for _, cues := range lists {
		ways = append(ways, inAnyOrder(cues))
	}
	word := func(name string) string { return cmp.Or(words[name[1:]], name) }
	return "(?is)" + regexp.MustCompile(`@\w+`).ReplaceAllStringFunc(strings.Join(ways, "|"), word)
}

func inAnyOrder(cues []string) string {
	var orders []string
	for i, cue := range cues {
		order := `\b(?:` + cue + `)`
		if len(cues) > 1 {
			order += ".*" + inAnyOrder(slices.Concat(cues[:i], cues[i+1:]))
		}
		orders = append(orders, order)
	}
	return "(?:" + strings.Join(orders, "|") + ")"
}

// separateIDs gives another id to a module's record whose message the node has too, such as that of an unwrap.
func separateIDs(records []patterns.Record) {
	inModule := map[string][]*patterns.Record{}
	for i := range records {
		if r := &records[i]; r.Only == patterns.InModule {
			inModule[r.ID] = append(inModule[r.ID], r)
		}
	}
	for i := range records {
		if records[i].Only != patterns.InModule {
			for _, r := range inModule[records[i].ID] {
				r.ID = r.DistinctID()
			}
		}
	}
}

// readFacts gives each fact as a record with its subsystem's advice.
func readFacts(files fs.FS, families map[string]advice) ([]patterns.Record, error) {
	var releases []Release
	err := readLines(files, "releases.jsonl", func(r Release) error {
		releases = append(releases, r)
		return nil
	})
	if err != nil {
		return nil, err
	}
	var records []patterns.Record
	err = eachFile(files, "facts", func(name, subsystem string) error {
		family, ok := families[subsystem]
		if !ok {
			return fmt.Errorf("families.toml has no advice for %s", name)
		}
		return readLines(files, name, func(fact Fact) error {
			if len(fact.Releases) == 0 {
				return errors.New(fact.Slug + " is in no release")
			}
			record := fact.record(releases)
			record.Subsystem, record.Advice = subsystem, "family"
			family.applyTo(&record)
			records = append(records, record)
			return nil
		})
	})
	return records, err
}

const blobURL = "https://github.com/" + Repo + "/blob/"

// record gives the fact as a record without advice. A release that did not show all of the message's files does not
// end a range of releases, and does not mark the message as gone.
func (f *Fact) record(releases []Release) patterns.Record {
	record := newRecord(f.Slug, f.Message, f.Type, f.File)
	record.Severity, record.LineNumber, record.OtherFiles = f.Severity, f.Line, f.OtherFiles
	record.CaptureNames = f.Names
	files, first := append([]string{f.File}, f.OtherFiles...), ""
	for i, release := range releases {
		if !f.isIn(releases, i) {
			if first != "" && !slices.ContainsFunc(files, func(file string) bool { return !release.Shows(file) }) {
				first, record.GoneBy = "", release.Version
			}
			continue
		}
		if first == "" {
			first, record.GoneBy = release.Version, ""
			record.Releases = append(record.Releases, first)
		} else {
			record.Releases[len(record.Releases)-1] = first + ".." + release.Version
		}
		if release.Shows(f.File) {
			record.GithubURL = blobURL + release.Commit + "/" + f.File + "#L" + strconv.Itoa(f.Line)
		}
	}
	return record
}

// isIn reports whether the message was found in releases[i].
func (f *Fact) isIn(releases []Release, i int) bool {
	index := func(version string) int {
		return slices.IndexFunc(releases, func(r Release) bool { return r.Version == version })
	}
	return slices.ContainsFunc(f.Releases, func(span string) bool {
		first, last, _ := strings.Cut(span, "..")
		return index(first) <= i && i <= index(cmp.Or(last, first))
	})
}

func newRecord(slug, message, errorType, file string) patterns.Record {
	record := patterns.Record{
		Repo: Repo, Slug: slug, ErrorMessage: message, MessagePattern: patterns.PatternOf(message),
		ErrorType: errorType, FilePath: file, SchemaVersion: patterns.SchemaVersion, Builtin: true,
	}
	record.ID = record.DeriveID()
	return record
}

// eachFile visits a folder's files with their paths and bare names.
func eachFile(files fs.FS, dir string, visit func(name, stem string) error) error {
	entries, err := fs.ReadDir(files, dir)
	for i := 0; err == nil && i < len(entries); i++ {
		name := entries[i].Name()
		err = visit(path.Join(dir, name), strings.TrimSuffix(name, path.Ext(name)))
	}
	return err
}

func readLines[T any](files fs.FS, name string, use func(T) error) error {
	data, err := fs.ReadFile(files, name)
	for lines := json.NewDecoder(bytes.NewReader(data)); err == nil && lines.More(); {
		var line T
		err = lines.Decode(&line)
		if err == nil {
			err = use(line)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func readTOML(files fs.FS, name string, value any) error {
	data, err := fs.ReadFile(files, name)
	if err != nil {
		return err
	}
	if err := decodeTOML(data, value); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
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

// A namedAdviceFile is an adviceFile with its path, and the subsystem that it is named after.
type namedAdviceFile struct {
	adviceFile
	name, subsystem string
}

func readAdvice(files fs.FS) (adviceFiles []namedAdviceFile, err error) {
	err = eachFile(files, "advice", func(name, subsystem string) error {
		adviceFiles = append(adviceFiles, namedAdviceFile{name: name, subsystem: subsystem})
		return readTOML(files, name, &adviceFiles[len(adviceFiles)-1].adviceFile)
	})
	return adviceFiles, err
}

// advise applies the advice files to the facts' records and adds their own.
func advise(records []patterns.Record, adviceFiles []namedAdviceFile, wrapper advice) ([]patterns.Record, error) {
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
			if a.Cues != nil {
				question := &records[len(records)-1]
				question.Only, question.MessagePattern = patterns.InQuestion, patternOfCues(a.Cues, file.Words)
				question.ID, question.ErrorType = question.DistinctID(), ""
			}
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
func applyNames(records []patterns.Record, bySlug map[string]int, adviceFiles []namedAdviceFile) error {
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

func (a *adviceWithMessages) appendTo(records []patterns.Record, subsystem string) []patterns.Record {
	for _, slug := range a.ownSlugs() {
		record := newRecord(slug, cmp.Or(a.Messages[slug], a.Message), cmp.Or(a.Type, "exception"), "")
		record.Subsystem, record.Advice = subsystem, "specific"
		a.applyTo(&record)
		if len(a.ownSlugs()) > 1 { // each wording takes the examples that are its own
			isOthers := func(example string) bool { return !regexp.MustCompile(record.MessagePattern).MatchString(example) }
			record.Examples = append([]string(nil), slices.DeleteFunc(slices.Clone(record.Examples), isOthers)...)
		}
		records = append(records, record)
	}
	return records
}

// A triedStep is a line of tried.jsonl, which the trial in test/realnode writes:
// a record's first step, as it read when it cleared the fault on that release.
type triedStep struct{ Slug, Release, Step string }

// markTried leaves out a step that has been reworded since its trial.
func markTried(files fs.FS, records []patterns.Record) error {
	bySlug := map[string]triedStep{}
	err := readLines(files, "tried.jsonl", func(tried triedStep) error {
		bySlug[tried.Slug] = tried
		return nil
	})
	for i := range records {
		r := &records[i]
		if tried, ok := bySlug[r.Slug]; ok && len(r.Solutions) > 0 && r.Solutions[0] == tried.Step {
			r.Tried = tried.Release
		}
	}
	return err
}
