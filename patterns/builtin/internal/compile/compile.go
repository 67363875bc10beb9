// Package compile joins the facts and the advice in the folder of package builtin to records.
package compile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"sidenote/patterns"
)

// Records builds the records from that folder.
func Records(files fs.FS) ([]patterns.Record, error) {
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
	partIDs(records)
	return records, errors.Join(err, markTried(files, records))
}

// partIDs gives another id to a module's record whose message the node has too, such as that of an unwrap.
func partIDs(records []patterns.Record) {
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
	commits := map[string]string{}
	err := readLines(files, "releases.jsonl", func(r Release) error {
		commits[r.Version] = r.Commit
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
			record := fact.record(commits)
			record.Subsystem, record.Advice = subsystem, "family"
			family.applyTo(&record)
			records = append(records, record)
			return nil
		})
	})
	return records, err
}

const blobURL = "https://github.com/" + Repo + "/blob/"

// record gives the fact as a record without advice.
func (f *Fact) record(commits map[string]string) patterns.Record {
	newest := f.Releases[len(f.Releases)-1]
	if _, last, isRange := strings.Cut(newest, ".."); isRange {
		newest = last
	}
	record := newRecord(f.Slug, f.Message, f.Type, f.File)
	record.Severity, record.LineNumber, record.OtherFiles = f.Severity, f.Line, f.OtherFiles
	record.CaptureNames, record.Releases = f.Names, f.Releases
	record.GithubURL = blobURL + commits[newest] + "/" + f.File + "#L" + strconv.Itoa(f.Line)
	return record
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

func decodeTOML(text []byte, value any) error {
	err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(value)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok { // its own text names no key
		first := unknown.Errors[0]
		line, _ := first.Position()
		return fmt.Errorf("line %d: unknown key %s", line, strings.Join(first.Key(), "."))
	}
	return err
}
