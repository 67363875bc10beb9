// Package builtin is the catalog that ships with sidenote. Start with [Records], and give its result to
// [patterns.NewCatalog], with any records of your own after it.
//
// A record joins a fact, which sidenote-extract took from SpacetimeDB's source, with model-written advice: its own from
// advice/, or else its subsystem's from families.toml. docs/catalog.md says how to change them.
//
// [Fact], [Release] and [AdviceSlugs] are plumbing, with which sidenote-extract updates these files.
package builtin

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/sync/errgroup"

	"sidenote/patterns"
)

//go:embed facts advice families.toml releases.jsonl tried.jsonl
var files embed.FS

// roomForRecords is somewhat more than there are. To grow their slice would copy megabytes.
const roomForRecords = 5000

// Records builds the built-in records. It fails only if their files are faulty.
func Records() ([]patterns.Record, error) {
	var adviceFiles []adviceFile
	var reading errgroup.Group // advice and facts are read in parallel, since every command waits for both
	reading.Go(func() (err error) {
		adviceFiles, err = readAdvice()
		return err
	})
	var families map[string]advice
	if err := readTOML("families.toml", &families); err != nil {
		return nil, err
	}
	records, err := readFacts(families)
	if err := errors.Join(err, reading.Wait()); err != nil {
		return nil, err
	}
	records, err = advise(records, adviceFiles, families["wrapper"])
	partIDs(records)
	return records, errors.Join(err, markTried(records))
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
func readFacts(families map[string]advice) ([]patterns.Record, error) {
	commits := map[string]string{}
	err := readLines("releases.jsonl", func(r line) error {
		commits[r.text("version")] = r.text("commit")
		return nil
	})
	if err != nil {
		return nil, err
	}
	records := make([]patterns.Record, 0, roomForRecords)
	err = eachFile("facts", func(name, subsystem string) error {
		family, ok := families[subsystem]
		if !ok {
			return fmt.Errorf("families.toml has no advice for %s", name)
		}
		return readLines(name, func(l line) error {
			fact, err := l.fact()
			if err != nil {
				return err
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
func eachFile(dir string, visit func(name, stem string) error) error {
	entries, err := fs.ReadDir(files, dir)
	for i := 0; err == nil && i < len(entries); i++ {
		name := entries[i].Name()
		err = visit(path.Join(dir, name), strings.TrimSuffix(name, path.Ext(name)))
	}
	return err
}

func readTOML(name string, value any) error {
	data, err := files.ReadFile(name)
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
