//! Which tile entities stand at each place of a map, and what they add up to.
//!
//! `TileStorage` is no guide: nothing keeps it current, and the renderer never reads it. Like the
//! renderer, this goes by each tile's `TilePos` and `TilemapId`.

use std::collections::BTreeMap;

use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use smallvec::SmallVec;

use super::layers::{Blueprint, Source};
use super::link::Links;
use super::obstacle::Obstacles;
use super::rules::Verdict;
use super::{Geometry, NavBlocked, NavCost, NavExits, NavWalls, Sides};
use crate::grid::{Dirs, Node, TileCost, TileData, Toll};

#[derive(QueryData)]
pub(super) struct Tile {
    pub entity: Entity,
    pub pos: &'static TilePos,
    pub tilemap: &'static TilemapId,
    texture: Option<&'static TileTextureIndex>,
    blocked: Has<NavBlocked>,
    cost: Option<&'static NavCost>,
    walls: Option<&'static NavWalls>,
    exits: Option<&'static NavExits>,
}

#[derive(Debug)]
pub(super) struct Mirror {
    pub blueprint: Blueprint,
    pub geometry: Geometry,
    pub obstacles: Obstacles,
    pub links: Links,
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
    pub fn new(blueprint: Blueprint, geometry: Geometry) -> Self {
        Self {
            blueprint,
            geometry,
            obstacles: Obstacles::default(),
            links: Links::default(),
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
        let floors = |layer: &Source| layer.editor.as_ref().is_some_and(|facts| facts.is_floored);
        self.count > 0
            || self.blueprint.rules.open_where_empty
            || self.blueprint.layers.iter().any(floors)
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

    /// The walls that the tiles beside `node` named when they were last read.
    pub fn facing_walls(&self, node: Node) -> Dirs {
        let (shape, layout) = (&self.blueprint.shape, self.blueprint.shape.layout());
        let faces =
            |&side: &_| self.walls[shape.next(node, side) as usize].contains(layout.opposite(side));
        layout.sides().into_iter().filter(faces).collect()
    }

    /// Reads the tiles at `node` for a profile, and notes their walls and problems.
    pub fn read(&mut self, node: Node, profile: usize, tiles: &Query<Tile>) -> TileData {
        let (blueprint, mut site) = (
            &self.blueprint,
            TileData::from((TileCost::BLOCKED, Dirs::NONE)),
        );
        let (mut verdict, mut named, mut problem) = (Verdict::Absent, Sides::NONE, None);
        let mut satisfied = SmallVec::<[usize; 4]>::new();
        for tile in tiles.iter_many(&self.tiles[node as usize]) {
            let mut layers = blueprint.layers.iter();
            let Some(layer) = layers.find(|layer| layer.entity == tile.tilemap.0) else {
                continue;
            };
            let own = match tile.cost.map(|cost| TileCost::new(cost.0)) {
                _ if tile.blocked => Verdict::Solid,
                Some(Ok(cost)) => Verdict::Priced(cost),
                Some(Err(error)) => {
                    problem = Some(format!("is blocked because {error}"));
                    Verdict::Solid
                }
                None => layer.verdict(
                    profile,
                    *tile.pos,
                    tile.texture.map_or(0, |texture| texture.0),
                ),
            };
            if own != Verdict::Absent {
                satisfied.extend_from_slice(&layer.rules.satisfies);
            }
            verdict = verdict.max(own);
            if let Some(&NavWalls(sides)) = tile.walls {
                (named, site.walls) = (
                    named | sides,
                    site.walls | sides.to_dirs(blueprint.map_type),
                );
            }
            for &(sides, extra) in tile.exits.iter().flat_map(|exits| &exits.tolls) {
                let extra = extra.map(TileCost::new).transpose();
                if let Err(error) = extra {
                    problem = Some(format!("has a side barred because {error}"));
                }
                named |= sides;
                for side in sides.to_dirs(blueprint.map_type) {
                    site.charge(side, extra.ok().flatten().map_or(Toll::Barred, Toll::Extra));
                }
            }
        }
        if !(0..blueprint.rules.required_count()).all(|layer| satisfied.contains(&layer)) {
            verdict = verdict.max(Verdict::Blocked);
        }
        if named != Sides::NONE
            && Sides::from_dirs(blueprint.map_type, named.to_dirs(blueprint.map_type)) != named
        {
            problem = Some("names a side that this map's tiles do not have".into());
        }

        self.walls[node as usize] = site.walls;
        site.cost = match verdict {
            Verdict::Cost(cost) | Verdict::Bridge(cost) | Verdict::Priced(cost) => cost,
            Verdict::Ground => TileCost::ONE,
            Verdict::Absent if blueprint.is_floored(node) => TileCost::ONE,
            Verdict::Absent | Verdict::Blocked | Verdict::Solid => TileCost::BLOCKED,
        };
        let (name, rules) = &blueprint.rules.profiles[profile];
        if rules.flying {
            site = (site.cost, Dirs::NONE).into();
        } else if self.obstacles.block(node, name) {
            site.cost = TileCost::BLOCKED;
        }
        self.report(node, problem);
        site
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
