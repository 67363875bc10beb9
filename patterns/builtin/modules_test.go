package builtin

import (
	"strings"
	"testing"

	"sidenote/patterns"
)

// The same words can need another step in another context or release.
func TestContextOfModuleErrorsChoosesTheFirstStep(t *testing.T) {
	catalog, problems := patterns.NewCatalog(load(t))
	index, err := catalog.Compile(patterns.DefaultEngine())
	if err != nil || problems != nil {
		t.Fatal(err, problems)
	}
	const duplicate = "Unique constraint violation 'id_key' in table "
	for _, c := range []struct{ text, fault, step, fixedIn string }{
		{"adding `index` should cause no unique constraint violations, but RowPointer(7) would",
			"stored-rows-not-unique", "try 1.11.2 or later", "1.11.1"},
		// Every release with this wording has that repair already.
		{"rebuilding should not cause constraint violations: RowPointer(7)",
			"stored-rows-not-unique", "Keep clients away", ""},
		{"Error: failed to initialize control db\n\nCaused by:\n    Read corrupted data at file offset None",
			"control-db-damaged", "only `control-db`", ""},
		{duplicate + `'guild': column(s): '["id"]' value: 3`, "unique-constraint-violated", "update that row", ""},
		{duplicate + `'st_table': column(s): '["table_id"]' value: 4100`, "system-table-conflict", "new name", ""},
		{"failed to create row-level security: `SELECT * FROM mail WHERE reader = :sender`: " +
			"Unexpected type: (expected) (__identity__: U256) != U64 (inferred)",
			"row-filter-invalid", "plain `Identity` column", ""},
		{"failed to create row-level security: `SELECT * FROM Mail`: " +
			"no such table: `Mail`. If the table exists, it may be marked private.",
			"row-filter-invalid", "letter case", ""},
		{"Changing the type of column rank in table guild from (Low: () | High: ()) to (low: () | high: ()), " +
			"with a renamed variant, requires a manual migration",
			"enum-variant-renamed", "CASE_CONVERSION_POLICY", ""},
		// These come from a subsystem whose own advice is about something else.
		{"thread 'main' panicked at replay.rs:9:1:\n`st_sequence` should exist", "replay-failed", "latest release", ""},
		{"Field `level` was expected to be `bool` but is `U8`", "sql-type-mismatch", "same type", ""},
		{"New primitive type U64 is not the same as old primitive type U8", "column-type-changed", "new table", ""},
		{"TableError: Table with ID `4099` not found in `TxState`.", "migration-lost-table", "two steps", "1.7.0"},
		{`External attempt to call nonexistent reducer "jump" failed. Have you run ` + "`spacetime generate` recently?",
			"reducer-not-found", "publish the current module", ""},
	} {
		matches := index.NewMatcher().MatchText(c.text, patterns.Context{})
		if len(matches) == 0 {
			t.Errorf("no record for %q", c.text)
			continue
		}
		r := matches[0].Record
		if r.Fault != c.fault || !strings.Contains(r.Solutions[0], c.step) || r.FixedIn != c.fixedIn {
			t.Errorf("%q gives %s, fixed in %q: %s\nwant %s, fixed in %q, with %q",
				c.text, r.Fault, r.FixedIn, r.Solutions[0], c.fault, c.fixedIn, c.step)
		}
	}
}
