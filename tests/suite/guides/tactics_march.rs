/// Call it once a turn. It returns how many turns are left, this one included.
fn march(
    pathfinder: &mut Pathfinder,
    mut unit: EntityCommands,
    (map, at, city): (Entity, TilePos, TilePos),
    terms: &Terms,
) -> Result<usize> {
    let turns = pathfinder.march(map, at, city, 3.0, terms)?;
    if let Some(this_turn) = turns.first() {
        unit.insert(Destination::along(this_turn));
    }
    Ok(turns.len())
}
