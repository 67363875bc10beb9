//go:build unix

package realnode

import (
	"slices"
	"strings"
)

// compileFixes are for mistakes in a Rust module.
var compileFixes = slices.Concat(tableFixes, functionFixes, lookupFixes, viewFixes, manifestFixes, panicFixes)

// mended is a fix that replaces parts of a module's code. The changes are pairs of old and new.
func mended(name, slug, says, code string, changes ...string) fix {
	return rewritten(name, slug, says, imports+code, imports+strings.NewReplacer(changes...).Replace(code))
}

const imports = `#[allow(unused_imports)]
use spacetimedb::{procedure, view, AnonymousViewContext, ProcedureContext, ScheduleAt, SpacetimeType, ViewContext};
`

// chat declares a table with these fields.
func chat(fields string) string {
	return "#[table(accessor = chat)]\npub struct Chat {\n    " + fields + "\n}\n"
}

// reducerOf declares a reducer with this body.
func reducerOf(body string) string {
	return "#[reducer]\npub fn act(ctx: &ReducerContext) {\n    " + body + "\n}\n"
}

// addedColumn is a fix for the default of a column that is added to a published table with a row.
func addedColumn(name, slug, says, wrong, right string) fix {
	const first = "id: u32,\n    "
	f := rewritten(name, slug, says, chat(first+wrong), chat(first+right))
	f.provoke = func(s *site) {
		s.publishModule(chat(first))
		s.sh(sql("INSERT INTO chat (id) VALUES (7)"))
		s.writeModule(chat(first + wrong))
	}
	f.then = func(s *site) { s.sh(sql("SELECT * FROM chat") + " | grep '^ 7 *|'") }
	return f
}

