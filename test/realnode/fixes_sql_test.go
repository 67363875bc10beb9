//go:build unix

package realnode

import (
	"fmt"
	"strings"
)

const (
	countNotes = "SELECT COUNT(*) AS n FROM note"
	allPlayers = "SELECT * FROM player"
	notePairs  = " FROM note a JOIN note b ON a.id = b.id"

	plainTag   = "#[table(accessor = tag, public)] pub struct Tag { note_id: u32 }"
	indexedTag = "#[table(accessor = tag, public)] pub struct Tag { #[index(btree)] note_id: u32 }"
	widerTag   = `#[table(accessor = tag, public)]
pub struct Tag { note_id: u32, #[default(0u32)] uses: u32, #[default(None::<String>)] label: Option<String> }`
)

// refiltered is a fix that consists in writing another condition, which this many notes meet.
func refiltered(name, slug, says, wrong, right string, notes int) fix {
	return requeried(name, slug, says, countNotes+" WHERE "+wrong, countNotes+" WHERE "+right).
		giving(fmt.Sprintf("^ %d *$", notes))
}

var queryFixes = []fix{
	refiltered("LIKE", "sql-like", "`name >= 'ab' AND name < 'ac'`",
		"text LIKE 'note 001%'", "text >= 'note 001' AND text < 'note 002'", 10),
	refiltered("IN", "sql-in-list", "`(id = 1 OR id = 2)` for IN", "id IN (1, 2)", "(id = 1 OR id = 2)", 2),
	refiltered("BETWEEN", "sql-between", "`x >= 1 AND x <= 9`", "id BETWEEN 1 AND 9", "id >= 1 AND id <= 9", 9),
	refiltered("NOT", "sql-not-group", "swap AND and OR", "NOT (id = 1 AND id < 2)", "(id != 1 OR id >= 2)", 59),
	refiltered("cast", "unsupported-expression-0", "without a function or a cast",
		"CAST(id AS TEXT) = '1'", "id = 1", 1),
	refiltered("arithmetic", "unsupported-binary-operator-0", "work the value out first", "id + 1 > 2", "id > 1", 59),
	refiltered("parameter", "unsupported-literal-expression-0", "Write the value into", "id = ?", "id = 1", 1),
	refiltered("two constants", "cannot-resolve-type-for-literal-expression", "`WHERE true`", "1 = 1", "true", 60),
	refiltered("OFFSET", "sql-offset", "`WHERE id > 20 AND id <= 40`",
		"true LIMIT 20 OFFSET 20", "id > 20 AND id <= 40", 20),
	refiltered("GROUP BY", "sql-group-by", "counts one group", "true GROUP BY id", "id = 1", 1),
	refiltered("deep parentheses", "sql-nested-too-deeply", "Flatten the condition",
		strings.Repeat("(", 60)+"id = 1"+strings.Repeat(")", 60), "id = 1", 1),
	refiltered("overlong query", "sql-query-exceeds-maximum-allowed-length-sql-1", "with a range",
		strings.Repeat("id = 1 OR ", 5000)+"id = 2", "id <= 2", 2),
	requeried("subquery", "sql-in-subquery", "write a join",
		countNotes+" WHERE id IN (SELECT id FROM note WHERE id < 4)",
		"SELECT COUNT(*) AS n"+notePairs+" WHERE b.id < 4").giving("^ 3 *$"),
	requeried("ORDER BY", "sql-order-by", "Move any LIMIT", allNotes+" ORDER BY id DESC LIMIT 3", allNotes),
	requeried("DISTINCT", "sql-distinct", "Remove DISTINCT", "SELECT DISTINCT text FROM note", "SELECT text FROM note"),
	requeried("UNION", "sql-union", "join the conditions with OR",
		allNotes+" WHERE id = 1 UNION "+allNotes+" WHERE id = 2", allNotes+" WHERE id = 1 OR id = 2"),
	requeried("WITH", "sql-with", "Write one SELECT",
		"WITH n AS ("+allNotes+" WHERE id < 3) SELECT * FROM n", allNotes+" WHERE id < 3"),
	requeried("SHOW TABLES", "sql-show-tables", "`SELECT table_name FROM st_table`",
		"SHOW TABLES", "SELECT table_name FROM st_table").giving("note"),
	requeried("schema prefix", "sql-public-schema-prefix", "Drop the prefix", "SELECT * FROM public.note", allNotes),
	requeried("count of a column", "unsupported-aggregate-function-0", "`COUNT(*) AS n`",
		"SELECT COUNT(id) AS n FROM note", countNotes),
	requeried("SELECT 1", "unsupported-projection-expression-0", "`SELECT * FROM st_table`",
		"SELECT 1", "SELECT * FROM st_table"),
	requeried("comma before FROM", "a-from-clause-is-required", "remove the comma",
		"SELECT id, FROM note", "SELECT id FROM note"),
	retyped("backticks", "sql-syntax-error", "double quotes, never backticks",
		"spacetime sql trial 'SELECT * FROM `note`'", sql(`SELECT * FROM "note"`)),
	requeried("two conditions in ON", "non-inner-joins-are-not-supported", "every other condition to WHERE",
		"SELECT a.*"+notePairs+" AND b.id < 3", "SELECT a.*"+notePairs+" WHERE b.id < 3"),
	requeried("bare column in a join", "names-must-be-qualified-when-using-joins", "`alias.column`",
		"SELECT text"+notePairs, "SELECT a.text"+notePairs),
	requeried("two columns of one name", "duplicate-name-0", "`SELECT a.id, b.id AS other_id`",
		"SELECT a.id, b.id"+notePairs, "SELECT a.id, b.id AS other_id"+notePairs),
	retyped("two statements", "multiple-sql-statements-are-not-supported", "one statement a request",
		sql(allNotes+"; "+countNotes), sql(allNotes)+" && "+sql(countNotes)),
	retyped("query in an unset variable", "empty-sql-query", "an unset variable",
		sql("$QUERY;"), "QUERY='"+allNotes+"'; "+sql("$QUERY;")),
	retyped("another database's setting", "name-is-not-a-valid-system-variable", "Remove the statement",
		sql("SET statement_timeout = 0")+" && "+sql(allNotes), sql(allNotes)),
	retyped("scan over the row limit", "estimated-cardinality-estimate-rows-exceeds-li", "`=` on an indexed column",
		sql(allNotes)+" --anonymous", sql(allNotes+" WHERE id = 1")+" --anonymous").
		given(shell(sql("SET row_limit = 10"))),
	requeried("IS NULL", "sql-is-null", "leave the condition out",
		allPlayers+" WHERE guild IS NULL", allPlayers).inGame(),
	requeried("enum in a condition", "sql-literal-for-enum", "leave the condition out",
		allPlayers+" WHERE class = 'mage'", allPlayers).inGame(),
	requeried("date without a time", "sql-literal-for-timestamp", "`'2025-02-10T00:00:00Z'`",
		allPlayers+" WHERE seen > '2025-02-10'", allPlayers+" WHERE seen > '2025-02-10T00:00:00Z'").
		given(shell(joinGame)).inGame().giving("mage"),
}

