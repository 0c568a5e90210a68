//! The NPCs, the same with a window and without.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

const NPCS: usize = 6;

#[derive(Component)]
pub struct Npc(pub usize);

/// The tiles of a map that were open when it was spawned.
#[derive(Component)]
pub struct OpenTiles(Vec<TilePos>);

impl OpenTiles {
    pub fn pick(&self, rng: &mut impl Rng) -> Option<TilePos> {
        self.0.choose(rng).copied()
    }
}

/// Fills a new map: one NPC on its start, the others anywhere, and all bound for its goal.
pub fn spawn_npcs(
    maps: Query<(Entity, &MazeTilemap), Without<OpenTiles>>,
    pathfinder: Pathfinder,
    mut commands: Commands,
) {
    for (map, maze) in &maps {
        let grid = &maze.maze().grid;
        let open = grid.positions().filter(|&pos| grid.is_open(pos));
        let open = OpenTiles(open.map(|pos| maze.tile(pos)).collect());
        let mut rng = Pcg64::seed_from_u64(3);
        let mut goals: Vec<TilePos> = maze.goals().collect();
        if goals.is_empty() {
            goals.extend(open.pick(&mut rng));
        }
        let speed = (grid.width().max(grid.height()) as f32 / 8.0).max(4.0);
        let anywhere = std::iter::from_fn(|| open.pick(&mut rng));
        let starts = maze.start().into_iter().chain(anywhere).take(NPCS);
        let positions = starts.filter_map(|tile| pathfinder.position_of(map, tile));
        for (nth, position) in positions.enumerate() {
            commands.spawn((
                Npc(nth),
                ChildOf(map),
                Transform::from_translation(position.extend(1.0)),
                NavAgent(map),
                FollowPath::tiles_per_second(speed),
                Destination::nearest(goals.iter().copied()),
            ));
        }
        commands.entity(map).insert(open);
    }
}
