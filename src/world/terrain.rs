//! A map's terrain, in square chunks under signed lattice coordinates.
//!
//! This is what the game has laid down, before obstacles. Memory follows the chunks that hold
//! anything, wherever they lie. A chunk of plain tiles keeps only their costs.

use std::collections::BTreeMap;

use glam::IVec2;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::openings::Opening;
use crate::grid::{Dir, Dirs, Occluder, PAGE_SIDE, TileCost, TileData, Toll};
use crate::side::Hold;

/// Small enough that a chunk at the edge of a map wastes little, and a factor of [`PAGE_SIDE`].
pub(super) const CHUNK_SIDE: i32 = 16;
const CHUNK_TILES: usize = (CHUNK_SIDE * CHUNK_SIDE) as usize;

/// The tolls on a tile's sides, each with the index of the profile that pays it. If a side has several tolls, the highest
/// counts.
pub(crate) type Tolls = Vec<(usize, Dir, Toll)>;

/// The terrain at one place, as one profile sees it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ground {
    pub cost: TileCost,
    /// A blocked cost here means no penalty.
    pub penalty: TileCost,
    /// What blocks sight here, including the opaque walls that the tile defines.
    pub occluder: Occluder,
    pub hold: Option<Hold>,
}

/// Ground made from a cost alone is opaque if it is blocked.
impl From<TileCost> for Ground {
    #[inline]
    fn from(cost: TileCost) -> Self {
        Self {
            cost,
            penalty: TileCost::BLOCKED,
            occluder: Occluder::new(cost.is_blocked(), Dirs::NONE),
            hold: None,
        }
    }
}

/// The terrain at one place.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tile {
    /// For each profile.
    pub profiles: SmallVec<[Ground; 4]>,
    /// The thin walls that this tile defines. Its neighbours may define more walls on its sides.
    pub walls: Dirs,
    pub tolls: Tolls,
    pub opening: Option<Opening>,
    pub height: f32,
}

impl Tile {
    /// Whether, for a profile, the tile has nothing but a cost, and is opaque only if it is blocked.
    #[inline]
    fn is_plain(&self, profile: usize) -> bool {
        let ground = self.profiles[profile];
        ground == ground.cost.into() && self.walls.is_empty() && self.tolls.is_empty()
    }
}

/// The terrain of one chunk for one profile, by slot.
#[derive(Debug)]
struct Chunk {
    costs: [TileCost; CHUNK_TILES],
    /// `None` until a tile is not plain.
    details: Option<Box<Details>>,
}

#[derive(Debug)]
struct Details {
    walls: [Dirs; CHUNK_TILES],
    occluders: [Occluder; CHUNK_TILES],
    holds: [Option<Hold>; CHUNK_TILES],
    /// `None` until a tile has a penalty.
    penalties: Option<Box<[TileCost; CHUNK_TILES]>>,
    tolls: BTreeMap<usize, Vec<(Dir, Toll)>>,
}

/// Stands for each chunk that has never been set.
static VOID: Chunk = Chunk::VOID;

impl Chunk {
    const VOID: Self = Self {
        costs: [TileCost::BLOCKED; _],
        details: None,
    };

    #[inline]
    fn set(&mut self, slot: usize, tile: &Tile, profile: usize) {
        self.costs[slot] = tile.profiles[profile].cost;
        if self.details.is_some() || !tile.is_plain(profile) {
            self.set_details(slot, tile, profile);
        }
    }

    fn set_details(&mut self, slot: usize, tile: &Tile, profile: usize) {
        let details = self.details.get_or_insert_with(|| {
            Box::new(Details {
                walls: [Dirs::NONE; _],
                occluders: self.costs.map(|cost| Ground::from(cost).occluder),
                holds: [None; _],
                penalties: None,
                tolls: BTreeMap::new(),
            })
        });
        let ground = tile.profiles[profile];
        details.walls[slot] = tile.walls;
        details.occluders[slot] = ground.occluder;
        details.holds[slot] = ground.hold;
        if details.penalties.is_some() || !ground.penalty.is_blocked() {
            let none = || Box::new([TileCost::BLOCKED; _]);
            details.penalties.get_or_insert_with(none)[slot] = ground.penalty;
        }
        details.tolls.remove(&slot);
        for &(payer, side, toll) in &tile.tolls {
            if payer == profile {
                details.tolls.entry(slot).or_default().push((side, toll));
            }
        }
    }

