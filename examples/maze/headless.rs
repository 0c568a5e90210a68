//! The same plugin with no window: prints each route and arrival.

use std::io::Write;
use std::time::Duration;

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use super::levels::Level;
use super::npcs::{Npc, spawn_npcs};

/// As `println!`, but quiet once a reader such as `head` has gone.
macro_rules! say {
    ($($text:tt)*) => { _ = writeln!(std::io::stdout(), $($text)*) };
}

pub fn run(level: &Level) {
    say!("{} (tiles count from the bottom left)", level.name);
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, NavPlugin::default()))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(
            100,
        )))
        .add_systems(PostUpdate, spawn_npcs)
        .add_observer(print_route)
        .add_observer(print_failure)
        .add_observer(print_arrival);
    app.world_mut().spawn(level.maze.clone());

    let mut statuses = app.world_mut().query::<&NavStatus>();
    let done = |status: &NavStatus| matches!(status, NavStatus::Arrived | NavStatus::Failed(_));
    app.update();
    while !statuses.iter(app.world()).all(done) {
        app.update();
    }
    say!("");
}

fn print_route(found: On<PathFound>, npcs: Query<(&Npc, &NavPath)>) -> Result {
    let (npc, path) = npcs.get(found.entity)?;
    let mut tiles: Vec<String> = path.tiles().iter().map(name).collect();
    let steps = tiles.len() - 1;
    if tiles.len() > 12 {
        tiles.splice(8..tiles.len() - 3, ["...".to_owned()]);
    }
    let (cost, route) = (found.cost, tiles.join(" "));
    say!(
        "  NPC {} route: {steps} steps, cost {cost:.1}: {route}",
        npc.0
    );
    Ok(())
}

fn print_failure(failed: On<PathFailed>, npcs: Query<&Npc>) -> Result {
    say!(
        "  NPC {} failed: {}",
        npcs.get(failed.entity)?.0,
        failed.reason
    );
    Ok(())
}

fn print_arrival(arrived: On<Arrived>, npcs: Query<&Npc>, time: Res<Time>) -> Result {
    let (npc, tile) = (npcs.get(arrived.entity)?.0, name(&arrived.tile));
    say!(
        "  NPC {npc} arrived at {tile} after {:.1} s",
        time.elapsed_secs()
    );
    Ok(())
}

fn name(tile: &TilePos) -> String {
    format!("({},{})", tile.x, tile.y)
}
