//! Which tile entities stand at each place of a map, and what they add up to.
//!
//! `TileStorage` is no guide: nothing keeps it current, and the renderer never reads it. Like the
//! renderer, this goes by each tile's `TilePos` and `TilemapId`.

use std::collections::BTreeMap;

use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use smallvec::SmallVec;

use super::layers::Blueprint;
use super::rules::Verdict;
use super::{NavBlocked, NavCost, NavWalls};
use crate::grid::{Dir, Dirs, Node, TileCost};

#[derive(QueryData)]
pub(super) struct Tile {
    pub entity: Entity,
    pub pos: &'static TilePos,
    pub tilemap: &'static TilemapId,
    texture: Option<&'static TileTextureIndex>,
    blocked: Has<NavBlocked>,
    cost: Option<&'static NavCost>,
    walls: Option<&'static NavWalls>,
}

#[derive(Debug)]
pub(super) struct Mirror {
    pub blueprint: Blueprint,
    /// By node. Empty until the tiles have been gathered.
    tiles: Vec<SmallVec<[Entity; 1]>>,
    /// By node: the walls that the tiles there name.
    walls: Vec<Dirs>,
    count: usize,
    /// Nodes whose tiles have changed since they were read.
    pub dirty: Vec<Node>,
    pub problems: BTreeMap<Node, String>,
}

impl Mirror {
    pub fn new(blueprint: Blueprint) -> Self {
        Self {
            blueprint,
            tiles: Vec::new(),
            walls: Vec::new(),
            count: 0,
            dirty: Vec::new(),
            problems: BTreeMap::new(),
        }
    }

    /// True the first time, when the caller must add every tile of the map.
    pub fn start_gathering(&mut self) -> bool {
        let fresh = self.tiles.is_empty();
        if fresh {
            self.tiles = vec![SmallVec::new(); self.blueprint.shape.len()];
            self.walls = vec![Dirs::NONE; self.blueprint.shape.len()];
        }
        fresh
    }

    /// Whether there is anywhere to stand yet.
    pub fn has_ground(&self) -> bool {
        self.count > 0 || self.blueprint.rules.open_where_empty
    }

    pub fn add(&mut self, node: Node, tile: Entity) {
        self.tiles[node as usize].push(tile);
        self.count += 1;
        self.dirty.push(node);
    }

    /// Does nothing if the tile was added to an earlier mirror of the map.
    pub fn remove(&mut self, node: Node, tile: Entity) {
        if let Some(tiles) = self.tiles.get_mut(node as usize)
            && let Some(index) = tiles.iter().position(|&other| other == tile)
        {
            tiles.swap_remove(index);
            self.count -= 1;
            self.dirty.push(node);
        }
    }

    /// The walls that the tiles at `node` named when they were last read.
    pub fn named_walls(&self, node: Node) -> Dirs {
        self.walls[node as usize]
    }

    pub fn has_wall(&self, node: Node, side: Dir) -> bool {
        let shape = &self.blueprint.shape;
        let facing = self.named_walls(shape.step(node, side));
        self.named_walls(node).contains(side) || facing.contains(shape.layout().opposite(side))
    }

    /// Reads the tiles at `node`: notes their walls and problems, and returns their cost.
    pub fn read(&mut self, node: Node, tiles: &Query<Tile>) -> TileCost {
        let blueprint = &self.blueprint;
        let (mut verdict, mut walls, mut problem) = (Verdict::Absent, NavWalls::NONE, None);
        let mut satisfied = SmallVec::<[usize; 4]>::new();
        for tile in tiles.iter_many(&self.tiles[node as usize]) {
            let mut layers = blueprint.layers.iter();
            let Some((_, rules)) = layers.find(|layer| layer.0 == tile.tilemap.0) else {
                continue;
            };
            let own = match tile.cost.map(|cost| TileCost::new(cost.0)) {
                _ if tile.blocked => Verdict::Solid,
                Some(Ok(cost)) => Verdict::Priced(cost),
                Some(Err(error)) => {
                    problem = Some(format!("is blocked because {error}"));
                    Verdict::Solid
                }
                None => rules.verdict(tile.texture.map_or(0, |texture| texture.0)),
            };
            if own != Verdict::Absent {
                satisfied.extend_from_slice(&rules.satisfies);
            }
            verdict = verdict.max(own);
            walls |= tile.walls.copied().unwrap_or_default();
        }
        if !(0..blueprint.rules.required_count()).all(|layer| satisfied.contains(&layer)) {
            verdict = verdict.max(Verdict::Blocked);
        }

        let dirs = walls.to_dirs(blueprint.map_type);
        if NavWalls::from_dirs(blueprint.map_type, dirs) != walls {
            problem = Some("has a wall on a side that this map's tiles do not have".into());
        }
        self.walls[node as usize] = dirs;
        let cost = match verdict {
            Verdict::Cost(cost) | Verdict::Bridge(cost) | Verdict::Priced(cost) => cost,
            Verdict::Ground => TileCost::ONE,
            Verdict::Absent if blueprint.rules.open_where_empty => TileCost::ONE,
            Verdict::Absent | Verdict::Blocked | Verdict::Solid => TileCost::BLOCKED,
        };
        self.report(node, problem);
        cost
    }

    fn report(&mut self, node: Node, problem: Option<String>) {
        let Some(problem) = problem else {
            self.problems.remove(&node);
            return;
        };
        let message = format!("tile {} {problem}", self.blueprint.shape.pos(node));
        // One fault in a game's spawning code can spoil every tile.
        if self.problems.is_empty() {
            warn!("{message} (NavGraph::problems lists any others)");
        }
        self.problems.insert(node, message);
    }
}
