//go:build unix

package realnode

import (
	"fmt"
	"slices"
	"strings"
)

// schemaFixes are for changes of a published schema, and for modules that the node refuses.
var schemaFixes = slices.Concat(columnChanges, storedTypeChanges, tableChanges, refusedModules)

var columnChanges = []fix{
	migrated("new column", "adding-a-column-column-to-table-table-requires", "`#[default(None)]`",
		lastColumn("xp: u64, title: String, bag: Vec<u8>", `xp: 1, title: "a".into(), bag: vec![]`),
		lastColumn(`#[default(0u64)] xp: u64, #[default("")] title: String, #[default(None)] bag: Option<Vec<u8>>`,
			`xp: 1, title: "a".into(), bag: None`)).
		checking(sqlGives("SELECT xp, title FROM player WHERE id = 1", `[[0,""]]`)),
	migrated("new unique column", "adding-a-column-column-to-table-table-requires", "mark it in a second publish",
		lastColumn(`#[unique] tag: String`, "tag: name.clone()"),
		lastColumn(`#[default("")] tag: String`, "tag: name.clone()").and(fillPlayers("tag: p.name.clone()"))).
		checking(func(s *site) {
			s.sh("spacetime call trial fill")
			s.changeGame(lastColumn(`#[unique] tag: String`, "tag: name.clone()"))
		}),
	migrated("new column in a schedule table", "adding-a-column-column-to-table-table-requires", "`#[default(0u64)]`",
		edits{"At }", "At, n: u64 }", "into() }", "into(), n: 1 }"},
		edits{"At }", "At, #[default(0u64)] n: u64 }", "into() }", "into(), n: 1 }"}).checking(timerFires),
	migrated("new column in the middle", "reordering-table-table-requires-a-manual-migrati", "move it to be the last",
		edits{"gold: u32,", "gold: u32, #[default(0u64)] xp: u64,", "gold: 7", "gold: 7, xp: 1"},
		lastColumn("#[default(0u64)] xp: u64", "xp: 1")),
	migrated("renamed column", "column-renamed", "as the last column with a default",
		edits{"gold: u32", "coins: u32", "gold: 7", "coins: 7"},
		lastColumn("#[default(0u32)] coins: u32", "coins: 7").and(fillPlayers("coins: p.gold"))).
		checking(filled("coins")),
	migrated("names recased by 2.x", "changing-the-type-of-column-in-table-from-to-with-a-renamed", keepCase,
		camelGold, camelGold.and(keepCase)).
		from(camelGold.and(keepCase)).only(func(s *site) { s.expectJoined("join", "player", "goldCoins", "7") }),
	migrated("wider column", "changing-the-type-of-column-in-table-from", "fill it from the old one",
		edits{"gold: u32", "gold: u64"},
		lastColumn("#[default(0u64)] wealth: u64", "wealth: 7").and(fillPlayers("wealth: p.gold.into()"))).
		checking(filled("wealth")),
	migrated("removed column", "removing-a-column-column-from-table-table-requ", "back with its old name",
		edits{"gold: u32,", "", "gold: 7,", ""}, nil).
		moving("", "class: Class, pos: Pos", "class: p.class, pos: p.pos", "class, pos", mageAtOrigin),
	migrated("auto-increment on a filled column", "precheck-failed-added-sequence-sequence-name-al", "counter row",
		edits{"gold: u32", "#[auto_inc] gold: u32"},
		edits{"gold: 7", "gold: next(ctx)"}.and(`
			#[table(accessor = counter)] pub struct Counter { #[primary_key] id: u8, last: u32 }
			fn next(ctx: &ReducerContext) -> u32 {
				let highest = || ctx.db.player().iter().map(|p| p.gold).max().unwrap_or(0);
				let last = ctx.db.counter().id().find(0).map_or_else(highest, |c| c.last) + 1;
				ctx.db.counter().id().delete(0);
				ctx.db.counter().insert(Counter { id: 0, last }).last
			}`)).finally(sqlGives("SELECT gold FROM player WHERE name = 'dee'", "[[8]]")),
	madeUnique("unique over duplicates", "unique-constraint-violation-in-publish-reply", "seq"),
	madeUnique("unique over an index with duplicates", "cannot-add-unique-constraint-on-table-table-id-c", "room"),
	migrated("renamed index", "changing-the-accessor-name-on-index-index-from", "publish once without the index",
		indexByRoom, edits{"#[index(btree)] room", "room"}).checking(func(s *site) { s.changeGame(indexByRoom) }),
}

