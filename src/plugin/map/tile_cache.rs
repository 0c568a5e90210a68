//! Which tile entities stand at each place of a map, and what they add up to.
//!
//! `TileStorage` is no guide: nothing keeps it current, and the renderer never reads it. Like the
//! renderer, this goes by each tile's `TilePos` and `TilemapId`.

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use smallvec::{SmallVec, smallvec};

use super::blueprint::{Blueprint, LayerSource};
use super::editor::{Cover, EditorObject, Origin};
use super::stamps::Stamps;
use super::terrain::{Stack, Terrain};
use super::{NavBlocked, NavCost, NavExits, NavWalls, Sides};
use crate::grid::{CostError, Dirs, Node, TileCost, TileData, Toll};
use crate::world::Tile;

#[derive(QueryData)]
pub(super) struct TileEntity {
    pub entity: Entity,
    pub pos: &'static TilePos,
    pub tilemap: &'static TilemapId,
    texture: Option<&'static TileTextureIndex>,
    flip: Option<&'static TileFlip>,
    blocked: Has<NavBlocked>,
    cost: Option<&'static NavCost>,
    walls: Option<&'static NavWalls>,
    exits: Option<&'static NavExits>,
}

impl TileEntityItem<'_, '_> {
    fn texture(&self) -> u32 {
        self.texture.map_or(0, |texture| texture.0)
    }

    /// What its components make of it, whatever the rules say.
    fn overridden(&self) -> Result<Option<Terrain>, CostError> {
        if self.blocked {
            return Ok(Some(Terrain::Solid));
        }
        let cost = self.cost.map(|cost| TileCost::new(cost.0));
        Ok(cost.transpose()?.map(Terrain::Priced))
    }
}

/// By map. A map that is at fault has none.
#[derive(Resource, Debug, Default)]
pub(crate) struct TileCaches(pub(super) EntityHashMap<TileCache>);

impl TileCaches {
    /// Whether a map has been surveyed, and is not at fault.
    #[cfg(any(feature = "tiled", feature = "ldtk"))]
    pub fn has(&self, map: Entity) -> bool {
        self.0.contains_key(&map)
    }

    /// Each map that comes from an editor, with where the editor has its first tile.
    pub fn editor_origins(&self) -> impl Iterator<Item = (Entity, &Origin)> {
        (self.0.iter())
            .filter_map(|(&map, cache)| Some((map, &cache.blueprint.base.as_ref()?.origin)))
    }

    /// The tilemaps whose tiles count for a map.
    pub fn layers(&self, map: Entity) -> impl Iterator<Item = Entity> {
        self.0
            .get(&map)
            .into_iter()
            .flat_map(|cache| &cache.blueprint.layers)
            .filter(|layer| layer.is_tilemap)
            .map(|layer| layer.entity)
    }
}

#[derive(Debug)]
pub(super) struct TileCache {
    pub blueprint: Blueprint,
    /// By node. Empty until the tiles have been gathered.
    tiles: Vec<SmallVec<[Entity; 1]>>,
    count: usize,
    pub stamps: Stamps,
    /// Nodes whose tiles have changed since they were read.
    pub dirty: Vec<Node>,
}

