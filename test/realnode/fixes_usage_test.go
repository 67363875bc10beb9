//go:build unix

package realnode

import (
	"fmt"
	"slices"
)

// usageFixes are for mistakes in SQL, calls and logins.
var usageFixes = slices.Concat(queryFixes, writeFixes, subscriptionFixes, callFixes, flagFixes, requestFixes)

// mixedColumns adds to the trial's module a column of each kind that SQL treats specially, and reducers that take them.
const mixedColumns = `
use spacetimedb::{view, Identity, ScheduleAt, SpacetimeType, Timestamp, ViewContext};

#[derive(SpacetimeType)]
pub struct Point { x: i32, y: i32 }

#[derive(SpacetimeType)]
pub enum Class { Mage, Warrior }

#[table(accessor = player, public)]
pub struct Player {
    #[primary_key] id: u32, online: bool, seen: Timestamp, pos: Point, class: Class, guild: Option<String>,
}

#[table(accessor = secret)]
pub struct Secret { id: u32 }

#[table(accessor = hit, public, event)]
pub struct Hit { #[index(btree)] note_id: u32 }

#[table(accessor = timer, scheduled(tick))]
pub struct Timer { #[primary_key] #[auto_inc] scheduled_id: u64, scheduled_at: ScheduleAt }

#[view(accessor = first_note, public)]
fn first_note(ctx: &ViewContext) -> Option<Note> { ctx.db.note().id().find(1) }

#[reducer]
pub fn tick(_ctx: &ReducerContext, _timer: Timer) {}

#[reducer]
pub fn join(ctx: &ReducerContext, id: u32, pos: Point, class: Class, guild: Option<String>) -> Result<(), String> {
    if id == 0 { return Err("Players count from 1".into()); }
    ctx.db.player().insert(Player { id, online: true, seen: ctx.timestamp, pos, class, guild });
    Ok(())
}

#[reducer]
pub fn report(_ctx: &ReducerContext, _who: Identity, _at: Timestamp, _tags: Vec<String>, _raw: Vec<u8>, _why: String) {}
`

const joinGame = `spacetime call trial join 1 '{"x": 1, "y": 2}' '{"mage": {}}' '{"some": "red"}'`

// inGame gives the fix the tables and reducers of mixedColumns.
func (f fix) inGame() fix {
	f.needs = rustProject
	return f.given(func(s *site) { s.publishModule(mixedColumns) })
}

func shell(script string) func(*site) { return func(s *site) { s.sh(script) } }

// giving checks that the command which works prints what the mistaken one was after.
func (f fix) giving(pattern string) fix {
	f.then = func(s *site) { s.sh(fmt.Sprintf("%s | grep -E %q", s.command, pattern)) }
	return f
}

// requeried is a fix that consists in sending another statement.
func requeried(name, slug, says, wrong, right string) fix {
	return retyped(name, slug, says, sql(wrong), sql(right))
}

// republished is a fix that consists in changing the module, after which the check passes.
func republished(name, slug, says, command, before, after, check string) fix {
	return fix{
		name: name, slug: slug, needs: rustProject, says: []string{says},
		provoke: func(s *site) { s.publishModule(before); s.command = command },
		follow:  func(s *site) { s.publishModule(after); s.command = check },
	}
}
