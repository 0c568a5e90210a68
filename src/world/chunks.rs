//! A map's terrain, in square chunks under signed lattice coordinates.
//!
//! This is what the game has laid down, before obstacles. Memory follows the chunks that hold
//! anything, wherever they lie.

use std::collections::BTreeMap;

use glam::IVec2;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::grid::{Dir, Dirs, Occluder, PAGE_SIDE, TileCost, TileData, Toll};

pub(super) const CHUNK_SIDE: i32 = 16;
const CHUNK_TILES: usize = (CHUNK_SIDE * CHUNK_SIDE) as usize;

/// Each with the index of the profile that pays it. Of several on one side, the highest counts.
pub(crate) type Tolls = Vec<(usize, Dir, Toll)>;

/// The terrain at one place, as one profile finds it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ground {
    pub cost: TileCost,
    /// Blocked for none.
    pub penalty: TileCost,
    /// With the opaque ones of the walls that the tile names.
    pub occluder: Occluder,
}

/// It is opaque if it is blocked.
impl From<TileCost> for Ground {
    fn from(cost: TileCost) -> Self {
        Self {
            cost,
            penalty: TileCost::BLOCKED,
            occluder: Occluder::new(cost.is_blocked(), Dirs::NONE),
        }
    }
}

/// The terrain at one place.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tile {
    /// For each profile.
    pub profiles: SmallVec<[Ground; 4]>,
    /// The thin walls that this tile names. Its neighbours may name others on its sides.
    pub walls: Dirs,
    pub tolls: Tolls,
}

impl Tile {
    fn is_void(&self) -> bool {
        (self.profiles.iter()).all(|it| it.cost.is_blocked() && it.occluder == Occluder::SOLID)
            && self.walls.is_empty()
            && self.tolls.is_empty()
    }
}

#[derive(Debug)]
struct Chunk {
    /// For each profile, by slot.
    costs: Vec<[TileCost; CHUNK_TILES]>,
    occluders: Vec<[Occluder; CHUNK_TILES]>,
    /// Empty until there is one.
    penalties: Vec<[TileCost; CHUNK_TILES]>,
    walls: [Dirs; CHUNK_TILES],
    tolls: BTreeMap<usize, Tolls>,
}

impl Chunk {
    #[inline]
    fn penalty(&self, profile: usize, slot: usize) -> TileCost {
        (self.penalties.get(profile)).map_or(TileCost::BLOCKED, |penalties| penalties[slot])
    }
}

/// A tile that has never been set is blocked.
#[derive(Debug, Default)]
pub(super) struct Chunks(FxHashMap<[i32; 2], Box<Chunk>>);

/// The chunk that holds a tile, and the tile's slot in it.
fn locate(at: IVec2) -> ([i32; 2], usize) {
    let side = IVec2::splat(CHUNK_SIDE);
    let within = at.rem_euclid(side);
    (
        at.div_euclid(side).into(),
        (within.y * CHUNK_SIDE + within.x) as usize,
    )
}

impl Chunks {
    pub fn set(&mut self, at: IVec2, tile: Tile) {
        let (key, slot) = locate(at);
        if tile.is_void() && !self.0.contains_key(&key) {
            return;
        }
        let chunk = self.0.entry(key).or_insert_with(|| {
            Box::new(Chunk {
                costs: vec![[TileCost::BLOCKED; CHUNK_TILES]; tile.profiles.len()],
                occluders: vec![[Occluder::SOLID; CHUNK_TILES]; tile.profiles.len()],
                penalties: Vec::new(),
                walls: [Dirs::NONE; CHUNK_TILES],
                tolls: BTreeMap::new(),
            })
        });
        if tile.profiles.iter().any(|it| !it.penalty.is_blocked()) {
            (chunk.penalties).resize(tile.profiles.len(), [TileCost::BLOCKED; CHUNK_TILES]);
        }
        for (profile, ground) in tile.profiles.iter().enumerate() {
            chunk.costs[profile][slot] = ground.cost;
            chunk.occluders[profile][slot] = ground.occluder;
            if let Some(penalties) = chunk.penalties.get_mut(profile) {
                penalties[slot] = ground.penalty;
            }
        }
        chunk.walls[slot] = tile.walls;
        if tile.tolls.is_empty() {
            chunk.tolls.remove(&slot);
        } else {
            chunk.tolls.insert(slot, tile.tolls);
        }
    }

    /// Makes a tile as if it had never been set.
    pub fn clear(&mut self, at: IVec2) {
        let (key, slot) = locate(at);
        if let Some(chunk) = self.0.get_mut(&key) {
            (chunk.costs.iter_mut()).for_each(|costs| costs[slot] = TileCost::BLOCKED);
            (chunk.occluders.iter_mut()).for_each(|occluders| occluders[slot] = Occluder::SOLID);
            chunk.walls[slot] = Dirs::NONE;
            chunk.tolls.remove(&slot);
        }
    }

    /// Frees the memory of a page whose tiles have all been cleared.
    pub fn drop_page(&mut self, corner: IVec2) {
        let along = || (0..PAGE_SIDE).step_by(CHUNK_SIDE as usize);
        for by in along().flat_map(|y| along().map(move |x| IVec2::new(x, y))) {
            self.0.remove(&locate(corner + by).0);
        }
    }

    /// Whether any tile may have a penalty.
    pub fn has_penalties(&self) -> bool {
        self.0.values().any(|chunk| !chunk.penalties.is_empty())
    }

    #[inline]
    pub fn ground(&self, at: IVec2, profile: usize) -> Ground {
        let (key, slot) = locate(at);
        self.0
            .get(&key)
            .map_or(TileCost::BLOCKED.into(), |chunk| Ground {
                cost: chunk.costs[profile][slot],
                penalty: chunk.penalty(profile, slot),
                occluder: chunk.occluders[profile][slot],
            })
    }

    /// A tile as one profile plans over it, with only the walls that it names itself.
    pub fn get(&self, at: IVec2, profile: usize) -> TileData {
        let (key, slot) = locate(at);
        let Some(chunk) = self.0.get(&key) else {
            return (TileCost::BLOCKED, Dirs::NONE).into();
        };
        let cost = chunk.costs[profile][slot].plus(chunk.penalty(profile, slot));
        let mut tile = TileData::from((cost, chunk.walls[slot]));
        for &(payer, side, toll) in chunk.tolls.get(&slot).into_iter().flatten() {
            if payer == profile {
                tile.charge(side, toll);
            }
        }
        tile
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiles_on_both_sides_of_zero_and_far_apart_keep_their_own_slots() {
        let places = [-1_000_000, -17, -16, -1, 0, 15, 16, 1_000_000].map(|x| IVec2::new(x, -x));
        let cost_of = |nth: usize| TileCost::new(1.0 + nth as f32).unwrap();
        let mut chunks = Chunks::default();
        for (nth, &at) in places.iter().enumerate() {
            let profiles = [TileCost::ONE, cost_of(nth)]
                .into_iter()
                .map(Ground::from)
                .collect();
            chunks.set(
                at,
                Tile {
                    profiles,
                    ..Tile::default()
                },
            );
        }
        for (nth, &at) in places.iter().enumerate() {
            assert_eq!(chunks.get(at, 1).cost, cost_of(nth));
            assert_eq!(chunks.get(at + IVec2::Y, 0).cost, TileCost::BLOCKED);
        }
        assert!(chunks.0.len() <= places.len());
    }
}
