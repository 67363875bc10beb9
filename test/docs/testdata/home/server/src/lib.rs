#[reducer]
pub fn buy(ctx: &ReducerContext) -> Result<(), String> {
    ctx.db.player().identity().find(ctx.sender()).ok_or("join first")?;
    Ok(())
}