var tableFixes = []fix{
	mended("table named as in 1.x", "rust-name-must-be-string", "accessor =",
		"#[table(name = chat)] pub struct Chat { text: String }", "name =", "accessor ="),
	mended("index named as in 1.x", "rust-name-wants-string", "to `accessor = by_owner`",
		"#[table(accessor = chat, index(name = by_owner, btree(columns = [owner])))] pub struct Chat { owner: u32 }",
		"name =", "accessor ="),
	mended("attribute from before 1.0", "rust-attribute-before-1", "`#[spacetimedb::table(accessor = player)]`",
		"#[spacetimedb(table)] pub struct Player { id: u32 }", "(table)", "::table(accessor = player)"),
	mended("accessor in quotes", "rust-table-attribute-syntax", "with no quotes",
		`#[table(accessor = "chat")] pub struct Chat { id: u32 }`, `"`, ""),
	mended("enum as a table", "rust-table-not-a-struct", "make it a column of a struct",
		"#[table(accessor = chat)] pub enum Mood { Glad, Sad }",
		"#[table(accessor = chat)]", chat("mood: Mood")+"#[derive(SpacetimeType)]"),
	mended("tuple struct", "rust-derive-tuple-struct", "`struct Gold { amount: u32 }`",
		"#[derive(SpacetimeType)] pub struct Gold(u32);", "(u32);", " { amount: u32 }"),
	mended("generic table", "rust-type-parameters-on-table", "one item for each concrete type",
		"#[table(accessor = chat)] pub struct Chat<T> { id: T }", "<T>", "", ": T", ": u32"),
	mended("two primary keys", "rust-two-primary-keys", "`#[primary_key] #[auto_inc] id: u64`",
		chat("#[primary_key] a: u32, #[primary_key] b: u32"),
		"= chat", "= chat, index(accessor = by_pair, btree(columns = [a, b]))",
		"#[primary_key] a", "#[primary_key] #[auto_inc] id: u64, a", "#[primary_key] b", "b"),
	mended("misspelt column attribute", "rust-attribute-primarykey", "`#[primary_key]`",
		chat("#[primarykey] id: u32"), "primarykey", "primary_key"),
	mended("counting string", "rust-auto-inc-not-integer", "Make the column a `u64`",
		chat("#[primary_key] #[auto_inc] id: String"), "String", "u64"),
	mended("index without a kind", "rust-field-index-bare", "`#[index(btree)]`",
		chat("#[index] id: u32"), "#[index]", "#[index(btree)]"),
	mended("index on a missing column", "rust-index-column-unknown", "one of the struct's fields",
		"#[table(accessor = chat, index(accessor = by_id, btree(columns = [key])))] pub struct Chat { id: u32 }",
		"[key]", "[id]"),
	mended("direct index on a string", "rust-direct-index-type", "`#[index(btree)]` in place of",
		chat("#[unique] #[index(direct)] id: String"), "direct", "btree"),
	mended("struct without the derive", "rust-not-a-spacetime-type", "put `#[derive(SpacetimeType)]` on it",
		"pub struct Place { x: f32 }\n"+chat("at: Place"),
		"pub struct Place", "#[derive(SpacetimeType)] pub struct Place"),
	mended("map as a column", "rust-not-a-spacetime-type", "a `Vec` of structs with a key and a value",
		chat("slots: std::collections::HashMap<String, u32>"), "std::collections::HashMap<String, u32>", "Vec<Slot>",
		"#[table", "#[derive(SpacetimeType)] pub struct Slot { key: String, value: u32 } #[table"),
	mended("table with the derive", "rust-conflicting-spacetime-type", "Remove `SpacetimeType`",
		"#[derive(Clone, SpacetimeType)]"+chat("id: u32"), ", SpacetimeType", ""),
	mended("variant with fields", "rust-variant-must-be-newtype", "make it the variant's only value",
		"#[derive(SpacetimeType)] pub enum Shape { Dot, Line { x: u32, y: u32 } }",
		"Line {", "Line(Line) } #[derive(SpacetimeType)] pub struct Line {", "} }", "}"),
	mended("option of serde in sats", "rust-sats-attribute-word", "`#[sats(name = \"NewName\")]`",
		`#[derive(SpacetimeType)] #[sats(rename = "NewName")] pub struct Place { x: u32 }`, "rename", "name"),
	mended("private type of a column", "rust-column-type-private", "Put `pub` before",
		"#[derive(SpacetimeType)] enum Mood { Glad }\n"+chat("#[unique] pub mood: Mood"), "enum", "pub enum"),
	mended("misspelt setting", "rust-setting-unknown", "CASE_CONVERSION_POLICY",
		`use spacetimedb::CaseConversionPolicy;
		#[spacetimedb::settings] const CASE_POLICY: CaseConversionPolicy = CaseConversionPolicy::None;`,
		"CASE_POLICY", "CASE_CONVERSION_POLICY"),
	mended("default on a unique column", "rust-default-on-key-column", "Remove `#[default]`",
		chat("#[unique] #[default(0)] id: u32"), "#[default(0)]", ""),
	addedColumn("String as a default", "rust-default-type-mismatch", "`#[default(\"\")]`",
		"#[default(String::new())]\n    title: String", `#[default("")] title: String`),
	addedColumn("call as a default", "rust-default-calls-function", "`#[default(Timestamp::UNIX_EPOCH)]`",
		"#[default(spacetimedb::Timestamp::from_micros_since_unix_epoch(0))]\n    at: spacetimedb::Timestamp",
		"#[default(spacetimedb::Timestamp::UNIX_EPOCH)] at: spacetimedb::Timestamp"),
	addedColumn("list as a default", "rust-default-not-constant", "`Option<Vec<u32>>`, with `#[default(None)]`",
		"#[default(Vec::new())] tags: Vec<u32>", "#[default(None)] tags: Option<Vec<u32>>"),
}

const timer = `#[table(accessor = tick_timer, scheduled(tick))]
pub struct TickTimer { #[primary_key] #[auto_inc] scheduled_id: u64, scheduled_at: ScheduleAt }
#[reducer]
pub fn tick(_ctx: &ReducerContext, _timer: TickTimer) {}
`

