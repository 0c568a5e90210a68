//! bevy_ecs_tilemap as a source of tiles.
//!
//! `TileStorage` is not reliable: nothing keeps it up to date, and the renderer never reads it. Like the renderer, this module
//! uses each tile's `TilePos` and `TilemapId`.

use bevy::ecs::entity::EntityGeneration;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::NavTiles;
use crate::plugin::bevy_version::{OnAdd, OnRemove};
use crate::plugin::changed::{Distinct, Watched, scan};
use crate::plugin::map::editor::{EditedValue, EditorLayer};
use crate::plugin::map::layout::anchored_tiling;
use crate::plugin::navigation::pos_of;
use crate::plugin::placements::Placements;
use crate::plugin::{
    NavBlocked, NavCost, NavExits, NavHeight, NavMap, NavOpaque, NavPenalty, NavWalls,
};
use crate::reading::{Placed, TileArray, Tiling};

#[derive(QueryData)]
pub(super) struct Tilemap {
    size: &'static TilemapSize,
    map_type: &'static TilemapType,
    grid_size: &'static TilemapGridSize,
    tile_size: Option<&'static TilemapTileSize>,
    anchor: Option<&'static TilemapAnchor>,
}

impl TilemapItem<'_, '_> {
    fn tiling(&self) -> Tiling {
        let cell = Vec2::from(*self.grid_size);
        let art = self.tile_size.map_or(cell, |&size| size.into());
        let anchor = self.anchor.copied().unwrap_or_default();
        anchored_tiling(*self.map_type, *self.size, cell, art, anchor)
    }
}

#[derive(QueryData)]
pub(super) struct TileEntity {
    texture: Option<&'static TileTextureIndex>,
    flip: Option<&'static TileFlip>,
    blocked: Has<NavBlocked>,
    cost: Option<&'static NavCost>,
    walls: Option<&'static NavWalls>,
    exits: Option<&'static NavExits>,
    opaque: Option<&'static NavOpaque>,
    penalty: Option<&'static NavPenalty>,
    height: Option<&'static NavHeight>,
    edited: Option<&'static EditedValue>,
}

impl TileEntityItem<'_, '_> {
    #[inline]
    fn read(&self) -> Placed {
        Placed {
            index: self.texture.map_or(0, |texture| texture.0),
            blocked: self.blocked,
            cost: self.cost.map(|cost| cost.0),
            walls: self.walls.map_or(0, |walls| walls.0.bits()),
            opaque: self.opaque.map(|opaque| opaque.0),
            penalty: self.penalty.map(|penalty| penalty.0),
            height: self.height.map(|height| height.0),
            exits: self.exits.map(NavExits::to_exits).unwrap_or_default(),
            flip: self.flip.copied().unwrap_or_default().into(),
            edited: self.edited.map(|value| value.0),
        }
    }
}

/// Which tile entities are on which places. Tilemaps are keyed by the indices of their entities.
#[derive(Resource, Default)]
pub(in crate::plugin::map) struct TileIndex {
    /// Where each tile was last seen, by its entity's index.
    places: Vec<Option<TilePlace>>,
    tilemaps: FxHashMap<u32, Occupants>,
    /// The tiles that have no place: their tilemap is under no map, or not there yet, or too small.
    parked: FxHashMap<u32, FxHashSet<Entity>>,
    /// Tiles to look at again. Observers note removals here, since `RemovedComponents` would forget
    /// them between the runs of a fixed schedule.
    changed: Vec<Entity>,
    /// The tiles whose components have been written to. It is empty between frames.
    written: Distinct,
}

#[derive(Clone, Copy)]
struct TilePlace {
    generation: EntityGeneration,
    tilemap: u32,
    /// One more than the place, or [`PARKED`]. That keeps an `Option` of it to 12 bytes.
    place: std::num::NonZero<u32>,
}

const PARKED: u32 = u32::MAX;

/// The tile entities on each place of one tilemap.
struct Occupants {
    tilemap: Entity,
    /// A placeholder where there is none.
    first: Vec<Entity>,
    others: FxHashMap<u32, Vec<Entity>>,
    /// The places that have yet to be read again.
    changed: Vec<u32>,
    /// The tilemap's array, until it has been inserted as a component.
    new: Option<NavTiles>,
    size: UVec2,
}

impl Occupants {
    fn on(&self, place: u32) -> impl Iterator<Item = Entity> {
        let first = Some(self.first[place as usize]).filter(|&it| it != Entity::PLACEHOLDER);
        let others = self.others.get(&place).into_iter().flatten();
        first.into_iter().chain(others.copied())
    }

    fn add(&mut self, place: u32, tile: Entity) {
        match &mut self.first[place as usize] {
            first if *first == Entity::PLACEHOLDER => *first = tile,
            _ => self.others.entry(place).or_default().push(tile),
        }
        self.changed.push(place);
    }