var writeFixes = []fix{
	requeried("columns in another order", "unexpected-type-expected-expected-inferre", "the table's own column order",
		"INSERT INTO note (text, id) VALUES ('new', 61)", insertNote).adding(1),
	retyped("transaction", "unsupported-sql-transaction", "Leave out BEGIN",
		sql("BEGIN")+" && "+sql(insertNote), sql(insertNote)).adding(1),
	retyped("upsert", "sql-on-conflict", "a plain INSERT if not", sql(insertNote+" ON CONFLICT (id) DO NOTHING"),
		sql(allNotes+" WHERE id = 61")+" && "+sql(insertNote)).adding(1),
	requeried("delete with a limit", "sql-write-with-limit", "name their keys",
		"DELETE FROM note WHERE id > 50 LIMIT 1", "DELETE FROM note WHERE id = 60").adding(-1),
	requeried("TRUNCATE", "sql-truncate", "`DELETE FROM <table>`",
		"TRUNCATE note", "DELETE FROM note").adding(-allRows),
	requeried("write to a view", "view-name-is-a-view-dml-on-views-is-not-suppo", "the tables that the view reads",
		"INSERT INTO first_note (id, text) VALUES (61, 'new')", insertNote).inGame().adding(1),
	retyped("timestamp in an update", "sql-string-for-timestamp", "through a reducer",
		sql("UPDATE player SET seen = '2025-02-10T00:00:00Z'"), joinGame).inGame(),
	republished("ALTER TABLE", "sql-alter", "`#[default(0u32)]`", sql("ALTER TABLE tag ADD COLUMN uses INT"),
		plainTag, widerTag, sql("SELECT uses, label FROM tag")),
	{
		name: "DROP TABLE", slug: "sql-drop", needs: rustProject,
		provoke: func(s *site) {
			s.publishModule(plainTag)
			s.sh(sql("INSERT INTO tag (note_id) VALUES (1)"))
			s.command = sql("DROP TABLE tag")
		},
		says: []string{"`DELETE FROM <table>`", "`spacetime publish --break-clients`"},
		follow: func(s *site) {
			s.sh(sql("DELETE FROM tag"))
			s.writeModule("")
			s.command = publishUnasked + " --break-clients && ! " + sql("SELECT * FROM tag")
		},
	},
}

func subscribe(query string) string { return fmt.Sprintf("spacetime subscribe -n 0 trial %q", query) }

var taggedNotes = subscribe("SELECT n.* FROM note n JOIN tag t ON n.id = t.note_id")

var subscriptionFixes = []fix{
	retyped("LIMIT in a subscription", "sql-subscription-limit", "narrow the rows with WHERE",
		subscribe(allNotes+" ORDER BY id DESC LIMIT 10"), subscribe(allNotes+" WHERE id > 50")),
	retyped("write as a subscription", "unsupported-non-select-queries", "with `spacetime sql`",
		subscribe(insertNote), sql(insertNote)).adding(1),
	retyped("three tables in a subscription", "invalid-number-of-tables-in-subscription", "at most two tables each",
		subscribe("SELECT a.*"+notePairs+" JOIN note c ON b.id = c.id"),
		subscribe("SELECT a.*"+notePairs)+" '"+allNotes+"'"),
	retyped("join with an event table", "event-tables-cannot-be-used-as-the-lookup-table-in", "without a join",
		subscribe("SELECT n.* FROM note n JOIN hit h ON n.id = h.note_id"), subscribe("SELECT * FROM hit")).inGame(),
	republished("join without an index", "subscriptions-require-indexes-on-join-columns", "`#[index(btree)]`",
		taggedNotes, plainTag, indexedTag, taggedNotes),
	retyped("waiting for an update", "subscription-timed-out-after-timeout-secs-s-after", "lower `--num-updates`",
		"spacetime subscribe -n 1 -t 1 trial '"+allNotes+"'", subscribe(allNotes)+" -t 60"),
}