impl TileCache {
    pub fn new(blueprint: Blueprint) -> Self {
        Self {
            blueprint,
            tiles: Vec::new(),
            count: 0,
            stamps: Stamps::default(),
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
            || self.blueprint.is_open_where_empty
            || self.blueprint.layers.iter().any(is_ground)
    }

    /// Files a tile of one of its layers, and returns where. `None` if that is outside the layer.
    pub fn add(&mut self, tile: &TileEntityItem) -> Option<Node> {
        let layer = self.blueprint.layer(tile.tilemap.0)?;
        let pos = layer.place(*tile.pos)?;
        let node = self.blueprint.shape.node(pos)?;
        self.tiles[node as usize].push(tile.entity);
        self.count += 1;
        self.dirty.push(node);
        let piece = layer.piece(*tile.pos, tile.texture());
        if piece.mark().is_some_and(|mark| mark.has_collider) && tile.overridden() == Ok(None) {
            let placed = (
                tile.entity,
                pos,
                &piece,
                tile.flip.copied().unwrap_or_default(),
            );
            (self.stamps).add_tile(&self.blueprint, layer, placed, &mut self.dirty);
        }
        Some(node)
    }

    pub fn add_object(&mut self, entity: Entity, object: &EditorObject, placement: Isometry2d) {
        (self.stamps).add_object(
            &self.blueprint,
            (entity, object, placement),
            &mut self.dirty,
        );
    }

    /// Lifts what an object, or a tile's collision shapes, have put on the map.
    pub fn unstamp(&mut self, entity: Entity) {
        self.stamps.remove(entity, &mut self.dirty);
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

    /// What the tiles and the objects at `node` add up to.
    pub fn read(&self, node: Node, entities: &Query<TileEntity>) -> Reading {
        let blueprint = &self.blueprint;
        let mut stacks: SmallVec<[_; 4]> =
            smallvec![Stack::default(); blueprint.rules.profiles.len()];
        let mut sides = TileData::from((TileCost::BLOCKED, Dirs::NONE));
        let (mut satisfied, mut problem) = (SmallVec::<[usize; 4]>::new(), None);
        for tile in entities.iter_many(&self.tiles[node as usize]) {
            let Some(layer) = blueprint.layer(tile.tilemap.0) else {
                continue;
            };
            let piece = layer.piece(*tile.pos, tile.texture());
            // A tile with a bad property fails its map, unless the game has put it there since.
            let overridden = match (
                tile.overridden(),
                piece.mark().and_then(|it| it.problem.as_ref()),
            ) {
                (Err(error), _) => Err(error.to_string()),
                (Ok(None), Some(cause)) => Err(cause.clone()),
                (Ok(terrain), _) => Ok(terrain),
            };
            let overridden = overridden.unwrap_or_else(|cause| {
                problem = Some(format!("is blocked because {cause}"));
                Some(Terrain::Solid)
            });
            for (profile, stack) in stacks.iter_mut().enumerate() {
                let claim =
                    overridden.map_or_else(|| layer.rules.claim(profile, &piece), Into::into);
                // No profile can ignore a tile, so the first speaks for all.
                if profile == 0 && claim.terrain != Terrain::Absent {
                    satisfied.extend(blueprint.satisfied_by(layer, &piece));
                }
                stack.add(claim);
            }
            problem = add_sides(&tile, blueprint.map_type, &mut sides).or(problem);
        }
        if !self.stamps.is_empty() {
            for (stamp, _) in self.stamps.on(node).filter(|it| it.1 == Cover::Centre) {
                satisfied.extend_from_slice(&stamp.satisfies);
                (stacks.iter_mut().zip(&stamp.claims)).for_each(|(stack, &claim)| stack.add(claim));
            }
            for (stamp, cover) in self.stamps.on(node) {
                if let Cover::Sides(walls) = cover
                    && stacks[0].upholds(stamp.claims[0])
                {
                    sides.walls = sides.walls | walls;
                }
            }
        }
        if !(0..blueprint.rules.required_layers.len()).all(|layer| satisfied.contains(&layer)) {
            (stacks.iter_mut()).for_each(|stack| stack.add(Terrain::Blocked.into()));
        }
        let costs = stacks.iter().map(|stack| match stack.terrain() {
            Terrain::Cost(cost) | Terrain::Bridge(cost) | Terrain::Priced(cost) => cost,
            Terrain::Ground => TileCost::ONE,
            Terrain::Absent if blueprint.is_ground(node) => TileCost::ONE,
            Terrain::Absent | Terrain::Marked | Terrain::Blocked | Terrain::Solid => {
                TileCost::BLOCKED
            }
        });
        Reading {
            has_wall: !sides.walls.is_empty() || stacks.iter().any(|it| it.terrain().is_wall()),
            problem: problem.map(|problem| format!("tile {} {problem}", blueprint.shape.pos(node))),
            tile: Tile {
                costs: costs.collect(),
                walls: sides.walls,
                tolls: sides.tolls,
            },
        }
    }
}

/// What is on one place.
pub(super) struct Reading {
    pub tile: Tile,
    /// Whether anything on it blocks. An empty place has nothing that does.
    pub has_wall: bool,
    pub problem: Option<String>,
}

/// Adds a tile's thin walls and tolls, and returns what is wrong with them.
fn add_sides(tile: &TileEntityItem, map_type: TilemapType, sides: &mut TileData) -> Option<String> {
    let (mut named, mut problem) = (Sides::NONE, None);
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
    if named != Sides::NONE && Sides::from_dirs(map_type, named.to_dirs(map_type)) != named {
        problem = Some("names a side that this map's tiles do not have".into());
    }
    problem
}
