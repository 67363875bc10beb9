package patterns

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
)

// A Catalog is a set of usable records.
type Catalog struct {
	rules []*rule
}

// A Problem is something wrong with a record.
type Problem struct {
	Record *Record
	Text   string
	// Warning is set when the record still does its job.
	Warning bool
}

func (p Problem) String() string {
	return fmt.Sprintf("%s: %s: %s", cmp.Or(p.Record.Location, "built-in"), p.Record.Slug, p.Text)
}

// NewCatalog merges records in order: a record replaces an earlier record with the same repo and slug or, if it has no
// repo, with the same slug. A record without a pattern changes only the earlier record's advice and severity. Records
// that cannot be used are left out and reported. The catalog keeps the slice.
func NewCatalog(records []Record) (*Catalog, []Problem) {
	var problems []Problem
	rules := make([]*rule, 0, len(records))
	newest := make(map[string]*rule, len(records)) // by slug
	for i := range records {
		record := &records[i]
		if record.fromIndex && (i == 0 || records[i-1].Location != record.Location) {
			const warning = "this is an index file, which holds no fixes: load the record files too"
			problems = append(problems, Problem{record, warning, true})
		}
		var replaced []*rule
		for old := newest[record.Slug]; old != nil; old = old.previous {
			if old.Record != nil && (record.Repo == "" || old.Repo == record.Repo) {
				replaced = append(replaced, old)
			}
		}
		if len(replaced) > 0 && record.fromIndex {
			continue
		}
		if len(replaced) > 0 && record.MessagePattern == "" {
			record = overridden(*replaced[len(replaced)-1].Record, record)
		}
		r, err := newRule(record, len(rules))
		if err != nil {
			problems = append(problems, Problem{Record: record, Text: err.Error()})
			continue
		}
		for _, old := range replaced {
			old.Record = nil
		}
		r.previous, newest[record.Slug] = newest[record.Slug], r
		rules = append(rules, r)
	}
	return &Catalog{slices.DeleteFunc(rules, func(r *rule) bool { return r.Record == nil })}, problems
}

func overridden(base Record, change *Record) *Record {
	base.Location = change.Location
	base.Severity = cmp.Or(change.Severity, base.Severity)
	base.Documentation = cmp.Or(change.Documentation, base.Documentation)
	if len(change.Solutions) > 0 {
		base.Solutions, base.Advice, base.Tried = change.Solutions, "specific", change.Tried
	}
	return &base
}

// Records lists the records in the order of loading. They must not be changed.
func (c *Catalog) Records() []*Record {
	records := make([]*Record, len(c.rules))
	for i := range c.rules {
		records[i] = c.rules[i].Record
	}
	return records
}

// Version is a short hash of the records, which changes when any of them does.
func (c *Catalog) Version() string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(c.Records()) // records are plain data, and a hash takes everything
	return hex.EncodeToString(hash.Sum(nil)[:6])
}
