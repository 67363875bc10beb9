package report

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"sidenote/internal/incident"
	"sidenote/internal/text"
	"sidenote/patterns"
)

const draftHeader = `# Drafts of records for errors that sidenote did not know. Fill in "solutions",
# and load this file with --catalog. A later --draft only adds to it.
`

// A draft is a record that lacks only its fix. Its tag ties it to its
// fingerprint, whatever else the user changes.
type draft struct {
	Slug           string   `yaml:"slug"`
	ErrorMessage   quoted   `yaml:"errorMessage"`
	MessagePattern quoted   `yaml:"messagePattern"`
	Severity       string   `yaml:"severity"`
	Tags           []string `yaml:"tags,flow"`
	Solutions      []quoted `yaml:"solutions"`
}

// quoted text stays on one line, with its control characters escaped.
type quoted string

func (q quoted) MarshalYAML() (any, error) {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: string(q)}, nil
}

// AppendDrafts adds a record to a YAML file for each unknown error that the file lacks,
// and says how many it added. It never rewrites what the file holds.
func (r *Report) AppendDrafts(path string) (added int, err error) {
	existing, err := patterns.Load(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, fmt.Errorf("%s is left as it is, since it is no file of records: %w", path, err)
	}
	var drafts bytes.Buffer
	for _, p := range r.Problems {
		d, ok := draftOf(p)
		if !ok || slices.ContainsFunc(existing, d.isCoveredBy) {
			continue
		}
		record, err := yaml.Marshal(d)
		if err != nil {
			return 0, err
		}
		fmt.Fprintf(&drafts, "\n---\n# Seen %s, as in %+q\n%s", text.Times(p.Count), text.Clip(p.Example.Message, 200),
			record)
		existing, added = append(existing, patterns.Record{MessagePattern: string(d.MessagePattern)}), added+1
	}
	return added, appendRecords(path, drafts.Bytes(), len(existing))
}

// appendRecords appends text to a file. It undoes that unless the file then loads and has this many records.
func appendRecords(path string, text []byte, records int) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640)
	if err != nil {
		return err
	}
	before, err := file.Stat()
	if err == nil && before.Size() == 0 {
		text = append([]byte(draftHeader), text...)
	}
	if err == nil {
		_, err = file.Write(text)
	}
	err = errors.Join(err, file.Close())
	if err == nil {
		if loaded, loadErr := patterns.Load(path); loadErr != nil || len(loaded) != records {
			err = fmt.Errorf("%s is left as it is: drafts can only be added to YAML in UTF-8 of at most 8 MiB, "+
				"so name another file", path)
		}
	}
	if err != nil && before != nil {
		return errors.Join(err, os.Truncate(path, before.Size()))
	}
	return err
}

func draftOf(p *incident.Problem) (_ draft, ok bool) {
	template := p.Template
	if !strings.ContainsFunc(template, unicode.IsLetter) { // all values: as a pattern, it would match anything
		line, _, _ := strings.Cut(strings.TrimSpace(p.Example.Message), "\n")
		template = strings.NewReplacer("{", "{{", "}", "}}").Replace(line)
	}
	return draft{
		Slug:           slugOf(template, p.Fingerprint),
		ErrorMessage:   quoted(template),
		MessagePattern: quoted(patterns.PatternOf(template)),
		Severity:       p.Severity.String(),
		Tags:           []string{"fingerprint-" + p.Fingerprint},
		Solutions:      []quoted{""},
	}, p.Fingerprint != "" && template != ""
}

func (d draft) isCoveredBy(r patterns.Record) bool {
	return r.Slug == d.Slug || r.MessagePattern == string(d.MessagePattern) || slices.Contains(r.Tags, d.Tags[0])
}

// slugOf ends in part of the fingerprint, so that a draft replaces no other record.
func slugOf(template, fingerprint string) string {
	kebab := func(text string, limit int) string {
		words := strings.Join(regexp.MustCompile(`[a-z0-9]+`).FindAllString(strings.ToLower(text), limit), "-")
		return strings.TrimRight(words[:min(len(words), limit)], "-")
	}
	return cmp.Or(kebab(template, 43), "error") + "-" + kebab(fingerprint, 6)
}