// mistimed is a fix for a schedule that has the wrong text in place of the right one.
func mistimed(name, slug, says, wrong, right string) fix {
	return rewritten(name, slug, says, imports+strings.Replace(timer, right, wrong, 1), imports+timer)
}

var functionFixes = []fix{
	mended("async reducer", "rust-invalid-reducer-signature", "not `async`",
		"#[reducer] pub async fn act(_ctx: &ReducerContext) {}", "async ", ""),
	mended("unknown kind of reducer", "rust-reducer-kind-unknown", "`#[reducer(client_connected)]`",
		"#[reducer(connect)] pub fn act(_ctx: &ReducerContext) {}", "connect", "client_connected"),
	rewritten("reducer as a method", "rust-reducer-takes-self", "out of the `impl` block, and drop `self`",
		"struct Game; impl Game { #[reducer] pub fn act(&self, _ctx: &ReducerContext) {} }",
		"#[reducer] pub fn act(_ctx: &ReducerContext) {}"),
	mended("sender as a field", "rust-sender-field-is-private", "`ctx.sender()`",
		reducerOf("let _ = ctx.sender;"), "sender", "sender()"),
	mended("timestamp as a method", "rust-context-lacks-method", "`ctx.timestamp` without brackets",
		reducerOf("let _ = ctx.timestamp();"), "timestamp()", "timestamp"),
	mended("difference of timestamps", "rust-timestamp-subtracted", "`later.duration_since(earlier)`",
		reducerOf("let _ = ctx.timestamp - ctx.timestamp;"), " - ctx.timestamp", ".duration_since(ctx.timestamp)"),
	mended("question mark without a result", "rust-question-mark-without-result", "`.ok_or(\"not found\")?`",
		reducerOf("ctx.db.note().id().find(1)?;"),
		"Context)", "Context) -> Result<(), String>", "?;", `.ok_or("not found")?; Ok(())`),
	mended("generator without its trait", "rust-rng-lacks-method", "`use spacetimedb::rand::Rng;`",
		reducerOf("ctx.rng().random_range(0..6);"),
		"#[reducer]", "use spacetimedb::rand::Rng; #[reducer]", "random_range", "gen_range"),
	mended("rand without the crate", "rust-rand-crate-unlinked", "`ctx.random()`",
		reducerOf("ctx.db.note().id().find(rand::random::<u32>());"), "rand::", "ctx."),
	mended("macro not imported", "rust-table-macro-not-imported", "Import it in this file",
		"mod chat { #[table(accessor = chat)] pub struct Chat { id: u32 } }",
		"mod chat {", "mod chat { use spacetimedb::table;"),
	mended("type not imported", "rust-identity-not-imported", "Import it at the top of this file",
		chat("who: Identity"), "#[table", "use spacetimedb::Identity; #[table"),
	mistimed("schedule without its columns", "rust-scheduled-table-missing-columns", "`scheduled_at: spacetimedb::",
		"", "#[primary_key] #[auto_inc] scheduled_id: u64, scheduled_at: ScheduleAt"),
	mistimed("scheduled reducer without the row", "rust-scheduled-function-arguments", "exactly one argument",
		"", ", _timer: TickTimer"),
	mistimed("scheduled function that is no reducer", "rust-scheduled-function-plain", "Put `#[reducer]` on",
		"", "#[reducer]"),
	mistimed("schedule named as its reducer", "rust-accessor-defined-twice", "`tick_timer` beside `tick`",
		"tick", "tick_timer"),
	mended("duration as a schedule", "rust-schedule-at-expected", "`Duration::from_secs(5).into()`",
		timer+reducerOf("let scheduled_at = std::time::Duration::from_secs(5);\n"+
			"ctx.db.tick_timer().insert(TickTimer { scheduled_id: 0, scheduled_at });"), "(5)", "(5).into()"),
	mended("procedure with a shared context", "rust-invalid-procedure-signature", "`ctx: &mut ProcedureContext`",
		"#[procedure] pub fn act(_ctx: &ProcedureContext) {}", "&", "&mut "),
	mended("procedure without a transaction", "rust-procedure-lacks-db", "`ctx.with_tx(|tx| tx.db.",
		"#[procedure] pub fn act(ctx: &mut ProcedureContext) -> u64 { ctx.db.note().count() }",
		"ctx.db.note().count()", "ctx.with_tx(|tx| tx.db.note().count())"),
	mended("value moved into a transaction", "rust-with-tx-moves", "`.clone()` what you take from outside",
		`#[procedure] pub fn act(ctx: &mut ProcedureContext, text: String) {
			ctx.with_tx(|tx| tx.db.note().insert(Note { id: 99, text }));
		}`, "text }", "text: text.clone() }"),
	mended("request from a reducer", "rust-reducer-lacks-http", "`#[spacetimedb::procedure]`",
		reducerOf(`let _ = ctx.http.get("");`),
		"#[reducer]", "#[spacetimedb::procedure]", "&ReducerContext", "&mut ProcedureContext"),
}