    fn clear(&mut self, slot: usize) {
        self.costs[slot] = TileCost::BLOCKED;
        if let Some(details) = &mut self.details {
            details.walls[slot] = Dirs::NONE;
            details.occluders[slot] = Occluder::SOLID;
            details.holds[slot] = None;
            details.tolls.remove(&slot);
        }
    }

    #[inline]
    fn ground(&self, slot: usize) -> Ground {
        let cost = self.costs[slot];
        let Some(details) = &self.details else {
            return cost.into();
        };
        Ground {
            cost,
            penalty: (details.penalties.as_ref()).map_or(TileCost::BLOCKED, |it| it[slot]),
            occluder: details.occluders[slot],
            hold: details.holds[slot],
        }
    }

    fn is_plain(&self, slot: usize) -> bool {
        self.details.as_ref().is_none_or(|details| {
            self.ground(slot) == self.costs[slot].into()
                && details.walls[slot].is_empty()
                && !details.tolls.contains_key(&slot)
        })
    }

    fn detailed_tile(&self, details: &Details, slot: usize) -> TileData {
        let Ground { cost, penalty, .. } = self.ground(slot);
        let mut tile = TileData::from((cost.plus(penalty), details.walls[slot]));
        for &(side, toll) in details.tolls.get(&slot).into_iter().flatten() {
            tile.charge(side, toll);
        }
        tile
    }
}

/// The terrain as one profile sees it. A tile that has never been set is blocked.
#[derive(Debug)]
pub(super) struct TileStore {
    profile: usize,
    /// The chunks, keyed by the lattice coordinates of their first tiles.
    chunks: FxHashMap<IVec2, Box<Chunk>>,
}

/// The first tile of the chunk that holds a tile, and the tile's slot in that chunk.
#[inline]
fn locate(at: IVec2) -> (IVec2, usize) {
    let within = at & (CHUNK_SIDE - 1);
    (at - within, (within.y * CHUNK_SIDE + within.x) as usize)
}

/// Where a slot lies from the first tile of its chunk.
fn offset_of(slot: usize) -> IVec2 {
    IVec2::new(slot as i32 % CHUNK_SIDE, slot as i32 / CHUNK_SIDE)
}

impl TileStore {
    pub fn new(profile: usize) -> Self {
        let chunks = FxHashMap::default();
        Self { profile, chunks }
    }

    /// Sets the tiles from `start` along the lattice's first axis.
    pub fn set_row(&mut self, mut start: IVec2, mut tiles: &[&Tile]) {
        let profile = self.profile;
        let is_void =
            |tile: &&Tile| tile.profiles[profile].cost.is_blocked() && tile.is_plain(profile);
        while !tiles.is_empty() {
            let (corner, first) = locate(start);
            let room = corner.x + CHUNK_SIDE - start.x;
            let (within, beyond) = tiles.split_at(tiles.len().min(room as usize));
            if !within.iter().all(is_void) || self.chunks.contains_key(&corner) {
                let chunk = (self.chunks.entry(corner)).or_insert_with(|| Box::new(Chunk::VOID));
                for (slot, tile) in (first..).zip(within) {
                    chunk.set(slot, tile, profile);
                }
            }
            start.x += room;
            tiles = beyond;
        }
    }

    /// Makes a tile blocked and bare.
    pub fn clear(&mut self, at: IVec2) {
        let (corner, slot) = locate(at);
        if let Some(chunk) = self.chunks.get_mut(&corner) {
            chunk.clear(slot);
        }
    }

    /// Frees the memory of a page whose tiles have all been cleared.
    pub fn drop_page(&mut self, corner: IVec2) {
        let along = || (0..PAGE_SIDE).step_by(CHUNK_SIDE as usize);
        for by in along().flat_map(|y| along().map(move |x| IVec2::new(x, y))) {
            self.chunks.remove(&(corner + by));
        }
    }

    /// The lattice coordinates of the tiles that have more than a cost, in no particular order.
    pub fn detailed(&self) -> impl Iterator<Item = IVec2> {
        let chunks = self.chunks.iter();
        let chunks = chunks.filter(|(_, chunk)| chunk.details.is_some());
        chunks.flat_map(|(&corner, chunk)| {
            let slots = (0..CHUNK_TILES).filter(|&slot| !chunk.is_plain(slot));
            slots.map(move |slot| corner + offset_of(slot))
        })
    }