    /// Does nothing if the tile was added before the tilemap was started anew.
    fn remove(&mut self, place: u32, tile: Entity) {
        let Some(first) = self.first.get_mut(place as usize) else {
            return;
        };
        if *first == tile {
            *first = Entity::PLACEHOLDER;
        }
        if let Some(others) = self.others.get_mut(&place) {
            others.retain(|&other| other != tile);
            if others.is_empty() {
                self.others.remove(&place);
            }
        }
        self.changed.push(place);
    }

    fn into_tiles(self) -> impl Iterator<Item = Entity> {
        let first = (self.first.into_iter()).filter(|&it| it != Entity::PLACEHOLDER);
        first.chain(self.others.into_values().flatten())
    }
}

type TileComponents = (
    TilePos,
    TilemapId,
    TileTextureIndex,
    NavBlocked,
    NavCost,
    NavWalls,
    NavExits,
    NavOpaque,
    NavPenalty,
    NavHeight,
    TileFlip,
    EditedValue,
    Disabled,
);

pub(super) fn note_removal(removed: OnRemove<TileComponents>, mut index: ResMut<TileIndex>) {
    index.changed.push(removed.entity);
}

pub(super) fn note_disabling(added: OnAdd<Disabled>, mut index: ResMut<TileIndex>) {
    index.changed.push(added.entity);
}

/// Finds the tiles whose components have been written to.
#[derive(SystemParam)]
pub(super) struct ChangedTiles<'w, 's> {
    positions: Watched<'w, 's, TilePos, TilemapId>,
    tilemaps: Watched<'w, 's, TilemapId, TilemapId>,
    textures: Watched<'w, 's, TileTextureIndex, TilemapId>,
    blocks: Watched<'w, 's, NavBlocked, TilemapId>,
    costs: Watched<'w, 's, NavCost, TilemapId>,
    walls: Watched<'w, 's, NavWalls, TilemapId>,
    exits: Watched<'w, 's, NavExits, TilemapId>,
    opacities: Watched<'w, 's, NavOpaque, TilemapId>,
    penalties: Watched<'w, 's, NavPenalty, TilemapId>,
    heights: Watched<'w, 's, NavHeight, TilemapId>,
    flips: Watched<'w, 's, TileFlip, TilemapId>,
    edited_values: Watched<'w, 's, EditedValue, TilemapId>,
    editor_layers: Query<'w, 's, (), With<EditorLayer>>,
}

impl ChangedTiles<'_, '_> {
    fn add_to(&self, tiles: &mut Distinct) {
        scan(&self.positions, None, tiles);
        scan(&self.tilemaps, None, tiles);
        scan(&self.textures, None, tiles);
        scan(&self.blocks, None, tiles);
        scan(&self.costs, None, tiles);
        scan(&self.walls, None, tiles);
        scan(&self.exits, None, tiles);
        scan(&self.opacities, None, tiles);
        scan(&self.penalties, None, tiles);
        scan(&self.heights, None, tiles);
        // Only an editor's tiles have collision shapes to turn, or IntGrid values.
        if !self.editor_layers.is_empty() {
            scan(&self.flips, None, tiles);
            scan(&self.edited_values, None, tiles);
        }
    }
}

type Positions<'w, 's> = Query<'w, 's, (&'static TilePos, &'static TilemapId)>;