var lookupFixes = []fix{
	mended("lookup on a column without an index", "rust-table-handle-lacks-method", "put `#[index(btree)]` on it",
		chat("name: String")+reducerOf(`ctx.db.chat().name().filter("ash").count();`),
		"name:", "#[index(btree)] name:"),
	mended("Table not imported", "rust-iter-needs-table-trait", "`use spacetimedb::Table;`",
		"mod game { use super::{note, reducer, ReducerContext};\n"+reducerOf("ctx.db.note().iter().next();")+"}",
		"mod game {", "mod game { use spacetimedb::Table;"),
	mended("accessor not imported", "rust-table-accessor-not-in-scope", "import its accessor",
		"mod game { use super::{reducer, ReducerContext, Table};\n"+reducerOf("ctx.db.note().count();")+"}",
		"Table}", "Table, note}"),
	mended("private column", "rust-method-private", "Put `pub` before the field",
		"use tables::chat; mod tables { use super::table;\n"+chat("#[unique] id: u32")+"}\n"+
			reducerOf("ctx.db.chat().id().find(1);"), "id:", "pub id:"),
	mended("table without brackets", "rust-method-used-as-field", "Put `()` after",
		reducerOf("ctx.db.note.count();"), "note.", "note()."),
	mended("loop over a table", "rust-table-is-no-iterator", "call `.iter()` first",
		reducerOf("for _ in ctx.db.note() {}"), "note()", "note().iter()"),
	mended("find on an index", "rust-index-lacks-find", "with `.next()` after it",
		chat("#[index(btree)] room: u32")+reducerOf("ctx.db.chat().room().find(1u32);"),
		"find(1u32)", "filter(1u32).next()"),
	mended("get on a key", "rust-unique-column-lacks-method", "`.find(value)` on a key",
		reducerOf("ctx.db.note().id().get(1);"), "get", "find"),
	mended("length of the rows", "rust-rows-lack-method", "`.count()` for their number",
		reducerOf("ctx.db.note().iter().len();"), "len", "count"),
	mended("update on the table", "rust-update-on-table-reference", "on the primary key's accessor",
		reducerOf("ctx.db.note().update(Note { id: 1, text: String::new() });"), ".update", ".id().update"),
	mended("update on a unique column", "rust-update-on-unique-column", "call `.delete(value)` on this column",
		chat("#[unique] id: u32")+reducerOf("ctx.db.chat().id().update(Chat { id: 1 });"),
		"update(", "delete(1); ctx.db.chat().insert("),
	mended("delete on the table by key", "rust-table-delete-takes-row", "through the key's column",
		reducerOf("ctx.db.note().delete(1);"), ".delete", ".id().delete"),
	mended("number without a suffix", "rust-filter-value-type", "`5u32`",
		chat("#[index(btree)] room: u32")+reducerOf("ctx.db.chat().room().filter(5).count();"), "(5)", "(5u32)"),
	mended("range in a hash index", "rust-hash-index-given-range", "`btree` in place of `hash`",
		chat("#[index(hash)] room: u32")+reducerOf("ctx.db.chat().room().filter(1u32..5).count();"), "hash", "btree"),
	mended("field of a row that may be missing", "rust-field-of-option", "`if let Some(player) = ...`",
		reducerOf("let _ = ctx.db.note().id().find(1).text;"),
		"let _", "if let Some(note)", ".text;", " { let _ = note.text; }"),
	mended("row without its counted column", "rust-initializer-lacks-field", "write 0",
		chat("#[auto_inc] id: u64, room: u32")+reducerOf("ctx.db.chat().insert(Chat { room: 1 });"),
		"room: 1", "id: 0, room: 1"),
	mended("row without Clone", "rust-struct-lacks-clone", "`#[derive(Clone, Debug, PartialEq)]`",
		chat("id: u32")+reducerOf("ctx.db.chat().insert(Chat { id: 1 }.clone());"),
		"#[table", "#[derive(Clone, Debug, PartialEq)] #[table"),
}

