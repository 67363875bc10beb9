//go:build unix

package realnode

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// publishedGame is the schema that the trials change, once ann, bob and cy have joined.
const publishedGame = `use spacetimedb::{ScheduleAt, SpacetimeType};
#[derive(SpacetimeType)] pub enum Class { Warrior, Mage, Rogue }
#[derive(SpacetimeType)] pub struct Pos { x: f32, y: f32 }
#[table(accessor = player, public)]
pub struct Player { #[primary_key] #[auto_inc] id: u64, name: String, gold: u32, class: Class, pos: Pos }
#[table(accessor = chat)] pub struct Chat { id: u64, seq: u32, #[index(btree)] room: u32 }
#[table(accessor = timer, scheduled(tick))]
pub struct Timer { #[primary_key] #[auto_inc] scheduled_id: u64, scheduled_at: ScheduleAt }

#[reducer] pub fn join(ctx: &ReducerContext, name: String) {
	let pos = Pos { x: 0.0, y: 0.0 };
	let id = ctx.db.player().insert(Player { id: 0, name: name.clone(), gold: 7, class: Class::Mage, pos }).id;
	` + chatInserted + `
}
#[reducer] pub fn wind(ctx: &ReducerContext) {
	ctx.db.timer().insert(Timer { scheduled_id: 0, scheduled_at: ctx.timestamp.into() });
}
#[reducer] pub fn tick(_: &ReducerContext, _timer: Timer) { spacetimedb::log::info!("the timer fired") }
// more
`

const (
	publishBreaking = "spacetime publish --break-clients --module-path spacetimedb trial"
	builtModule     = `"$CARGO_TARGET_DIR"/wasm32-unknown-unknown/release/trial.wasm`
	mageAtOrigin    = "[1,[]],[0.0,0.0]"
)

// edits change publishedGame, in pairs of old and new text.
type edits []string

func (e edits) and(code string) edits { return slices.Concat(e, edits{"// more", code + "\n// more"}) }

func (e edits) game(s *site) string {
	code := publishedGame
	for pair := range slices.Chunk(e, 2) {
		if !strings.Contains(code, pair[0]) {
			s.Fatalf("the game does not hold %q", pair[0])
		}
		code = strings.Replace(code, pair[0], pair[1], 1)
	}
	return code
}

func lastColumn(declaration, value string) edits {
	return edits{"pos: Pos }", "pos: Pos, " + declaration + " }", ", pos }", ", pos, " + value + " }"}
}

func fillPlayers(value string) string {
	return `#[reducer] pub fn fill(ctx: &ReducerContext) {
		for p in ctx.db.player().iter() { ctx.db.player().id().update(Player { ` + value + `, ..p }); }
	}`
}

func filled(column string) func(*site) {
	return func(s *site) {
		s.sh("spacetime call trial fill")
		sqlGives("SELECT "+column+" FROM player", "[[7],[7],[7]]")(s)
	}
}

// migrated is a fix that consists in making a refused change of the game in another way.
func migrated(name, slug, says string, wrong, right edits) fix {
	return fix{
		name: name, slug: slug, needs: rustProject, says: []string{says},
		provoke: func(s *site) {
			if s.command == publishProject {
				s.startGame(nil)
			}
			s.writeModule(wrong.game(s))
		},
		follow: func(s *site) { s.writeModule(right.game(s)) },
		then:   expectPlayers,
	}
}

// from starts with another game than publishedGame.
func (f fix) from(start edits) fix { return f.given(func(s *site) { s.startGame(start) }) }

// after does something before the module is rewritten.
func (f fix) after(first func(*site)) fix {
	f.follow = inTurn(first, f.follow)
	return f
}

// checking goes on with the step before another player joins.
func (f fix) checking(more func(*site)) fix {
	f.then = inTurn(more, f.then)
	return f
}

// only has another check in place of the usual one.
func (f fix) only(check func(*site)) fix {
	f.then = check
	return f
}

func (f fix) finally(check func(*site)) fix {
	f.then = inTurn(f.then, check)
	return f
}

// moving goes on to move the players to a table of heroes with these types and columns, and to drop the old table.
func (f fix) moving(types, columns, values, selected, want string) fix {
	f.says = append(f.says, "insert and delete a row with id 0 until it gets the highest old id")
	heroes := fmt.Sprintf(`%s
		#[table(accessor = hero)] pub struct Hero { #[primary_key] #[auto_inc] id: u64, name: String, %s }
		fn hero(id: u64, p: Player) -> Hero { Hero { id, name: p.name, %s } }
		fn fresh(name: String) -> Hero {
			hero(0, Player { id: 0, name, gold: 7, class: Class::Mage, pos: Pos { x: 0.0, y: 0.0 } })
		}
		#[reducer] pub fn enlist(ctx: &ReducerContext, name: String) { ctx.db.hero().insert(fresh(name)); }`,
		types, columns, values)
	f.then = func(s *site) {
		s.changeGame(edits{}.and(heroes + `#[reducer] pub fn relocate(ctx: &ReducerContext) {
			let highest = ctx.db.player().iter().map(|p| p.id).max().unwrap_or(0);
			loop {
				let id = ctx.db.hero().insert(fresh(String::new())).id;
				ctx.db.hero().id().delete(id);
				if id >= highest { break }
			}
			for p in ctx.db.player().iter() { ctx.db.player().id().delete(p.id); ctx.db.hero().insert(hero(p.id, p)); }
		}`))
		s.sh("spacetime call trial relocate")
		s.changeGame(edits{"#[table(accessor = player, public)]", "", "#[primary_key] #[auto_inc] id", "id",
			"#[reducer] pub fn join", "#[cfg(any())] fn join"}.and(heroes))
		s.expectJoined("enlist", "hero", selected, want)
	}
	return f
}

func (s *site) startGame(start edits) {
	s.publishModule(start.game(s))
	s.sh("for name in ann bob cy; do spacetime call trial join $name; done")
	s.command = publishBreaking
}

func (s *site) changeGame(change edits) {
	s.writeModule(change.game(s))
	s.sh(publishBreaking)
}

func expectPlayers(s *site) { s.expectJoined("join", "player", "gold, class, pos", "7,"+mageAtOrigin) }

// expectJoined adds a fourth row, which has to get a new id, and compares the first three with what was written.
func (s *site) expectJoined(reducer, table, columns, values string) {
	s.sh("spacetime call trial " + reducer + " dee")
	for i, name := range []string{"ann", "bob", "cy"} {
		sqlGives(fmt.Sprintf("SELECT name, %s FROM %s WHERE id = %d", columns, table, i+1),
			fmt.Sprintf("[[%q,%s]]", name, values))(s)
	}
	sqlGives("SELECT name FROM "+table+" WHERE id > 3", `[["dee"]]`)(s)
}

func sqlGives(query, want string) func(*site) {
	return func(s *site) {
		var results []struct{ Rows json.RawMessage }
		s.demand(http.MethodPost, databasePath+"/sql?confirmed=true", query, &results)
		if got := string(results[0].Rows); got != want {
			s.Fatalf("%s gives %s, want %s", query, got, want)
		}
	}
}

func timerFires(s *site) {
	s.sh("spacetime call trial wind")
	for start := time.Now(); !strings.Contains(s.sh("spacetime logs trial"), "the timer fired"); {
		if time.Since(start) > patience {
			s.Fatal("the timer does not fire")
		}
	}
}
