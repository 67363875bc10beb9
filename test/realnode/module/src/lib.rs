//! The module that the trial publishes: one reducer that commits, one that panics.

use spacetimedb::{reducer, table, ReducerContext, Table};

#[table(accessor = note, public)]
pub struct Note {
    #[primary_key]
    id: u32,
    text: String,
}

#[reducer]
pub fn write_note(ctx: &ReducerContext, id: u32, text: String) {
    ctx.db.note().insert(Note { id, text });
}

/// Panics when there is no such note.
#[reducer]
pub fn erase_note(ctx: &ReducerContext, id: u32) {
    let note = ctx.db.note().id().find(id).unwrap();
    ctx.db.note().delete(note);
}