const keepCase = "#[spacetimedb::settings] const CASE_CONVERSION_POLICY: spacetimedb::CaseConversionPolicy = " +
	"spacetimedb::CaseConversionPolicy::None;"

var camelGold = edits{"gold: u32", "goldCoins: u32", "gold: 7", "goldCoins: 7"}

var indexByRoom = edits{
	"#[index(btree)] room", "room", "= chat", "= chat, index(accessor = at, btree(columns = [room]))",
}

var storedTypeChanges = []fix{
	migrated("variant in the middle", "changing-the-type-of-column-in-table-from-to-with-a-renamed",
		"move it to the end of the enum", edits{"Warrior,", "Warrior, Cleric,"}, edits{"Rogue", "Rogue, Cleric"}),
	migrated("removed variant", "changing-the-type-of-column-in-table-from-to-with", "Put the variant back",
		edits{", Rogue", ""}, nil).
		moving("#[derive(SpacetimeType)] pub enum Job { Warrior, Mage }", "class: Job",
			"class: if let Class::Mage = p.class { Job::Mage } else { Job::Warrior }", "class", "[1,[]]"),
	migrated("variant with a payload", "changing-the-type-of-column-in-table-from-to-requires", "a new variant none",
		edits{"Rogue", "Rogue, Tamer(u64)"},
		append(lastColumn("#[default(0u64)] pet: u64", "pet: 1"), "Rogue", "Rogue, Tamer")),
	migrated("new field in a struct", "changing-the-type-of-column-in-table-from-to", "as a last column",
		edits{"y: f32", "y: f32, z: f32", "y: 0.0", "y: 0.0, z: 0.0"}, lastColumn("#[default(0f32)] z: f32", "z: 1.0")),
	migrated("wider field in a struct", "changing-a-type-within-column-in-table-from", "go back to the type",
		edits{"x: f32", "x: f64"}, nil).
		moving("#[derive(SpacetimeType)] pub struct Spot { x: f64, y: f32 }", "pos: Spot",
			"pos: Spot { x: p.pos.x.into(), y: p.pos.y }", "pos", "[0.0,0.0]"),
	migrated("renamed field in a struct", "changing-the-type-of-column-in-table-from-to-with-a", "names and order",
		edits{"x: f32", "east: f32", "x: 0.0", "east: 0.0"}, nil),
}

const (
	removedTable = "cannot-remove-table-table-name-table-contains"
	goneSchedule = "removing-schedules-is-not-yet-implemented"
	chatInserted = "ctx.db.chat().insert(Chat { id, seq: id as u32 / 2, room: id as u32 / 2 });"
	workReducer  = "#[reducer] pub fn work(_: &ReducerContext, _job: Job) {}"
	jobColumns   = "pub struct Job { #[primary_key] #[auto_inc] scheduled_id: u64, scheduled_at: ScheduleAt }"
)

var (
	withoutChat   = edits{"#[table(accessor = chat)]", "#[cfg(any())]", chatInserted, ""}
	playerAsHero  = edits{"accessor = player", "accessor = hero", "db.player()", "db.hero()"}
	tickAsStep    = edits{"(tick)", "(step)", "fn tick", "fn step"}
	chatWithDigit = edits{"= chat", "= chat_v2", "db.chat()", "db.chat_v2()"}
)