type Tilemaps<'w, 's> =
    Query<'w, 's, (Entity, Tilemap, Option<&'static mut NavTiles>), Allow<Disabled>>;

/// Keeps a [`NavTiles`] on each tilemap that is under a map, or has been.
pub(super) fn copy_tilemaps(
    mut tilemaps: Tilemaps,
    tiles: Query<TileEntity, (With<TilePos>, With<TilemapId>)>,
    (positions, changed): (Positions, ChangedTiles),
    (maps, placements): (Query<(), With<NavMap>>, Placements),
    mut index: ResMut<TileIndex>,
    mut commands: Commands,
) {
    let is_under_map = |entity| placements.lineage(entity).any(|it| maps.contains(it));
    index.follow_tilemaps(&mut tilemaps, is_under_map, &mut commands);
    changed.add_to(&mut index.written);
    index.refile_changed(&positions);
    for occupants in index.tilemaps.values_mut() {
        let (places, new) = (std::mem::take(&mut occupants.changed), occupants.new.take());
        let read = |copy: &mut NavTiles| {
            for &place in &places {
                let on_place = occupants.on(place).filter_map(|it| tiles.get(it).ok());
                copy.array.put(place, on_place.map(|it| it.read()));
            }
        };
        if let Some(mut new) = new {
            read(&mut new);
            commands.entity(occupants.tilemap).try_insert(new);
        } else if !places.is_empty()
            && let Ok((.., Some(mut copy))) = tilemaps.get_mut(occupants.tilemap)
        {
            read(&mut copy);
        }
    }
}

impl TileIndex {
    /// A tile's tilemap and its position on the tilemap, if the tilemap is under a map.
    pub fn find(&self, entity: Entity) -> Option<(Entity, TilePos)> {
        let known = (*self.places.get(entity.index_u32() as usize)?)?;
        if known.generation != entity.generation() || known.place.get() == PARKED {
            return None;
        }
        let (occupants, place) = (self.tilemaps.get(&known.tilemap)?, known.place.get() - 1);
        let width = occupants.size.x;
        Some((
            occupants.tilemap,
            TilePos::new(place % width, place / width),
        ))
    }

    /// Starts afresh on each tilemap that is new or has another size, and forgets those that are gone.
    fn follow_tilemaps(
        &mut self,
        tilemaps: &mut Tilemaps,
        is_under_map: impl Fn(Entity) -> bool,
        commands: &mut Commands,
    ) {
        let is_outdated = |_: &u32, known: &mut Occupants| {
            !tilemaps.get(known.tilemap).is_ok_and(|(_, tilemap, copy)| {
                // A copy that has been loaded with a world is empty.
                copy.is_some_and(|copy| copy.is_copy && copy.size() == known.size)
                    && UVec2::from(*tilemap.size) == known.size
            })
        };
        for (_, gone) in self.tilemaps.extract_if(is_outdated) {
            commands.entity(gone.tilemap).queue_silenced(drop_copy);
            self.changed.extend(gone.into_tiles());
        }
        for (entity, tilemap, copy) in tilemaps {
            let key = entity.index_u32();
            match copy {
                Some(copy) if !copy.is_copy => {}
                Some(mut copy) if self.tilemaps.contains_key(&key) => {
                    copy.bypass_change_detection().array.tiling = tilemap.tiling();
                }
                _ if is_under_map(entity) => {
                    let new = NavTiles::copy_of(tilemap.tiling());
                    let occupants = Occupants {
                        tilemap: entity,
                        first: vec![Entity::PLACEHOLDER; new.array.places() as usize],
                        others: FxHashMap::default(),
                        changed: Vec::new(),
                        size: new.size(),
                        new: Some(new),
                    };
                    self.tilemaps.insert(key, occupants);
                    (self.changed).extend(self.parked.remove(&key).into_iter().flatten());
                }
                _ => {}
            }
        }
    }

    fn refile_changed(&mut self, positions: &Positions) {
        let (mut changed, written) = (std::mem::take(&mut self.changed), self.written.take());
        // The list is a few runs that are each in order, which a stable sort only has to merge.
        changed.sort();
        changed.dedup();
        let last = changed
            .iter()
            .chain(&written)
            .map(|it| it.index_u32())
            .max();
        let needed = last.map_or(0, |last| last as usize + 1);
        self.places.resize(needed.max(self.places.len()), None);
        for entity in changed.into_iter().chain(written) {
            self.refile(entity, positions);
        }
    }

    /// Files a tile under its present tilemap and place.
    #[inline]
    fn refile(&mut self, entity: Entity, positions: &Positions) {
        let (index, now) = (entity.index_u32() as usize, positions.get(entity).ok());
        // A despawned tile's index may have been reused by a new tile, which has then already removed the old entry.
        let is_stale = |old: &mut TilePlace| old.generation == entity.generation() || now.is_some();
        if let Some(old) = self.places[index].take_if(is_stale) {
            let tile = Entity::from_index_and_generation(entity.index(), old.generation);
            self.remove(tile, old);
        }
        if let Some((&pos, tilemap)) = now {
            self.places[index] = self.add(entity, tilemap.0, pos);
        }
    }

    #[inline]
    fn add(&mut self, entity: Entity, tilemap: Entity, pos: TilePos) -> Option<TilePlace> {
        let (key, pos) = (tilemap.index_u32(), pos_of(pos));
        let occupants = (self.tilemaps.get_mut(&key)).filter(|it| it.tilemap == tilemap);
        let place = occupants.and_then(|occupants| {
            let Some(place) = TileArray::place_within(occupants.size, pos) else {
                warn_once!("the tile at {pos} is outside its tilemap's size, and is ignored");
                return None;
            };
            occupants.add(place, entity);
            Some(place + 1)
        });
        if place.is_none() {
            self.parked.entry(key).or_default().insert(entity);
        }
        Some(TilePlace {
            generation: entity.generation(),
            tilemap: key,
            place: place.unwrap_or(PARKED).try_into().ok()?,
        })
    }

    fn remove(&mut self, tile: Entity, TilePlace { tilemap, place, .. }: TilePlace) {
        if place.get() != PARKED {
            if let Some(occupants) = self.tilemaps.get_mut(&tilemap) {
                occupants.remove(place.get() - 1, tile);
            }
        } else if let Some(parked) = self.parked.get_mut(&tilemap)
            && parked.remove(&tile)
            && parked.is_empty()
        {
            self.parked.remove(&tilemap);
        }
    }
}

fn drop_copy(mut entity: EntityWorldMut) {
    if entity.get::<NavTiles>().is_some_and(|tiles| tiles.is_copy) {
        entity.remove::<NavTiles>();
    }
}