// viewOf declares a view of notes with this body.
func viewOf(body string) string {
	return "#[view(accessor = shown, public)]\npub fn shown(ctx: &ViewContext) -> Vec<Note> {\n    " + body + "\n}\n"
}

const noteOne = "ctx.db.note().id().find(1).into_iter().collect()"

// shows checks that the view has the first note.
func (f fix) shows() fix {
	f.then = func(s *site) { s.sh(sql("SELECT * FROM shown") + " | grep 'note 0001'") }
	return f
}

var viewFixes = []fix{
	mended("view scans a table", "rust-view-scans-table", "-> impl Query<Item> { ctx.from.item() }`",
		viewOf("ctx.db.note().iter().collect()"), "#[view", "use spacetimedb::Query; #[view",
		"Vec<Note>", "impl Query<Note>", "db.note().iter().collect()", "from.note()").shows(),
	mended("view that is not public", "rust-view-must-be-public", "Add `public`",
		strings.Replace(viewOf(noteOne), ", public", "", 1), "= shown", "= shown, public").shows(),
	mended("view with a reducer's context", "rust-view-context-kind", "`ctx: &ViewContext`",
		strings.Replace(viewOf(noteOne), "&View", "&Reducer", 1), "&Reducer", "&View").shows(),
	mended("view with a parameter", "rust-view-takes-no-parameters", "Remove the parameters",
		strings.Replace(viewOf(noteOne), "Context", "Context, id: u32", 1), ", id: u32", "").shows(),
	mended("sender in an anonymous view", "rust-anonymous-view-lacks-sender", "`ctx: &ViewContext`",
		strings.Replace(viewOf("ctx.sender(); "+noteOne), "&View", "&AnonymousView", 1), "Anonymous", "").shows(),
	mended("reducer's helper in a view", "rust-view-calls-reducer-helper", "`&ctx.as_read_only()`",
		"fn first(ctx: &ReducerContext) -> Vec<Note> { "+noteOne+" }\n"+viewOf("first(ctx)")+reducerOf("first(ctx);"),
		"first(ctx: &Reducer", "first(ctx: &View", "first(ctx);", "first(&ctx.as_read_only());").shows(),
	mended("operator in a query", "rust-query-uses-operator", "Compare with `eq`",
		`use spacetimedb::Query;
		#[view(accessor = shown, public)]
		pub fn shown(ctx: &ViewContext) -> impl Query<Note> { ctx.from.note().filter(|n| n.id == 1u32) }`,
		" == 1u32", ".eq(1u32)").shows(),
}