var tableChanges = []fix{
	migrated("removed table", removedTable, "publish with `--break-clients`", withoutChat, withoutChat).
		after(func(s *site) {
			s.typed(`spacetime sql <database> "DELETE FROM <table>"`, "<database>", "trial", "<table>", "chat")
		}),
	migrated("renamed table", removedTable, `#[table(accessor = hero, name = "player")]`,
		playerAsHero, append(playerAsHero, "= hero", `= hero, name = "player"`)),
	migrated("renamed table with a digit", removedTable, "is stored as `player_v_2`",
		edits{"= chat", `= talk, name = "chat_v2"`, "db.chat()", "db.talk()"},
		edits{"= chat", `= talk, name = "chat_v_2"`, "db.chat()", "db.talk()"}).from(chatWithDigit).
		finally(sqlGives("SELECT COUNT(*) AS n FROM chat_v_2", "[[4]]")),
	{
		name: "table behind a feature", slug: "plan-removes-table", needs: rustProject,
		provoke: func(s *site) {
			s.edit("spacetimedb/Cargo.toml", "[workspace]", "[workspace]\n[features]\ndebug = []")
			s.publishModule("#[table(accessor = probe)] pub struct Probe { n: u8 }")
			s.writeModule(`#[cfg(feature = "debug")] #[table(accessor = probe)] pub struct Probe { n: u8 }`)
			s.command = "! " + strings.Replace(publishProject, " -y", "", 1) + " 2>&1 | grep 'Removed.* table'"
		},
		says:   []string{"list it under `default`"},
		follow: func(s *site) { s.edit("spacetimedb/Cargo.toml", "debug = []", "debug = []\ndefault = ['debug']") },
		then:   sqlGives("SELECT * FROM probe", "[]"),
	},
	migrated("table made an event table", "changing-the-event-flag-of-table-table-requires", "under a new name",
		edits{"= chat", "= chat, event"}, edits{}.and("#[table(accessor = shout, event)] pub struct Shout { n: u32 }")),
	migrated("renamed scheduled reducer", goneSchedule, `#[reducer(name = "tick")]`,
		tickAsStep, append(tickAsStep, "#[reducer] pub fn step", `#[reducer(name = "tick")] pub fn step`)).
		checking(timerFires),
	migrated("schedule taken off its table", goneSchedule, "drop it whole", edits{", scheduled(tick)", ""},
		edits{"#[table(accessor = timer, scheduled(tick))]", "#[derive(SpacetimeType)]",
			"ctx.db.timer().insert", "drop",
			"#[primary_key] #[auto_inc] scheduled_id", "scheduled_id"}),
	migrated("schedule on an old table", "adding-schedules-is-not-yet-implemented", "on a new table",
		edits{}.and("#[table(accessor = job, scheduled(work))]"+jobColumns+workReducer),
		edits{}.and("#[table(accessor = job)] #[table(accessor = due, scheduled(work))]"+jobColumns+workReducer)).
		from(edits{}.and("#[table(accessor = job)]" + jobColumns)),
	{
		name: "view of another type", slug: "migration-plan-contains-a-client-breaking-change-w", needs: rustProject,
		provoke: func(s *site) { s.changeViewOverHTTP("") },
		says:    []string{"`--break-clients`"},
		follow:  func(s *site) { s.command = publishBreaking },
		then:    expectPlayers,
	},
	{
		name: "token of another plan", slug: "token-provided-is-invalid-or-does-not-match-expect", needs: rustProject,
		provoke: func(s *site) { s.changeViewOverHTTP("?policy=BreakClients&token=0x" + strings.Repeat("12", 32)) },
		says:    []string{"Run `spacetime publish` again and confirm"},
		follow:  func(s *site) { s.command = "yes | " + strings.Replace(publishProject, " -y", "", 1) },
		then:    expectPlayers,
	},
}

func (s *site) changeViewOverHTTP(query string) {
	view := func(row string) edits {
		return edits{}.and("#[spacetimedb::view(accessor = best, public)]" +
			"fn best(_: &spacetimedb::ViewContext) -> Vec<" + row + "> { vec![] }")
	}
	s.startGame(view("Chat"))
	s.writeModule(view("Player").game(s))
	s.sh("spacetime build --module-path spacetimedb")
	s.command = fmt.Sprintf("curl -s --fail-with-body -X PUT -H 'Authorization: Bearer %s' 'http://%s%s%s' "+
		"--data-binary @%s", s.owner.token, s.addr, databasePath, query, builtModule)
}

// madeUnique marks a column of the chat, in which the second and third rows agree.
func madeUnique(name, slug, column string) fix {
	unique := edits{", seq", ", #[unique] seq", "seq: id as u32 / 2", "seq: id as u32 + 9"}
	if column == "room" {
		unique = edits{"#[index(btree)] room", "#[unique] room", "room: id as u32 / 2", "room: id as u32 + 9"}
	}
	return migrated(name, slug, "publish again", unique, unique).after(func(s *site) {
		s.typed(`spacetime sql <database> "UPDATE <table> SET <column> = <value> WHERE id = <id>"`,
			"<database>", "trial", "<table>", "chat", "<column>", column, "<value>", "5", "<id>", "3")
	})
}
