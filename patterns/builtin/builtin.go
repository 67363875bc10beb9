// Package builtin is the catalog that ships with sidenote. Start with [Records], and give its result to
// [patterns.NewCatalog], with any records of your own after it.
//
// A record joins a fact, which sidenote-extract took from SpacetimeDB's source, with model-written advice: its own from
// advice/, or else its subsystem's from families.toml. docs/catalog.md says how to change them. So that a start need
// not join them, `go test ./patterns/builtin -update` writes the result to records.tsv.
//
// [Fact], [Release] and [AdviceSlugs] are for sidenote-extract, which updates these files.
package builtin

import (
	_ "embed"
	"strconv"
	"strings"

	"sidenote/patterns"
)

//go:embed records.tsv
var generated string

// Records gives the built-in records.
func Records() []patterns.Record { return readTable(generated) }

// records.tsv is quick to read: it has a line for each record, with tabs between the cells, and the records' strings
// point into its text.
//
// A list is its length and then its items. `=N` stands for the same field of the record N lines earlier.
// A text that could be mistaken for such a cell is in Go's quotes.

// roomForMore is spare capacity, so that appending a user's records does not copy the built-in records.
const roomForMore = 200

func textsOf(r *patterns.Record) [18]*string {
	return [...]*string{
		&r.Slug, &r.ID, &r.Repo, &r.ErrorMessage, &r.MessagePattern, &r.ErrorType, &r.FilePath, &r.GithubURL, &r.Fault,
		&r.Title, &r.Documentation, &r.Advice, &r.Subsystem, (*string)(&r.Role), (*string)(&r.Only), &r.FixedIn,
		&r.Tried, &r.GoneBy,
	}
}

func listsOf(r *patterns.Record) [7]*[]string {
	return [...]*[]string{
		&r.Solutions, &r.Tags, &r.CaptureNames, &r.OtherFiles, &r.Releases, &r.Examples, &r.CounterExamples,
	}
}

// readTable gives the records of a table. It panics on a damaged one, since the table is generated and tested.
func readTable(table string) []patterns.Record {
	_, rows, _ := strings.Cut(table, "\n")
	r := reader{records: make([]patterns.Record, 0, strings.Count(rows, "\n")+1+roomForMore)}
	for line := range strings.Lines(rows) {
		r.rest, r.records = strings.TrimRight(line, "\r\n"), r.records[:len(r.records)+1]
		r.read(&r.records[len(r.records)-1])
	}
	return r.records
}

// A reader reads the rest of a line into the last of the records.
type reader struct {
	rest    string
	records []patterns.Record
}

func (r *reader) read(record *patterns.Record) {
	for i, text := range textsOf(record) {
		if earlier := r.reference(); earlier != nil {
			*text = *textsOf(earlier)[i]
		} else {
			*text = r.text()
		}
	}
	for i, list := range listsOf(record) {
		if earlier := r.reference(); earlier != nil {
			*list = *listsOf(earlier)[i]
		} else if length := r.number(); length > 0 {
			*list = make([]string, length)
			for j := range *list {
				(*list)[j] = r.text()
			}
		}
	}
	if generic := r.text(); generic != "" {
		record.Generic = new(generic == "true")
	}
	record.LineNumber, record.Severity = r.number(), patterns.Severity(r.number())
	record.SchemaVersion, record.Builtin = patterns.SchemaVersion, true
}

func (r *reader) text() (cell string) {
	cell, r.rest, _ = strings.Cut(r.rest, "\t")
	if strings.HasPrefix(cell, `"`) {
		return must(strconv.Unquote(cell))
	}
	return cell
}

func (r *reader) number() int { return must(strconv.Atoi(r.text())) }

// reference gives the record that the next cell refers to, or nil if it is no `=N`.
func (r *reader) reference() *patterns.Record {
	if !strings.HasPrefix(r.rest, "=") {
		return nil
	}
	return &r.records[len(r.records)-1-must(strconv.Atoi(r.text()[1:]))]
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
