// What the trial's module gains for the client: columns of the types that JavaScript lacks.

#[derive(spacetimedb::SpacetimeType)]
pub enum Kind {
    Sword,
    Potion(u32),
}

#[table(accessor = item, public)]
pub struct Item {
    #[primary_key]
    #[auto_inc]
    id: u64,
    owner_id: spacetimedb::Identity,
    kind: Kind,
    made: spacetimedb::Timestamp,
    label: Option<String>,
}

#[reducer]
pub fn add_item(
    ctx: &ReducerContext,
    id: u64,
    owner_id: spacetimedb::Identity,
    kind: Kind,
    made: spacetimedb::Timestamp,
    label: Option<String>,
) -> Result<(), String> {
    if label.as_deref() == Some("") {
        return Err("A label must not be empty".into());
    }
    ctx.db.item().insert(Item { id, owner_id, kind, made, label });
    Ok(())
}
