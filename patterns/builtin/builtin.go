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

	"sidenote/patterns"
)

//go:embed records.tsv
var generated string

// Records gives the built-in records.
func Records() []patterns.Record {
	records, err := readTable(generated)
	if err != nil {
		panic(err) // the table is generated, and tested
	}
	return records
}
