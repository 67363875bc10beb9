// Package builtin is the catalog that ships with sidenote. Start with [Records], and give its result to
// [patterns.NewCatalog], with any records of your own after it.
//
// A record joins a fact, which sidenote-extract took from SpacetimeDB's source, with model-written advice: its own from
// advice/, or else its subsystem's from families.toml. docs/catalog.md says how to change them. So that a start need
// not join them, `go test ./patterns/builtin -update` writes the result to records.tsv.
//
// [Fact], [Release] and [AdviceSlugs] are plumbing, with which sidenote-extract updates these files.
package builtin

import (
	_ "embed"

	"sidenote/patterns"
	"sidenote/patterns/builtin/internal/compile"
	"sidenote/patterns/builtin/internal/table"
)

// Repo is the repository whose messages the facts describe.
const Repo = compile.Repo

//go:embed records.tsv
var generated string

// Records gives the built-in records. It fails only if their file is faulty.
func Records() ([]patterns.Record, error) { return table.Read(generated) }

// A Fact is one line of facts/SUBSYSTEM.jsonl.
type Fact = compile.Fact

// A Release is one line of releases.jsonl.
type Release = compile.Release

// AdviceSlugs takes the text of a file of advice/. It lists the slugs of the facts that
// the file names, and those of the records that it adds.
func AdviceSlugs(text []byte) (named, added []string, err error) { return compile.AdviceSlugs(text) }
