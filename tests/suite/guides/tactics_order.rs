fn order(
    pathfinder: &mut Pathfinder,
    mut unit: EntityCommands,
    (map, at, click): (Entity, TilePos, TilePos),
    (enemies, friends): (Vec<TilePos>, Vec<TilePos>),
) -> Result {
    let graph = pathfinder.graph(map)?;
    let zones: Vec<TilePos> = enemies.iter().flat_map(|&enemy| graph.tiles_beside(enemy)).collect();
    let terms = Terms::default().blocked(enemies).ends_move(zones).no_stopping(friends);

    // The highlight, and a preview for the tile under the mouse.
    let range = pathfinder.range((map, "rider"), at, 7.0, &terms)?;
    for (tile, cost) in range.tiles() {
        info!("{tile:?} is {cost} away");
    }
    if let Some(preview) = range.path(click) {
        info!("{} tiles for {}", preview.tiles().len(), preview.cost());
        unit.insert(Destination::along(&preview));
    }
    Ok(())
}
