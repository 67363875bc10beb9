package builtin

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"sidenote/patterns"
)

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

// readTable gives the records of a table.
func readTable(table string) ([]patterns.Record, error) {
	_, rows, _ := strings.Cut(table, "\n")
	records := make([]patterns.Record, 0, strings.Count(rows, "\n")+1+roomForMore)
	for line := range strings.Lines(rows) {
		records = records[:len(records)+1]
		row := row{rest: strings.TrimRight(line, "\r\n"), records: records}
		row.read()
		if row.err != nil {
			return nil, fmt.Errorf("built-in record %d: %w", len(records), row.err)
		}
	}
	return records, nil
}

// A row is a line while it is read into the last of the records.
type row struct {
	rest    string
	records []patterns.Record
	err     error
}

func (r *row) read() {
	record := &r.records[len(r.records)-1]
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
		} else if length := r.number(len(r.rest)); length > 0 {
			*list = make([]string, length)
			for j := range *list {
				(*list)[j] = r.text()
			}
		}
	}
	if generic := r.text(); generic != "" {
		record.Generic = new(generic == "true")
	}
	record.LineNumber, record.Severity = r.number(1<<30), patterns.Severity(r.number(int(patterns.Critical)))
	record.SchemaVersion, record.Builtin = patterns.SchemaVersion, true
}

func (r *row) text() string {
	var cell string
	cell, r.rest, _ = strings.Cut(r.rest, "\t")
	if !strings.HasPrefix(cell, `"`) {
		return cell
	}
	text, err := strconv.Unquote(cell)
	r.err = cmp.Or(r.err, err)
	return text
}

func (r *row) number(limit int) int {
	n, err := strconv.Atoi(r.text())
	if err != nil || n < 0 || n > limit {
		r.err = cmp.Or(r.err, err, errors.New("a number is out of range"))
		return 0
	}
	return n
}

// reference gives the record that the next cell refers to, or nil if it is no `=N`.
func (r *row) reference() *patterns.Record {
	rest, refers := strings.CutPrefix(r.rest, "=")
	if !refers {
		return nil
	}
	r.rest = rest
	last := len(r.records) - 1
	return &r.records[last-r.number(last)]
}
