// Package patterns says which known error a text holds. It loads error records, matches a text against all of them at
// once, and ranks the matches so that the root cause comes first.
//
// To annotate logs, start with package annotator, which does all this for each entry. To match a text yourself, see
// the example:
//
//  1. Get records: yours from [Load], and sidenote's from package builtin.
//  2. [NewCatalog] merges them, and reports those that it cannot use.
//  3. [Catalog.Compile] builds an [Index], which goroutines can share. [EngineFor] chooses its engine.
//  4. [Index.NewMatcher] gives each goroutine a [Matcher]. Call [Matcher.MatchText].
//
// [Quote] fills a match's values into its record's advice, and [Catalog.Check] lints records. Every [Engine] gives the
// same results. docs/reference/records.md describes the format of records and the rules of ranking.
//
// For text that a person has retyped or shortened, [Catalog.NewGuesser] matches approximately.
//
// [Hit], [Matcher.Scan], [Matcher.Match] and [Index.Exhaustive] let package annotator search a block of many entries in
// one pass. Other callers do not need them.
package patterns
