//! Which tile entities stand at each place of a map, and what they add up to.
//!
//! `TileStorage` is no guide: nothing keeps it current, and the renderer never reads it. Like the
//! renderer, this goes by each tile's `TilePos` and `TilemapId`.

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use smallvec::{SmallVec, smallvec};

use super::editor::Origin;
use super::layers::{Blueprint, LayerSource};
use super::terrain::Terrain;
use super::{NavBlocked, NavCost, NavExits, NavWalls, Sides};
use crate::grid::{Dirs, Node, TileCost, TileData, Toll};
use crate::world::Tile;

#[derive(QueryData)]
pub(super) struct TileEntity {
    pub entity: Entity,
    pub pos: &'static TilePos,
    pub tilemap: &'static TilemapId,
    texture: Option<&'static TileTextureIndex>,
    blocked: Has<NavBlocked>,
    cost: Option<&'static NavCost>,
    walls: Option<&'static NavWalls>,
    exits: Option<&'static NavExits>,
}

/// By map. A map that is at fault has none.
#[derive(Resource, Debug, Default)]
pub(crate) struct TileCaches(pub(super) EntityHashMap<TileCache>);

impl TileCaches {
    /// Each map that comes from an editor, with where the editor has its first tile.
    pub fn editor_origins(&self) -> impl Iterator<Item = (Entity, &Origin)> {
        self.0.iter().filter_map(|(&map, cache)| {
            let info = cache
                .blueprint
                .layers
                .iter()
                .find_map(|layer| layer.editor.as_ref())?;
            Some((map, &info.origin))
        })
    }

    /// The tilemaps whose tiles count for a map.
    pub fn layers(&self, map: Entity) -> impl Iterator<Item = Entity> {
        self.0
            .get(&map)
            .into_iter()
            .flat_map(|cache| &cache.blueprint.layers)
            .map(|layer| layer.entity)
    }
}

#[derive(Debug)]
pub(super) struct TileCache {
    pub blueprint: Blueprint,
    /// By node. Empty until the tiles have been gathered.
    tiles: Vec<SmallVec<[Entity; 1]>>,
    count: usize,
    /// Nodes whose tiles have changed since they were read.
    pub dirty: Vec<Node>,
}

impl TileCache {
    pub fn new(blueprint: Blueprint) -> Self {
        Self {
            blueprint,
            tiles: Vec::new(),
            count: 0,
            dirty: Vec::new(),
        }
    }

    /// Whether it has yet to be given the map's tiles.
    pub fn is_new(&self) -> bool {
        self.tiles.is_empty()
    }

    /// Makes room for the tiles. The caller must then add every tile of the map.
    pub fn start_gathering(&mut self) {
        self.tiles = vec![SmallVec::new(); self.blueprint.shape.len()];
    }

    /// Whether there is anywhere to stand yet.
    pub fn has_ground(&self) -> bool {
        let is_ground =
            |layer: &LayerSource| layer.editor.as_ref().is_some_and(|info| info.is_ground);
        self.count > 0
            || self.blueprint.rules.open_where_empty
            || self.blueprint.layers.iter().any(is_ground)
    }

    pub fn add(&mut self, node: Node, tile: Entity) {
        self.tiles[node as usize].push(tile);
        self.count += 1;
        self.dirty.push(node);
    }

    /// Does nothing if the tile was added to an earlier cache of the map.
    pub fn remove(&mut self, node: Node, tile: Entity) {
        if let Some(tiles) = self.tiles.get_mut(node as usize)
            && let Some(index) = tiles.iter().position(|&other| other == tile)
        {
            tiles.swap_remove(index);
            self.count -= 1;
            self.dirty.push(node);
        }
    }

    /// What the tile entities at `node` add up to, and what is wrong with them.
    pub fn read(&self, node: Node, entities: &Query<TileEntity>) -> (Tile, Option<String>) {
        let (blueprint, map_type) = (&self.blueprint, self.blueprint.map_type);
        let mut terrains: SmallVec<[_; 4]> =
            smallvec![Terrain::Absent; blueprint.rules.profiles.len()];
        let (mut sides, mut named, mut problem) = (
            TileData::from((TileCost::BLOCKED, Dirs::NONE)),
            Sides::NONE,
            None,
        );
        let mut satisfied = SmallVec::<[usize; 4]>::new();
        for tile in entities.iter_many(&self.tiles[node as usize]) {
            let Some(layer) = blueprint
                .layers
                .iter()
                .find(|layer| layer.entity == tile.tilemap.0)
            else {
                continue;
            };
            let stated = match tile.cost.map(|cost| TileCost::new(cost.0)) {
                _ if tile.blocked => Some(Terrain::Solid),
                Some(Ok(cost)) => Some(Terrain::Priced(cost)),
                Some(Err(error)) => {
                    problem = Some(format!("is blocked because {error}"));
                    Some(Terrain::Solid)
                }
                None => None,
            };
            let texture = tile.texture.map_or(0, |texture| texture.0);
            for (profile, terrain) in terrains.iter_mut().enumerate() {
                let own = stated.unwrap_or_else(|| layer.terrain(profile, *tile.pos, texture));
                // No profile can ignore a tile, so the first speaks for all.
                if profile == 0 && own != Terrain::Absent {
                    satisfied.extend_from_slice(&layer.rules.satisfies);
                }
                *terrain = own.max(*terrain);
            }
            if let Some(&NavWalls(walls)) = tile.walls {
                named |= walls;
                sides.walls = sides.walls | walls.to_dirs(map_type);
            }
            for &(tolled, extra) in tile.exits.iter().flat_map(|exits| &exits.tolls) {
                let extra = extra.map(TileCost::new).transpose();
                if let Err(error) = extra {
                    problem = Some(format!("has a side barred because {error}"));
                }
                named |= tolled;
                for side in tolled.to_dirs(map_type) {
                    sides.charge(side, extra.ok().flatten().map_or(Toll::Barred, Toll::Extra));
                }
            }
        }
        if named != Sides::NONE && Sides::from_dirs(map_type, named.to_dirs(map_type)) != named {
            problem = Some("names a side that this map's tiles do not have".into());
        }

        let has_required =
            (0..blueprint.rules.required_count()).all(|layer| satisfied.contains(&layer));
        let least = if has_required {
            Terrain::Absent
        } else {
            Terrain::Blocked
        };
        let costs = terrains
            .into_iter()
            .map(|terrain| match terrain.max(least) {
                Terrain::Cost(cost) | Terrain::Bridge(cost) | Terrain::Priced(cost) => cost,
                Terrain::Ground => TileCost::ONE,
                Terrain::Absent if blueprint.is_ground(node) => TileCost::ONE,
                Terrain::Absent | Terrain::Blocked | Terrain::Solid => TileCost::BLOCKED,
            });
        let problem =
            problem.map(|problem| format!("tile {} {problem}", blueprint.shape.pos(node)));
        (
            Tile {
                costs: costs.collect(),
                walls: sides.walls,
                tolls: sides.tolls,
            },
            problem,
        )
    }
}