    /// Whether any tile may have a penalty.
    pub fn has_penalties(&self) -> bool {
        let mut details = self.chunks.values().flat_map(|chunk| &chunk.details);
        details.any(|it| it.penalties.is_some())
    }

    #[inline]
    pub fn reader(&self) -> TileReader<'_> {
        TileReader {
            terrain: self,
            // No chunk starts here.
            corner: IVec2::ONE,
            chunk: &VOID,
        }
    }
}

/// Reads tiles by their lattice coordinates. Caches the last chunk, so reading a row needs few look-ups.
pub(super) struct TileReader<'a> {
    terrain: &'a TileStore,
    corner: IVec2,
    chunk: &'a Chunk,
}

impl TileReader<'_> {
    /// Goes to the chunk of a tile, and returns the tile's slot.
    #[inline]
    fn seek(&mut self, at: IVec2) -> usize {
        let (corner, slot) = locate(at);
        if corner != self.corner {
            self.corner = corner;
            self.chunk = self.terrain.chunks.get(&corner).map_or(&VOID, |it| it);
        }
        slot
    }

    /// A tile's cost without its penalty.
    #[inline]
    pub fn cost(&mut self, at: IVec2) -> TileCost {
        let slot = self.seek(at);
        self.chunk.costs[slot]
    }

    #[inline]
    pub fn ground(&mut self, at: IVec2) -> Ground {
        let slot = self.seek(at);
        self.chunk.ground(slot)
    }

    /// The thin walls that a tile defines.
    #[inline]
    pub fn walls(&mut self, at: IVec2) -> Dirs {
        let slot = self.seek(at);
        self.chunk
            .details
            .as_ref()
            .map_or(Dirs::NONE, |it| it.walls[slot])
    }

    /// A tile as the profile plans over it, with only the walls that the tile itself defines.
    #[inline]
    pub fn tile(&mut self, at: IVec2) -> TileData {
        let slot = self.seek(at);
        match &self.chunk.details {
            None => (self.chunk.costs[slot], Dirs::NONE).into(),
            Some(details) => self.chunk.detailed_tile(details, slot),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tile(cost: usize) -> Tile {
        let costs = [TileCost::ONE, TileCost::new(cost as f32).unwrap()];
        Tile {
            profiles: costs.into_iter().map(Ground::from).collect(),
            ..Tile::default()
        }
    }

    #[test]
    fn tiles_on_both_sides_of_zero_and_far_apart_keep_their_own_slots() {
        let places = [-1_000_000, -17, -16, -1, 0, 15, 16, 1_000_000].map(|x| IVec2::new(x, -x));
        let mut terrain = TileStore::new(1);
        for (cost, &at) in (1..).zip(&places) {
            terrain.set_row(at, &[&tile(cost)]);
        }
        let mut reader = terrain.reader();
        for (cost, &at) in (1..).zip(&places) {
            assert_eq!(reader.tile(at).cost, tile(cost).profiles[1].cost);
            assert_eq!(reader.tile(at + IVec2::Y).cost, TileCost::BLOCKED);
        }
        assert!(terrain.chunks.len() <= places.len());
    }

    #[test]
    fn a_row_crosses_chunks_and_keeps_its_plain_tiles_beside_others() {
        let mut tiles = Vec::from_iter((1..=40).map(tile));
        tiles[3].profiles[1] = TileCost::BLOCKED.into();
        tiles[9].profiles[1].occluder = Occluder::SOLID;
        tiles[30].profiles[1].penalty = TileCost::ONE;
        let mut terrain = TileStore::new(1);
        terrain.set_row(IVec2::new(-13, 5), &Vec::from_iter(&tiles));
        for (x, tile) in (-13..).zip(&tiles) {
            assert_eq!(terrain.reader().ground(IVec2::new(x, 5)), tile.profiles[1]);
        }
        let mut detailed = Vec::from_iter(terrain.detailed().map(|at| (at.x, at.y)));
        detailed.sort_unstable();
        assert_eq!(detailed, [(-4, 5), (17, 5)]);
    }
}
